//! Finds the files to lint, the others that they may refer to, and those that hold rules but are never loaded.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use toml::de::{DeTable, DeValue};

use super::diagnostic::{Code, Mistake};
use crate::model::path;
use crate::policy::{BUILT_IN_TEXTS, Origin, Rank};
use crate::system::folders::{Folders, PROJECT_RULES, to_text};
use crate::system::layers::{origin, rule_folders};
use crate::system::rule_files::{pack_names, read_text};

const MAX_DEPTH: usize = 3;
/// `rules` is a usual slip for `rule`. `tool` is left out, since `pyproject.toml` has it too.
const TELLTALE_TABLES: [&str; 5] = ["rule", "rules", "level", "pack", "program"];
const NEAR_FOLDERS: [&str; 4] = [".", "rule", "hooks", "hookrules"];

/// Prose, editors' copies, and the usual ways to switch a file off on purpose.
const SET_ASIDE: &[&str] = &[
    "md", "bak", "old", "orig", "off", "disabled", "example", "sample", "swp", "swo", "tmp",
];

#[derive(Debug, thiserror::Error)]
#[error("cannot read {path}: {why}")]
pub struct BadPath {
    path: String,
    why: io::Error,
}

pub struct FilePlace {
    pub name: String,
    pub origin: Origin,
    /// `None` if it is only there to be referred to.
    pub shown: Option<String>,
}

#[derive(Default)]
pub struct FoundFiles {
    /// By absolute path.
    pub places: BTreeMap<String, FilePlace>,
    /// By the path to show.
    pub strays: BTreeMap<String, Mistake>,
}

struct FileFinder<'a> {
    folders: &'a Folders,
    layers: Vec<(Rank, String)>,
    found: FoundFiles,
}

pub fn find(paths: &[PathBuf], folders: &Folders) -> Result<FoundFiles, BadPath> {
    let layers = rule_folders(folders, &[]);
    let mut finder = FileFinder {
        folders,
        layers: layers.clone(),
        found: FoundFiles::default(),
    };
    for given in paths {
        finder.given(given).map_err(|why| BadPath {
            path: given.display().to_string(),
            why,
        })?;
    }
    for (rank, folder) in &layers {
        if paths.is_empty() && *rank != Rank::Managed {
            finder.folder(folder).map_err(|why| BadPath {
                path: folder.clone(),
                why,
            })?;
        }
        finder.context(folder);
    }
    if paths.is_empty() {
        let own = folders
            .user_rules()
            .into_iter()
            .chain([path::join(&folders.places.project, PROJECT_RULES)]);
        own.for_each(|folder| finder.strays_beside(&folder));
    }
    Ok(finder.found)
}

