//! Which files differ from the last commit, and which were committed lately.

use std::fs;

use super::config::may_have_own_filters;
use super::config_file;
use super::refs::{folders, is_checkout, uses_reftable};
use super::run::{query, query_with};
use crate::model::{Failure, GitEntry, GitFolders, GitState, ProcessError, Seconds, path};
use crate::system::clock;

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
    for module in submodule_paths(root)? {
        let inner = path::join(root, &module);
        let is_inside = path::relative(&inner, root).is_some_and(|rest| !rest.is_empty());
        let is_folder = fs::symlink_metadata(&inner).is_ok_and(|inner| inner.is_dir());
        let is_listed = entries.iter().any(|entry| entry.path == module);
        if !is_inside || !is_folder || is_listed || !is_checkout(&inner) {
            continue;
        }
        let is_change = |entry: &GitEntry| entry.state != GitState::Ignored;
        if status(&inner)?.iter().any(is_change) {
            entries.push(GitEntry {
                path: module,
                state: GitState::Tracked {
                    staged: false,
                    unstaged: true,
                },
            });
        }
    }
    Ok(entries)
}

fn submodule_paths(root: &str) -> Result<Vec<String>, Failure> {
    let file = path::join(root, ".gitmodules");
    let settings = match config_file::read(&file) {
        Some(settings) => settings,
        None => {
            let listing = query(root, &["config", "--list", "-z", "--file", &file])?;
            config_file::from_listing(&listing)
        }
    };
    let paths = settings
        .into_iter()
        .filter(|setting| setting.section == "submodule" && setting.name == "path");
    Ok(paths.map(|setting| setting.value).collect())
}

/// Settings that keep `git status` from passing files through the repository's own `clean` filters.
fn filters_off(root: &str) -> Result<Vec<String>, Failure> {
    if !may_have_own_filters(root) {
        return Ok(Vec::new());
    }
    let listing = query(root, &["config", "--list", "-z"])?;
    let mut overrides = Vec::new();
    for setting in config_file::from_listing(&listing) {
        if setting.section != "filter" {
            continue;
        }
        // `-c` takes the first `=` for the end of the name.
        if setting.subsection.contains('=') {
            return Err(ProcessError::GitFilter.into());
        }
        let filter = setting.subsection;
        let switches = ["clean=", "process=", "required=false"];
        overrides.extend(switches.map(|off| format!("filter.{filter}.{off}")));
    }
    Ok(overrides)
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

/// The files of the commits that were made in this checkout since a time.
///
/// The reflog tells a commit made here from one that was pulled or checked out. A file that was written after its
/// commit, as by a later checkout, is left out.
pub fn committed(root: &str, since: Seconds) -> Result<Vec<String>, Failure> {
    let folders = folders(root);
    let may_have_commits = match modified(&path::join(&folders.own, "logs/HEAD")) {
        Some(reflog_changed) => reflog_changed >= since,
        None => uses_reftable(&folders),
    };
    if !may_have_commits {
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
    let mut files = Vec::new();
    let mut committed_at = 0.0;
    for field in query(root, &arguments)?.split('\0') {
        let field = field.trim_start_matches('\n');
        // No path starts with a slash, so the format marks each commit with one.
        let commit = field.strip_prefix('/').and_then(|it| it.split_once(' '));
        if let Some((id, seconds)) = commit {
            committed_at = commit_time(&folders, id, seconds.parse().unwrap_or_default());
        } else if !field.is_empty() && modified(&path::join(root, field)) <= Some(committed_at) {
            files.push(field.to_owned());
        }
    }
    Ok(files)
}

/// Git keeps whole seconds. Until a commit is packed, the time of its own file is more exact.
fn commit_time(folders: &GitFolders, id: &str, seconds: Seconds) -> Seconds {
    let loose = id
        .split_at_checked(2)
        .map(|(folder, name)| format!("{}/objects/{folder}/{name}", folders.shared));
    loose
        .and_then(|file| modified(&file))
        .unwrap_or(seconds + 1.0)
}

fn modified(path: &str) -> Option<Seconds> {
    fs::symlink_metadata(path)
        .and_then(|found| found.modified())
        .ok()
        .map(clock::seconds)
}
