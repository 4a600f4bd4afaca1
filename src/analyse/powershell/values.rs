//! The values of expressions, as far as the line reveals them.

use std::rc::Rc;

use super::Shell;
use super::children::Children;
use super::tree::{Expression, Script, Step};
use crate::analyse::analysis::{derived, joined};
use crate::analyse::limits;
use crate::analyse::output::Output;
use crate::model::{Word, path};

/// A scalar is a list of one, and `$null` an empty one.
pub type Value = Vec<Item>;

#[derive(Clone)]
pub enum Item {
    Text(Word),
    Script(Rc<Script>),
    /// Its keys are as they were written.
    Table(Rc<Vec<(String, Value)>>),
    /// Files, which are looked up only if something uses them.
    Children(Rc<Children>),
}

impl Item {
    pub fn word(&self) -> Option<&Word> {
        if let Self::Text(word) = self {
            Some(word)
        } else {
            None
        }
    }
}

/// Stands for a value that the line does not reveal.
const UNKNOWN: &str = "${output}";

pub fn known(text: impl Into<String>) -> Value {
    vec![Item::Text(Word::known(text))]
}

pub fn unknown() -> Value {
    vec![Item::Text(Word::unknown(UNKNOWN))]
}

/// The work of copying it.
pub fn size(value: &[Item]) -> usize {
    value
        .iter()
        .map(|item| limits::WORD_COST + item.word().map_or(0, |word| word.text.len()))
        .sum()
}

impl Shell<'_, '_> {
    pub fn value(&mut self, expression: &Expression) -> Value {
        if !self.analysis.spend(limits::WORD_COST) {
            return unknown();
        }
        match expression {
            Expression::Bare(text) | Expression::Quoted(text) => {
                let known =
                    self.analysis.spend(text.len()) && !(self.has_holes && text.contains('$'));
                vec![Item::Text(Word {
                    known,
                    ..Word::known(text)
                })]
            }
            Expression::Variable(name) => self.variable(name),
            Expression::Joined(parts) => {
                let parts: Vec<Word> = parts.iter().map(|part| self.text_of(part)).collect();
                let sweeps_folder = parts.iter().any(|part| part.sweeps_folder)
                    && parts.len() == 3
                    && parts[2].text.is_empty();
                vec![Item::Text(Word {
                    sweeps_folder,
                    ..joined(&parts, "")
                })]
            }
            Expression::List(items) => items.iter().flat_map(|item| self.value(item)).collect(),
            Expression::Group(block) => self.captured(block),
            Expression::Script(script) => vec![Item::Script(Rc::clone(script))],
            Expression::Table(entries) => {
                let mut table = Vec::new();
                for (key, value) in entries {
                    // A table in a table is not followed, which keeps values shallow however often one is wrapped.
                    let value = self.captured(std::slice::from_ref(value));
                    let is_deep = value.iter().any(|item| matches!(item, Item::Table(_)));
                    table.push((
                        self.text_of(key).text,
                        if is_deep { unknown() } else { value },
                    ));
                }
                vec![Item::Table(Rc::new(table))]
            }
            Expression::Type(_) => unknown(),
            Expression::Access(base, steps) => self.deeper(|shell| shell.access(base, steps)),
            Expression::Operation(operands) => self.operation(operands),
            Expression::Under(root, names) => {
                let (root, names) = (
                    self.value(root),
                    names
                        .iter()
                        .map(|name| self.text_of(name))
                        .collect::<Vec<_>>(),
                );
                self.named_under(&root, &names)
            }
        }
    }

    fn deeper(&mut self, work: impl FnOnce(&mut Self) -> Value) -> Value {
        if !self.analysis.enter() {
            return unknown();
        }
        let value = work(self);
        self.analysis.leave();
        value
    }

    fn text_of(&mut self, expression: &Expression) -> Word {
        let value = self.value(expression);
        self.text(&value)
    }

    pub fn text(&mut self, value: &[Item]) -> Word {
        let mut words = self.words(value);
        if words.len() == 1 {
            words.remove(0)
        } else {
            joined(&words, " ")
        }
    }

    /// The items one by one, with files looked up.
    pub fn each(&mut self, value: &[Item]) -> Value {
        let mut items = Vec::new();
        for item in value {
            match item {
                Item::Children(children) => {
                    items.extend(self.look_up(children).into_iter().map(Item::Text))
                }
                item => items.push(item.clone()),
            }
        }
        if self.analysis.spend(size(&items)) {
            items
        } else {
            unknown()
        }
    }

