//! The `file` condition.

use std::collections::BTreeMap;

use super::matcher::{Field, Form, Item};
use super::unsaved::unsaved_paths;
use super::{Holds, Round, Stance, Trial, all};
use crate::engine::scope::Scope;
use crate::language::{FileCondition, Unsaved};
use crate::model::{Content, Failure, FileKind, FileOperation, Op, Zone, path};
use crate::pattern::{PathGlob, alternatives_for, expand_braces};

impl Trial {
    pub(super) fn subject_file(&mut self, condition: &FileCondition) -> Result<Holds, Failure> {
        let Some(index) = self.scope.subject.file else {
            return Ok(Holds::unless_far(false, "file"));
        };
        self.file(condition, &self.scope.actions().clone().files[index])
    }

    pub(super) fn file(
        &mut self,
        condition: &FileCondition,
        file: &FileOperation,
    ) -> Result<Holds, Failure> {
        let zone_fits = match &*condition.zone {
            // A path that the line does not reveal excuses nothing, unless it is asked for by name.
            [] => file.zone != Zone::Unknown || self.stance == Stance::Accusing,
            zones => zones.contains(&file.zone),
        };
        let (far, near) = (Holds::unless_far, Holds::unless_near);
        all!(
            far(condition.ops().contains(file.op), "file.op"),
            far(
                condition.kind.is_none_or(|kind| kind == file.kind),
                "file.kind"
            ),
            far(
                condition
                    .recursive
                    .is_none_or(|recursive| recursive == file.recursive),
                "file.recursive"
            ),
            far(zone_fits, "file.zone"),
            far(
                condition.to.is_empty() || file.to.is_some_and(|to| condition.to.contains(&to)),
                "file.to"
            ),
            far(
                condition
                    .empty
                    .is_none_or(|empty| empty == is_emptied(file)),
                "file.empty"
            ),
            far(
                condition
                    .path
                    .as_ref()
                    .map_or(Ok(true), |it| self.matches(it, &self.path_field(file)))?,
                "file.path"
            ),
            near(self.lines(condition, file)?, "file.added or file.removed"),
            self.in_round(Round::World, condition.unsaved.as_slice(), |trial, each| {
                trial.unsaved(&each[0], file)
            })?,
        )
    }

    /// To `regex`, `contains` and `is`, a path is both what `file.path` prints and the absolute one.
    pub(super) fn path_field<'f>(&self, file: &'f FileOperation) -> Field<'f> {
        if file.zone == Zone::Unknown {
            return Field {
                has_hidden: true,
                ..Field::default()
            };
        }
        let shown = self
            .scope
            .display(file.project_path.as_ref().unwrap_or(&file.path));
        Field::of([
            Item {
                text: shown.into(),
                form: Form::Path(file),
            },
            Item {
                text: (&file.path).into(),
                form: Form::Respelt,
            },
        ])
    }

    fn unsaved(&mut self, condition: &Unsaved, file: &FileOperation) -> Result<Holds, Failure> {
        if !file.zone.is_local() {
            return Ok(Holds::unless_near(false, "file.unsaved"));
        }
        let paths = unsaved_paths(file, condition.except.as_ref(), &self.scope)?;
        let holds = paths.is_empty() != condition.is;
        self.scope.bound.unsaved = Some(paths);
        Ok(Holds::unless_near(holds, "file.unsaved"))
    }

    fn lines(&mut self, condition: &FileCondition, file: &FileOperation) -> Result<bool, Failure> {
        if condition.added.is_none() && condition.removed.is_none() {
            return Ok(true);
        }
        let facts = self.scope.facts.clone();
        // After the call the disk holds the new text, and only the host may still know the old.
        let before = || {
            if facts.event.kind.is_after_call() {
                facts.event.payload["tool_response"]["originalFile"]
                    .as_str()
                    .map(str::to_owned)
            } else if file.zone.is_local() {
                facts.world.read(&file.path).ok().flatten()
            } else {
                None
            }
        };
        let on_disk;
        let (old, new) = match (&file.content, file.op) {
            (Content::Part { old, new }, _) => (old.as_str(), new.as_str()),
            (Content::Whole(new), _) => {
                on_disk = before().unwrap_or_default();
                (on_disk.as_str(), new.as_str())
            }
            (Content::Unknown, Op::Delete) if condition.added.is_none() => {
                on_disk = before().unwrap_or_default();
                (on_disk.as_str(), "")
            }
            (Content::Unknown, _) => return Ok(false),
        };
        Ok(self.optional(condition.added.as_ref(), || {
            Field::texts(lines_only_in(new, old))
        })? && self.optional(condition.removed.as_ref(), || {
            Field::texts(lines_only_in(old, new))
        })?)
    }
}

fn is_emptied(file: &FileOperation) -> bool {
    matches!(&file.content, Content::Whole(text) if text.trim_start().is_empty())
}

/// A line that merely moved is neither added nor removed.
fn lines_only_in<'a>(text: &'a str, other: &str) -> Vec<&'a str> {
    let mut spare = BTreeMap::<&str, usize>::new();
    for line in other.lines() {
        *spare.entry(line).or_default() += 1;
    }
    let mut only = Vec::new();
    for line in text.lines() {
        match spare.get_mut(line) {
            Some(left) if *left > 0 => *left -= 1,
            _ => only.push(line),
        }
    }
    only
}

pub fn path_matches(
    pattern: &str,
    file: &FileOperation,
    scope: &Scope,
    stance: Stance,
    ignore_case: bool,
) -> bool {
    let (places, world) = (&scope.facts.places, &*scope.facts.world);
    let (ignore_case, is_folder) = (
        ignore_case || places.ignore_case,
        file.kind == FileKind::Dir,
    );
    // Taking a folder away takes all that is under it; but that it holds a harmless path excuses nothing.
    let takes_contents =
        is_folder && matches!(file.op, Op::Delete | Op::Move) && stance == Stance::Accusing;
    let fits = |glob: &PathGlob, path: &str| {
        glob.matches(path, is_folder, ignore_case)
            || (takes_contents && glob.lies_under(path, ignore_case))
    };
    let from_remote_home = (file.zone == Zone::Remote && file.path.starts_with('~'))
        .then(|| places.resolve("/", &file.path));
    let has_one_name =
        file.real_path.is_none() && file.project_path.is_none() && from_remote_home.is_none();
    // These patterns have no fixed folder that could lie under the file.
    let is_unanchored =
        !pattern.contains('/') || (pattern.starts_with("/**/") && !path::is_root(&file.path));
    let alternatives = match has_one_name && (is_unanchored || !takes_contents) {
        true => alternatives_for(pattern, &file.path, ignore_case),
        false => expand_braces(pattern),
    };
    alternatives.iter().any(|pattern| {
        let mut glob = PathGlob::new(pattern, scope.base(), places);
        let as_named = [
            Some(&file.path),
            file.project_path.as_ref(),
            from_remote_home.as_ref(),
        ];
        let named_fits = as_named.into_iter().flatten().any(|path| fits(&glob, path));
        let Some(real) = &file.real_path else {
            return named_fits;
        };
        // A link cannot excuse what it leads to.
        if named_fits && stance == Stance::Accusing || fits(&glob, real) {
            return true;
        }
        glob.folder = glob.folder.map(|folder| path::real(world, &folder));
        fits(&glob, real)
    })
}
