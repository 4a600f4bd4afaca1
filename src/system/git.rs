//! Questions for git. They take no optional locks, and run none of a repository's configured programs.

use std::fs;
use std::process::Command;

use super::process;
use crate::model::{Failure, GitEntry, GitState, ProcessError, Seconds, path};

const QUERY_TIMEOUT: Seconds = 20.0;

/// Git in the checkout at `root`, whatever repository our own environment may name.
pub fn command(root: &str) -> Command {
    let mut git = Command::new("git");
    git.args(["-C", root, "--literal-pathspecs"])
        .env("GIT_TERMINAL_PROMPT", "0");
    for name in [
        "GIT_DIR",
        "GIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_COMMON_DIR",
    ] {
        if std::env::var_os(name).is_some() {
            git.env_remove(name);
        }
    }
    git
}

pub fn query(root: &str, arguments: &[&str]) -> Result<String, Failure> {
    query_with(root, &[], arguments)
}

fn query_with(root: &str, settings: &[String], arguments: &[&str]) -> Result<String, Failure> {
    let mut git = command(root);
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false"])
        .env("GIT_NO_LAZY_FETCH", "1");
    git.args(settings.iter().flat_map(|setting| ["-c", setting]))
        .args(arguments);
    process::run(git, "", QUERY_TIMEOUT)?.checked(&format!("git {}", arguments[0]))
}

/// The folder of this checkout's own `HEAD` and index.
pub fn own_folder(root: &str) -> String {
    let dot_git = path::join(root, ".git");
    let pointer = fs::read_to_string(&dot_git).unwrap_or_default();
    pointer.strip_prefix("gitdir:").map_or(dot_git, |folder| {
        path::join(root, &path::from_native(folder.trim()))
    })
}

/// The folder that all worktrees of the repository share.
pub fn shared_folder(root: &str) -> String {
    let own = own_folder(root);
    fs::read_to_string(path::join(&own, "commondir"))
        .map_or(own.clone(), |shared| path::join(&own, shared.trim()))
}

/// Read from `HEAD` where that can be done, since starting git costs several times our whole run.
pub fn branch(root: &str) -> Result<Option<String>, Failure> {
    let head = fs::read_to_string(path::join(&own_folder(root), "HEAD")).unwrap_or_default();
    match head.trim().strip_prefix("ref: refs/heads/") {
        // With the reftable format, the file only holds this placeholder.
        Some(branch) if branch != ".invalid" => Ok(Some(branch.to_owned())),
        None if head.len() > 40 && head.trim().bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            Ok(None)
        }
        _ => Ok(Some(
            query(root, &["branch", "--show-current"])?
                .trim()
                .to_owned(),
        )
        .filter(|branch| !branch.is_empty())),
    }
}

pub fn status(root: &str) -> Result<Vec<GitEntry>, Failure> {
    // Git would look into submodules with their own configuration, so we do that ourselves.
    let arguments = [
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "-uall",
        "--ignored=matching",
        "--ignore-submodules=dirty",
    ];
    let listing = query_with(root, &filters_off(root)?, &arguments)?;
    let mut entries: Vec<_> = listing.split('\0').filter_map(parse_entry).collect();
    let modules = fs::read_to_string(path::join(root, ".gitmodules")).unwrap_or_default();
    for module in modules
        .lines()
        .filter_map(|line| line.trim().strip_prefix("path")?.trim().strip_prefix('='))
    {
        let (module, state) = (
            module.trim(),
            GitState::Tracked {
                staged: false,
                unstaged: true,
            },
        );
        let inner = path::join(root, module);
        let is_checkout = path::relative(&inner, root).is_some_and(|rest| !rest.is_empty())
            && fs::symlink_metadata(&inner).is_ok_and(|inner| inner.is_dir())
            && fs::exists(path::join(&inner, ".git")).unwrap_or(false);
        if is_checkout
            && entries.iter().all(|entry| entry.path != module)
            && status(&inner)?
                .iter()
                .any(|it| it.state != GitState::Ignored)
        {
            entries.push(GitEntry {
                path: module.to_owned(),
                state,
            });
        }
    }
    Ok(entries)
}

