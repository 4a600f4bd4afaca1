//! A rule's examples, each tried on that rule alone.

use std::collections::BTreeSet;

use super::stage::Stage;
use super::step::{Examples, Step};
use super::{FAILS, Trials, own_rules, unsaid};
use crate::engine::{self, Request};
use crate::language::Rule;
use crate::lint::diagnostic::{Code, Mistake};
use crate::lint::fields::event_names;
use crate::lint::node::Node;
use crate::model::{EventKind, Failure, RuleError};
use crate::policy::Candidate;

impl From<Failure> for Mistake {
    fn from(failure: Failure) -> Self {
        let help = if failure.is_missing_value() {
            "give the value a fallback with `or`, or set it in the example"
        } else {
            "on a real event this would be a fault, and a guard would ask"
        };
        Code::ExampleFailed.because(failure.to_string(), help)
    }
}

impl Trials<'_> {
    pub(super) fn examples(&mut self, rule: &Rule, examples: &Examples, node: Node) {
        self.check_values(&examples.values, node);
        let mut faults = BTreeSet::new();
        for (key, steps, must_fire) in [
            ("match", &examples.matching, true),
            ("pass", &examples.pass, false),
        ] {
            for (step, node) in node.get(key).beside(steps) {
                self.check_values(&step.values, node);
                let result = self.example(rule, examples, step, must_fire);
                // One bad template fails in the same words on every example.
                let is_news = |mistake: &Mistake| {
                    !mistake.message.contains(FAILS) || faults.insert(mistake.message.clone())
                };
                self.findings
                    .note(node.span(), result.err().filter(is_news));
            }
        }
    }

    fn example(
        &mut self,
        rule: &Rule,
        examples: &Examples,
        step: &Step,
        must_fire: bool,
    ) -> Result<(), Mistake> {
        step.mistake().map_or(Ok(()), Err)?;
        if step.wait.is_some() || step.expect.is_some() || (!must_fire && !step.says.is_empty()) {
            let message =
                "an example has no `wait` or `expect`, and only one under `match` has `says`";
            return Err(Code::BadExample.because(message, "for more, write a `[[test]]`"));
        }
        let mut why_not = None;
        for kind in events_for(rule, step)? {
            let stage = Stage::new(&[
                (&examples.files, &examples.values),
                (&step.files, &step.values),
            ]);
            let play = self.play(stage)?;
            let request = play.prepare(step, kind);
            step.payload_mistake(&request.event, &[kind])
                .map_or(Ok(()), Err)?;
            let candidate = if play.stage.settings.is_empty() {
                self.rules.get(&*rule.id).copied()
            } else {
                own_rules(&play.policy, self.file).find(|candidate| candidate.row.id == rule.id)
            };
            let candidate = candidate.ok_or_else(|| {
                Failure::from(RuleError::NotLoaded {
                    rule: rule.id.clone(),
                })
            })?;
            let outcome = engine::evaluate_alone(&request, &candidate);
            if outcome.misses.iter().any(|miss| miss.awaits_check) {
                let help = "set `examples.values.check.ok`";
                return Err(Code::BadExample.because(
                    "lint runs no `check`, so the example must give its result",
                    help,
                ));
            }
            let said = play.conclude(&request, &outcome)?;
            match (outcome.hits.is_empty(), must_fire) {
                (false, true) => {
                    return unsaid(step, &said, Code::ExampleFailed).map_or(Ok(()), Err);
                }
                (false, false) => {
                    let message =
                        format!("`{}` fires on this example, which it should pass", rule.id);
                    return Err(Code::ExampleFailed
                        .because(message, "narrow its conditions, or add an `unless`"));
                }
                (true, true) => why_not = why_not.or_else(|| Some(explain(request, &candidate))),
                (true, false) => {}
            }
        }
        let message = format!("`{}` does not fire on this example", rule.id);
        why_not.map_or(Ok(()), |help| {
            Err(Code::ExampleFailed.because(message, help))
        })
    }
}

fn events_for(rule: &Rule, step: &Step) -> Result<Vec<EventKind>, Mistake> {
    if let Some(named) = step.named_event() {
        return Ok(vec![named]);
    }
    let mut fitting: Vec<_> = rule
        .events()
        .iter()
        .filter(|kind| step.fits(*kind))
        .collect();
    // A skill's shell command is judged just as the tool's.
    if fitting.contains(&EventKind::PreToolUse) {
        fitting.retain(|kind| *kind != EventKind::PreSkillShellCommand);
    }
    if !fitting.is_empty() {
        return Ok(fitting);
    }
    let events = rule.events();
    let help = match step.unknown_field(events) {
        Some(mistake) => return Err(mistake),
        None if events.contains(EventKind::UserPromptSubmit) => "write `{ prompt = \"…\" }`",
        None if events.iter().any(EventKind::has_call) => {
            "give it a call, or name another event with `on`"
        }
        None => {
            "write `{ event = { … } }`, or name another event with `on`; history takes a `[[test]]`"
        }
    };
    Err(Code::BadExample.because(
        format!("this example is no {} event", event_names(events)),
        help,
    ))
}

fn explain(request: Request, candidate: &Candidate) -> String {
    let outcome = engine::evaluate_alone(
        &Request {
            explain: true,
            ..request
        },
        candidate,
    );
    let seen = outcome.actions.iter().flat_map(|actions| {
        let commands = actions
            .commands
            .iter()
            .map(|command| format!("`{}`", command.text));
        commands.chain(
            actions
                .files
                .iter()
                .map(|file| format!("{} {}", file.op.name(), file.path)),
        )
    });
    match (outcome.misses.first(), seen.collect::<Vec<_>>().join(", ")) {
        (Some(miss), _) => miss.why.clone(),
        (None, seen) if seen.is_empty() => {
            "its conditions do not hold, or its text comes out empty".to_owned()
        }
        (None, seen) => format!("its conditions hold for none of: {seen}"),
    }
}
