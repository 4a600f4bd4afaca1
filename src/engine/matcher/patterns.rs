//! The strings that a template in a matcher stands for, such as the items of `{{ settings.paths }}`.

use std::sync::OnceLock;

use super::path_index::PathIndex;
use crate::model::Places;
use crate::pattern::{GlobError, check_glob_size};

pub struct PatternList {
    pub patterns: Vec<String>,
    as_globs: OnceLock<Result<(), GlobError>>,
    as_paths: OnceLock<PathIndex>,
}

impl PatternList {
    pub fn new(patterns: Vec<String>) -> Self {
        Self {
            patterns,
            as_globs: OnceLock::new(),
            as_paths: OnceLock::new(),
        }
    }

    /// A list belongs to one pack, so `base` is the same each time.
    pub(super) fn path_index(&self, base: &str, places: &Places) -> &PathIndex {
        self.as_paths
            .get_or_init(|| PathIndex::new(&self.patterns, base, places))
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
