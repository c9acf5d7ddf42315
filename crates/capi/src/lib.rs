//! The C interface: a thin wrapper of the `behaviorc` crate. `include/behaviorc.h` is generated from these files, and
//! states the contract that makes each function safe to call.

#![allow(unsafe_code, reason = "C hands over raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the contract is stated once, at the head of the header")]

mod boundary;
pub mod diagnostics;
pub mod event;
pub mod goals;
pub mod library;
pub mod pack;
pub mod recognizer;
pub mod results;

pub use boundary::{bhv_last_error, bhv_version};
