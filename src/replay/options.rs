//! What to replay with, and what to report.

use crate::model::Seconds;

#[derive(Default)]
pub struct Options {
    /// The folders of `--rules`.
    pub rules: Vec<String>,
    /// The folder that takes their place, or else the project's own, in the rules to compare with.
    pub against: Option<String>,
    /// Earlier events are history, and are not counted.
    pub since: Option<Seconds>,
    /// Packs, full ids or globs. If there are any, only those rules are reported.
    pub only: Vec<String>,
    /// How many to keep for each rule or difference.
    pub samples: usize,
}
