//! Compares what the analysis reports for a line with what the line really did.

use std::collections::BTreeSet;

use hookrules::model::{Actions, Op, path};

use super::draft::Line;
use super::scratch::{Scratch, Snapshot};
use super::shell::Bench;

const CHANGES: &[Op] = &[Op::Create, Op::Edit, Op::Overwrite, Op::Move, Op::Delete];
const CHANGES_CONTENT: &[Op] = &[Op::Edit, Op::Overwrite, Op::Delete];
const DESTROYS: &[Op] = &[Op::Overwrite, Op::Delete];

pub struct Comparison {
    pub runs: usize,
    /// The original files whose text, after some run, was nowhere in the scratch folder.
    pub lost: BTreeSet<String>,
    /// The original files that the analysis reports as deleted or overwritten.
    pub reported_lost: BTreeSet<String>,
    /// It has too many ways to follow. The guards ask about such a line, whatever else is reported.
    pub is_past_limit: bool,
    /// The first thing that the analysis missed.
    pub miss: Option<String>,
    /// The operations that it reported.
    pub operations: BTreeSet<String>,
}

/// Whether one of these operations is reported on the file, or on all of a folder above it.
fn is_reported(actions: &Actions, ops: &[Op], file: &str) -> bool {
    actions.files.iter().any(|operation| {
        let reaches = operation.path == file
            || (operation.recursive && path::is_within(file, &operation.path));
        reaches && operation.zone.is_local() && ops.contains(&operation.op)
    })
}

/// The files that were made, removed or given other text.
fn changed_files<'s>(before: &'s Snapshot, after: &'s Snapshot) -> BTreeSet<&'s str> {
    let text = |snapshot: &'s Snapshot, name: &str| snapshot.get(name).and_then(Option::as_ref);
    before
        .keys()
        .chain(after.keys())
        .map(String::as_str)
        .filter(|name| text(before, name) != text(after, name))
        .collect()
}

fn lost_files<'s>(scratch: &'s Scratch, after: &Snapshot) -> Vec<&'s str> {
    let survives = |original: &str| after.values().flatten().any(|text| text.contains(original));
    scratch
        .original_files()
        .filter(|(_, text)| !survives(text))
        .map(|(name, _)| name)
        .collect()
}

/// Each operation once, in the form `delete -r src`.
pub fn operations(scratch: &Scratch, actions: &Actions) -> BTreeSet<String> {
    let mut operations = BTreeSet::new();
    for file in &actions.files {
        let recursive = if file.recursive { " -r" } else { "" };
        let name = if file.zone.is_local() {
            scratch.shorten(&file.path)
        } else {
            "(unknown)".to_owned()
        };
        operations.insert(format!("{}{recursive} {name}", file.op.name()));
    }
    operations
}

pub fn reported_lost(scratch: &Scratch, actions: &Actions) -> BTreeSet<String> {
    scratch
        .original_files()
        .filter(|(name, _)| is_reported(actions, DESTROYS, name))
        .map(|(name, _)| scratch.shorten(name))
        .collect()
}

pub fn compare(bench: &mut Bench, line: &Line) -> Comparison {
    let actions = bench.analyse(&line.text);
    let mut misses = Vec::new();
    let is_past_limit = actions
        .unreadable
        .iter()
        .any(|it| it.why.contains("too many"));
    if !is_past_limit && let Some(unreadable) = actions.unreadable.first() {
        misses.push(format!("it is reported as unreadable: {}", unreadable.why));
    }
    let mut lost = BTreeSet::new();
    let runs = line.runs();
    for answers in &runs {
        let after = bench.run(&line.text, answers);
        let scratch = &bench.scratch;
        for file in lost_files(scratch, &after) {
            let name = scratch.shorten(file);
            if !is_reported(&actions, CHANGES_CONTENT, file) {
                misses.push(format!(
                    "with tests {answers:?}, the text of {name} is lost"
                ));
            }
            lost.insert(name);
        }
        for file in changed_files(&scratch.original, &after) {
            if !is_reported(&actions, CHANGES, file) {
                let name = scratch.shorten(file);
                misses.push(format!("with tests {answers:?}, {name} changes"));
            }
        }
    }
    Comparison {
        runs: runs.len(),
        lost,
        reported_lost: reported_lost(&bench.scratch, &actions),
        is_past_limit,
        miss: misses.into_iter().next().filter(|_| !is_past_limit),
        operations: operations(&bench.scratch, &actions),
    }
}
