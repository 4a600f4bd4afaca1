//! The names that templates and expressions can use. Each is computed only when it is read.

use std::fmt;
use std::sync::Arc;

use minijinja::Value;
use minijinja::value::Object;
use serde_json::json;

use super::condition::unsaved_paths;
use super::scope::Scope;
use super::settings;
use crate::model::{
    Command, EventKind, Failure, GitEntry, GitState, TemplateError, Word, World, path,
};
use crate::template::{ACCESS, Exposure, JsonView, format_time, or_error};

/// Each name, with its fields where they are always the same. Lint refuses any other.
pub const NAMES: &[(&str, Option<&[&str]>)] = &[
    ("settings", None),
    ("env", None),
    ("project", Some(&[])),
    ("today", Some(&[])),
    ("now", Some(&[])),
    ("host", Some(&[])),
    ("event", None),
    (
        "command",
        Some(&[
            "text", "program", "name", "args", "flags", "options", "unknown", "script", "via",
            "cwd",
        ]),
    ),
    (
        "file",
        Some(&[
            "path",
            "absolute",
            "dir",
            "name",
            "stem",
            "ext",
            "op",
            "kind",
            "zone",
            "recursive",
            "exists",
            "tracked",
            "unsaved",
        ]),
    ),
    ("match", None),
    ("check", Some(&["ok", "output"])),
    (
        "earlier",
        Some(&["count", "time", "files", "last", "calls"]),
    ),
    ("verdict", Some(&["decision", "rules", "done", "failed"])),
    ("session", Some(&["id", "started", "age"])),
    ("turn", Some(&["prompt", "calls"])),
    (
        "git",
        Some(&["root", "branch", "staged", "changed", "untracked", "files"]),
    ),
];

/// The names that matchers and settings see.
pub const FIXED_NAMES: &[&str] = &["settings", "env", "project", "today"];

pub struct Values {
    pub scope: Scope,
    pub exposure: Exposure,
    pub sees_event: bool,
}

/// A value with fields, such as `git`.
struct Group {
    values: Arc<Values>,
    field: fn(&Values, &str) -> Result<Option<Value>, Failure>,
}

impl fmt::Debug for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Values")
    }
}

impl fmt::Debug for Group {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Group")
    }
}

impl Object for Group {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        (self.field)(&self.values, key.as_str()?)
            .transpose()
            .map(or_error)
    }

    fn is_true(self: &Arc<Self>) -> bool {
        true
    }
}

impl Object for Values {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (facts, bound) = (&self.scope.facts, &self.scope.bound);
        let group = |field| {
            Some(Value::from_object(Group {
                values: self.clone(),
                field,
            }))
        };
        match key.as_str()? {
            ACCESS => Some(Value::from_object(self.scope.access(self.exposure))),
            "settings" => group(|values, name| settings::resolve(&values.scope, name)),
            "env" => group(Self::env),
            "project" => Some(facts.places.project.as_str().into()),
            "today" => Some(or_error(
                format_time(facts.now, "%Y-%m-%d", "local").map(|day| self.exposure.time(day)),
            )),
            _ if !self.sees_event => None,
            "now" => Some(facts.now.into()),
            "host" => Some(facts.event.host.name().into()),
            "event" => Some(JsonView::event(facts.event.clone(), self.exposure)),
            "command" => self.scope.command().and_then(|_| group(Self::command)),
            "file" => self.scope.file().and_then(|_| group(Self::file)),
            "match" => self.view(serde_json::Value::from_iter(bound.captures.iter().cloned())),
            "check" => bound
                .check
                .as_ref()
                .and_then(|check| self.view(json!({ "ok": check.ok, "output": check.output }))),
            "earlier" => self.view(bound.earlier.clone()?),
            "verdict" => self.view(bound.verdict.clone()?),
            "session" => group(Self::session),
            "turn" => group(Self::turn),
            "git" => group(Self::git),
            _ => None,
        }
    }
}

impl Values {
    /// Whatever came from the event or the agent goes through here.
    fn view(&self, json: impl Into<serde_json::Value>) -> Option<Value> {
        Some(JsonView::of(json.into(), self.exposure))
    }

    fn env(&self, name: &str) -> Result<Option<Value>, Failure> {
        if !self.scope.trusted {
            return Err(TemplateError::EnvNeedsTrust.into());
        }
        let is_shown = matches!(self.exposure, Exposure::Masked | Exposure::Line);
        let value = self.scope.facts.world.env(name);
        Ok(value.map(|value| {
            if is_shown {
                self.exposure.entering(name, &value).into()
            } else {
                value.into()
            }
        }))
    }

    fn command(&self, field: &str) -> Result<Option<Value>, Failure> {
        let Some(command) = self.scope.command() else {
            return Ok(None);
        };
        let (name, arguments) = command
            .words
            .split_at(self.scope.bound.name_words.unwrap_or(command.subcommands));
        let texts = |words: &mut dyn Iterator<Item = &Word>| {
            words.map(|word| word.text.clone()).collect::<Vec<_>>()
        };
        Ok(self.view(match field {
            "text" => json!(command.text),
            "program" => json!(command.program.text),
            "name" => json!(texts(&mut std::iter::once(&command.program).chain(name)).join(" ")),
            "args" => json!(texts(&mut arguments.iter())),
            "flags" => command
                .options
                .iter()
                .flat_map(|option| option.spellings.clone())
                .collect(),
            "options" => option_values(command),
            "unknown" => json!(texts(&mut command.all_words().filter(|word| !word.known))),
            "script" => json!(
                command
                    .scripts
                    .iter()
                    .map(|script| &*script.text)
                    .collect::<Vec<_>>()
                    .join("\n")
            ),
            "via" => json!(command.via),
            "cwd" => json!(command.cwd),
            _ => return Ok(None),
        }))
    }

