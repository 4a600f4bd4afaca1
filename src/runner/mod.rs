//! One event, from standard input to the reply, and what happens when any part of that fails.

mod hook;
mod perform;
mod report;

pub use hook::{MAX_EVENT_BYTES, PROBE_ANSWER, PROBE_TOOL, run};
