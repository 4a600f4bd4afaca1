//! Control flow: lists, `&&` and `||`, pipelines, branches and loops. Every branch is followed.

use std::ops::Range;
use std::rc::Rc;

use super::Shell;
use super::state::State;
use super::tree::{Link, List, Node, Statement};
use super::word::Quoting;
use crate::analyse::limits;
use crate::analyse::output::Output;
use crate::model::{Reveals, Word};

/// What came of a statement.
#[derive(Default)]
pub struct Flow {
    pub output: Output,
    /// The last command that has succeeded if the statement has.
    pub succeeded: Option<usize>,
    /// If the shell gets past it, it has succeeded.
    pub certain: bool,
    /// What follows it in its list does not run.
    pub exits: bool,
}

impl Flow {
    pub fn silent() -> Self {
        Self {
            output: Output::empty(),
            ..Self::default()
        }
    }

    /// This, and then `next`.
    fn then(mut self, next: Self) -> Self {
        self.output.append(next.output);
        Self {
            output: self.output,
            exits: self.exits || next.exits,
            ..next
        }
    }
}

impl Shell<'_, '_> {
    pub fn list(&mut self, list: &[Statement], stdin: &Output) -> Flow {
        let (requires, reveals) = (self.state.context.requires, self.state.context.reveals);
        let mut flow = Flow::silent();
        for (index, statement) in list.iter().enumerate() {
            self.state.go_on();
            let must_succeed =
                self.state.exits_on_error && !matches!(statement.node, Node::Chain(_));
            self.state.context.reveals = match (
                index + 1 == list.len(),
                self.state.exits_on_error && index > 0,
            ) {
                (true, false) => reveals,
                (true, true) => reveals.min(Reveals::Success),
                _ if must_succeed => reveals.min(Reveals::Success),
                _ => Reveals::Nothing,
            };
            flow = flow.then(self.statement(statement, stdin));
            if flow.certain || must_succeed {
                self.state.context.requires = flow.succeeded.or(self.state.context.requires);
                self.state.if_failed.clear();
            }
        }
        (self.state.context.requires, self.state.context.reveals) = (requires, reveals);
        flow
    }

    fn statement(&mut self, statement: &Statement, stdin: &Output) -> Flow {
        if !self.analysis.enter() {
            return Flow::default();
        }
        let run = |shell: &mut Self| match &statement.node {
            Node::Simple(simple) => shell.simple(simple, &statement.redirects, stdin),
            node => shell.redirected(&statement.redirects, false, stdin, |shell, stdin| {
                shell.compound(node, stdin)
            }),
        };
        let flow = if statement.background {
            self.hidden(|shell| shell.subshell(run))
        } else if statement.negated {
            self.hidden(run)
        } else {
            run(self)
        };
        self.analysis.leave();
        flow
    }

    /// Runs `work` where its status counts for nothing.
    pub fn hidden(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let reveals = std::mem::take(&mut self.state.context.reveals);
        let flow = work(self);
        self.state.context.reveals = reveals;
        Flow {
            succeeded: None,
            certain: false,
            ..flow
        }
    }

    fn compound(&mut self, node: &Node, stdin: &Output) -> Flow {
        match node {
            Node::Simple(simple) => self.simple(simple, &[], stdin),
            Node::Chain(links) => self.chain(links, stdin),
            Node::Pipeline(stages) => self.pipeline(stages, stdin),
            Node::Group(list) => self.list(list, stdin),
            Node::Subshell(list) => self.subshell(|shell| shell.list(list, stdin)),
            Node::If(branches) => self.hidden(|shell| shell.branches(branches, stdin)),
            Node::For { name, words, body } => {
                self.hidden(|shell| shell.for_loop(name, words.as_deref(), body, stdin))
            }
            Node::While { condition, body } => {
                self.hidden(|shell| shell.while_loop(condition, body, stdin))
            }
            Node::Case { subject, arms } => self.hidden(|shell| {
                subject
                    .iter()
                    .for_each(|word| _ = shell.expand_text(word, Quoting::None));
                let mut ends = vec![shell.state.clone()];
                arms.iter()
                    .for_each(|arm| _ = shell.branch(arm, stdin, &mut ends));
                shell.join(ends);
                Flow::default()
            }),
            Node::Function { name, body } => {
                self.analysis.actions.has_unlisted_effects = true;
                if self.analysis.spend(body.len()) {
                    self.analysis
                        .functions
                        .insert((*name).to_owned(), Rc::from(*body));
                }
                Flow {
                    certain: true,
                    ..Flow::silent()
                }
            }
            Node::Test(text) => {
                self.arithmetic(
                    text,
                    if text.starts_with('[') {
                        Quoting::None
                    } else {
                        Quoting::Heredoc
                    },
                );
                Flow::silent()
            }
        }
    }

