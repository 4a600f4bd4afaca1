//! What a command prints, where the line reveals it. That is what pipes, redirects and `$(…)` carry.

use std::rc::Rc;

use super::analysis::{Analysis, derived, joined, piece};
use super::disk::Change;
use super::escapes::unescape;
use super::files::Site;
use super::invoke::Call;
use super::limits;
use super::plan::Plan;
use super::query::{Dialect, Filter, regex};
use super::search::{Listing, Source};
use crate::model::{Command, Role, Word, path};
use crate::pattern::Regex;

/// Stands in text for the part that an unknown command printed.
const UNKNOWN_PART: &str = "${output}";

#[derive(Clone, Debug, Default)]
pub enum Output {
    #[default]
    Unknown,
    Text(Word),
    /// File names, which are looked up only if something uses them.
    Listing(Rc<Listing>),
}

impl Output {
    pub fn empty() -> Self {
        Self::Text(Word::known(""))
    }

    fn line(mut word: Word) -> Self {
        word.text.push('\n');
        Self::Text(word)
    }

    pub fn len(&self) -> usize {
        if let Self::Text(text) = self {
            text.text.len()
        } else {
            0
        }
    }

    fn is_empty(&self) -> bool {
        matches!(self, Self::Text(text) if text.text.is_empty())
    }

    pub fn append(&mut self, next: Self) {
        match (&mut *self, next) {
            (_, next) if next.is_empty() => {}
            (this, next) if this.is_empty() => *self = next,
            (Self::Text(text), Self::Text(next)) => {
                text.text.push_str(&next.text);
                text.known &= next.known;
            }
            (Self::Text(text), _) => {
                text.text.extend([UNKNOWN_PART, "\n"]);
                text.known = false;
            }
            (_, Self::Text(next)) => {
                *self = Self::Text(Word::unknown(format!("{UNKNOWN_PART}\n{}", next.text)))
            }
            _ => *self = Self::Unknown,
        }
    }
}

