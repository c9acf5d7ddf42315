//! The page around its sessions. Its modules are put in an import map as they are, so that no bundler is needed.

use std::fmt::Write;

use serde_json::{Map, Value, json};

const HTML: &str = include_str!("../../../page/index.html");
const STYLE: &str = include_str!("../../../page/timeline.css");

/// Each module's name and text.
macro_rules! modules {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../../page/src/", $name, ".js")))),*]
    };
}

const SHARED: &[(&str, &str)] = modules![
    "address" "app" "axis" "camera" "commands" "details" "dom" "event-list" "filters" "geometry" "gestures" "lanes" "legend"
    "navigation" "notices" "overview" "painter" "palette" "reading" "rows" "selection" "session" "session-list"
    "sorted" "task-list" "timeline" "toolbar" "view"
];

const VIEWER: &[(&str, &str)] = modules!["viewer"];

const ANNOTATOR: &[(&str, &str)] = modules![
    "annotator" "banners" "desk" "dragging" "editor" "edits" "labels" "outbox" "question" "server" "work"
];

/// What a page is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    /// Showing the sessions that are written into it.
    Viewing,
    /// Editing the sessions that a server has.
    Annotating,
}

/// The page before its sessions, and after them.
pub(crate) fn frame(purpose: Purpose) -> (String, String) {
    let (own, main, connect) = match purpose {
        Purpose::Viewing => (VIEWER, "viewer", "'none'"),
        Purpose::Annotating => (ANNOTATOR, "annotator", "'self'"),
    };
    let import = |(name, text): &(&str, &str)| (format!("#page/{name}"), Value::from(address_of(text)));
    let imports: Map<_, _> = SHARED.iter().chain(own).map(import).collect();
    let (before, after) = HTML.split_once("<!-- sessions -->").unwrap_or((HTML, ""));
    (
        before.replace("/* style */", STYLE).replace("{connect}", connect),
        after.replace("{main}", main).replace("{imports}", &json!({ "imports": imports }).to_string()),
    )
}

/// An address that holds `module`. It has no `<`, and so cannot end the element that it is in.
fn address_of(module: &str) -> String {
    let mut address = "data:text/javascript;charset=utf-8,".to_owned();
    for byte in module.bytes() {
        if (b' '..=b'~').contains(&byte) && !b"%#<".contains(&byte) {
            address.push(byte.into());
        } else {
            _ = write!(address, "%{byte:02X}");
        }
    }
    address
}
