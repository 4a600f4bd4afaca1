//! The strings that a template in a matcher stands for, such as the items of `{{ settings.paths }}`.

use std::sync::OnceLock;

use crate::pattern::{GlobError, check_glob_size};

pub struct PatternList {
    pub patterns: Vec<String>,
    as_globs: OnceLock<Result<(), GlobError>>,
}

impl PatternList {
    pub fn new(patterns: Vec<String>) -> Self {
        Self {
            patterns,
            as_globs: OnceLock::new(),
        }
    }

    /// Fails if one of them, read as a glob, is too large to be matched in full.
    pub fn check_as_globs(&self) -> Result<(), GlobError> {
        let check = || {
            self.patterns
                .iter()
                .try_for_each(|glob| check_glob_size(glob))
        };
        self.as_globs.get_or_init(check).clone()
    }
}
