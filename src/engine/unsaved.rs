//! What a path holds that git cannot give back, and that this session did not make itself.

use std::sync::Arc;

use super::git_status::{composed, is_outside_git};
use super::matcher::{Field, FieldValue, MatchMode, ValueForm, reads_text};
use super::scope::Scope;
use super::session::Spans;
use super::settings::matcher_context;
use crate::language::Matcher;
use crate::model::{
    AfterVisit, DOT_GIT, EntryKind, Failure, FileKind, FileOperation, Op, StatKind, Zone, path,
    walk,
};

/// Enough to name in a message.
const MAX_PATHS: usize = 50;
/// A folder with more files than this is taken to hold unsaved work.
const MAX_VISITS: usize = 200_000;

/// As the rule would write them. `except` leaves out paths that git does not track, such as build output.
pub fn unsaved_paths(
    file: &FileOperation,
    except: Option<&Matcher>,
    scope: &Scope,
) -> Result<Vec<String>, Failure> {
    if !file.zone.is_local() {
        return Ok(Vec::new());
    }
    let mut search = UnsavedSearch {
        scope,
        except,
        spans: None,
        found: Vec::new(),
        visits: 0,
    };
    // Deleting a link loses nothing, but writing to one reaches what it leads to.
    search.search(file.real_path.as_ref().unwrap_or(&file.path))?;
    Ok(search
        .found
        .iter()
        .map(|path| scope.display(path))
        .collect())
}

/// To `regex`, `contains` and `is`, a path is both what `file.path` prints and the absolute one.
pub fn path_field<'f>(file: &'f FileOperation, matcher: &Matcher, scope: &Scope) -> Field<'f> {
    if file.zone == Zone::Unknown {
        return Field::hidden();
    }
    if !reads_text(matcher) {
        return Field::of([FieldValue::new(&file.path, ValueForm::Path(file))]);
    }
    let shown = scope.display(file.project_path.as_ref().unwrap_or(&file.path));
    Field::of([
        FieldValue::new(shown, ValueForm::Path(file)),
        FieldValue::new(&file.path, ValueForm::OtherSpelling),
    ])
}

struct UnsavedSearch<'a> {
    scope: &'a Scope,
    except: Option<&'a Matcher>,
    spans: Option<Arc<Spans>>,
    found: Vec<String>,
    visits: usize,
}

impl UnsavedSearch<'_> {
    fn search(&mut self, target: &str) -> Result<(), Failure> {
        let facts = &self.scope.facts;
        let Some(stat) = facts.world.stat(target) else {
            return Ok(());
        };
        let kind = EntryKind::from(&stat.kind);
        if kind == EntryKind::Link {
            return Ok(());
        }
        let Some((root, relative)) = self.checkout_that_can_restore(target, kind) else {
            return self.search_outside_git(target, kind);
        };
        let status = facts.git_status(&root)?;
        if path::parent(relative).is_some_and(|folder| status.is_outside_git(folder)) {
            self.search_outside_git(target, kind)?;
        }
        for entry in status.within(relative) {
            if self.is_done() {
                break;
            }
            let is_target = composed(&entry.path) == composed(relative);
            let file = if is_target {
                target.to_owned()
            } else {
                path::join(&root, &entry.path)
            };
            let kind = if is_target {
                kind
            } else if let Some(stat) = facts.world.stat(&file) {
                EntryKind::from(&stat.kind)
            } else {
                continue;
            };
            if is_outside_git(entry.state) {
                self.search_outside_git(&file, kind)?;
            } else {
                // A change to a tracked file always counts, even under `except` or if this session made it.
                self.found.push(file);
            }
        }
        Ok(())
    }

    /// The root of the checkout around `target`, and the path from there.
    ///
    /// Git cannot restore what is in `.git`, nor a whole repository, whose history goes with it.
    fn checkout_that_can_restore<'t>(
        &self,
        target: &'t str,
        kind: EntryKind,
    ) -> Option<(String, &'t str)> {
        let facts = &self.scope.facts;
        let root = facts.git_root(path::parent(target)?)?;
        let relative = path::relative(target, &root)?;
        let is_repository = kind == EntryKind::Dir
            && facts
                .world
                .stat(&path::join(target, DOT_GIT))
                .is_some_and(|git| git.kind == StatKind::Dir);
        if is_repository || path::is_within(relative, DOT_GIT) {
            return None;
        }
        Some((root, relative))
    }

    /// Looks at a path that git does not hold, and at everything under it.
    fn search_outside_git(&mut self, start: &str, kind: EntryKind) -> Result<(), Failure> {
        if self.visit(start, kind, start)? != AfterVisit::Descend {
            return Ok(());
        }
        let world = &self.scope.facts.world;
        let mut unreadable_folders = Vec::new();
        let list = |folder: &str| {
            let mut entries = world.entries(folder).unwrap_or_else(|_| {
                unreadable_folders.push(folder.to_owned());
                Vec::new()
            });
            // A repository's own files are the least useful ones to name, so they come last.
            entries.sort_by_key(|entry| entry.name == DOT_GIT);
            Ok(entries)
        };
        walk(start, list, |entry| {
            self.visit(&entry.path, entry.kind, start)
        })?;
        // What cannot be listed may hold anything.
        self.found.extend(unreadable_folders);
        Ok(())
    }

    fn visit(&mut self, at: &str, kind: EntryKind, start: &str) -> Result<AfterVisit, Failure> {
        if self.is_done() {
            return Ok(AfterVisit::Stop);
        }
        self.visits += 1;
        let kind = match kind {
            EntryKind::File => FileKind::File,
            EntryKind::Dir => FileKind::Dir,
            EntryKind::Link | EntryKind::Other => return Ok(AfterVisit::Skip),
        };
        if self.is_excepted(at, kind)? {
            return Ok(AfterVisit::Skip);
        }
        if self.visits > MAX_VISITS {
            self.found.push(start.to_owned());
            return Ok(AfterVisit::Stop);
        }
        if kind == FileKind::Dir {
            return Ok(AfterVisit::Descend);
        }
        if !self.is_made_by_session(at) {
            let named = match at.split_once("/.git/") {
                Some((root, _)) => format!("{root}/.git"),
                None => at.to_owned(),
            };
            if self.found.last() != Some(&named) {
                self.found.push(named);
            }
        }
        Ok(AfterVisit::Skip)
    }

    fn is_done(&self) -> bool {
        self.found.len() >= MAX_PATHS
    }

    /// Without a history, or a look at the file, nothing counts as the session's own.
    fn is_made_by_session(&mut self, file: &str) -> bool {
        let facts = &self.scope.facts;
        let spans = self.spans.get_or_insert_with(|| {
            facts
                .session
                .spans(&facts.cache.history)
                .unwrap_or_default()
        });
        !spans.is_empty() && facts.world.stat(file).is_some_and(|stat| spans.made(&stat))
    }

    fn is_excepted(&self, path: &str, kind: FileKind) -> Result<bool, Failure> {
        let Some(except) = self.except else {
            return Ok(false);
        };
        let file = FileOperation {
            kind,
            ..FileOperation::plain(Op::Delete, path.to_owned(), Zone::Project)
        };
        let context = matcher_context(self.scope, MatchMode::Must);
        Ok(context
            .test(except, &path_field(&file, except, self.scope))?
            .is_some())
    }
}
