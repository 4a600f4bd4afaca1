//! Control flow: statements, `&&` and `||`, pipelines, redirects and loops. Every branch is followed.

use super::Shell;
use super::tree::{Block, Expression, Link, Redirect, Stage, StageKind, Statement};
use super::values::{Item, Value, unknown};
use super::variables::hidden;
use crate::analyse::files::Site;
use crate::analyse::limits;
use crate::model::{Reveals, Role, Word};

/// What came of a statement.
#[derive(Default)]
pub struct Flow {
    pub output: Value,
    /// The last command that has succeeded if the statement has.
    pub succeeded: Option<usize>,
}

impl Flow {
    pub fn of(output: Value) -> Self {
        Self {
            output,
            succeeded: None,
        }
    }

    /// This, and then `next`.
    pub fn then(mut self, mut next: Self) -> Self {
        self.output.append(&mut next.output);
        Self {
            output: self.output,
            ..next
        }
    }
}

impl Shell<'_, '_> {
    pub fn block(&mut self, block: &[Statement]) -> Flow {
        if !self.analysis.enter() {
            return Flow::of(unknown());
        }
        let (reveals, mut flow) = (self.context.reveals, Flow::default());
        for (index, statement) in block.iter().enumerate() {
            self.context.reveals = if index + 1 == block.len() && !self.may_have_left {
                reveals
            } else {
                Reveals::Nothing
            };
            flow = flow.then(self.statement(statement));
        }
        self.context.reveals = reveals;
        self.analysis.leave();
        flow
    }

    /// What a block gives where only its value counts.
    pub fn captured(&mut self, block: &[Statement]) -> Value {
        let reveals = std::mem::take(&mut self.context.reveals);
        let output = self.block(block).output;
        self.context.reveals = reveals;
        output
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        if !self.analysis.spend(limits::WORD_COST) {
            return Flow::default();
        }
        match statement {
            Statement::Chain(links) => self.chain(links),
            Statement::Assign {
                target,
                operator,
                value,
            } => {
                let value = self.captured(std::slice::from_ref(value));
                self.assign(target, *operator, value);
                Flow::default()
            }
            Statement::Function { name, script } => {
                self.analysis.actions.has_unlisted_effects = true;
                self.functions.insert(name.clone(), script.clone());
                Flow::default()
            }
            Statement::ForEach {
                variable,
                items,
                body,
            } => {
                let mut items = self.captured(items);
                if self.is_cmd {
                    items = self.paths(&items).into_iter().map(Item::Text).collect();
                }
                self.branch(|shell| {
                    shell.repeat(&items, |shell, item| {
                        shell.set(variable, item);
                        shell.block(body)
                    })
                })
            }
            Statement::Branches(blocks) => self.branches(blocks),
            Statement::Leave(value) => {
                self.may_have_left = true;
                self.block(value)
            }
        }
    }

    /// Which of them gives its value is not known.
    fn branches(&mut self, blocks: &[Block]) -> Flow {
        let outputs = blocks
            .iter()
            .filter(|block| !self.branch(|shell| shell.block(block)).output.is_empty());
        Flow::of(if outputs.count() == 0 {
            Vec::new()
        } else {
            unknown()
        })
    }

    fn assign(&mut self, target: &Expression, operator: char, value: Value) {
        self.analysis.actions.has_unlisted_effects = true;
        match (target, operator) {
            (Expression::Variable(name), _) if name == "null" => {}
            (Expression::Variable(name), '=') => self.set(name, value),
            (Expression::Variable(name), '+') => {
                // One item may be a string or a list of one, so what it would add up to is not known.
                let before = self.variable(name);
                self.set(
                    name,
                    if before.len() == 1 {
                        hidden(name)
                    } else {
                        [before, value].concat()
                    },
                );
            }
            (Expression::Variable(name), _) => self.set(name, hidden(name)),
            (Expression::List(targets), _) => targets
                .iter()
                .for_each(|target| self.assign(target, '?', Vec::new())),
            (target, _) => {
                self.value(target);
                if let Expression::Access(owner, _) = target {
                    self.assign(owner, '?', Vec::new());
                }
            }
        }
    }