    fn file(&self, field: &str) -> Result<Option<Value>, Failure> {
        let Some(file) = self.scope.file() else {
            return Ok(None);
        };
        let facts = &self.scope.facts;
        let name = path::file_name(&file.path);
        let (stem, extension) = name
            .rsplit_once('.')
            .filter(|(stem, _)| !stem.is_empty())
            .unwrap_or((name, ""));
        Ok(self.view(match field {
            "path" if file.zone.is_local() => json!(self.scope.display(&file.path)),
            "path" | "absolute" => json!(file.path),
            "dir" => json!(path::parent(&file.path).map(|folder| self.scope.display(folder))),
            "name" => json!(name),
            "stem" => json!(stem),
            "ext" => json!(extension),
            "op" => json!(file.op),
            "kind" => json!(file.kind),
            "zone" => json!(file.zone),
            "recursive" => json!(file.recursive),
            "exists" => json!(file.zone.is_local() && facts.world.stat(&file.path).is_some()),
            "tracked" => json!(file.zone.is_local() && is_tracked(&file.path, &*facts.world)?),
            "unsaved" => match &self.scope.bound.unsaved {
                Some(paths) => json!(paths),
                None => json!(unsaved_paths(file, None, &self.scope)?),
            },
            _ => return Ok(None),
        }))
    }

    fn session(&self, field: &str) -> Result<Option<Value>, Failure> {
        let facts = &self.scope.facts;
        Ok(match field {
            "id" => facts.event.session_id().and_then(|id| self.view(id)),
            "started" => facts.session.state()?.started.map(Value::from),
            "age" => facts
                .session
                .state()?
                .started
                .map(|started| ((facts.now - started) as i64).into()),
            _ => None,
        })
    }

    fn turn(&self, field: &str) -> Result<Option<Value>, Failure> {
        let (facts, session) = (&self.scope.facts, &self.scope.facts.session);
        Ok(match field {
            "prompt" if session.begins_turn() => facts
                .event
                .text("prompt")
                .and_then(|prompt| self.view(prompt)),
            "prompt" => {
                let records = session.turn_records()?;
                let prompt = records
                    .iter()
                    .find(|record| record.kind() == Some(EventKind::UserPromptSubmit));
                prompt.and_then(|record| self.view(record.payload["prompt"].clone()))
            }
            "calls" => {
                let records = session.turn_records()?.into_iter();
                let calls =
                    records.filter(|record| record.kind().is_some_and(EventKind::is_after_call));
                self.view(calls.map(|call| call.into_value()).collect::<Vec<_>>())
            }
            _ => None,
        })
    }

    /// Of the folder that is acted on. Outside a repository every field is missing.
    fn git(&self, field: &str) -> Result<Option<Value>, Failure> {
        let (scope, world) = (&self.scope, &self.scope.facts.world);
        if field == "files" {
            return Ok(scope
                .bound
                .committed_files
                .clone()
                .and_then(|files| self.view(files)));
        }
        let file = scope
            .file()
            .filter(|file| file.zone.is_local())
            .map(|file| file.path.as_str());
        let folder = match (file, scope.command()) {
            (Some(path), _) => path,
            (None, Some(Command { cwd: None, .. })) => return Ok(None),
            (None, Some(Command { cwd: Some(cwd), .. })) => cwd,
            (None, None) => &scope.facts.places.cwd,
        };
        let Some(root) = world.git_root(folder) else {
            return Ok(None);
        };
        let paths = |wanted: fn(GitState) -> bool| {
            let entries = world
                .git_status(&root)?
                .into_iter()
                .filter(|entry| wanted(entry.state));
            Ok(self.view(entries.map(|entry| entry.path).collect::<Vec<_>>()))
        };
        match field {
            "root" => Ok(Some(root.as_str().into())),
            "branch" => Ok(world
                .git_branch(&root)?
                .and_then(|branch| self.view(branch))),
            "staged" => paths(|state| matches!(state, GitState::Tracked { staged: true, .. })),
            "changed" => {
                paths(|state| matches!(state, GitState::Tracked { .. } | GitState::Conflicted))
            }
            "untracked" => paths(|state| state == GitState::Untracked),
            _ => Ok(None),
        }
    }
}

/// It exists, and git has it committed or staged.
fn is_tracked(file: &str, world: &dyn World) -> Result<bool, Failure> {
    let Some(root) = world.stat(file).and_then(|_| world.git_root(file)) else {
        return Ok(false);
    };
    let is_left_out = |entry: &GitEntry| {
        matches!(entry.state, GitState::Untracked | GitState::Ignored)
            && path::is_within(file, &path::join(&root, &entry.path))
    };
    Ok(!world.git_status(&root)?.iter().any(is_left_out))
}

fn option_values(command: &Command) -> serde_json::Value {
    let valued = command
        .options
        .iter()
        .filter_map(|option| Some((&option.spellings, &option.value.as_ref()?.text)));
    valued
        .flat_map(|(spellings, value)| {
            spellings
                .iter()
                .map(move |name| (name.clone(), value.clone()))
        })
        .collect()
}
