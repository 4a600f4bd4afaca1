//! Globs and regular expressions that cost nothing until a text could match them.

mod glob;
mod literals;
mod path_glob;
mod regex;

pub use self::glob::{check_glob, could_match, expand_braces, glob_matches, literal_prefix};
pub use self::literals::fold;
pub use self::path_glob::PathGlob;
pub use self::regex::{Found, Regex};
