//! Which files the `stage` list of a `git` effect names.

use std::collections::HashSet;

use crate::model::{Places, path};
use crate::pattern::{GlobError, PathGlob, check_glob_size, expand_braces};

pub struct StageList<'a> {
    included: PathSet<'a>,
    excluded: PathSet<'a>,
}

impl<'a> StageList<'a> {
    /// Relative patterns start at `base`, and one that starts with `!` excludes.
    pub fn new(patterns: &[String], base: &'a str, places: &'a Places) -> Result<Self, GlobError> {
        let mut list = Self {
            included: PathSet::new(base, places),
            excluded: PathSet::new(base, places),
        };
        for pattern in patterns.iter().filter(|pattern| !pattern.is_empty()) {
            check_glob_size(pattern)?;
            match pattern.strip_prefix('!') {
                Some(pattern) => list.excluded.add(pattern),
                None => list.included.add(pattern),
            }
        }
        Ok(list)
    }

    /// `file` is an absolute path.
    pub fn contains(&self, file: &str) -> bool {
        self.included.contains(file) && !self.excluded.contains(file)
    }
}

/// Paths and globs. As in git, each also stands for everything under it.
struct PathSet<'a> {
    base: &'a str,
    places: &'a Places,
    /// Every pattern, taken literally, since `[id].tsx` is also a file's name. There may be many thousands.
    paths: HashSet<String>,
    /// With their braces spelt out.
    globs: Vec<String>,
}

impl<'a> PathSet<'a> {
    fn new(base: &'a str, places: &'a Places) -> Self {
        Self {
            base,
            places,
            paths: HashSet::new(),
            globs: Vec::new(),
        }
    }

    fn add(&mut self, pattern: &str) {
        self.paths.insert(self.places.resolve(self.base, pattern));
        if pattern.contains(['*', '?', '[', '{']) {
            self.globs
                .extend(expand_braces(pattern).into_iter().map(String::from));
        }
    }

    fn contains(&self, file: &str) -> bool {
        if path::ancestors(file).any(|path| self.paths.contains(path)) {
            return true;
        }
        let matches = |glob: &String| {
            let glob = PathGlob::new(glob, self.base, self.places);
            path::ancestors(file)
                .any(|path| glob.matches(path, path != file, self.places.ignore_case))
        };
        path::is_within(file, self.base) && self.globs.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_names_files_folders_and_globs_less_what_it_excludes() {
        let places = Places {
            project: "/p".into(),
            ..Places::default()
        };
        let patterns =
            ["notes", "app/[id].tsx", "*.{md,txt}", "!notes/private", ""].map(String::from);
        let list = StageList::new(&patterns, "/p", &places).unwrap();
        for file in ["/p/notes/a/b", "/p/app/[id].tsx", "/p/docs/a.txt"] {
            assert!(list.contains(file), "{file}");
        }
        for file in ["/p/notes/private/a.md", "/p/notes2", "/q/a.md", "/p/a.rs"] {
            assert!(!list.contains(file), "{file}");
        }
    }
}
