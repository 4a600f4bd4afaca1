//! What a path holds that git cannot give back, and that this session did not make itself.

use super::{Round, Stance, Trial};
use crate::engine::scope::Scope;
use crate::engine::session::Spans;
use crate::language::Matcher;
use crate::model::{Failure, FileKind, FileOperation, GitState, Op, StatKind, World, Zone, path};

/// Enough to name in a message.
const MAX_PATHS: usize = 50;
/// A folder with more files than this is taken to hold something.
const MAX_VISITS: usize = 200_000;

pub fn unsaved_paths(
    file: &FileOperation,
    except: Option<&Matcher>,
    scope: &Scope,
) -> Result<Vec<String>, Failure> {
    if !file.zone.is_local() {
        return Ok(Vec::new());
    }
    // Deleting a link loses nothing, but writing to one reaches what it leads to.
    let target = file.real_path.as_ref().unwrap_or(&file.path);
    let trial = Trial {
        scope: scope.clone(),
        stance: Stance::Excusing,
        round: Round::Event,
    };
    let facts = &scope.facts;
    let mut search = Search {
        world: &*facts.world,
        trial,
        except,
        spans: None,
        found: Vec::new(),
        visits: 0,
    };
    search.ask_git(target)?;
    Ok(search
        .found
        .iter()
        .map(|path| scope.display(path))
        .collect())
}

struct Search<'a> {
    world: &'a dyn World,
    trial: Trial,
    except: Option<&'a Matcher>,
    spans: Option<Spans>,
    found: Vec<String>,
    visits: usize,
}

impl Search<'_> {
    fn ask_git(&mut self, target: &str) -> Result<(), Failure> {
        let Some(stat) = self.world.stat(target) else {
            return Ok(());
        };
        if matches!(stat.kind, StatKind::Link(_)) {
            return Ok(());
        }
        // A checkout that goes whole takes its history with it, so only the one around it can give it back.
        let root = path::parent(target).and_then(|folder| self.world.git_root(folder));
        let inside = root
            .as_deref()
            .and_then(|root| path::relative(target, root))
            .filter(|rest| !path::is_within(rest, ".git"));
        let is_repository = self
            .world
            .stat(&path::join(target, ".git"))
            .is_some_and(|git| git.kind == StatKind::Dir);
        let (Some(root), Some(relative), false) = (&root, inside, is_repository) else {
            return self.walk(target);
        };
        for entry in self.world.git_status(root)? {
            let is_whole_folder = matches!(entry.state, GitState::Ignored | GitState::Untracked);
            if path::is_within(&entry.path, relative) {
                let file = path::join(root, &entry.path);
                if is_whole_folder {
                    self.walk(&file)?;
                } else if self.found.len() < MAX_PATHS && self.world.stat(&file).is_some() {
                    // What git tracks is somebody's work: in a folder named like build output, and after git rewrote it.
                    self.found.push(file);
                }
            } else if is_whole_folder && path::is_within(relative, &entry.path) {
                self.walk(target)?;
            }
        }
        Ok(())
    }

    /// Looks at everything under a path that git does not hold.
    fn walk(&mut self, start: &str) -> Result<(), Failure> {
        let mut pending = vec![start.to_owned()];
        while self.found.len() < MAX_PATHS
            && let Some(at) = pending.pop()
        {
            self.visits += 1;
            let Some(stat) = self.world.stat(&at) else {
                continue;
            };
            if !matches!(stat.kind, StatKind::File | StatKind::Dir)
                || self.is_excepted(&at, stat.kind == StatKind::Dir)?
            {
                continue;
            }
            if self.visits > MAX_VISITS {
                self.found.push(start.to_owned());
                break;
            }
            if stat.kind == StatKind::Dir {
                let Ok(mut names) = self.world.list(&at) else {
                    self.found.push(at);
                    continue;
                };
                // A repository's own files are the least telling ones to name.
                names.sort_by_key(|name| name == ".git");
                pending.extend(names.iter().rev().map(|name| path::join(&at, name)));
            } else if !self.spans().made(&stat) {
                self.found.push(
                    at.split_once("/.git/")
                        .map_or_else(|| at.clone(), |(root, _)| format!("{root}/.git")),
                );
                self.found.dedup();
            }
        }
        Ok(())
    }

    /// Without a record, nothing counts as the session's own.
    fn spans(&mut self) -> &Spans {
        self.spans
            .get_or_insert_with(|| self.trial.scope.facts.session.spans().unwrap_or_default())
    }

    fn is_excepted(&mut self, path: &str, is_folder: bool) -> Result<bool, Failure> {
        let Some(except) = self.except else {
            return Ok(false);
        };
        let kind = if is_folder {
            FileKind::Dir
        } else {
            FileKind::File
        };
        let file = FileOperation {
            kind,
            ..FileOperation::plain(Op::Delete, path.to_owned(), Zone::Project)
        };
        self.trial.matches(except, &self.trial.path_field(&file))
    }
}
