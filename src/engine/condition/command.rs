//! The `command` condition.

use std::ops::Range;

use super::matcher::{Field, Form, Item, try_any};
use super::{Holds, Reason, Stance, Trial, all};
use crate::analyse;
use crate::language::{CommandCondition, MAX_NAME_WORDS, Short};
use crate::model::{Command, Failure, Word, Zone};
use crate::pattern::{alternatives_for, could_start, glob_matches};

impl Trial {
    pub(super) fn subject_command(
        &mut self,
        condition: &CommandCondition,
    ) -> Result<Holds, Failure> {
        let holds = self.command(condition, self.scope.subject.command)?;
        self.scope.bound.has_command |= holds == Holds::Yes;
        Ok(holds)
    }

    fn command(
        &mut self,
        condition: &CommandCondition,
        index: Option<usize>,
    ) -> Result<Holds, Failure> {
        let actions = self.scope.actions().clone();
        let Some(command) = index
            .map(|index| &actions.commands[index])
            .filter(|command| !command.inert)
        else {
            return Ok(Holds::unless_far(false, "command"));
        };
        self.scope.bound.name_words = None;
        let holds = self.command_fields(condition, command)?;
        Ok(match holds {
            Holds::No(reason) if condition.name.is_none() => Holds::No(Reason {
                near: false,
                ..reason
            }),
            _ => holds,
        })
    }

    fn command_fields(
        &mut self,
        condition: &CommandCondition,
        command: &Command,
    ) -> Result<Holds, Failure> {
        if !self.optional(condition.name.as_ref(), || name(command))? {
            return Ok(Holds::unless_far(false, "command.name"));
        }
        let arguments =
            &command.words[self.scope.bound.name_words.unwrap_or(command.subcommands)..];
        // An unknown word could be any flag, but a guard that needs a flag to be absent must still fire.
        let has_hidden =
            self.stance != Stance::Accusing && command.words.iter().any(|word| !word.known);
        let flags = || Field {
            has_hidden,
            ..Field::texts(spellings(command))
        };
        let option = |trial: &mut Self, (name, matcher): (&String, _)| {
            let options = command
                .options
                .iter()
                .filter(|option| option.spellings.contains(name));
            trial.matches(
                matcher,
                &Field::words(options.filter_map(|option| option.value.as_ref())),
            )
        };
        let variable = |trial: &mut Self, (name, matcher): (&String, _)| {
            let last = command.env.iter().rfind(|(set, _)| set == name);
            trial.matches(matcher, &Field::words(last.iter().map(|(_, value)| value)))
        };
        let scripts = || {
            Field::of(command.scripts.iter().map(|it| Item {
                text: (&it.text).into(),
                form: Form::Code(&it.data),
            }))
        };
        let near = Holds::unless_near;
        all!(
            near(
                self.optional(condition.flag.as_ref(), flags)?,
                "command.flag"
            ),
            near(self.every(&condition.option, option)?, "command.option"),
            near(
                self.optional(condition.arg.as_ref(), || Field::words(arguments.iter()))?,
                "command.arg"
            ),
            near(self.every(&condition.env, variable)?, "command.env"),
            near(
                self.optional(condition.via.as_ref(), || Field::texts(
                    command.via.iter().map(|via| &**via)
                ))?,
                "command.via"
            ),
            near(
                self.optional(condition.text.as_ref(), || Field::texts([&*command.text]))?,
                "command.text"
            ),
            near(
                self.optional(condition.script.as_ref(), scripts)?,
                "command.script"
            ),
            near(
                condition.zone.is_empty() || condition.zone.contains(&self.zone_of(command)),
                "command.zone"
            ),
            near(
                self.neighbour(&condition.piped_to, &command.piped_to)?,
                "command.piped_to"
            ),
            near(
                self.neighbour(&condition.piped_from, &command.piped_from)?,
                "command.piped_from"
            ),
            near(
                self.stance != Stance::Approving
                    || self.names_all_that_is_unusual(condition, command)?,
                "approve"
            ),
        )
    }

    /// A path, an assignment, a wrapper or an unknown word can each make a command another than the one that was meant.
    fn names_all_that_is_unusual(
        &mut self,
        condition: &CommandCondition,
        command: &Command,
    ) -> Result<bool, Failure> {
        let names_wrapper = |trial: &mut Self, wrapper: &String| {
            condition.via.as_ref().map_or(Ok(false), |via| {
                trial.matches(via, &Field::texts([wrapper.as_str()]))
            })
        };
        Ok((command.program_path.is_none() || condition.text.is_some())
            && command
                .env
                .iter()
                .all(|(name, _)| condition.env.contains_key(name))
            && command.all_words().all(|word| word.known)
            && self.every(&command.via, names_wrapper)?)
    }

