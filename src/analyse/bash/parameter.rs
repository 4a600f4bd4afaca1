//! `$name`, `${name:-default}` and the other forms of parameter expansion.

use std::rc::Rc;

use super::Shell;
use super::word::Quoting;
use crate::analyse::analysis::{cost, derived, joined};
use crate::analyse::wildcard::{Wildcard, push_literal};
use crate::model::Word;

/// Trimming by a pattern tries every length, so it is done only on values as short as this.
const MAX_TRIMMED: usize = 512;

type Values = Rc<Vec<Word>>;

fn one(word: Word) -> Values {
    Rc::new(vec![word])
}

impl Shell<'_, '_> {
    /// `None` if neither the line nor the hook's environment sets it. The agent's shell still may.
    pub fn variable(&self, name: &str) -> Option<Values> {
        if let Some(variable) = self.state.variables.get(name) {
            return Some(Rc::clone(&variable.values));
        }
        let value = match name {
            _ if self.state.context.remote => None,
            "PWD" => self.state.context.cwd.clone(),
            "OLDPWD" => self.state.previous.clone(),
            "HOME" => self.analysis.places.home.clone(),
            "SHELL" | "BASH" => self
                .analysis
                .world
                .env(name)
                .or_else(|| Some("/bin/bash".to_owned())),
            "_" | "RANDOM" => None,
            _ => self.analysis.world.env(name),
        };
        value.map(|value| one(Word::known(value)))
    }

    /// The values of `${body}`; `None` if nothing is known of them.
    pub fn parameter(&mut self, body: &str, quoted: bool) -> Option<Values> {
        let quoting = if quoted {
            Quoting::Double
        } else {
            Quoting::None
        };
        let name_end = match body.find(|next: char| !next.is_ascii_alphanumeric() && next != '_') {
            Some(0) if body.starts_with(['@', '*']) => 1,
            end => end.unwrap_or(body.len()),
        };
        let (name, rest) = body.split_at(name_end);
        let subscript = rest.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let (subscript, operation) =
            subscript.map_or((None, rest), |(subscript, rest)| (Some(subscript), rest));
        if name.is_empty() || subscript.is_some_and(|subscript| subscript.contains(['$', '`'])) {
            self.expand_text(rest, quoting);
            return None;
        }
        let values = self.select(name, subscript);
        let colon = operation.starts_with(':');
        let mut operand = operation[usize::from(colon)..].chars();
        let Some(operator) = operand.next() else {
            return values;
        };
        // Within double quotes, a default may have quotes of its own.
        let operand = operand.as_str();
        let operand_quoting = if operand.starts_with('"') {
            Quoting::None
        } else {
            quoting
        };
        let is_unset = values.as_ref().is_none_or(|values| {
            values.iter().all(|value| value.text.is_empty())
                && (colon
                    || values.is_empty()
                    || name.starts_with(|first: char| first.is_ascii_digit()))
        });
        match operator {
            '-' | '=' | '+' | '?' => {
                let alternative = one(self.expand_text(operand, operand_quoting));
                if operator == '=' && is_unset {
                    self.set(name, alternative.to_vec());
                }
                match (operator, is_unset) {
                    ('-' | '=', true) | ('+', false) => Some(alternative),
                    ('+', true) => values.map(|_| one(Word::known(""))),
                    ('?', true) => None,
                    _ => values,
                }
            }
            '#' | '%' if !colon => {
                let longest = operand.starts_with(operator);
                let pattern = self.wildcard(&operand[usize::from(longest)..])?;
                let values = values
                    .filter(|values| self.analysis.spend(cost(values.iter()) * MAX_TRIMMED / 8))?;
                values
                    .iter()
                    .map(|value| trim(value, &pattern, operator == '#', longest))
                    .collect::<Option<_>>()
                    .map(Rc::new)
            }
            '/' if !colon => self.replace(values, operand),
            _ => {
                self.expand_text(operation, quoting);
                None
            }
        }
    }

    fn select(&mut self, name: &str, subscript: Option<&str>) -> Option<Values> {
        let is_positional =
            name.starts_with(|first: char| first.is_ascii_digit() || first == '@' || first == '*');
        let all = if is_positional {
            self.state.parameters.clone()
        } else {
            self.variable(name)
        }?;
        let listed = all.get(usize::from(is_positional)..).unwrap_or_default();
        match if is_positional {
            name
        } else {
            subscript.unwrap_or("0")
        } {
            "@" => self
                .analysis
                .spend(cost(listed))
                .then(|| Rc::new(listed.to_vec())),
            "*" => self
                .analysis
                .spend(cost(listed))
                .then(|| one(joined(listed, " "))),
            "0" if all.len() == 1 => Some(all),
            "0" if is_positional && all.is_empty() => None,
            index => match all.get(index.parse::<usize>().ok()?) {
                Some(value) => Some(one(value.clone())),
                None => all
                    .iter()
                    .all(|value| value.known)
                    .then(|| one(Word::known(""))),
            },
        }
    }

    fn wildcard(&mut self, written: &str) -> Option<Wildcard> {
        let field = self.expand_pattern(written, Quoting::None);
        let mut literal = String::new();
        push_literal(&mut literal, field.word.value()?);
        Wildcard::new(&field.pattern.unwrap_or(literal), false)
    }

    /// `${name/old/new}` and `${name//old/new}`, where `old` is no pattern.
    fn replace(&mut self, values: Option<Values>, operand: &str) -> Option<Values> {
        let (count, operand) = operand
            .strip_prefix('/')
            .map_or((1, operand), |rest| (usize::MAX, rest));
        if operand.contains(['(', '`', '\\', '{', '#', '%']) {
            self.expand_text(operand, Quoting::None);
            return None;
        }
        let (old, new) = operand.split_once('/').unwrap_or((operand, ""));
        let (old, new) = (
            self.expand_pattern(old, Quoting::None),
            self.expand_text(new, Quoting::None),
        );
        let (old, new) = (
            old.word
                .value()
                .filter(|text| old.pattern.is_none() && !text.is_empty())?,
            new.value()?,
        );
        let values = values.filter(|values| {
            self.analysis
                .spend(cost(values.iter()).saturating_mul(new.len() + 1))
        })?;
        Some(Rc::new(
            values
                .iter()
                .map(|value| derived(value, value.text.replacen(old, new, count)))
                .collect(),
        ))
    }
}

fn trim(value: &Word, pattern: &Wildcard, from_start: bool, longest: bool) -> Option<Word> {
    let text = value.value().filter(|text| text.len() <= MAX_TRIMMED)?;
    let cuts = (0..=text.len())
        .filter(|at| text.is_char_boundary(*at))
        .map(|at| text.split_at(at));
    let mut kept = cuts.filter_map(|(start, end)| {
        let (cut, kept) = if from_start {
            (start, end)
        } else {
            (end, start)
        };
        pattern.matches(cut).then_some(kept)
    });
    Some(Word::known(
        if longest == from_start {
            kept.next_back()
        } else {
            kept.next()
        }
        .unwrap_or(text),
    ))
}
