//! Sorts the words of a Windows program, whose options look like `/S` or `-NoProfile` and ignore case.

use super::analysis::{derived, joined};
use super::grammar::{Grammar, Spec};
use super::options::{Reading, operand_role};
use crate::model::{CommandOption, Programs, Role, Syntax, Word};

impl Reading<'static> {
    /// Reads the words after the program's name.
    pub fn of_windows_program(
        grammar: Grammar,
        mut words: &[Word],
        programs: &dyn Programs,
    ) -> Self {
        let mut reading = Self::new(grammar, &[], programs);
        while let Some(word) = words.split_off_first() {
            if reading.windows_option(word, &mut words) {
                continue;
            }
            if reading.operands.is_empty()
                && reading.grammar.descend(&word.text.to_lowercase(), programs)
            {
                continue;
            }
            let roles = if reading.operands.is_empty() {
                reading.grammar.meaning(&reading.options).operands
            } else {
                &[]
            };
            let role = operand_role(roles, 0, 1);
            reading
                .operands
                .push(whole_value(role, Some(word.clone()), &mut words).unwrap_or_default());
        }
        reading
    }

    fn windows_spec(&self, name: &str) -> Option<Spec> {
        let abbreviates = self.grammar.has(Syntax::Abbreviations);
        ["/", "-"].iter().find_map(|prefix| {
            self.grammar
                .find_loosely(&format!("{prefix}{name}"), abbreviates)
        })
    }

    /// Returns whether the word was an option.
    fn windows_option(&mut self, word: &Word, later: &mut &[Word]) -> bool {
        // Git Bash passes `//c` on as `/c`.
        let Some(text) = ["//", "--", "/", "-"]
            .iter()
            .find_map(|prefix| word.text.strip_prefix(prefix))
        else {
            return false;
        };
        let (name, attached) = text
            .split_once(':')
            .map_or((text, None), |(name, value)| (name, Some(value)));
        let touching = || {
            let (letter, line) = text.split_at_checked(1)?;
            self.windows_spec(letter)
                .filter(|spec| spec.role.role == Role::Cmd)
                .map(|spec| (spec, Some(line)))
        };
        if name == "?" {
            self.values
                .push((self.options.len(), Role::Inert, Word::default()));
            self.options.push(CommandOption {
                spellings: vec!["/?".to_owned()],
                value: None,
            });
        } else if let Some((spec, attached)) = self
            .windows_spec(name)
            .map(|spec| (spec, attached))
            .or_else(touching)
        {
            let (role, attached) = (spec.role.role, attached.map(|value| derived(word, value)));
            let stands_alone = role.is_switch() || spec.role.optional;
            let value = if stands_alone {
                attached
            } else {
                attached.or_else(|| later.split_off_first().cloned())
            };
            let value = whole_value(role, value, later);
            // `-Command -` reads the line from standard input.
            let meant = value
                .clone()
                .filter(|value| value.text != "-")
                .or_else(|| role.is_switch().then(Word::default));
            self.values
                .extend(meant.map(|meant| (self.options.len(), role, meant)));
            self.options.push(CommandOption {
                spellings: spec.spellings,
                value,
            });
        } else if name.contains('/') {
            // `/s/q` is two options, and `/c/Users` a path.
            if !name.split('/').all(|part| {
                self.windows_spec(part)
                    .is_some_and(|spec| spec.role.role.is_switch())
            }) {
                return false;
            }
            name.split('/')
                .for_each(|part| _ = self.windows_option(&Word::known(format!("/{part}")), later));
        } else if name.is_empty() {
            return false;
        } else {
            let spellings = ["/", "-"]
                .map(|prefix| format!("{prefix}{}", name.to_lowercase()))
                .to_vec();
            self.options.push(CommandOption {
                spellings,
                value: attached.map(|value| derived(word, value)),
            });
        }
        true
    }
}

/// A line takes the rest of the words, and a script keeps them for itself.
fn whole_value(role: Role, first: Option<Word>, later: &mut &[Word]) -> Option<Word> {
    let first = first?;
    let rest = if matches!(role, Role::PowerShell | Role::Cmd | Role::Script) {
        std::mem::take(later)
    } else {
        &[]
    };
    // The shell that starts cmd quotes each word that holds a space, and cmd sees those quotes.
    let quoted = |word: &Word| {
        if role == Role::Cmd && word.text.contains(' ') && !word.text.contains('"') {
            derived(word, format!("\"{}\"", word.text))
        } else {
            word.clone()
        }
    };
    let is_program_path = first
        .text
        .split(' ')
        .next()
        .is_some_and(|start| start.contains(['\\', '/']));
    let line = match role {
        Role::Script => return Some(first),
        _ if is_program_path && !rest.is_empty() => quoted(&first),
        _ => first,
    };
    Some(joined(
        &std::iter::once(line)
            .chain(rest.iter().map(quoted))
            .collect::<Vec<_>>(),
        " ",
    ))
}
