//! The record of every block, ask, shadow hit and fault: one JSON object on each line, masked, and bounded in size.

mod approval;
mod reader;
mod row;
mod writer;

pub use approval::{await_approval, take_approvals};
pub use reader::{Latest, LogFilter, LogReader, LogRowHead};
pub use row::{LogRow, LoggedVerdict, TEXT_LENGTH, subject_of};
pub use writer::append;
