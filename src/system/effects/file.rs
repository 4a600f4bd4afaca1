//! The `write` and `log` effects.

use std::fs;

use crate::engine::{LogEffect, LogEntry, Target, WriteEffect};
use crate::model::{DiskError, EffectError, Failure, Places, StatKind, World, path};
use crate::system::files::{self, Appender, Readers, failure};
use crate::system::folders::to_text;
use crate::system::git;

/// Whether there was anything to write.
pub fn write(write: &WriteEffect, places: &Places, world: &dyn World) -> Result<bool, Failure> {
    let path = checked_path(&write.target.path, &write.target, world)?;
    let is_new = world.stat(&path).is_none();
    // Outside the project it is a record of the user's work, and not a file that they share.
    let readers =
        if path::is_within(&write.target.path, &places.project) || write.target.inside.is_some() {
            Readers::Usual
        } else {
            Readers::Owner
        };
    let written = match &write.text {
        None => files::make_folder(path.as_ref(), readers),
        Some(text) if write.append && text.is_empty() => return Ok(false),
        Some(text) if write.append && text.ends_with('\n') => {
            Appender::open(&path, readers).and_then(|file| file.add_lines(text))
        }
        Some(text) if write.append => {
            Appender::open(&path, readers).and_then(|file| file.add_text(text))
        }
        Some(text) => files::replace(&path, text.as_bytes(), readers),
    };
    written.map_err(failure("write", &path))?;
    if let Some(pattern) = &write.pattern
        && (is_new || !write.append)
    {
        remove_old(&write.target, pattern, world)?;
    }
    Ok(true)
}

pub fn log(log: &LogEffect, entry: &LogEntry, world: &dyn World) -> Result<(), Failure> {
    let LogEntry { record, pattern } = entry;
    let path = checked_path(&log.target.path, &log.target, world)?;
    if let Some(root) = world.git_root(&path) {
        keep_out_of_git(&path, &root, pattern, world)?;
    }
    let line = format!("{record}\n");
    let rotate = || fs::rename(&path, format!("{path}.1"));
    let file = Appender::open_within(&path, line.len(), log.max_size.unwrap_or(u64::MAX), rotate)
        .map_err(failure("write", &path))?;
    let is_new = file.length == 0;
    if log.is_json() {
        file.add_json_rows(&line)
    } else {
        file.add_lines(&line)
    }
    .map_err(failure("write", &path))?;
    if is_new {
        remove_old(&log.target, pattern, world)
    } else {
        Ok(())
    }
}

/// Where a path of this target really lies.
fn checked_path(path: &str, target: &Target, world: &dyn World) -> Result<String, Failure> {
    let real = world.real_path(path);
    match &target.inside {
        Some(folder) if !path::is_within(&real, &world.real_path(folder)) => {
            Err(EffectError::LeavesFolder {
                path: path.to_owned(),
                folder: folder.clone(),
            }
            .into())
        }
        // Opening a pipe would never return.
        _ if world
            .stat(&real)
            .is_some_and(|stat| stat.kind == StatKind::Other) =>
        {
            Err(DiskError::NotRegularFile { path: real }.into())
        }
        _ => Ok(real),
    }
}

/// Git is asked whether the log is tracked only when the index has changed since the log last grew.
fn keep_out_of_git(log: &str, root: &str, pattern: &str, world: &dyn World) -> Result<(), Failure> {
    let relative = path::relative(log, root).unwrap_or(log);
    let modified = |path: &str| fs::metadata(path).and_then(|found| found.modified()).ok();
    let index = modified(&path::join(&git::folders(root).own, "index"));
    let grew = modified(log);
    let exclude = path::join(&git::folders(root).shared, "info/exclude");
    let pattern = path::relative(pattern, &glob::Pattern::escape(root));
    // A pattern spares a line for each day or session, but must not hide the user's own files.
    let pattern = pattern.filter(|pattern| {
        !pattern.contains("?*") && glob::Pattern::new(pattern).is_ok_and(|it| it.matches(relative))
    });
    let line = format!(
        "/{}",
        pattern
            .map_or_else(|| glob::Pattern::escape(relative), str::to_owned)
            .replace('\\', r"\\")
    );
    let is_excluded =
        || fs::read_to_string(&exclude).is_ok_and(|text| text.lines().any(|other| other == line));
    let was_excluded = is_excluded();
    if index.is_some() && (index >= grew || !was_excluded) && is_tracked(log, world)? {
        return Err(EffectError::TrackedLog {
            path: log.to_owned(),
        }
        .into());
    }
    if was_excluded {
        return Ok(());
    }
    let add = |file: Appender| {
        if is_excluded() {
            Ok(())
        } else {
            file.add_lines(&format!("{line}\n{line}.1\n"))
        }
    };
    Appender::open(&exclude, Readers::Usual)
        .and_then(add)
        .map_err(failure("write", &exclude))
}

fn is_tracked(file: &str, world: &dyn World) -> Result<bool, Failure> {
    let Some(root) = world.git_root(file) else {
        return Ok(false);
    };
    Ok(!git::query(&root, &["ls-files", "--", file])?.is_empty())
}

/// Removes the files that fit `pattern` and are older than the target's `keep`.
fn remove_old(target: &Target, pattern: &str, world: &dyn World) -> Result<(), Failure> {
    let Some(age) = target.keep else {
        return Ok(());
    };

    for found in [format!("{pattern}.1"), pattern.to_owned()]
        .iter()
        .filter_map(|it| glob::glob(it).ok())
        .flatten()
        .flatten()
    {
        let found = to_text(&found);
        let is_old = world
            .stat(&found)
            .is_some_and(|stat| stat.kind == StatKind::File && stat.modified < world.now() - age);
        if is_old
            && found != target.path
            && checked_path(&found, target, world).is_ok()
            && !is_tracked(&found, world)?
        {
            match fs::remove_file(&found) {
                // Another hook may have removed it first.
                Err(error) if !files::is_missing(&error) => {
                    return Err(failure("remove", &found)(error));
                }
                _ => {}
            }
        }
    }
    Ok(())
}
