//! The `git` effect: staging and committing chosen paths, and leaving everything else as the user had it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::json;

use super::staged::OwnStaging;
use crate::engine::{self, GitEffect, Request};
use crate::model::{Event, EventKind, Failure, GitEntry, GitState, Places, path};
use crate::pattern::{PathGlob, expand_braces};
use crate::policy::{Layer, Policy};
use crate::system::folders::Folders;
use crate::system::world::RealWorld;
use crate::system::{git, process};

/// Whether anything was staged or committed.
pub fn stage_and_commit(
    folders: &Folders,
    request: &Request,
    effect: &GitEffect,
) -> Result<bool, Failure> {
    let Some(root) = request
        .world
        .git_root(&effect.base)
        .filter(|_| !effect.stage.is_empty())
    else {
        return Ok(false);
    };
    if git::has_unfinished_operation(&root)? || git::branch(&root)?.is_none() {
        return Ok(false);
    }
    let guards = [
        request.policy.clone(),
        Arc::new(Policy::new(vec![Layer::built_in()])),
    ];
    // Asked afresh, since an effect before this one may have written a file.
    let mut entries = git::status(&root)?;
    let own_staging = OwnStaging::load(folders, &root)?;
    let is_partly_staged = |entry: &GitEntry| {
        entry.state
            == GitState::Tracked {
                staged: true,
                unstaged: true,
            }
    };
    let staged_by_us = if entries.iter().any(is_partly_staged) {
        own_staging.paths()?
    } else {
        Default::default()
    };
    entries.retain(|entry| {
        let file = path::join(&root, &entry.path);
        let can_stage = matches!(entry.state, GitState::Untracked | GitState::Tracked { .. })
            && (!is_partly_staged(entry) || staged_by_us.contains(&entry.path));
        can_stage
            && is_listed(&file, effect, &request.places)
            && !git::is_checkout(&file)
            && !is_secret(&file, request, &guards)
    });
    let git = |arguments: &[&str], entries: &[&GitEntry]| {
        let mut command = git::command(&root);
        command
            .args(arguments)
            .args(["--pathspec-from-file=-", "--pathspec-file-nul"]);
        let paths: String = entries
            .iter()
            .flat_map(|entry| [&entry.path, "\0"])
            .collect();
        process::run(command, &paths, effect.timeout)?.checked(&format!("git {}", arguments[0]))
    };
    let unstaged: Vec<_> = entries
        .iter()
        .filter(|entry| {
            !matches!(
                entry.state,
                GitState::Tracked {
                    unstaged: false,
                    ..
                }
            )
        })
        .collect();
    if !unstaged.is_empty() {
        git(&["add", "--all"], &unstaged)?;
        own_staging.record(&unstaged.iter().map(|entry| &*entry.path).collect())?;
    }
    if !effect.commits() {
        return Ok(!unstaged.is_empty());
    }
    // Staging again may have undone all that set a file apart from the last commit.
    if entries.iter().any(is_partly_staged) {
        let different = own_staging.staged()?;
        let different: BTreeSet<_> = different.iter().map(|(path, _)| path).collect();
        entries.retain(|entry| different.contains(&entry.path));
    }
    if entries.is_empty() {
        return Ok(false);
    }
    let from_base = |entry: &GitEntry| {
        path::relative(&path::join(&root, &entry.path), &effect.base)
            .map_or(entry.path.clone(), str::to_owned)
    };
    let message = effect.message(entries.iter().map(from_base).collect())?;
    git(
        &[
            "commit",
            "--quiet",
            "--only",
            "--cleanup=whitespace",
            "--message",
            &message,
        ],
        &entries.iter().collect::<Vec<_>>(),
    )
    .map(|_| true)
}

/// As in git, a path stands for everything under it.
fn is_listed(file: &str, effect: &GitEffect, places: &Places) -> bool {
    let matches = |pattern: &str| {
        let fits = |glob: PathGlob| {
            path::ancestors(file)
                .enumerate()
                .any(|(up, path)| glob.matches(path, up > 0, places.ignore_case))
        };
        let is_glob = pattern.contains(['*', '?', '[', '{']);
        path::is_within(file, &places.resolve(&effect.base, pattern))
            || (is_glob
                && path::is_within(file, &effect.base)
                && expand_braces(pattern)
                    .iter()
                    .any(|glob| fits(PathGlob::new(glob, &effect.base, places))))
    };
    let (excluded, included): (Vec<_>, Vec<_>) = effect
        .stage
        .iter()
        .filter(|pattern| !pattern.is_empty())
        .partition(|it| it.starts_with('!'));
    included.iter().any(|pattern| matches(pattern))
        && !excluded.iter().any(|pattern| matches(&pattern[1..]))
}

/// A secret file is one that a guard, the user's or a built-in one, would not let the agent read.
fn is_secret(file: &str, request: &Request, guards: &[Arc<Policy>]) -> bool {
    let read = json!({ "cwd": request.places.cwd, "tool_name": "Read", "tool_input": { "file_path": file } });
    let event = Arc::new(Event::new(EventKind::PreToolUse, read));
    guards.iter().any(|policy| {
        let world = Arc::new(RealWorld::default());
        let request = Request {
            policy: policy.clone(),
            event: event.clone(),
            world,
            store: None,
            ..request.clone()
        };
        let outcome = engine::evaluate(&request);
        outcome.reply.decision.objects() && outcome.faults.is_empty()
    })
}