    fn chain(&mut self, links: &[(Link, Statement)], stdin: &Output) -> Flow {
        let (requires, reveals) = (self.state.context.requires, self.state.context.reveals);
        let last_or = links.iter().rposition(|(link, _)| *link == Link::Or);
        let mut flow = Flow {
            certain: true,
            ..Flow::silent()
        };
        let mut if_failed = Vec::new();
        for (index, (link, statement)) in links.iter().enumerate() {
            self.state.context.reveals = match last_or {
                Some(or) if index <= or => Reveals::Nothing,
                _ if index + 1 == links.len() && flow.certain => reveals,
                _ => reveals.min(Reveals::Success),
            };
            if *link == Link::And {
                self.state.context.requires = flow.succeeded.or(self.state.context.requires);
                let next = self.after_test(
                    links[..index]
                        .last()
                        .filter(|(link, _)| *link == Link::And)
                        .map(|(_, test)| test),
                    true,
                    |shell| shell.statement(statement, stdin),
                );
                let (succeeded, certain) = (
                    next.succeeded.or(flow.succeeded),
                    flow.certain && next.certain,
                );
                flow = Flow {
                    succeeded,
                    certain,
                    exits: index == 0 && next.exits,
                    ..flow.then(next)
                };
            } else {
                let on_success = self.state.clone();
                self.state.context.requires = requires;
                self.state.add_fallbacks(std::mem::take(&mut if_failed));
                // After `a && test`, it also runs when `a` fails.
                let test = Some(&links[0].1).filter(|_| index == 1);
                let next = self.after_test(test, false, |shell| shell.statement(statement, stdin));
                if next.exits {
                    (self.state, flow.certain) = (on_success, true);
                } else {
                    self.merge(on_success);
                    let output = if matches!(flow.output, Output::Text(_)) {
                        flow.output
                    } else {
                        Output::Unknown
                    };
                    flow = Flow {
                        output,
                        ..Flow::default()
                    };
                }
            }
            if_failed.append(&mut self.state.if_failed);
        }
        self.state.if_failed = if_failed;
        (self.state.context.requires, self.state.context.reveals) = (requires, reveals);
        flow
    }

    fn pipeline(&mut self, stages: &[Statement], stdin: &Output) -> Flow {
        let reveals = self.state.context.reveals;
        let mut flow = Flow::default();
        let mut first_succeeded = None;
        let mut previous: Range<usize> = 0..0;
        let outer_start = self.analysis.pipeline_start;
        // A loop that a pipe feeds runs its own commands in turn.
        if stages
            .iter()
            .all(|stage| matches!(stage.node, Node::Simple(_)))
        {
            self.analysis.pipeline_start = Some(self.analysis.actions.files.len());
        }
        for (index, stage) in stages.iter().enumerate() {
            self.state.context.reveals = match (self.state.pipefail, index + 1 == stages.len()) {
                (true, _) => reveals.min(Reveals::Success),
                (false, true) => reveals,
                (false, false) => Reveals::Nothing,
            };
            let start = self.analysis.actions.commands.len();
            let input = flow.output;
            flow = self
                .subshell(|shell| shell.statement(stage, if index == 0 { stdin } else { &input }));
            first_succeeded = first_succeeded.or(flow.succeeded);
            previous = self.analysis.pipe(previous, start);
        }
        (self.state.context.reveals, self.analysis.pipeline_start) = (reveals, outer_start);
        // Of several that have succeeded, the first does the work and the others trim its output.
        Flow {
            succeeded: if self.state.pipefail {
                first_succeeded
            } else {
                flow.succeeded
            },
            certain: false,
            ..flow
        }
    }

    fn merge(&mut self, other: State) {
        let shared = Rc::ptr_eq(&self.state.variables, &other.variables);
        if shared
            || self
                .analysis
                .spend(other.variables.len() * limits::WORD_COST)
        {
            self.state.merge(other);
        }
    }

