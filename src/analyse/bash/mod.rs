//! Follows a bash line as the shell would, without running it, and hands each command to `invoke`.

mod braces;
mod builtins;
mod existence;
mod expand;
mod flat;
mod flow;
mod parameter;
mod parser;
mod scan;
mod simple;
mod state;
mod tree;
mod word;

use super::analysis::{Analysis, Context};
use super::invoke::{Call, Outcome};
use super::limits;
use super::output::Output;
use crate::model::{Reveals, Word};
use flow::Flow;
use state::{State, Variable};

/// One running shell.
struct Shell<'s, 'a> {
    analysis: &'s mut Analysis<'a>,
    state: State,
    /// Parts of its source are unknown, so a `$` in it may stand for one even within single quotes.
    has_holes: bool,
    /// The lines that `trap` has set.
    traps: Vec<Word>,
    calls: Vec<FunctionCall>,
    /// The most that the shell's status can say of later commands, as an `exit` may keep them from running.
    reveals_at_most: Reveals,
}

/// A function that is running.
struct FunctionCall {
    name: String,
    /// What its local variables hide.
    hidden: Vec<(String, Option<Variable>)>,
}

impl Analysis<'_> {
    /// Analyses the line of a tool call.
    pub fn bash(&mut self, line: &str, context: Context) {
        Shell::new(self, State::new(context, None), false).script(line, &Output::Unknown);
    }

    /// Analyses a line that a command hands to a new shell. `parameters` start with `$0`.
    pub fn shell(&mut self, line: &Word, parameters: &[Word], call: Call) -> Outcome {
        let state = State::new(call.context.clone(), Some(parameters));
        Shell::new(self, state, !line.known).script(&line.text, call.stdin)
    }
}

impl<'s, 'a> Shell<'s, 'a> {
    fn new(analysis: &'s mut Analysis<'a>, state: State, has_holes: bool) -> Self {
        Self {
            analysis,
            state,
            has_holes,
            traps: Vec::new(),
            calls: Vec::new(),
            reveals_at_most: Reveals::Both,
        }
    }

    fn script(mut self, source: &str, stdin: &Output) -> Outcome {
        let flow = self.source(source, stdin);
        self.run_traps();
        Outcome {
            output: flow.output,
            succeeded: flow.succeeded,
        }
    }

    /// Runs `source` in this shell.
    fn source(&mut self, source: &str, stdin: &Output) -> Flow {
        if !self.analysis.spend(source.len() * limits::PARSE_COST) {
            return Flow::default();
        }
        let (list, fault) = parser::parse(source);
        if let Some(why) = fault {
            self.analysis.unreadable(source, why);
        }
        self.list(&list, stdin)
    }

    /// Runs a line that `eval`, `source` or `trap` was given.
    fn evaluate(&mut self, line: &Word, stdin: &Output) -> Flow {
        let had_holes = self.has_holes;
        self.has_holes |= !line.known;
        let flow = self.source(&line.text, stdin);
        self.has_holes = had_holes;
        flow
    }

    /// A trap sees the variables as they are when the shell ends.
    fn run_traps(&mut self) {
        (self.state.context.requires, self.state.context.reveals) = (None, Reveals::Nothing);
        while let Some(line) = self.traps.pop() {
            self.evaluate(&line, &Output::Unknown);
        }
    }

    /// Runs `work` in a copy of this shell.
    fn subshell(&mut self, work: impl FnOnce(&mut Self) -> Flow) -> Flow {
        let outer = (self.state.clone(), std::mem::take(&mut self.traps));
        let flow = work(self);
        self.run_traps();
        (self.state, self.traps) = outer;
        Flow {
            exits: false,
            ..flow
        }
    }
}
