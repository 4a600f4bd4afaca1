//! Effects as the evaluator hands them over: rendered and checked, but not performed.

use serde_json::{Value, json};

use super::scope::Scope;
use crate::language::{Effects, Git, Json, Log, Run, Text, Write, parse_size};
use crate::model::{Decision, EffectError, Failure, Seconds, path};
use crate::redact;
use crate::template::{self, ANY_DIGIT, ANY_TEXT, Exposure};

const TIMEOUT: Seconds = 30.0;
const BACKGROUND_TIMEOUT: Seconds = 600.0;
/// A path that begins with one of these stays inside it.
const FOLDERS: [&str; 3] = ["project", "git.root", "event.cwd"];

pub struct Effect {
    pub rule: String,
    pub action: Action,
}

pub enum Action {
    Write(WriteEffect),
    Git(GitEffect),
    Run(RunEffect),
    Log(LogEffect),
}

pub struct Target {
    pub path: String,
    /// The folder that it may not leave, even through a link.
    pub inside: Option<String>,
    /// The age at which files that fit [`Self::pattern`] are removed.
    pub keep: Option<Seconds>,
    template: Text,
    scope: Scope,
}

pub struct WriteEffect {
    pub target: Target,
    /// `None` makes a folder.
    pub text: Option<String>,
    pub append: bool,
}

pub struct GitEffect {
    /// Where relative paths in `stage` start.
    pub base: String,
    pub stage: Vec<String>,
    pub timeout: Seconds,
    commit: Option<Text>,
    scope: Scope,
}

#[derive(Debug, PartialEq)]
pub struct RunEffect {
    pub argv: Vec<String>,
    pub cwd: String,
    pub timeout: Seconds,
    pub background: bool,
    pub optional: bool,
}

pub struct LogEffect {
    pub target: Target,
    pub max_size: Option<u64>,
    line: Option<Text>,
    pub json: Option<Json>,
}

/// What a log record can say of the event's outcome.
#[derive(Debug, Default)]
pub struct Verdict {
    pub decision: Decision,
    pub rules: Vec<String>,
    /// The rules whose `write`, `git` or `run` did something, and those that failed.
    pub done: Vec<String>,
    pub failed: Vec<String>,
}

impl Action {
    pub(super) fn order(&self) -> u8 {
        match self {
            Self::Write(_) => 0,
            Self::Git(_) => 1,
            Self::Run(_) => 2,
            Self::Log(_) => 3,
        }
    }

    /// One rule does the same thing only once, however many subjects it holds for. Log records are compared when written.
    pub(super) fn repeats(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Write(one), Self::Write(other)) => {
                (&one.target.path, &one.text) == (&other.target.path, &other.text)
            }
            (Self::Git(one), Self::Git(other)) => one.stage == other.stage,
            (Self::Run(one), Self::Run(other)) => one == other,
            _ => false,
        }
    }
}

/// A blocked event only logs.
pub(super) fn plan(
    effects: &Effects,
    scope: &Scope,
    is_blocked: bool,
) -> Vec<Result<Action, Failure>> {
    let mut actions = Vec::new();
    if !is_blocked {
        actions.extend(
            effects
                .write
                .as_ref()
                .map(|write| plan_write(write, scope).map(Action::Write)),
        );
        actions.extend(
            effects
                .git
                .as_ref()
                .map(|git| plan_git(git, scope).map(Action::Git)),
        );
        actions.extend(
            effects
                .run
                .as_ref()
                .map(|run| plan_run(run, scope).map(Action::Run)),
        );
    }
    actions.extend(
        effects
            .log
            .as_ref()
            .map(|log| plan_log(log, scope).map(Action::Log)),
    );
    actions
}

fn plan_write(write: &Write, scope: &Scope) -> Result<WriteEffect, Failure> {
    let text = (!write.path.ends_with('/'))
        .then(|| scope.render(&write.text, Exposure::Masked))
        .transpose()?;
    Ok(WriteEffect {
        target: target(&write.path, &write.keep, scope)?,
        text,
        append: write.append,
    })
}

fn plan_git(git: &Git, scope: &Scope) -> Result<GitEffect, Failure> {
    let (stage, timeout) = (
        scope.words(&git.stage)?,
        scope.duration(&git.timeout)?.unwrap_or(TIMEOUT),
    );
    let repository = path::from_native(&scope.render(
        &git.repository.clone().unwrap_or_default(),
        Exposure::PathPart,
    )?);
    let base = scope.facts.places.resolve(scope.base(), &repository);
    Ok(GitEffect {
        base,
        stage,
        timeout,
        commit: git.commit.clone(),
        scope: scope.clone(),
    })
}

