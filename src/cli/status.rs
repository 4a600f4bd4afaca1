//! The exit statuses of every command but `hook`.

use std::io;

/// Nothing is wrong.
pub const SUCCESS: u8 = 0;
/// The command ran, and found something wrong.
pub const FINDINGS: u8 = 1;
/// The command could not do its work.
pub const MISUSE: u8 = 2;

/// The reader of our output has stopped early, as `head` does.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let mut causes = error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}
