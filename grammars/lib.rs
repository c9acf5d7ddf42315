//! The packs that `behaviorc new` starts from, embedded so that an installed binary needs no files.
//!
//! Internal to behaviorc: depend on the `behaviorc` crate instead.

/// A pack's files: each one's path in the pack, and its contents.
pub type Example = &'static [(&'static str, &'static [u8])];

macro_rules! example {
    ($pack:literal: $($file:literal),*) => {
        &[$(($file, include_bytes!(concat!($pack, "/", $file)))),*]
    };
}

/// A few commented rules.
pub const STARTER: Example = example!("starter": "rules.bhv", "pack.toml", "logs/sample.log", "tests/rules.test");

/// The scenario of The Restaurant Game.
pub const RESTAURANT: Example = example!("restaurant":
    "world.bhv", "speech.bhv", "customer.bhv", "waitress.bhv", "dinner.bhv", "acts.bin", "pack.toml", "logs/sample.log",
    "tests/dinner.test"
);
