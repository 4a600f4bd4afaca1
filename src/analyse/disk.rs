//! The disk as a command will find it: as it was before the call, with what the line has done to it so far.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use super::limits;
use super::output::Output;
use crate::model::{Event, Places, Seconds, StatKind, World, path};

/// Allows for the time between the end of a call and the start of its hook.
const HOOK_DELAY: Seconds = 0.5;

/// What the line has left at a path.
#[derive(Clone, Debug)]
pub enum Change {
    File(Rc<Output>),
    Dir,
    Link(String),
    /// It has the content that `origin` had before the call.
    From {
        origin: String,
        moved: bool,
    },
    Gone,
}

pub struct Disk<'a> {
    world: &'a dyn World,
    places: &'a Places,
    /// Set once the call has run: what was born since then was not there before it.
    call_started: Option<Seconds>,
    changes: BTreeMap<String, Change>,
    entries_left: Cell<usize>,
    /// For each folder looked at where case is ignored: its names, by their lower case.
    names: RefCell<BTreeMap<String, BTreeMap<String, String>>>,
}

/// The names in a folder, as far as the limit allows.
pub struct Entries {
    pub names: Vec<String>,
    pub complete: bool,
}

impl<'a> Disk<'a> {
    pub fn new(event: &Event, places: &'a Places, world: &'a dyn World) -> Self {
        let duration = || event.payload["duration_ms"].as_f64().unwrap_or(0.0) / 1000.0;
        let call_started = event
            .kind
            .is_after_call()
            .then(|| world.now() - duration() - HOOK_DELAY);
        Self {
            world,
            places,
            call_started,
            changes: BTreeMap::new(),
            entries_left: Cell::new(limits::DISK_ENTRIES),
            names: RefCell::default(),
        }
    }

    /// Whether the call has run, so that the disk may show its results.
    pub fn is_after_call(&self) -> bool {
        self.call_started.is_some()
    }