    /// Takes a turn for each item. One turn with an unknown item stands for those past the limits, or if there are none.
    pub fn repeat(
        &mut self,
        items: &[Item],
        mut turn: impl FnMut(&mut Self, Value) -> Flow,
    ) -> Flow {
        let items = self.each(items);
        let (mut flow, mut taken) = (Flow::default(), 0);
        while taken < items.len().min(limits::TURNS) && self.analysis.has_work_to_spare() {
            flow = flow.then(turn(self, vec![items[taken].clone()]));
            taken += 1;
        }
        if taken == 0 || taken < items.len() {
            flow.then(turn(self, unknown()))
        } else {
            flow
        }
    }

    fn chain(&mut self, links: &[(Link, Vec<Stage>)]) -> Flow {
        let (requires, reveals) = (self.context.requires, self.context.reveals);
        let last_or = links.iter().rposition(|(link, _)| *link == Link::Or);
        let (mut flow, fallback, mut if_failed) = (Flow::default(), self.fallback.clone(), None);
        for (index, (link, stages)) in links.iter().enumerate() {
            self.context.reveals = match last_or {
                Some(or) if index <= or => Reveals::Nothing,
                _ if links.len() == 1 => reveals,
                _ => reveals.min(Reveals::Success),
            };
            if *link == Link::And {
                // This runs only if any change of folder before it has succeeded.
                if self.fallback != fallback && self.fallback.is_some() {
                    if_failed = std::mem::take(&mut self.fallback);
                }
                self.context.requires = flow.succeeded.or(self.context.requires);
                flow = flow.then(self.pipeline(stages));
            } else {
                (self.context.requires, self.fallback) =
                    (requires, self.fallback.take().or(if_failed.take()));
                flow = flow.then(self.branch(|shell| shell.pipeline(stages)));
            }
        }
        (self.context.requires, self.context.reveals) = (requires, reveals);
        self.fallback = self.fallback.take().or(if_failed);
        flow
    }

    fn pipeline(&mut self, stages: &[Stage]) -> Flow {
        let (reveals, mut previous, mut flow) = (self.context.reveals, 0..0, Flow::default());
        for (index, stage) in stages.iter().enumerate() {
            self.context.reveals = if index + 1 == stages.len() {
                reveals
            } else {
                Reveals::Nothing
            };
            let start = self.analysis.actions.commands.len();
            flow = self.stage(stage, (index > 0).then_some(flow.output));
            if stages.len() > 1 {
                previous = self.analysis.pipe(previous, start);
            }
        }
        self.context.reveals = reveals;
        flow
    }

    fn stage(&mut self, stage: &Stage, mut input: Option<Value>) -> Flow {
        let mut files: Vec<(Role, Word, bool)> = Vec::new();
        let mut is_diverted = false;
        for redirect in &stage.redirects {
            let (role, file, is_output) = match redirect {
                Redirect::Read(file) => (Role::Read, file, false),
                Redirect::Write {
                    file,
                    append: true,
                    is_output,
                } => (Role::Append, file, *is_output),
                Redirect::Write {
                    file, is_output, ..
                } => (Role::Write, file, *is_output),
            };
            input = if role == Role::Read {
                Some(unknown())
            } else {
                input
            };
            is_diverted |= is_output;
            let named = self.value(file);
            files.extend(
                self.paths(&named)
                    .into_iter()
                    .map(|file| (role, file, is_output)),
            );
        }
        let before = self.analysis.actions.commands.len();
        let flow = match &stage.kind {
            StageKind::Expression(Expression::Group(block)) => self.block(block),
            StageKind::Expression(expression) => Flow::of(self.value(expression)),
            StageKind::Command {
                name,
                arguments,
                in_this_scope,
            } => self.command(name, arguments, *in_this_scope, stage.text.as_str(), input),
        };
        let ran = self.analysis.actions.commands.len();
        let command =
            (matches!(stage.kind, StageKind::Command { .. }) && ran > before).then(|| ran - 1);
        for (role, file, is_output) in &files {
            let index = self
                .analysis
                .access(*role, file, Site::new(&self.context, command));
            if let Some(index) = index.filter(|_| *is_output) {
                let output = self.as_output(&flow.output);
                self.analysis.wrote(index, *role, &output);
            }
        }
        if is_diverted {
            Flow {
                output: Vec::new(),
                ..flow
            }
        } else {
            flow
        }
    }
}