    pub fn words(&mut self, value: &[Item]) -> Vec<Word> {
        let items = self.each(value);
        let word = |item| match item {
            Item::Text(word) => word,
            Item::Script(script) if self.analysis.spend(script.text.range.len()) => {
                Word::known(script.text.as_str())
            }
            _ => Word::unknown(UNKNOWN),
        };
        items.into_iter().map(word).collect()
    }

    /// The lines that a program or a file receives.
    pub fn as_output(&mut self, value: &[Item]) -> Output {
        if value.iter().any(|item| item.word().is_none()) {
            return Output::Unknown;
        }
        match self.words(value).as_slice() {
            [] => Output::empty(),
            [only] if only.text == UNKNOWN => Output::Unknown,
            lines => Output::Text(joined(lines.iter().chain([&Word::known("")]), "\n")),
        }
    }

    pub fn lines_of(&mut self, output: &Output) -> Value {
        match output {
            Output::Unknown => unknown(),
            output => self
                .analysis
                .items(output, Some('\n'))
                .into_iter()
                .map(Item::Text)
                .collect(),
        }
    }

    /// Only `+` is worked out.
    fn operation(&mut self, operands: &[(String, Expression)]) -> Value {
        let values: Vec<Value> = operands
            .iter()
            .map(|(_, operand)| self.value(operand))
            .collect();
        let is_number = matches!(operands.first(), Some((_, Expression::Bare(_))));
        if is_number
            || !operands
                .iter()
                .all(|(operator, _)| operator.is_empty() || operator == "+")
        {
            return unknown();
        }
        if values[0].len() != 1
            || matches!(&operands[0].1, Expression::Group(_))
                && values[1..].iter().any(|it| it.len() > 1)
        {
            return values.concat();
        }
        let texts: Vec<Word> = values.iter().map(|value| self.text(value)).collect();
        vec![Item::Text(joined(&texts, ""))]
    }

    fn access(&mut self, base: &Expression, steps: &[Step]) -> Value {
        let (mut value, steps) = match (base, steps) {
            (Expression::Type(owner), [Step::Call(method, arguments), later @ ..]) => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.value(argument))
                    .collect();
                (
                    self.static_call(&format!("{owner}::{method}"), arguments),
                    later,
                )
            }
            _ => (self.value(base), steps),
        };
        for step in steps {
            value = match step {
                Step::Member(name) => value
                    .iter()
                    .flat_map(|item| self.member(item, name))
                    .collect(),
                Step::Call(name, arguments) => {
                    let arguments = arguments
                        .iter()
                        .map(|argument| self.value(argument))
                        .collect();
                    self.method(value, name, arguments)
                }
                Step::Index(index) => {
                    let index = self.captured(index);
                    let at = self
                        .text(&index)
                        .value()
                        .and_then(|index| index.parse::<usize>().ok());
                    let item = at.and_then(|at| value.get(at)).filter(|_| value.len() > 1);
                    item.map_or_else(unknown, |item| vec![item.clone()])
                }
            };
            self.analysis.spend(size(&value));
        }
        value
    }

    pub fn member(&mut self, item: &Item, name: &str) -> Value {
        let text = |word| vec![Item::Text(word)];
        match (item, name) {
            (Item::Table(table), _) => {
                let entry = table
                    .iter()
                    .take(limits::TURNS)
                    .find(|(key, _)| key.eq_ignore_ascii_case(name));
                entry
                    .filter(|(_, value)| self.analysis.spend(size(value)))
                    .map_or_else(unknown, |(_, value)| value.clone())
            }
            (_, "fullname" | "path" | "pspath" | "providerpath") => vec![item.clone()],
            (Item::Text(word), "name") if word.known => {
                text(derived(word, path::file_name(&word.text)))
            }
            (Item::Text(word), "parent" | "directory" | "directoryname")
                if word.known && !word.text.contains('*') =>
            {
                text(derived(word, format!("{}/..", word.text)))
            }
            _ => unknown(),
        }
    }

    fn method(&mut self, owner: Value, name: &str, arguments: Vec<Value>) -> Value {
        self.analysis.actions.has_unlisted_effects = true;
        match (name, owner.as_slice()) {
            ("tostring" | "trim" | "trimend", _) => owner,
            ("delete", _) => {
                self.static_call("io.directory::delete", [vec![owner], arguments].concat())
            }
            ("invoke", [Item::Script(script)]) => self.call(script, Vec::new(), None, false).output,
            ("foreach", _) => self.for_each_object(&owner, &arguments.concat()),
            _ => {
                self.run_scripts(&arguments.concat());
                unknown()
            }
        }
    }
}
