//! The SQL statements that a command runs, for `command.sql`.
//!
//! The dialect is never known, and clients mix in commands of their own, so this is no parser. It finds where each
//! statement starts, lists its words, and works out whether a `WHERE` narrows it. Where dialects disagree on strings
//! and comments, the text is read both ways, and the statements of both readings count.

mod dynamic;
mod filter;
mod lex;
mod pattern;
mod read;
mod split;
mod statement;
mod token;

pub use pattern::{SqlPatternError, check_statement_pattern, never_has_where, statement_matches};
pub use read::{statements_in_code, statements_in_sql};
pub use statement::SqlStatement;
