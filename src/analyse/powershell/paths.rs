//! From the values that a cmdlet is given to the paths that it acts on, and the shell's own folder.

use super::Shell;
use super::values::Item;
use crate::analyse::analysis::{derived, joined};
use crate::analyse::limits;
use crate::analyse::wildcard::{Globbing, push_literal};
use crate::model::{Word, path};

/// A pattern in which only `*` and `?` are special. Brackets are far more often part of a name than a class.
pub fn pattern(text: &str) -> String {
    let mut pattern = String::new();
    for piece in text.split_inclusive(['*', '?']) {
        let literal = piece.strip_suffix(['*', '?']).unwrap_or(piece);
        push_literal(&mut pattern, literal);
        pattern.push_str(&piece[literal.len()..]);
    }
    pattern
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?'])
}

/// `name` in `folder`.
pub fn under(folder: &Word, name: &Word) -> Word {
    let folder = derived(folder, folder.text.trim_end_matches(['/', '\\']));
    joined(
        [
            &folder,
            &derived(name, name.text.trim_start_matches(['/', '\\'])),
        ],
        "/",
    )
}

impl Shell<'_, '_> {
    pub fn with_home(&self, word: Word) -> Word {
        let rest = word
            .text
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with(['/', '\\']));
        match rest
            .zip(self.analysis.places.home.as_ref())
            .filter(|_| !self.context.remote && !self.is_cmd)
        {
            Some((rest, home)) => derived(&word, format!("{home}{rest}")),
            None => word,
        }
    }

    /// The word with our separators. `None` if it is on a drive that holds no files, such as `Env:` or `HKCU:`.
    pub fn path(&self, word: &Word) -> Option<Word> {
        let text = word
            .text
            .split_once("FileSystem::")
            .map_or(word.text.as_str(), |(_, path)| path);
        let drive = text
            .split_once(':')
            .filter(|(drive, _)| drive.len() > 1 && drive.chars().all(char::is_alphabetic));
        if drive.is_some() && !text.eq_ignore_ascii_case("nul:") {
            return None;
        }
        let mut spelt = self.with_home(Word {
            text: text.to_owned(),
            ..word.clone()
        });
        spelt.text =
            if self.is_cmd && !self.context.windows && spelt.text.eq_ignore_ascii_case("nul") {
                "/dev/null".to_owned()
            } else {
                self.site().spell(&spelt.text)
            };
        // Cmdlets take either separator on every platform.
        if !path::is_on_windows(&spelt.text) {
            spelt.text = spelt.text.replace('\\', "/");
        }
        if path::file_name(&spelt.text) == "*.*" {
            spelt.text.truncate(spelt.text.len() - 2);
        }
        Some(spelt)
    }

    /// The files that a value names, with wildcards expanded.
    pub fn paths(&mut self, value: &[Item]) -> Vec<Word> {
        let paths: Vec<Word> = self
            .words(value)
            .iter()
            .filter_map(|word| self.path(word))
            .collect();
        paths
            .into_iter()
            .flat_map(|path| self.expand(path))
            .collect()
    }

    pub fn expand(&mut self, path: Word) -> Vec<Word> {
        if !has_wildcard(&path.text) || self.context.remote {
            return vec![path];
        }
        self.analysis.glob_as(
            Globbing::Windows,
            &path,
            &pattern(&path.text),
            self.context.cwd.as_deref(),
        )
    }

    /// `stops` says that the line ends if the folder is missing.
    pub fn change_folder(&mut self, target: Option<Word>, pushes: bool, stops: bool) {
        if pushes && self.pushed.len() < limits::DEPTH {
            self.pushed.push(self.context.cwd.clone());
        }
        if self.context.remote {
            let folder = target.map(|target| self.site().remote_path(&target.text));
            self.context.remote_cwd = folder.filter(|folder| folder.len() <= limits::PATH_BYTES);
            return;
        }
        let target = target.filter(|target| !matches!(target.text.as_str(), "-" | "+"));
        let after = target
            .and_then(|target| self.site().path(&target))
            .filter(|folder| folder.len() <= limits::PATH_BYTES);
        let after = after.map(|folder| self.analysis.places.recased(folder));
        let is_there = |folder: &String| {
            path::is_within(&self.analysis.places.cwd, folder) || self.analysis.disk.is_dir(folder)
        };
        let is_certain = stops || after.as_ref().is_some_and(is_there);
        let before = std::mem::replace(&mut self.context.cwd, after);
        self.fallback = self.fallback.take().or(before).filter(|_| !is_certain);
    }

    pub fn pop_folder(&mut self) {
        if let Some(folder) = self.pushed.pop() {
            (self.context.cwd, self.fallback) = (folder, None);
        }
    }
}
