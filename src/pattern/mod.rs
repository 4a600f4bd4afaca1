//! Globs and regular expressions that cost nothing until a text could match them.

mod braces;
mod glob;
mod literals;
mod path_glob;
mod regex;

pub use self::braces::{alternatives_for, expand_braces};
pub use self::glob::{check_glob, could_start, glob_matches, is_literal, literal_prefix};
pub use self::literals::fold;
pub use self::path_glob::PathGlob;
pub use self::regex::{Found, Regex};
