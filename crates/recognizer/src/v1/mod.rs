//! The first format of a saved recognizer.

mod layout;