impl Analysis<'_> {
    /// The output as text.
    pub fn text(&mut self, output: &Output) -> Option<Word> {
        match output {
            Output::Unknown => None,
            Output::Text(text) => self.spend(text.text.len()).then(|| text.clone()),
            Output::Listing(listing) => Some(joined(&self.names(listing), "\n")),
        }
    }

    /// What the line has put in the file that `word` names.
    pub fn content(&mut self, word: &Word, site: Site) -> Output {
        let Some(absolute) = site.absolute(word) else {
            return Output::Unknown;
        };
        if absolute == "/dev/null" {
            return Output::empty();
        }
        let written = self.disk.written(&path::join("/", &absolute));
        written
            .filter(|content| self.spend(content.len()))
            .map(Rc::unwrap_or_clone)
            .unwrap_or_default()
    }

    /// What the command itself prints. Programs differ too much in this for it to be data.
    pub fn printed(&mut self, plan: &Plan, call: Call, site: Site) -> Output {
        let arguments = &call.words[1..];
        let command = &self.actions.commands[plan.index];
        let first = command.words.first();
        let given = |spelling: &str| command.options.iter().any(|option| option.is(spelling));
        let line = |text: Option<String>| {
            text.map(|text| Output::line(Word::known(text)))
                .unwrap_or_default()
        };
        match plan.key.as_str() {
            "echo" => echo(arguments),
            "printf" => printf(arguments),
            "true" | ":" | "cd" | "set" | "export" | "mkdir" => Output::empty(),
            "pwd" => line(command.cwd.clone()),
            "whoami" if !site.remote => line(self.world.env("USER")),
            "which" => first.cloned().map(Output::line).unwrap_or_default(),
            "dirname" | "basename" => first
                .map(|first| path_part(&plan.key, first, command.words.get(1)))
                .unwrap_or_default(),
            "realpath" | "readlink"
                if command.words.len() == 1 && (plan.key == "realpath" || given("-f")) =>
            {
                line(
                    first
                        .and_then(|first| site.absolute(first))
                        .map(|absolute| self.disk.real(&absolute)),
                )
            }
            "git" | "git rev-parse" if given("--show-toplevel") => line(
                command
                    .cwd
                    .as_ref()
                    .and_then(|cwd| self.world.git_root(cwd)),
            ),
            "mktemp" => self.mktemp(plan, site),
            "ls" if command
                .options
                .iter()
                .all(|option| !option.is("-l") && !option.is("-R")) =>
            {
                let (all, itself) = (given("-a") || given("-A"), given("-d"));
                let source = Source::Ls {
                    cwd: command.cwd.clone(),
                    operands: command.words.clone(),
                    all,
                    itself,
                };
                Output::Listing(Rc::new(Listing {
                    source,
                    filters: Vec::new(),
                }))
            }
            "cat" if command.options.is_empty() => self.cat(plan, call, site),
            "tee" if self.spend(call.stdin.len()) => {
                let role = if plan.words(Role::Append).next().is_some() {
                    Role::Append
                } else {
                    Role::Write
                };
                let own = self
                    .actions
                    .files
                    .iter()
                    .rev()
                    .take_while(|file| file.command == Some(plan.index))
                    .count();
                let end = self.actions.files.len();
                let operands = own.min(plan.words(role).count());
                (end - operands..end).for_each(|index| self.wrote(index, role, call.stdin));
                call.stdin.clone()
            }
            "tee" => Output::Unknown,
            _ => filtered(
                &plan.key,
                &self.actions.commands[plan.index],
                plan,
                call.stdin,
            )
            .unwrap_or_default(),
        }
    }

    fn cat(&mut self, plan: &Plan, call: Call, site: Site) -> Output {
        let dash = Word::known("-");
        let mut output = Output::empty();
        for file in plan
            .words(Role::Read)
            .chain(plan.roles.is_empty().then_some(&dash))
        {
            let is_stdin = file.text == "-" && self.spend(call.stdin.len());
            output.append(if is_stdin {
                call.stdin.clone()
            } else {
                self.content(file, site)
            });
        }
        output
    }

    /// A name that stands for the one that it will choose.
    fn mktemp(&mut self, plan: &Plan, site: Site) -> Output {
        let command = &self.actions.commands[plan.index];
        let option = |spelling: &str| command.options.iter().find(|option| option.is(spelling));
        let template = command.words.first();
        let folder = match option("-p").and_then(|option| option.value.clone()) {
            Some(folder) => folder,
            None if template.is_some() && option("-t").or(option("--tmpdir")).is_none() => {
                Word::known(".")
            }
            None => Word::known(
                self.world
                    .env("TMPDIR")
                    .filter(|_| !site.remote)
                    .unwrap_or_else(|| "/tmp".to_owned()),
            ),
        };
        let mut name = template
            .cloned()
            .unwrap_or_else(|| Word::known("tmp.XXXXXX"));
        name.text.push_str(&plan.index.to_string());
        let name = if name.text.starts_with('/') {
            name
        } else {
            joined([&folder, &name], "/")
        };
        let Some(made) = site.path(&name) else {
            return Output::line(name);
        };
        let change = if option("-d").is_some() {
            Change::Dir
        } else {
            Change::File(Rc::new(Output::empty()))
        };
        self.disk.apply(&self.disk.real(&made), change);
        Output::line(Word::known(made))
    }
}

