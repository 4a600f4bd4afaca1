//! What `log`, `stats` and `replay` share: choosing a part of the past, and wording it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use chrono::{DateTime, Local, NaiveDateTime};

use super::output::{DIM, counted, plain, warn};
use crate::model::{Seconds, World};
use crate::redact::mask_and_cut;
use crate::system::clock;
use crate::system::decisions::{LogFilter, LogReader};
use crate::system::folders::{Folders, to_text};
use crate::system::world::RealWorld;
use crate::template::format_time;

const SUBJECT_LENGTH: usize = 100;

/// Which rows of the log to look at.
#[derive(clap::Args)]
pub struct Choice {
    /// Only this rule, pack or glob; may be repeated
    #[arg(long, value_name = "ID")]
    rule: Vec<String>,
    /// Only this project, or the one in DIR
    #[arg(long, value_name = "DIR")]
    project: Option<Option<PathBuf>>,
    /// Only the session whose id starts with this
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Only from this time on, such as 7d, 2026-03-01 or '2026-03-01 14:30'
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    since: Option<Seconds>,
    /// Only before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    until: Option<Seconds>,
}

impl Choice {
    /// The folders of the project that was chosen, or else of this one.
    pub fn resolve(self) -> io::Result<(Folders, LogFilter)> {
        let named = self
            .project
            .clone()
            .flatten()
            .map(|folder| folder.canonicalize().or(std::path::absolute(folder)));
        let named = named.transpose()?.map(|folder| to_text(&folder));
        let folders = named
            .as_deref()
            .map_or_else(Folders::here, |project| Folders::new(Some(project), None));
        let project = self
            .project
            .map(|_| named.unwrap_or_else(|| whole_project(&folders)));
        let Self {
            rule: rules,
            session,
            since,
            until,
            ..
        } = self;
        Ok((
            folders,
            LogFilter {
                rules,
                verdicts: Vec::new(),
                project,
                session,
                since,
                until,
            },
        ))
    }
}

/// A command may be run in any folder of a checkout, and an agent launched in any other.
pub fn whole_project(folders: &Folders) -> String {
    let places = &folders.places;
    let root = RealWorld::default()
        .git_root(&places.project)
        .filter(|root| Some(root) != places.home.as_ref());
    root.unwrap_or_else(|| places.project.clone())
}

/// A duration is that long ago, and a time without a zone is local.
pub fn parse_time(text: &str) -> anyhow::Result<Seconds> {
    let spaced = text.replacen('T', " ", 1);
    let local = ["", ":00", " 00:00:00"].iter().find_map(|rest| {
        let time =
            NaiveDateTime::parse_from_str(&format!("{spaced}{rest}"), "%Y-%m-%d %H:%M:%S").ok()?;
        Some(time.and_local_timezone(Local).earliest()?.fixed_offset())
    });
    let time = local
        .or(DateTime::parse_from_rfc3339(text).ok())
        .map(|time| time.timestamp() as Seconds);
    let ago = || Some(clock::now() - humantime::parse_duration(text).ok()?.as_secs_f64());
    time.or_else(ago)
        .context("write a duration such as 7d, a date such as 2026-03-01, or both date and time")
}

pub fn minute(time: Seconds) -> String {
    format_time(time, "%Y-%m-%d %H:%M", "local").unwrap_or_default()
}

/// What an event was about, on one short line.
pub fn short_subject(subject: &str, tool: &str, event: &str) -> String {
    let subject = mask_and_cut(subject, SUBJECT_LENGTH, "…");
    match tool {
        "" | "Bash" if !subject.is_empty() => plain(&subject),
        "" => plain(event),
        _ => plain(format!("{tool} {subject}").trim_end()),
    }
}

/// Built-in rules that never fire are many and no cause for concern, so they are only counted.
pub fn write_idle_built_ins<'a>(
    out: &mut impl Write,
    ids: impl Iterator<Item = &'a str>,
) -> io::Result<()> {
    let mut packs = BTreeMap::<_, u64>::new();
    ids.for_each(|id| *packs.entry(id.split('/').next().unwrap_or(id)).or_default() += 1);
    let each: Vec<_> = packs
        .iter()
        .map(|(pack, count)| format!("{pack} {count}"))
        .collect();
    match packs.values().sum() {
        0 => Ok(()),
        total => writeln!(
            out,
            "  {DIM}{}: {}{DIM:#}",
            counted(total, "built-in rule"),
            each.join(", ")
        ),
    }
}

pub fn say_why_no_rows(log: &LogReader) -> io::Result<()> {
    const EMPTY: &str = "The log is empty. Once `hookrules install` has been run, blocks, asks and faults are recorded.\n\
                         `hookrules replay` shows what your rules make of past sessions.";
    writeln!(
        io::stderr(),
        "{}",
        if std::fs::exists(&log.path)? {
            "No row of the log matches."
        } else {
            EMPTY
        }
    )
}

pub fn warn_of_skipped_rows(log: &LogReader) -> io::Result<()> {
    if log.skipped == 0 {
        return Ok(());
    }
    warn(&format!(
        "skipped {} of {}",
        counted(log.skipped, "unreadable line"),
        log.path
    ))
}
