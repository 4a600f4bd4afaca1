//! The result of `git status`, sorted so that a question about one path does not scan all of it.

use crate::model::{GitEntry, GitState, path};

pub struct GitStatus {
    /// In git's order: tracked, then untracked, then ignored.
    pub entries: Vec<GitEntry>,
    /// Indices into `entries`, sorted by path.
    by_path: Vec<usize>,
}

impl GitStatus {
    pub fn new(entries: Vec<GitEntry>) -> Self {
        let mut by_path = Vec::from_iter(0..entries.len());
        by_path.sort_by_key(|index| &entries[*index].path);
        Self { entries, by_path }
    }

    /// The entries for this path and for all under it, in git's order. Paths are relative to the repository's root.
    pub fn within(&self, relative: &str) -> impl Iterator<Item = &GitEntry> {
        let folder = format!("{relative}/");
        let below = self
            .indices_from(&folder)
            .take_while(|index| self.entries[*index].path.starts_with(&folder));
        let mut indices: Vec<usize> = self.indices_of(relative).chain(below).collect();
        indices.sort_unstable();
        indices.into_iter().map(|index| &self.entries[index])
    }

    /// True if this path, or a folder above it, is untracked or ignored.
    pub fn is_outside_git(&self, relative: &str) -> bool {
        path::ancestors(relative)
            .flat_map(|ancestor| self.indices_of(ancestor))
            .any(|index| is_outside_git(self.entries[index].state))
    }

    fn indices_of(&self, relative: &str) -> impl Iterator<Item = usize> {
        self.indices_from(relative)
            .take_while(move |index| self.entries[*index].path == relative)
    }

    fn indices_from<'s>(&'s self, first: &str) -> impl Iterator<Item = usize> + use<'s> {
        let start = self
            .by_path
            .partition_point(|index| self.entries[*index].path.as_str() < first);
        self.by_path[start..].iter().copied()
    }
}

/// Git holds no version of such a path. It may be a whole folder.
pub fn is_outside_git(state: GitState) -> bool {
    matches!(state, GitState::Untracked | GitState::Ignored)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn status() -> GitStatus {
        let entries = [
            ("src/z.rs", GitState::Conflicted),
            ("src-old/a.rs", GitState::Untracked),
            ("src/a.rs", GitState::Untracked),
            ("build", GitState::Ignored),
        ];
        let entry = |(path, state): (&str, GitState)| GitEntry {
            path: path.into(),
            state,
        };
        GitStatus::new(entries.map(entry).into())
    }

    #[test]
    fn a_folder_holds_its_own_entries_and_not_those_of_a_longer_name() {
        let status = status();
        let paths: Vec<_> = status.within("src").map(|entry| &*entry.path).collect();
        assert_eq!(paths, ["src/z.rs", "src/a.rs"]);
        assert_eq!(status.within("build").count(), 1);
        assert_eq!(status.within("sr").count(), 0);
    }

    #[test]
    fn a_file_in_an_ignored_folder_is_outside_git() {
        let status = status();
        assert!(status.is_outside_git("build/out/a.o"));
        assert!(status.is_outside_git("src/a.rs"));
        assert!(!status.is_outside_git("src/z.rs"));
        assert!(!status.is_outside_git("builder"));
    }
}
