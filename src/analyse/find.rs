//! `find`: its tests, and what it does with each file found.

use std::rc::Rc;

use super::analysis::{Analysis, Context};
use super::batch::substitute;
use super::files::Site;
use super::invoke::{Call, Outcome};
use super::limits;
use super::output::Output;
use super::query::{Dialect, Query, Test, regex};
use super::search::{Listing, Source};
use super::wildcard::Wildcard;
use crate::model::{Command, CommandOption, Reveals, Role, Word};
use crate::pattern::Regex;

/// Tests with one value and an answer that only the moment of running can tell.
const UNPREDICTABLE: &str = "-amin -anewer -atime -Bmin -Bnewer -Btime -cmin -cnewer -context -ctime -flags -fstype -gid \
    -group -ilname -inum -links -lname -mmin -mnewer -mtime -perm -samefile -uid -used -user";
/// Settings, which are true of every file.
const SETTINGS: &str = "-true -depth -d -daystart -follow -mount -xdev -noleaf -ignore_readdir_race -nowarn -warn -ls -quit";

enum Action {
    Print,
    Delete,
    Write(Word),
    Run(Vec<Word>),
}

struct Expression<'w> {
    words: &'w [Word],
    query: Query,
    actions: Vec<Action>,
    options: Vec<CommandOption>,
    dialect: Dialect,
    too_deep: bool,
}

impl<'w> Expression<'w> {
    fn take(&mut self) -> Option<&'w Word> {
        self.words.split_off_first()
    }

    fn take_if(&mut self, spellings: &[&str]) -> bool {
        self.words
            .first()
            .is_some_and(|next| spellings.contains(&next.text.as_str()))
            && self.take().is_some()
    }

    fn alternatives(&mut self, depth: usize) -> Test {
        let mut any = Vec::new();
        loop {
            let mut all = Vec::new();
            while self
                .words
                .first()
                .is_some_and(|next| !matches!(next.text.as_str(), "-o" | "-or" | ")"))
            {
                all.push(self.term(depth));
            }
            any.push(Test::All(all));
            if !self.take_if(&["-o", "-or"]) {
                return Test::Any(any);
            }
        }
    }

    fn term(&mut self, depth: usize) -> Test {
        let Some(word) = self.take() else {
            return Test::Maybe;
        };
        self.too_deep |= depth == limits::DEPTH;
        match word.text.as_str() {
            _ if depth == limits::DEPTH => Test::Maybe,
            "!" | "-not" => Test::Not(Box::new(self.term(depth + 1))),
            "(" => {
                let group = self.alternatives(depth + 1);
                self.take_if(&[")"]);
                group
            }
            "-a" | "-and" | "," => Test::Always(true),
            name => {
                let before = self.words;
                let test = self.primary(name);
                let value = before
                    .first()
                    .filter(|_| self.words.len() < before.len())
                    .cloned();
                self.options.push(CommandOption {
                    spellings: vec![name.to_owned()],
                    value,
                });
                test
            }
        }
    }

    fn primary(&mut self, name: &str) -> Test {
        let is_in = |list: &str| list.split(' ').any(|known| known == name);
        let action = match name {
            "-print" | "-print0" => Action::Print,
            "-delete" => Action::Delete,
            "-printf" => {
                self.take();
                Action::Print
            }
            "-fprint" | "-fprint0" | "-fls" | "-fprintf" => {
                let file = self.take().cloned().unwrap_or_default();
                self.words = &self.words[usize::from(name == "-fprintf").min(self.words.len())..];
                Action::Write(file)
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let words = self.words;
                let ends = |at: &usize| {
                    words[*at].text == ";"
                        || (words[*at].text == "+" && *at > 0 && words[at - 1].text == "{}")
                };
                let end = (0..words.len()).find(ends).unwrap_or(words.len());
                self.words = words.get(end + 1..).unwrap_or_default();
                Action::Run(words[..end].to_vec())
            }
            "-prune" => return Test::Prune,
            "-empty" => return Test::Empty,
            "-false" => return Test::Always(false),
            _ if is_in(SETTINGS) => return Test::Always(true),
            _ if is_in(UNPREDICTABLE) || name.starts_with("-newer") => {
                self.take();
                return Test::Maybe;
            }
            _ => return self.test_with_value(name).unwrap_or_default(),
        };
        self.actions.push(action);
        Test::Action(self.actions.len() - 1)
    }

    fn test_with_value(&mut self, name: &str) -> Option<Test> {
        let mut value = || self.words.split_off_first()?.value();
        let ignore_case = name.starts_with("-i");
        Some(match name {
            "-name" | "-iname" => value().and_then(|pattern| Test::name(pattern, ignore_case))?,
            "-path" | "-ipath" | "-wholename" | "-iwholename" => {
                Test::Path(Wildcard::new(value()?, ignore_case)?)
            }
            "-type" | "-xtype" => Test::Kind(value()?.to_owned()),
            "-size" => value()
                .filter(|size| matches!(*size, "0" | "0c" | "-1" | "-1c"))
                .map(|_| Test::Empty)?,
            "-regex" | "-iregex" => {
                let regex = regex(value()?, self.dialect, ignore_case)?;
                Test::PathRegex(Regex::unparsed(&format!("^(?:{regex})$")))
            }
            "-regextype" => {
                if value().is_some_and(|kind| {
                    kind.ends_with("extended") || kind.ends_with("egrep") || kind.ends_with("awk")
                }) {
                    self.dialect = Dialect::Extended;
                }
                Test::Always(true)
            }
            "-mindepth" => {
                self.query.min_depth = value()?.parse().ok()?;
                Test::Always(true)
            }
            "-maxdepth" => {
                self.query.max_depth = value()?.parse().ok();
                Test::Always(true)
            }
            _ => return None,
        })
    }
}

