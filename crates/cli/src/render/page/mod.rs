//! The timeline: one page that needs nothing from the network. Its source is in `page/`.

mod data;
mod frame;

pub(crate) use self::data::{element, events, instances, summary};
pub(crate) use self::frame::{Purpose, frame};