/// File names that pass through a filter. Those that it may drop are kept.
fn filtered(program: &str, command: &Command, plan: &Plan, stdin: &Output) -> Option<Output> {
    let Output::Listing(listing) = stdin else {
        return None;
    };
    if plan.words(Role::Read).next().is_some() || listing.filters.len() > limits::DEPTH {
        return None;
    }
    let option = |spelling: &str| command.options.iter().find(|option| option.is(spelling));
    let filter = match program {
        "sort" | "uniq" | "head" | "tail" | "tac" | "shuf" => Filter::Some,
        "tr" if command.words.first().is_some_and(|from| from.text == r"\n") => {
            return Some(stdin.clone());
        }
        "grep" | "egrep" | "fgrep" | "rg" => {
            let dialect = match program {
                _ if program == "fgrep" || option("-F").is_some() => Dialect::Fixed,
                "grep" if option("-E").or(option("-P")).is_none() => Dialect::Basic("(){}|+?"),
                _ => Dialect::Extended,
            };
            let given = command
                .options
                .iter()
                .filter(|option| option.is("-e"))
                .filter_map(|option| option.value.as_ref());
            let each = given
                .chain(command.words.first())
                .map(|word| regex(word.value()?, dialect, option("-i").is_some()));
            let any = each
                .take(limits::DEPTH)
                .collect::<Option<Vec<_>>>()
                .filter(|all| (1..limits::DEPTH).contains(&all.len()));
            let (any, inverted) = (any?.join("|"), option("-v").is_some());
            let whole = if option("-x").is_some() {
                format!("^(?:{any})$")
            } else {
                any
            };
            Filter::Matching {
                regex: Rc::new(Regex::unparsed(&whole)),
                inverted,
            }
        }
        _ => return None,
    };
    let mut listing = Listing::clone(listing);
    listing.filters.push(filter);
    Some(Output::Listing(Rc::new(listing)))
}

fn path_part(program: &str, operand: &Word, suffix: Option<&Word>) -> Output {
    let text = operand.text.trim_end_matches('/');
    let (folder, name) = text.rsplit_once('/').unwrap_or((".", text));
    Output::line(match program {
        "basename" => derived(
            operand,
            suffix
                .and_then(|suffix| name.strip_suffix(&suffix.text))
                .unwrap_or(name),
        ),
        _ if !operand.known => return Output::Unknown,
        _ => piece(
            operand,
            if folder.is_empty() || text.is_empty() {
                "/"
            } else {
                folder
            },
        ),
    })
}

fn echo(arguments: &[Word]) -> Output {
    let is_option = |word: &&Word| {
        word.text
            .strip_prefix('-')
            .is_some_and(|rest| !rest.is_empty() && rest.trim_matches(['n', 'e', 'E']).is_empty())
    };
    let (options, operands) = arguments.split_at(arguments.iter().take_while(is_option).count());
    let given = |letter: char| options.iter().any(|option| option.text.contains(letter));
    let mut text = joined(operands, " ");
    if given('e') {
        text.text = unescape(&text.text);
    }
    if given('n') {
        Output::Text(text)
    } else {
        Output::line(text)
    }
}

pub fn printf(arguments: &[Word]) -> Output {
    let arguments =
        &arguments[usize::from(arguments.first().is_some_and(|first| first.text == "--"))..];
    let Some((format, values)) = arguments
        .split_first()
        .filter(|(format, _)| format.text != "-v")
    else {
        return Output::Unknown;
    };
    if format.text.len().saturating_mul(values.len()) > limits::WORK / 16 {
        return Output::Unknown;
    }
    let mut text = derived(format, "");
    let mut values = values.iter();
    loop {
        let waiting = values.len();
        let mut rest = format.text.as_str();
        while let Some((before, after)) = rest.split_once('%') {
            text.text.push_str(&unescape(before));
            let end = after.find(|letter: char| letter.is_ascii_alphabetic() || letter == '%');
            let (conversion, after) = after.split_at(end.map_or(after.len(), |end| end + 1));
            rest = after;
            if conversion == "%" {
                text.text.push('%');
            } else if let Some(value) = values.next() {
                text.known &= value.known && matches!(conversion, "s" | "b" | "d" | "q");
                text.text.push_str(&if conversion == "b" {
                    unescape(&value.text)
                } else {
                    value.text.clone()
                });
            }
        }
        text.text.push_str(&unescape(rest));
        if values.len() == 0 || values.len() == waiting {
            return Output::Text(text);
        }
    }
}
