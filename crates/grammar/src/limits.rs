//! How large a grammar may be. Past a limit it is refused, where it would have overflowed the stack or the heap.

/// Parentheses, tokens and fragments inside one another; also packs that use packs.
pub const NESTING: usize = 64;

/// The largest count in `{m,n}`.
pub const REPETITIONS: u32 = 1_000;

/// Each of a task's variables, `!` steps and `then`s in force at once: one bit apiece, in a word.
pub const BITS: usize = 64;

/// Steps in one task, once tokens and fragments are inlined.
pub const STEPS: usize = 500_000;

/// Edges made in building one task's automaton.
pub const EDGES: usize = 1_000_000;

/// The ways in which one instance's variables may be bound at once. Only a long list comes near it.
pub const WAYS: usize = 1024;

/// Layers, beside the main one.
pub const LAYERS: usize = 256;

/// The values that `distinct` tells apart in one instance.
pub const DISTINCT: usize = 1_000;

/// Levels of tasks inside tasks.
pub const LEVELS: usize = 64;

/// The steps of one instance that may go unreported.
pub const MISSING: usize = 4;