    /// The change to `path` or the nearest folder above it, and the rest of the path.
    fn change<'p>(&self, path: &'p str) -> Option<(&Change, &'p str)> {
        if self.changes.is_empty() {
            return None;
        }
        path::ancestors(path)
            .find_map(|above| Some((self.changes.get(above)?, path::relative(path, above)?)))
    }

    /// Does not follow a link in the last part of the path.
    pub fn kind(&self, path: &str) -> Option<StatKind> {
        let before_call = |path: &str| {
            let stat = self.world.stat(path)?;
            let is_new = stat
                .born
                .zip(self.call_started)
                .is_some_and(|(born, started)| born >= started);
            (!is_new).then_some(stat.kind)
        };
        match self.change(path) {
            None => before_call(path),
            Some((Change::From { origin, .. }, rest)) => before_call(&path::join(origin, rest)),
            Some((Change::File(_), "")) => Some(StatKind::File),
            Some((Change::Dir, "")) => Some(StatKind::Dir),
            Some((Change::Link(target), "")) => Some(StatKind::Link(target.clone())),
            Some(_) => None,
        }
    }

    /// Where an absolute path leads. The project and home keep the names that they are known by, links or not.
    pub fn real(&self, path: &str) -> String {
        let is_named = |path: &str| {
            path::is_within(&self.places.project, path)
                || self
                    .places
                    .home
                    .as_ref()
                    .is_some_and(|home| path::is_within(home, path))
        };
        let path = &self.places.recased(path.to_owned());
        self.as_stored(path::follow(path, |path| {
            if is_named(path) {
                None
            } else {
                self.kind(path)
            }
        }))
    }

    /// A path in the project with each name in the case that it has on the disk, which is the one that git reports.
    fn as_stored(&self, path: String) -> String {
        let path = self.places.recased(path);
        let Some(rest) =
            path::relative(&path, &self.places.project).filter(|_| self.places.ignore_case)
        else {
            return path;
        };
        let mut folders = self.names.borrow_mut();
        rest.split('/')
            .fold(self.places.project.clone(), |folder, name| {
                let by_lower_case = |name: String| (name.to_lowercase(), name);
                let list = || {
                    self.world
                        .list(&folder)
                        .unwrap_or_default()
                        .into_iter()
                        .map(by_lower_case)
                        .collect()
                };
                let stored = folders
                    .entry(folder.clone())
                    .or_insert_with(list)
                    .get(&name.to_lowercase());
                // A volume may tell case apart after all, and then both names can be there.
                let stat = |name: &str| self.world.stat(&path::join(&folder, name));
                let stored = stored.filter(|stored| {
                    *stored != name && stat(name).is_none_or(|own| Some(own) == stat(stored))
                });
                path::join(&folder, stored.map_or(name, String::as_str))
            })
    }

    /// Where the name itself is kept: like [`Self::real`], but a link in the last part is not followed.
    pub fn real_name(&self, path: &str) -> String {
        match path.rsplit_once('/') {
            Some((folder, name)) if !matches!(name, "" | "." | "..") => {
                self.as_stored(path::join(&self.real(&format!("{folder}/")), name))
            }
            _ => self.real(path),
        }
    }

    /// Whether it is a folder, or a link to one.
    pub fn is_dir(&self, path: &str) -> bool {
        match self.kind(path) {
            Some(StatKind::Dir) => true,
            Some(StatKind::Link(_)) => {
                self.kind(&path::follow(path, |path| self.kind(path))) == Some(StatKind::Dir)
            }
            None if !self.changes.is_empty() => self.kind(&self.real(path)) == Some(StatKind::Dir),
            _ => false,
        }
    }

    pub fn list(&self, folder: &str) -> Entries {
        let left = self.entries_left.get();
        if left == 0 {
            return Entries {
                names: Vec::new(),
                complete: false,
            };
        }
        let folder = if self.changes.is_empty() {
            folder.to_owned()
        } else {
            self.real(folder)
        };
        let stored = match self.change(&folder) {
            None => self.world.list(&folder),
            Some((Change::From { origin, .. }, rest)) => self.world.list(&path::join(origin, rest)),
            Some(_) => Ok(Vec::new()),
        };
        let mut names = stored.unwrap_or_default();
        let mut looked_at = names.len() + 1;
        for (changed, change) in self.changes_under(&folder) {
            looked_at += 1;
            let name = path::file_name(changed);
            match (
                names.binary_search_by(|known| known.as_str().cmp(name)),
                change,
            ) {
                _ if path::parent(changed) != Some(&folder) => {}
                (Ok(at), Change::Gone) => _ = names.remove(at),
                (Ok(_), _) | (Err(_), Change::Gone) => {}
                (Err(at), _) => names.insert(at, name.to_owned()),
            }
        }
        self.entries_left.set(left.saturating_sub(looked_at));
        let complete = names.len() <= left;
        names.truncate(left);
        Entries { names, complete }
    }

    pub fn is_empty(&self, folder: &str) -> bool {
        let entries = self.list(folder);
        entries.complete && entries.names.is_empty()
    }

    fn changes_under(&self, folder: &str) -> impl Iterator<Item = (&String, &Change)> {
        let prefix = format!("{}/", folder.trim_end_matches('/'));
        self.changes
            .range(prefix.clone()..)
            .take_while(move |(changed, _)| changed.starts_with(&prefix))
    }

    /// What the line wrote to this file.
    pub fn written(&self, path: &str) -> Option<Rc<Output>> {
        match self.changes.get(path)? {
            Change::File(content) => Some(Rc::clone(content)),
            _ => None,
        }
    }

    /// Where the line moved this from.
    pub fn moved_from(&self, path: &str) -> Option<String> {
        match self.change(path)? {
            (
                Change::From {
                    origin,
                    moved: true,
                },
                rest,
            ) => Some(path::join(origin, rest)),
            _ => None,
        }
    }

    /// What a copy or move of `source` leaves at its destination.
    pub fn carried(&self, source: &str, moved: bool) -> Change {
        match self.change(source) {
            _ if source == "/dev/null" => Change::File(Rc::new(Output::empty())),
            Some((
                Change::From {
                    origin,
                    moved: was_moved,
                },
                rest,
            )) => Change::From {
                origin: path::join(origin, rest),
                moved: moved && *was_moved,
            },
            Some((change, "")) if !matches!(change, Change::Gone) => change.clone(),
            _ if self.kind(source).is_some() => Change::From {
                origin: source.to_owned(),
                moved,
            },
            _ => Change::File(Rc::default()),
        }
    }

    pub fn apply(&mut self, path: &str, change: Change) {
        let stale: Vec<String> = self
            .changes_under(path)
            .map(|(changed, _)| changed.clone())
            .collect();
        for changed in stale {
            self.changes.remove(&changed);
        }
        self.changes.insert(path.to_owned(), change);
    }
}
