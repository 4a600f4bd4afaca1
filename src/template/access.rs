//! What a rule's templates may see of the disk.

use std::fmt;
use std::sync::Arc;

use minijinja::State;
use minijinja::value::Object;

use super::Exposure;
use crate::model::{
    Failure, GitState, Places, Seconds, Stat, StatKind, TemplateError, World, path,
};
use crate::pattern::{PathGlob, expand_braces, glob_matches};

/// No template can spell this name.
pub const ACCESS: &str = "$access";

const MAX_GLOB_VISITS: usize = 500_000;

pub struct Access {
    pub world: Arc<dyn World>,
    pub places: Arc<Places>,
    /// Where relative paths start.
    pub base: String,
    /// Without trust, a rule sees only the files under `base` that git does not ignore.
    pub trusted: bool,
    pub exposure: Exposure,
}

impl fmt::Debug for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Access({})", self.base)
    }
}

impl Object for Access {}

impl Access {
    pub(super) fn of(state: &State) -> Option<Arc<Self>> {
        state.lookup(ACCESS)?.downcast_object()
    }

    pub(super) fn absolute(&self, written: &str) -> String {
        self.places.resolve(&self.base, &path::from_native(written))
    }

    pub(super) fn resolve(&self, written: &str) -> Result<String, Failure> {
        let resolved = self.absolute(written);
        if self.trusted || path::is_within(&self.real(&resolved), &self.real(&self.base)) {
            return Ok(resolved);
        }
        Err(needs_trust(written))
    }

    fn real(&self, path: &str) -> String {
        path::real(&*self.world, path)
    }

    pub(super) fn stat(&self, written: &str) -> Result<Option<Stat>, Failure> {
        Ok(path::stat_target(&*self.world, &self.resolve(written)?))
    }

    /// The latest time of the path, and of all under it that is not hidden.
    pub(super) fn last_change(&self, written: &str) -> Result<Seconds, Failure> {
        let top = self.resolve(written)?;
        let mut walk = Walk {
            world: &*self.world,
            found: vec![top.clone()],
            visits: 0,
        };
        walk.visit(top, &["**"])?;
        Ok(walk
            .found
            .iter()
            .filter_map(|path| self.world.stat(path))
            .map(|stat| stat.modified)
            .fold(0.0, f64::max))
    }

    /// Without a byte-order mark, and with `\n` for `\r\n`.
    pub fn read(&self, written: &str) -> Result<Option<String>, Failure> {
        let resolved = self.resolve(written)?;
        let Some(text) = self.world.read(&resolved)? else {
            return Ok(None);
        };
        if !self.trusted && self.is_hidden_from_git(&self.real(&resolved))? {
            return Err(needs_trust(written));
        }
        Ok(Some(
            text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
        ))
    }

    fn is_hidden_from_git(&self, file: &str) -> Result<bool, Failure> {
        let Some(root) = self.world.git_root(&self.real(&self.base)) else {
            return Ok(false);
        };
        let relative = path::relative(file, &root).unwrap_or_default();
        let is_ignored = || {
            let entries = self.world.git_status(&root)?;
            Ok(entries.iter().any(|entry| {
                entry.state == GitState::Ignored && path::is_within(relative, &entry.path)
            }))
        };
        if relative.split('/').any(|part| part == ".git") {
            Ok(true)
        } else {
            is_ignored()
        }
    }

    /// The matching paths, sorted, and relative if the pattern is. As in a shell, a wildcard skips hidden names.
    pub fn glob(&self, pattern: &str) -> Result<Vec<String>, Failure> {
        let is_relative = !path::is_absolute(pattern) && !pattern.starts_with('~');
        let mut walk = Walk {
            world: &*self.world,
            found: Vec::new(),
            visits: 0,
        };
        for pattern in expand_braces(pattern) {
            let anchored = if is_relative {
                format!("./{pattern}")
            } else {
                pattern.into_owned()
            };
            let glob = PathGlob::new(&anchored, &self.base, &self.places);
            let folder = self.resolve(glob.folder.as_deref().unwrap_or("."))?;
            let parts: Vec<&str> = glob
                .rest()
                .split('/')
                .filter(|part| !part.is_empty())
                .collect();
            if self.world.stat(&folder).is_some() {
                walk.visit(folder, &parts)?;
            }
        }
        let mut found = walk.found;
        found.retain(|found| self.trusted || self.resolve(found).is_ok());
        found.sort();
        found.dedup();
        if is_relative {
            let relative = |found: String| {
                path::relative(&found, &self.base)
                    .map(str::to_owned)
                    .unwrap_or(found)
            };
            found = found.into_iter().map(relative).collect();
        }
        Ok(found)
    }
}

fn needs_trust(path: &str) -> Failure {
    TemplateError::PathNeedsTrust {
        path: path.to_owned(),
    }
    .into()
}

struct Walk<'a> {
    world: &'a dyn World,
    found: Vec<String>,
    visits: usize,
}

impl Walk<'_> {
    fn visit(&mut self, at: String, parts: &[&str]) -> Result<(), Failure> {
        let Some((&part, rest)) = parts.split_first() else {
            self.found.push(at);
            return Ok(());
        };
        let entries = self.world.list(&at)?;
        self.visits += entries.len();
        if self.visits > MAX_GLOB_VISITS {
            return Err(TemplateError::TooManyFiles {
                limit: MAX_GLOB_VISITS,
            }
            .into());
        }
        let is_deep = part == "**";
        // What the entries of this folder must match, and what is left after that.
        let (wanted, after) = if is_deep {
            rest.split_first()
                .map_or(("*", rest), |(next, after)| (next, after))
        } else {
            (part, rest)
        };
        for name in entries {
            let is_hidden = name.starts_with('.');
            let matches =
                (!is_hidden || wanted.starts_with('.')) && glob_matches(wanted, &name, false);
            let entry = path::join(&at, &name);
            // `**` follows no link, which could lead in a circle.
            if is_deep
                && !is_hidden
                && self
                    .world
                    .stat(&entry)
                    .is_some_and(|stat| stat.kind == StatKind::Dir)
            {
                self.visit(entry.clone(), parts)?;
            }
            if matches {
                self.visit(entry, after)?;
            }
        }
        Ok(())
    }
}
