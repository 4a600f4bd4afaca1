//! The `command` condition.

use super::conditions::Reach;
use super::matcher::Subject;
use super::{Checker, glob};
use crate::language::{CommandCondition, Matcher};
use crate::lint::diagnostic::{Code, Mistake};
use crate::lint::fields::Shape;
use crate::lint::node::Node;
use crate::model::{Command, Programs};
use crate::pattern::is_literal;
use crate::policy::Rank;

const MAX_SWAPS: usize = 40;

impl Checker<'_> {
    pub(super) fn command(&mut self, command: &CommandCondition, node: Node, reach: &Reach) {
        for (key, matcher, subject) in [
            ("name", &command.name, Subject::Name),
            ("via", &command.via, Subject::Name),
            ("flag", &command.flag, Subject::Flag),
            ("arg", &command.arg, Subject::Arg),
            ("script", &command.script, Subject::Field(Shape::Prose)),
            ("text", &command.text, Subject::Field(Shape::Prose)),
        ] {
            self.matcher(matcher.as_ref(), node.get(key), &subject);
        }
        for (name, matcher) in &command.option {
            let node = node.get("option").get(name);
            self.findings.note(node.key_span(), glob::flag(name));
            self.matcher(Some(matcher), node, &Subject::ANY);
        }
        for (name, matcher) in &command.env {
            let node = node.get("env").get(name);
            self.matcher(Some(matcher), node, &Subject::ANY);
            if name.contains(['$', '=', '*']) {
                self.findings.add(
                    Code::BadCommand,
                    node.key_span(),
                    "this is no variable's name",
                    "write the bare name",
                );
            }
        }
        for (key, neighbours) in [
            ("piped_to", &command.piped_to),
            ("piped_from", &command.piped_from),
        ] {
            let mut apart = reach.clone();
            apart.commands = &[];
            node.get(key)
                .beside(neighbours)
                .for_each(|(neighbour, node)| self.command(neighbour, node, &apart));
        }
        self.as_analysed(command, node, reach);
        self.as_declared(command, node);
        self.findings
            .note(node.get("arg").span(), repeated_subcommand(command));
    }

    /// Compares names with the `[program]` tables.
    fn as_declared(&mut self, command: &CommandCondition, node: Node) {
        let programs = self.library.policy.programs(Rank::BuiltIn);
        let is_declared = |name: &str| programs.get(name).is_some();
        for name in command
            .name
            .as_ref()
            .and_then(Matcher::fixed_globs)
            .unwrap_or_default()
        {
            let near = name
                .strip_suffix(":*")
                .map(str::to_owned)
                .into_iter()
                .chain(swaps(&name));
            // One short word is too easily another program's name.
            let mut near = near.filter(|near| near.contains(' ') && !is_declared(&name));
            if let Some(meant) = near.find(|near| is_declared(near)) {
                let otherwise = if name.ends_with(":*") {
                    " For subcommands with a colon, end with `:?*`"
                } else {
                    ""
                };
                let (message, help) = (
                    format!("no known command is called `{name}`"),
                    format!("did you mean `{meant}`?{otherwise}"),
                );
                self.findings
                    .add(Code::BadCommand, node.get("name").span(), message, help);
            }
        }
        for wrapper in exact_texts(command.via.as_ref()).unwrap_or_default() {
            let program = wrapper.split(' ').next().unwrap_or_default();
            if !is_declared(program)
                && self
                    .commands_of(&format!("{wrapper} x"))
                    .iter()
                    .all(|it| it.via.is_empty())
            {
                let help =
                    format!("declare it: `[program.{program}]` with `operands = [\"command\"]`");
                self.findings.add(
                    Code::BadCommand,
                    node.get("via").span(),
                    format!("`{wrapper}` is no known wrapper"),
                    help,
                );
            }
        }
    }

    /// Writes the names and flags out as shell lines, to see whether the analysis ever gives them back so.
    fn as_analysed(&mut self, command: &CommandCondition, node: Node, reach: &Reach) {
        let own = exact_texts(command.name.as_ref());
        for name in own.iter().flatten() {
            let at = node
                .get("name")
                .strings()
                .into_iter()
                .find(|(text, _)| text == name);
            let mistake =
                self.wrapper_in_name(name, command.flag.is_some() || !command.option.is_empty());
            self.findings.note(
                at.map_or(node.get("name"), |(_, node)| node).span(),
                mistake,
            );
        }
        let around = || {
            reach
                .commands
                .iter()
                .map(|outer| exact_texts(outer.name.as_ref()))
                .collect::<Option<Vec<_>>>()
        };
        let names = if command.name.is_some() {
            own
        } else {
            around().map(|names| names.concat())
        };
        let flags = node
            .find("flag")
            .filter(|flag| flag.find("not").is_none())
            .map(Node::strings)
            .unwrap_or_default();
        for (flag, node) in flags
            .into_iter()
            .filter(|(flag, _)| flag.starts_with('-') && is_exact(flag))
        {
            let each = names
                .iter()
                .flatten()
                .map(|name| self.lost_flag(name, flag, reach.is_excuse));
            let mistakes: Option<Vec<_>> = each.collect();
            self.findings.note(
                node.span(),
                mistakes.and_then(|mistakes| mistakes.into_iter().next()),
            );
        }
    }

    /// A wrapper has the words of the command under it as its operands, but not that command's options.
    fn wrapper_in_name(&self, name: &str, asks_about_options: bool) -> Option<Mistake> {
        if !name.contains(' ') {
            return None;
        }
        let commands = self.commands_of(name);
        let [outer, .., inner] = &commands[..] else {
            return None;
        };
        let words = |command: &Command| {
            let words = std::iter::once(&command.program).chain(&command.words);
            words
                .map(|word| word.text.as_str())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let is_seen_whole = commands.iter().any(|command| words(command) == name);
        ((asks_about_options || !is_seen_whole) && !inner.via.is_empty()).then(|| {
            let message = format!(
                "`{}` and the command under it are matched apart",
                outer.program.text
            );
            let help = format!(
                "write `{{ name = \"{}\", via = \"{}\" }}`",
                words(inner),
                inner.via[0]
            );
            Code::BadCommand.because(message, help)
        })
    }

    fn lost_flag(&self, name: &str, flag: &str, is_excuse: bool) -> Option<Mistake> {
        let commands = self.commands_of(&format!("{name} {flag}"));
        let command = commands.first()?;
        let letters: Vec<_> = flag
            .chars()
            .skip(1)
            .map(|letter| format!("-{letter}"))
            .collect();
        let is_found = |flag: &str| {
            commands
                .iter()
                .flat_map(|it| &it.options)
                .any(|option| option.is(flag))
        };
        if !is_found(flag) && letters.len() > 1 && letters.iter().all(|letter| is_found(letter)) {
            let message =
                format!("`{flag}` is a cluster, and each of its letters is a flag by itself");
            return Some(Code::BadFlag.because(message, format!("write `flag.all = {letters:?}`")));
        }
        (command.inert && !is_excuse && !self.commands_of(name).first()?.inert).then(|| {
            let message =
                format!("`{name} {flag}` does nothing, so it matches no `command` condition");
            Code::NeverHolds.because(
                message,
                "to see such lines, match `event.tool_input.command`",
            )
        })
    }
}