/// Settings that keep `git status` from passing files through the repository's own `clean` filters.
fn filters_off(root: &str) -> Result<Vec<String>, Failure> {
    let config = fs::read_to_string(path::join(&shared_folder(root), "config"))
        .unwrap_or_default()
        .to_lowercase();
    if !["filter", "include", "worktreeconfig"]
        .iter()
        .any(|word| config.contains(word))
    {
        return Ok(Vec::new());
    }
    let names = query(root, &["config", "--list", "--name-only", "-z"])?;
    let filters = names
        .split('\0')
        .filter(|name| name.starts_with("filter."))
        .filter_map(|name| name.rsplit_once('.'));
    let filters: Vec<_> = filters.map(|(filter, _)| filter).collect();
    if filters.iter().any(|filter| filter.contains('=')) {
        return Err(ProcessError::GitFilter.into());
    }
    Ok(filters
        .iter()
        .flat_map(|filter| {
            ["clean=", "process=", "required=false"].map(|off| format!("{filter}.{off}"))
        })
        .collect())
}

fn parse_entry(line: &str) -> Option<GitEntry> {
    let state = match line.as_bytes().first_chunk()? {
        b"??" => GitState::Untracked,
        b"!!" => GitState::Ignored,
        b"AA" | b"DD" | [b'U', _] | [_, b'U'] => GitState::Conflicted,
        [staged, unstaged] => GitState::Tracked {
            staged: *staged != b' ',
            unstaged: *unstaged != b' ',
        },
    };
    Some(GitEntry {
        path: line.get(3..)?.trim_end_matches('/').to_owned(),
        state,
    })
}

/// By the reflog, which tells a commit made here from one that was pulled or checked out. A file that was written
/// after its commit, as by a later checkout, is left out.
pub fn committed(root: &str, since: Seconds) -> Result<Vec<String>, Failure> {
    let reflog = modified(&path::join(&own_folder(root), "logs/HEAD"));
    let has_reftable = || fs::exists(path::join(&shared_folder(root), "reftable")).unwrap_or(false);
    if !reflog.map_or_else(has_reftable, |time| time >= since) {
        return Ok(Vec::new());
    }
    let since = format!("--since=@{} +0000", since as u64);
    let arguments = [
        "log",
        "-g",
        "--grep-reflog=^commit",
        &since,
        "--ignore-missing",
        "--no-show-signature",
        "--format=%x00/%H %ct",
        "--name-only",
        "--no-renames",
        "--root",
        "-z",
        "HEAD",
        "--",
    ];
    let (mut files, mut committed_at) = (Vec::new(), 0.0);
    for field in query(root, &arguments)?
        .split('\0')
        .map(|field| field.trim_start_matches('\n'))
    {
        match field
            .strip_prefix('/')
            .and_then(|commit| commit.split_once(' '))
        {
            Some((id, seconds)) => {
                committed_at = commit_time(root, id, seconds.parse().unwrap_or_default())
            }
            None if field.is_empty() || modified(&path::join(root, field)) > Some(committed_at) => {
            }
            None => files.push(field.to_owned()),
        }
    }
    Ok(files)
}

/// Git keeps whole seconds; until the commit is packed, its file knows better.
fn commit_time(root: &str, id: &str, seconds: Seconds) -> Seconds {
    let loose = id
        .split_at_checked(2)
        .map(|(folder, name)| format!("{}/objects/{folder}/{name}", shared_folder(root)));
    loose
        .and_then(|file| modified(&file))
        .unwrap_or(seconds + 1.0)
}

fn modified(path: &str) -> Option<Seconds> {
    fs::symlink_metadata(path)
        .and_then(|found| found.modified())
        .ok()
        .map(super::clock::seconds)
}
