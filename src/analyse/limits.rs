//! How far the analysis goes. `docs/analysis.md` states these for users.

/// A limit that leaves part of a line unread.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Limit {
    #[error("it is longer than {} MB", LINE_BYTES >> 20)]
    Length,
    #[error("it nests more than {DEPTH} levels deep")]
    Depth,
    #[error("its braces expand to more than {BRACE_WORDS} words")]
    Braces,
    #[error("it expands to too many commands, files or bytes")]
    Work,
}

pub const LINE_BYTES: usize = 16 << 20;
/// Of groups, substitutions, wrappers and function calls together.
pub const DEPTH: usize = 32;
pub const BRACE_WORDS: usize = 10_000;
/// In one line of PowerShell or cmd.
pub const TOKENS: usize = 500_000;

/// Work is counted in bytes handled. A line gets a fixed allowance and some for each of its own bytes, which keeps time
/// and memory linear however it expands.
pub const WORK: usize = 16 << 20;
pub const WORK_PER_BYTE: usize = 10;
pub const COMMAND_COST: usize = 512;
pub const FILE_COST: usize = 256;
pub const WORD_COST: usize = 32;
/// Parsing a byte is this much more work than copying one.
pub const PARSE_COST: usize = 2;

/// The work of following a path through its folders.
pub fn path_cost(path: &str) -> usize {
    path.len() * path.matches('/').count() / 2
}

// Past the limits below, the rest is treated as unknown.

/// Turns of one loop, and numbers in one `{1..n}`.
pub const TURNS: usize = 1_000;
/// Folder entries looked at for all of a line's globs, searches and copies.
pub const DISK_ENTRIES: usize = 20_000;
/// The longest path, or pattern for one, that any system takes.
pub const PATH_BYTES: usize = 4_096;