    fn zone_of(&self, command: &Command) -> Zone {
        let facts = &self.scope.facts;
        command.cwd.as_ref().map_or(Zone::Unknown, |cwd| {
            analyse::zone(cwd, &facts.places, &*facts.world)
        })
    }

    fn every<T>(
        &mut self,
        entries: impl IntoIterator<Item = T>,
        test: impl Fn(&mut Self, T) -> Result<bool, Failure>,
    ) -> Result<bool, Failure> {
        entries
            .into_iter()
            .try_fold(true, |so_far, entry| Ok(so_far && test(self, entry)?))
    }

    fn neighbour(
        &mut self,
        conditions: &[Short<CommandCondition>],
        stage: &Range<usize>,
    ) -> Result<bool, Failure> {
        if conditions.is_empty() {
            return Ok(true);
        }
        let (name_words, stage) = (self.scope.bound.name_words, Vec::from_iter(stage.clone()));
        let holds = try_any(conditions, |it| {
            try_any(&stage, |index| {
                Ok(self.command(it, Some(*index))? == Holds::Yes)
            })
        });
        self.scope.bound.name_words = name_words;
        holds
    }
}

fn spellings(command: &Command) -> impl Iterator<Item = &str> {
    command
        .options
        .iter()
        .flat_map(|option| &option.spellings)
        .map(|spelling| &**spelling)
}

/// To `regex`, `contains` and `is`, the name is the program alone, and the program with its subcommands.
fn name(command: &Command) -> Field<'_> {
    let Some(program) = command.program.value() else {
        return Field {
            has_hidden: true,
            ..Field::default()
        };
    };
    let subcommands = command.words[..command.subcommands]
        .iter()
        .map(|word| &*word.text);
    let whole = (command.subcommands > 0).then(|| {
        std::iter::once(program)
            .chain(subcommands)
            .collect::<Vec<_>>()
            .join(" ")
    });
    let whole = whole.map(|text| Item {
        text: text.into(),
        form: Form::Respelt,
    });
    Field {
        has_hidden: command.words.first().is_some_and(|word| !word.known),
        ..Field::of(
            std::iter::once(Item {
                text: program.into(),
                form: Form::Name(command),
            })
            .chain(whole),
        )
    }
}

/// How many of the command's words the pattern takes, if it matches.
pub fn name_matches(
    pattern: &str,
    command: &Command,
    stance: Stance,
    ignore_case: bool,
) -> Option<usize> {
    let program_in_any_case = ignore_case || command.ignores_case;
    if !program_in_any_case && !could_start(pattern.trim_start(), &command.program.text, Some(b' '))
    {
        return None;
    }
    // Braces that hold several words are spelt out first; those within a word are the word's own affair.
    let mut depth = 0;
    let spans_words = pattern.bytes().any(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        byte == b' ' && depth > 0
    });
    let words = &command.words[..command.words.len().min(MAX_NAME_WORDS)];
    let line = || {
        std::iter::once(&command.program)
            .chain(words)
            .map(|word| &*word.text)
            .collect::<Vec<_>>()
            .join(" ")
    };
    let alternatives = if spans_words {
        alternatives_for(pattern, &line(), program_in_any_case)
    } else {
        vec![pattern.into()]
    };
    alternatives.iter().find_map(|pattern| {
        let mut globs = pattern.split_whitespace();
        glob_matches(globs.next()?, &command.program.text, program_in_any_case).then_some(())?;
        let name = Name {
            ignore_case,
            skips_values: stance != Stance::Approving,
            unknown_fits_star: stance == Stance::Accusing,
        };
        name.rest(&globs.collect::<Vec<_>>(), words)
            .map(|rest| words.len() - rest)
    })
}

struct Name {
    ignore_case: bool,
    /// A word after an undeclared option may be passed over.
    skips_values: bool,
    unknown_fits_star: bool,
}

impl Name {
    /// How many words are left after those that `globs` match.
    fn rest(&self, globs: &[&str], words: &[Word]) -> Option<usize> {
        let Some((&glob, later)) = globs.split_first() else {
            return Some(words.len());
        };
        if glob == "**" {
            return (0..=words.len()).find_map(|skipped| self.rest(later, &words[skipped..]));
        }
        let (word, after) = words.split_first()?;
        let fits = word
            .value()
            .map_or(glob == "*" && self.unknown_fits_star, |text| {
                glob_matches(glob, text, self.ignore_case)
            });
        let skipped = || {
            (self.skips_values && word.may_be_option_value)
                .then(|| self.rest(globs, after))
                .flatten()
        };
        fits.then(|| self.rest(later, after))
            .flatten()
            .or_else(skipped)
    }
}