    /// Follows a branch, adds the state at its end to `ends` unless it exits, and goes back to the state before it.
    fn branch(&mut self, body: &[Statement], stdin: &Output, ends: &mut Vec<State>) -> Flow {
        let before = self.state.clone();
        let flow = self.list(body, stdin);
        let end = std::mem::replace(&mut self.state, before);
        ends.extend((!flow.exits).then_some(end));
        flow
    }

    /// Goes on in whichever of these states the shell is in.
    fn join(&mut self, mut ends: Vec<State>) {
        let requires = self.state.context.requires;
        if let Some(last) = ends.pop() {
            self.state = last;
        }
        ends.into_iter().for_each(|end| self.merge(end));
        self.state.context.requires = requires;
    }

    fn branches(&mut self, branches: &[(List, List)], stdin: &Output) -> Flow {
        let requires = self.state.context.requires;
        let mut ends = Vec::new();
        let mut output = Output::empty();
        let mut previous_test = None;
        for (condition, body) in branches {
            let succeeded = self.list(condition, stdin).succeeded;
            let if_failed = std::mem::take(&mut self.state.if_failed);
            let is_negated = condition.last().is_some_and(|last| last.negated);
            self.state.context.requires = succeeded.or(requires);
            let (test, held) = if condition.is_empty() {
                (previous_test, false)
            } else {
                (condition.last(), true)
            };
            let flow = self.after_test(test, held, |shell| shell.branch(body, stdin, &mut ends));
            previous_test = condition.last();
            self.state.context.requires = requires;
            if !(is_negated && flow.exits) {
                self.state.add_fallbacks(if_failed);
            }
            output.append(flow.output);
        }
        if branches
            .last()
            .is_some_and(|(condition, _)| !condition.is_empty())
        {
            ends.insert(0, self.state.clone());
        }
        self.join(ends);
        // Only one branch prints, so what all of them print is no exact value.
        if let Output::Text(text) = &mut output {
            text.known &= text.text.is_empty();
        }
        Flow {
            output,
            ..Flow::default()
        }
    }

    fn for_loop(
        &mut self,
        name: &str,
        words: Option<&[&str]>,
        body: &[Statement],
        stdin: &Output,
    ) -> Flow {
        let values = self.expand_words(words.unwrap_or(&["\"$@\""]));
        self.repeat(values, |shell, value| {
            shell.set(
                name,
                vec![value.map_or_else(|| Word::unknown(format!("${{{name}}}")), Word::clone)],
            );
            shell.list(body, stdin)
        })
    }

    fn while_loop(&mut self, condition: &[Statement], body: &[Statement], stdin: &Output) -> Flow {
        let reads = |node: &Node| matches!(node, Node::Simple(simple) if simple.words.first() == Some(&"read"));
        let reads_lines = condition.first().is_some_and(|first| match &first.node {
            Node::Chain(links) => reads(&links[0].1.node),
            node => reads(node),
        });
        let is_null_separated = matches!(stdin, Output::Text(text) if text.text.contains('\0'));
        let separator = if is_null_separated { '\0' } else { '\n' };
        let lines = if reads_lines {
            self.analysis.items(stdin, Some(separator))
        } else {
            Vec::new()
        };
        let before = self.state.clone();
        let flow = self.repeat(lines, |shell, line| {
            shell.list(
                condition,
                &line.map_or(Output::Unknown, |line| Output::Text(line.clone())),
            );
            shell.list(body, &Output::Unknown)
        });
        self.merge(before);
        if reads_lines { flow } else { Flow::default() }
    }

    /// Takes a turn for each value. One turn with no value stands for those past the limits, or if there are none.
    fn repeat(
        &mut self,
        values: Vec<Word>,
        mut turn: impl FnMut(&mut Self, Option<&Word>) -> Flow,
    ) -> Flow {
        let mut output = Output::empty();
        let mut taken = 0;
        for value in values.iter().take(limits::TURNS) {
            if !self.analysis.has_work_to_spare() {
                break;
            }
            output.append(turn(self, Some(value)).output);
            taken += 1;
        }
        if taken == 0 || taken < values.len() {
            output.append(turn(self, None).output);
        }
        Flow {
            output,
            ..Flow::default()
        }
    }
}
