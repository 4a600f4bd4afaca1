//! Whether the rules that approve parts of a call approve all of it.

use std::collections::BTreeSet;

use super::scope::Scope;
use crate::model::Op;

/// `approved` has a scope for each command or file that some rule approves.
pub fn covers_call(approved: &[&Scope]) -> bool {
    // Layers may see a call differently, and then each view must be approved in full.
    approved.iter().any(|first| {
        let actions = first.actions();
        let subjects: Vec<_> =
            approved.iter().filter(|it| std::sync::Arc::ptr_eq(it.actions(), actions)).map(|it| it.subject).collect();
        if !actions.unreadable.is_empty() || actions.has_unlisted_effects {
            return false;
        }
        if actions.commands.is_empty() && subjects.iter().any(|subject| subject.file.is_none()) {
            return true;
        }
        let files: BTreeSet<usize> = subjects.iter().filter_map(|subject| subject.file).collect();
        let named = approved.iter().filter(|it| it.bound.has_command && std::sync::Arc::ptr_eq(it.actions(), actions));
        let mut commands: BTreeSet<usize> = named.filter_map(|it| it.subject.command).collect();
        // A command under a wrapper is approved only by a rule that names `via`, and that speaks for the wrapper too.
        for index in (1..actions.commands.len()).rev() {
            let (command, before) = (&actions.commands[index], &actions.commands[index - 1]);
            let is_plain = before.program_path.is_none() && before.all_words().all(|word| word.known);
            if commands.contains(&index) && before.via.len() + 1 == command.via.len() && is_plain {
                commands.insert(index - 1);
            }
        }
        let is_cleared = |(index, file): (usize, &crate::model::FileOperation)| {
            files.contains(&index) || (file.op == Op::Read && file.command.is_some())
        };
        commands.len() == actions.commands.len() && actions.files.iter().enumerate().all(is_cleared)
    })
}