fn plan_run(run: &Run, scope: &Scope) -> Result<RunEffect, Failure> {
    let timeout = scope.duration(&run.timeout)?.unwrap_or(if run.background {
        BACKGROUND_TIMEOUT
    } else {
        TIMEOUT
    });
    let (argv, cwd) = (scope.words(&run.argv)?, scope.base().to_owned());
    Ok(RunEffect {
        argv,
        cwd,
        timeout,
        background: run.background,
        optional: run.optional,
    })
}

fn plan_log(log: &Log, scope: &Scope) -> Result<LogEffect, Failure> {
    let max_size = scope
        .optional(&log.max_size)?
        .map(|size| parse_size(&size).map_err(Failure::from))
        .transpose()?;
    let target = target(&log.path, &log.keep, scope)?;
    Ok(LogEffect {
        target,
        max_size,
        line: log.line.clone(),
        json: log.json.clone(),
    })
}

fn target(template: &Text, keep: &Option<Text>, scope: &Scope) -> Result<Target, Failure> {
    let places = &scope.facts.places;
    let written = scope.render(template, Exposure::PathPart)?;
    if written.trim().is_empty() || (written.starts_with('~') && places.home.is_none()) {
        return Err(EffectError::NoPath {
            template: template.to_string(),
        }
        .into());
    }
    let inside = confining_folder(template, &written, scope)?;
    let resolve = |text: &str| places.resolve(scope.base(), &path::from_native(text));
    let (inside, keep) = (inside.as_deref().map(resolve), scope.duration(keep)?);
    Ok(Target {
        path: resolve(&written),
        inside,
        keep,
        template: template.clone(),
        scope: scope.clone(),
    })
}

/// The folder that a path starts from: one of [`FOLDERS`], or the rule's base. `None` if it is written in full.
fn confining_folder(
    template: &str,
    written: &str,
    scope: &Scope,
) -> Result<Option<String>, Failure> {
    let ends_name = |letter: char| !letter.is_alphanumeric() && !"._".contains(letter);
    if let Some((first, _)) = template
        .strip_prefix("{{")
        .and_then(|rest| rest.split_once("}}"))
        && first.split(ends_name).any(|name| FOLDERS.contains(&name))
    {
        let folder = template::evaluate_expression(first, &scope.context(Exposure::PathPart))?;
        return Ok(Some(folder.to_string()));
    }
    let is_relative = !path::is_absolute(&path::from_native(written)) && !written.starts_with('~');
    Ok(is_relative.then(|| scope.base().to_owned()))
}

impl Target {
    /// A glob that every result of the path's template fits.
    pub fn pattern(&self) -> Result<String, Failure> {
        let written = path::from_native(&self.scope.render(&self.template, Exposure::Wildcard)?);
        let pattern =
            glob::Pattern::escape(&self.scope.facts.places.resolve(self.scope.base(), &written));
        Ok(pattern.replace(ANY_DIGIT, "[0-9]").replace(ANY_TEXT, "?*"))
    }
}

impl GitEffect {
    pub fn commits(&self) -> bool {
        self.commit.is_some()
    }

    /// `files` are relative to [`Self::base`].
    pub fn message(&self, files: Vec<String>) -> Result<String, Failure> {
        let mut scope = self.scope.clone();
        scope.bound.committed_files = Some(files);
        self.commit
            .as_ref()
            .map_or(Ok(String::new()), |message| scope.message(message))
    }
}

impl LogEffect {
    /// The record, without its last newline; empty if there is nothing to write.
    pub fn record(&self, verdict: &Verdict) -> Result<String, Failure> {
        let mut scope = self.target.scope.clone();
        let Verdict {
            decision,
            rules,
            done,
            failed,
        } = verdict;
        scope.bound.verdict =
            Some(json!({ "decision": decision, "rules": rules, "done": done, "failed": failed }));
        let Some(tree) = &self.json else {
            let line = self
                .line
                .as_ref()
                .map(|line| scope.render(line, Exposure::Line))
                .transpose()?;
            return Ok(line.unwrap_or_default().trim_end().to_owned());
        };
        let tree = tree.value();
        let mut record = template::to_json(&template::evaluate_tree(
            &tree,
            &scope.context(Exposure::Raw),
            Exposure::Raw,
        )?)?;
        drop_empty(&mut record, &tree);
        Ok(if is_empty(&record) {
            String::new()
        } else {
            redact::mask_json(&record, usize::MAX).to_string()
        })
    }
}

/// Only among the keys that the rule wrote: a payload that it logs stays whole.
fn drop_empty(record: &mut Value, written: &Value) {
    if let (Value::Object(fields), Value::Object(written)) = (record, written) {
        fields.retain(|key, value| {
            drop_empty(value, written.get(key).unwrap_or(&Value::Null));
            !is_empty(value)
        });
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || *value == "" || *value == json!([]) || *value == json!({})
}