impl FileFinder<'_> {
    fn given(&mut self, given: &Path) -> io::Result<()> {
        let absolute = to_text(&std::path::absolute(given)?);
        let is_folder = fs::metadata(given)?.is_dir();
        if is_folder {
            let of_project = path::join(&absolute, PROJECT_RULES);
            return self.folder(if Path::new(&of_project).is_dir() {
                &of_project
            } else {
                &absolute
            });
        }
        let folder = path::parent(&absolute).unwrap_or_default();
        let rule_folder = path::ancestors(folder)
            .find(|above| above.ends_with(PROJECT_RULES))
            .unwrap_or(folder);
        match path::file_name(&absolute)
            .strip_suffix(".toml")
            .filter(|name| !name.starts_with('.'))
        {
            Some(name) if rule_folder == folder => self.add(folder, name, true),
            _ => self.stray(&absolute, rule_folder),
        }
        self.context(folder);
        Ok(())
    }

    fn folder(&mut self, folder: &str) -> io::Result<()> {
        pack_names(folder)?
            .iter()
            .for_each(|name| self.add(folder, name, true));
        for file in rule_texts(folder, MAX_DEPTH, &self.found.places) {
            self.stray(&file, folder);
        }
        Ok(())
    }

    fn context(&mut self, folder: &str) {
        pack_names(folder)
            .iter()
            .flatten()
            .for_each(|name| self.add(folder, name, false));
    }

    fn add(&mut self, folder: &str, name: &str, is_linted: bool) {
        let file = format!("{}.toml", path::join(folder, name));
        let layer = self
            .layers
            .iter()
            .find(|(_, layer)| layer == folder)
            .map(|(rank, _)| *rank);
        let rank = match layer {
            Some(rank) => rank,
            None if folder.ends_with(PROJECT_RULES) => Rank::Project,
            None if BUILT_IN_TEXTS.iter().any(|(built_in, _)| *built_in == name) => Rank::BuiltIn,
            // It could be meant for any layer, so it may do all that a user's file may.
            None => Rank::User,
        };
        if is_linted || (rank != Rank::BuiltIn && !self.found.places.contains_key(&file)) {
            // As with `--rules`: lint asks what the file would do once it is trusted.
            let origin = origin(self.folders, rank, folder.to_owned(), &[folder.to_owned()]);
            let place = FilePlace {
                name: name.to_owned(),
                origin,
                shown: if is_linted {
                    Some(self.shown(&file))
                } else {
                    None
                },
            };
            self.found.places.insert(file, place);
        }
    }

    fn shown(&self, file: &str) -> String {
        path::relative(file, &self.folders.places.cwd)
            .unwrap_or(file)
            .to_owned()
    }

    fn strays_beside(&mut self, folder: &str) {
        for near in NEAR_FOLDERS.map(|name| path::join(folder, &format!("../{name}"))) {
            let files = pack_names(&near)
                .into_iter()
                .flatten()
                .map(|name| format!("{near}/{name}.toml"));
            files
                .filter(|file| holds_rules(file))
                .for_each(|file| self.stray(&file, folder));
        }
    }

    fn stray(&mut self, file: &str, folder: &str) {
        let stem = path::file_name(file)
            .trim_start_matches('.')
            .split('.')
            .next()
            .unwrap_or_default();
        let (why, verb) = if path::parent(file) == Some(folder) {
            ("only files named NAME.toml are loaded", "rename")
        } else {
            (
                "only files that lie directly in a rule folder are loaded",
                "move",
            )
        };
        let help = format!(
            "{verb} it to {}.toml",
            self.shown(&path::join(folder, stem))
        );
        self.found
            .strays
            .insert(self.shown(file), Code::IgnoredFile.because(why, help));
    }
}

/// The files in and below a folder that hold rules and are not loaded.
fn rule_texts(folder: &str, depth: usize, loaded: &BTreeMap<String, FilePlace>) -> Vec<String> {
    let each = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .flat_map(|entry| {
            let file = to_text(&entry.path());
            let name = path::file_name(&file);
            let is_set_aside = name.starts_with(['.', '#'])
                || name.ends_with('~')
                || name
                    .rsplit('.')
                    .next()
                    .is_some_and(|last| SET_ASIDE.contains(&last));
            match entry.path().is_dir() {
                _ if is_set_aside || loaded.contains_key(&file) => Vec::new(),
                true if depth > 0 => rule_texts(&file, depth - 1, loaded),
                _ if holds_rules(&file) => vec![file],
                _ => Vec::new(),
            }
        });
    each.collect()
}

/// Whether what can be read of the file as TOML has one of a rule file's tables.
fn holds_rules(file: &str) -> bool {
    let Ok(text) = read_text(file) else {
        return false;
    };
    let (document, _) = DeTable::parse_recoverable(&text);
    let is_tables = |value: &DeValue| match value {
        DeValue::Array(items) => items.iter().any(|item| item.get_ref().is_table()),
        other => other.is_table(),
    };
    let mut found = TELLTALE_TABLES
        .iter()
        .filter_map(|name| document.get_ref().get(*name));
    found.any(|value| is_tables(value.get_ref()))
}
