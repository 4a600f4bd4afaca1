//! Performing effects. One that fails is a fault, and the rest proceed.

mod checkpoint;
mod file;
mod staged;

use super::background::{self, Job};
use super::folders::Folders;
use super::process;
use crate::engine::{Action, Outcome, Request, RunEffect, Verdict};
use crate::language::Level;
use crate::model::{Failure, Fault, ProcessError};

pub fn perform(folders: &Folders, request: &Request, outcome: &mut Outcome) {
    if outcome.effects.is_empty() {
        return;
    }
    let objections = outcome
        .hits
        .iter()
        .filter(|hit| hit.level >= Some(Level::Warn));
    let rules = objections.map(|hit| hit.rule.clone()).collect();
    let failed = outcome
        .faults
        .iter()
        .map(|fault| fault.source.clone())
        .collect();
    let mut verdict = Verdict {
        decision: outcome.reply.decision,
        rules,
        done: Vec::new(),
        failed,
    };
    let (mut logged, mut left_git_alone) = (Vec::new(), Vec::new());
    for effect in &outcome.effects {
        let rule = &effect.rule;
        let did_something = match &effect.action {
            Action::Write(write) => file::write(request, write),
            Action::Git(git) => {
                let result = checkpoint::stage_and_commit(folders, request, git);
                left_git_alone.extend((result != Ok(true)).then_some(rule));
                result
            }
            Action::Run(run)
                if left_git_alone.contains(&rule) || (run.optional && run.argv.is_empty()) =>
            {
                Ok(false)
            }
            Action::Run(run) => start(folders, request, rule, run),
            // A rule that holds for several commands may have the same to say of each.
            Action::Log(log) => log.record(&verdict).and_then(|record| {
                let entry = (rule, &log.target.path, record);
                if !entry.2.is_empty() && !logged.contains(&entry) {
                    file::log(request, log, &entry.2)?;
                    logged.push(entry);
                }
                Ok(false)
            }),
        };
        match did_something {
            Ok(true) if !verdict.done.contains(rule) => verdict.done.push(rule.clone()),
            Ok(_) => {}
            Err(failure) => {
                verdict.failed.push(rule.clone());
                outcome.faults.push(Fault::of(rule, failure));
            }
        }
    }
}

fn start(
    folders: &Folders,
    request: &Request,
    rule: &str,
    run: &RunEffect,
) -> Result<bool, Failure> {
    let command = process::command(&run.argv, &run.cwd)?;
    if which::which(command.get_program()).is_err() {
        return if run.optional {
            Ok(false)
        } else {
            Err(ProcessError::NotInstalled {
                program: run.argv[0].clone(),
            }
            .into())
        };
    }
    if run.background {
        let job = Job {
            rule: rule.to_owned(),
            argv: run.argv.clone(),
            cwd: run.cwd.clone(),
            timeout: run.timeout,
        };
        return background::request(folders, &job).map(|()| true);
    }
    process::run(
        command,
        &format!("{}\n", request.event.payload),
        run.timeout,
    )?
    .checked(&run.argv[0])
    .map(|_| true)
}
