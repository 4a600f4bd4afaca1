//! Whether the rules that approve parts of a call approve all of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::scope::Scope;
use crate::model::{Actions, FileOperation, Op};

/// `approved` has a scope for each command or file that some rule approves.
pub fn covers_call(approved: &[&Scope]) -> bool {
    // Layers may see a call differently, and approvals add up only within one view of it.
    approved.iter().map(|scope| scope.actions()).any(|view| {
        let in_view: Vec<_> = approved
            .iter()
            .copied()
            .filter(|scope| Arc::ptr_eq(scope.actions(), view))
            .collect();
        covers(view, &in_view)
    })
}

fn covers(actions: &Actions, approved: &[&Scope]) -> bool {
    if !actions.unreadable.is_empty() || actions.has_unlisted_effects {
        return false;
    }
    if actions.commands.is_empty() && approved.iter().any(|scope| scope.subject.file.is_none()) {
        return true;
    }
    let files: BTreeSet<usize> = approved
        .iter()
        .filter_map(|scope| scope.subject.file)
        .collect();
    let named = approved.iter().filter(|scope| scope.bound.has_command);
    let mut commands: BTreeSet<usize> = named.filter_map(|scope| scope.subject.command).collect();
    // A command under a wrapper is approved only by a rule that names `via`, and that speaks for the wrapper too.
    for index in (1..actions.commands.len()).rev() {
        let (command, before) = (&actions.commands[index], &actions.commands[index - 1]);
        let is_plain = before.program_path.is_none() && before.all_words().all(|word| word.known);
        if commands.contains(&index) && before.via.len() + 1 == command.via.len() && is_plain {
            commands.insert(index - 1);
        }
    }
    let is_cleared = |(index, file): (usize, &FileOperation)| {
        files.contains(&index) || (file.op == Op::Read && file.command.is_some())
    };
    commands.len() == actions.commands.len() && actions.files.iter().enumerate().all(is_cleared)
}