/// As in `{ name = "git push", arg = "push" }`, which holds only for `git push push`.
fn repeated_subcommand(command: &CommandCondition) -> Option<Mistake> {
    let (names, args) = (
        exact_texts(command.name.as_ref())?,
        exact_texts(command.arg.as_ref())?,
    );
    let is_in_every_name = |arg: &String| {
        names
            .iter()
            .all(|name| name.split(' ').skip(1).any(|word| word == arg))
    };
    let arg = args.first().filter(|_| args.iter().all(is_in_every_name))?;
    let help = format!(
        "leave out `arg`, or write `{{ is = \"{arg}\" }}` for an operand that is spelt the same"
    );
    Some(Code::NeverHolds.because(
        format!("`{arg}` is part of the name, and `arg` sees only what follows that"),
        help,
    ))
}

/// The name with each pair of neighbouring letters exchanged.
fn swaps(name: &str) -> impl Iterator<Item = String> {
    let letters: Vec<char> = name.chars().collect();
    (1..letters.len().min(MAX_SWAPS)).map(move |at| {
        let mut swapped = letters.clone();
        swapped.swap(at - 1, at);
        String::from_iter(swapped)
    })
}

/// It has no wildcard, and nothing else that a shell would read.
pub fn is_exact(glob: &str) -> bool {
    is_literal(glob)
        && glob
            .chars()
            .all(|letter| letter.is_alphanumeric() || " -_.:".contains(letter))
}

fn exact_texts(matcher: Option<&Matcher>) -> Option<Vec<String>> {
    matcher?
        .fixed_globs()
        .filter(|globs| globs.iter().all(|glob| is_exact(glob)))
}
