//! How large a log may be. Past a limit it is refused, where it would have exhausted memory.

/// The bytes in one line of a log. JSON and XML documents, which may be one line, are exempt.
pub const LINE: usize = 4 << 20;

/// The bytes that a gzip file may unpack to.
pub const UNPACKED: u64 = 1 << 30;

/// The columns of one log. A game that makes keys of its objects' identities passes any limit.
pub const COLUMNS: usize = 4096;

/// XES attributes inside one another.
pub const NESTING: usize = 64;

/// The matches of `pairs` in one line.
pub const PAIRS: usize = 1024;
