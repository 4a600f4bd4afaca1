//! What the parsers of PowerShell and cmd make of a line: only as much as decides what runs, and with which words.

use std::ops::Range;
use std::rc::Rc;

pub type Block = Vec<Statement>;

pub enum Statement {
    /// Pipelines joined by `&&` and `||`.
    Chain(Vec<(Link, Vec<Stage>)>),
    Assign {
        target: Expression,
        operator: char,
        value: Box<Statement>,
    },
    Function {
        name: String,
        script: Rc<Script>,
    },
    ForEach {
        variable: String,
        items: Block,
        body: Block,
    },
    /// The conditions and bodies of `if`, `while`, `switch` and `try`, any of which may run or not.
    Branches(Vec<Block>),
    /// `return`, `exit` and their kin, with the value that they give.
    Leave(Block),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    And,
    Or,
}

pub struct Stage {
    pub kind: StageKind,
    pub redirects: Vec<Redirect>,
    pub text: Span,
}

pub enum StageKind {
    Command {
        name: Expression,
        arguments: Vec<Argument>,
        in_this_scope: bool,
    },
    Expression(Expression),
}

pub enum Argument {
    /// `-Name` or `-Name:value`.
    Parameter(String, Option<Expression>),
    /// `@name`
    Splat(String),
    Value(Expression),
}

pub enum Redirect {
    Read(Expression),
    Write {
        file: Expression,
        append: bool,
        is_output: bool,
    },
}

pub enum Expression {
    Bare(String),
    Quoted(String),
    /// Its name is in lower case, except after `env:`.
    Variable(String),
    Joined(Vec<Expression>),
    List(Vec<Expression>),
    /// `(…)`, `$(…)` or `@(…)`.
    Group(Block),
    Script(Rc<Script>),
    Table(Vec<(Expression, Statement)>),
    Type(String),
    Access(Box<Expression>, Vec<Step>),
    /// Operands, each after its operator in lower case. The first operator is empty unless it is a prefix.
    Operation(Vec<(String, Expression)>),
    /// What cmd's `for /r` walks: the names under a folder.
    Under(Box<Expression>, Vec<Expression>),
}

pub enum Step {
    /// The name is in lower case.
    Member(String),
    Call(String, Vec<Expression>),
    Index(Block),
}

pub struct Script {
    /// Each with its default.
    pub parameters: Vec<(String, Option<Expression>)>,
    pub body: Block,
    pub text: Span,
}

/// A piece of the source. Nested pieces share it, which keeps memory linear.
pub struct Span {
    pub source: Rc<str>,
    pub range: Range<usize>,
}

impl Span {
    pub fn as_str(&self) -> &str {
        self.source[self.range.clone()].trim()
    }
}

impl Statement {
    /// A statement that is one expression.
    pub fn of(expression: Expression, text: Span) -> Self {
        let stage = Stage {
            kind: StageKind::Expression(expression),
            redirects: Vec::new(),
            text,
        };
        Self::Chain(vec![(Link::And, vec![stage])])
    }

    /// Its only stage, if that is an expression whose value goes nowhere else.
    pub fn expression(&self) -> Option<(&Expression, &Span)> {
        let Self::Chain(links) = self else {
            return None;
        };
        let [(_, stages)] = links.as_slice() else {
            return None;
        };
        match stages.as_slice() {
            [
                Stage {
                    kind: StageKind::Expression(expression),
                    redirects,
                    text,
                },
            ] if redirects.is_empty() => Some((expression, text)),
            _ => None,
        }
    }
}

impl Expression {
    /// The variable in which a name stands for the same value, however it is written.
    pub fn variable(name: &str) -> Self {
        let lower = name.to_lowercase();
        Self::Variable(match lower.split_once(':') {
            Some(("env", _)) => format!("env:{}", name.split_once(':').unwrap_or_default().1),
            Some(("global" | "script" | "local" | "private" | "using" | "variable", name)) => {
                name.to_owned()
            }
            _ if lower == "psitem" => "_".to_owned(),
            _ => lower,
        })
    }
}

/// A string under construction, in which text and expansions alternate.
#[derive(Default)]
pub struct Parts {
    done: Vec<Expression>,
    pub text: String,
}

impl Parts {
    pub fn push(&mut self, expansion: Expression) {
        self.done.extend([
            Expression::Quoted(std::mem::take(&mut self.text)),
            expansion,
        ]);
    }

    /// `plain` makes the expression if there was only text.
    pub fn finish(mut self, plain: fn(String) -> Expression) -> Expression {
        if self.done.is_empty() {
            return plain(self.text);
        }
        self.done.push(Expression::Quoted(self.text));
        Expression::Joined(self.done)
    }
}