impl Analysis<'_> {
    pub fn find(&mut self, mut command: Command, call: Call) -> Outcome {
        let is_leading = |word: &&Word| {
            matches!(
                word.text.as_str(),
                "-H" | "-L" | "-P" | "-E" | "-X" | "-x" | "-s" | "-f" | "--"
            )
        };
        let words = &call.words[1 + call.words[1..].iter().take_while(is_leading).count()..];
        let is_root =
            |word: &&Word| !word.text.starts_with('-') && word.text != "(" && word.text != "!";
        let (roots, words) = words.split_at(words.iter().take_while(is_root).count());
        let is_extended = call.words.get(1).is_some_and(|first| first.text == "-E");
        let dialect = if is_extended {
            Dialect::Extended
        } else {
            Dialect::Basic("(){}|")
        };
        let mut expression = Expression {
            words,
            query: Query::default(),
            actions: Vec::new(),
            options: Vec::new(),
            dialect,
            too_deep: false,
        };
        let mut tests = vec![expression.alternatives(0)];
        while expression.take().is_some() {
            tests.push(expression.alternatives(0));
        }
        let Expression {
            mut query,
            mut actions,
            options,
            too_deep,
            ..
        } = expression;
        if too_deep {
            self.pass(limits::Limit::Depth);
        }
        if actions.is_empty() {
            actions.push(Action::Print);
            tests.push(Test::Action(0));
        }
        query.test = Test::All(tests);
        let index = self.actions.commands.len();
        command.inert = matches!(options.as_slice(), [only] if only.is("--help"));
        (command.words, command.options) = (roots.to_vec(), options);
        self.actions.commands.push(command);

        let roots = if roots.is_empty() {
            vec![Word::known(".")]
        } else {
            roots.to_vec()
        };
        let query = Rc::new(query);
        let site = Site::new(call.context, Some(index));
        let mut output = Output::empty();
        for (number, action) in actions.iter().enumerate() {
            if !self.spend(query.test.cost().0 * roots.len()) {
                break;
            }
            let (cwd, roots, query) = (call.context.cwd.clone(), roots.clone(), Rc::clone(&query));
            let listing = Listing {
                source: Source::Find {
                    cwd,
                    roots,
                    query,
                    action: number,
                },
                filters: Vec::new(),
            };
            match action {
                Action::Print => output.append(Output::Listing(Rc::new(listing))),
                Action::Write(file) => _ = self.access(Role::Write, file, site),
                Action::Delete => {
                    for found in self.names(&listing) {
                        // With no name to go by, and no way to look, it may take everything.
                        let has_name = found.text.contains("/**/");
                        self.access(
                            Role::Delete,
                            &found,
                            Site {
                                recursive: !has_name && site.path(&found).is_none(),
                                ..site
                            },
                        );
                    }
                }
                Action::Run(template) => {
                    let mut context = Context {
                        reveals: Reveals::Nothing,
                        ..call.context.clone()
                    };
                    context.via.push("find".to_owned());
                    self.run_on_found(
                        template,
                        &listing,
                        Call {
                            context: &context,
                            ..call
                        },
                    );
                    output = Output::Unknown;
                }
            }
        }
        Outcome {
            output,
            succeeded: Some(index),
        }
    }

    pub fn run_on_found(&mut self, template: &[Word], listing: &Listing, call: Call) {
        for found in self.names(listing) {
            let Some(words) = substitute(self, template, &[("{}", &found)]) else {
                return;
            };
            self.run(Call {
                words: &words,
                stdin: &Output::Unknown,
                ..call
            });
        }
    }
}
