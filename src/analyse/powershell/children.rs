//! The files that `Get-ChildItem` gives and `Where-Object` lets through, as a search like those of `find`.

use std::rc::Rc;

use super::Shell;
use super::binding::{Bindings, Given};
use super::paths::{has_wildcard, pattern, under};
use super::tree::{Expression, Step};
use super::values::{Item, Value, known};
use crate::analyse::analysis::derived;
use crate::analyse::limits;
use crate::analyse::query::{Dialect, Query, Test, regex};
use crate::analyse::search::{Listing, Source};
use crate::analyse::wildcard::Wildcard;
use crate::model::{StatKind, Word, path};
use crate::pattern::Regex;

/// Past this many, a test is taken to be one that may hold.
const MAX_TESTS: usize = 64;

#[derive(Clone)]
pub struct Children {
    root: Word,
    tests: Vec<Test>,
    max_depth: Option<usize>,
}

fn named(name: &Word) -> Test {
    name.value()
        .and_then(|name| Test::name(&pattern(name), true))
        .unwrap_or_default()
}

fn any_named(names: &[Word]) -> Test {
    if names.len() > MAX_TESTS {
        Test::Maybe
    } else {
        Test::Any(names.iter().map(named).collect())
    }
}

fn kind(letter: &str) -> Test {
    Test::Kind(letter.to_owned())
}

fn not(test: Test) -> Test {
    Test::Not(Box::new(test))
}

/// The name of the property in `$_.Name`.
fn property(expression: &Expression) -> Option<&str> {
    let Expression::Access(owner, steps) = expression else {
        return None;
    };
    match (&**owner, steps.as_slice()) {
        (Expression::Variable(owner), [Step::Member(name)]) if owner == "_" => Some(name),
        _ => None,
    }
}

impl Shell<'_, '_> {
    /// What is in the folders of `-Path`, or with `lists` false, those paths themselves; each narrowed by the filters.
    pub fn children(&mut self, bindings: &Bindings, lists: bool) -> Value {
        let mut tests = Vec::new();
        for filter in ["-Filter", "-Include", "-Exclude"] {
            let names = self.words(&bindings.value(filter));
            let test = (!names.is_empty()).then(|| any_named(&names));
            tests.extend(test.map(|test| {
                if filter == "-Exclude" {
                    not(test)
                } else {
                    test
                }
            }));
        }
        tests.extend(bindings.has("-File").then(|| kind("f")));
        tests.extend(bindings.has("-Directory").then(|| kind("d")));
        tests.extend(
            ["-Hidden", "-ReadOnly", "-System", "-Attributes"]
                .iter()
                .any(|it| bindings.has(it))
                .then_some(Test::Maybe),
        );
        let depth = self
            .text(&bindings.value("-Depth"))
            .text
            .parse::<usize>()
            .ok()
            .map(|depth| depth.saturating_add(1));
        let max_depth = depth.or((!bindings.has("-Recurse")).then_some(1));
        let paths = if bindings.has("-Path") {
            bindings.value("-Path")
        } else {
            known(".")
        };
        self.search(&paths, &tests, max_depth, lists)
    }

    /// Everything with one of these names, however deep under `root`.
    pub fn named_under(&mut self, root: &[Item], names: &[Word]) -> Value {
        self.search(root, &[any_named(names)], None, true)
    }

    pub fn search(
        &mut self,
        paths: &[Item],
        tests: &[Test],
        max_depth: Option<usize>,
        lists: bool,
    ) -> Value {
        let mut found = Vec::new();
        for given in self.words(paths) {
            let Some(given) = self.path(&given) else {
                continue;
            };
            if !self
                .analysis
                .spend(limits::FILE_COST + given.text.len() * given.text.matches('/').count())
            {
                return found;
            }
            let (folder, name) = given.text.rsplit_once('/').unwrap_or((".", &given.text));
            let (mut tests, mut top) = (tests.to_vec(), given.clone());
            let kind = self
                .site()
                .path(&given)
                .and_then(|path| self.analysis.disk.kind(&self.analysis.disk.real(&path)));
            // With no such folder, a recursive search takes the last part for a name to look for.
            let is_name = max_depth.is_none()
                && kind != Some(StatKind::Dir)
                && !given.text.contains('/')
                && given.known
                && name != ".";
            if has_wildcard(name) || is_name {
                tests.extend((name != "*").then(|| named(&Word::known(name))));
                top = derived(&given, format!("{folder}/"));
            } else if kind == Some(StatKind::File) || (!lists && max_depth.is_some()) {
                found.push(Item::Text(given));
                continue;
            }
            for root in self.expand(top) {
                let root = self.site().path(&root).map_or(root, Word::known);
                if !self
                    .analysis
                    .spend(limits::FILE_COST * (1 + tests.iter().map(weight).sum::<usize>()))
                {
                    return found;
                }
                found.push(Item::Children(Rc::new(Children {
                    root,
                    tests: tests.clone(),
                    max_depth,
                })));
            }
        }
        found
    }

    /// The words that stand for the files.
    pub fn look_up(&mut self, children: &Children) -> Vec<Word> {
        let Children {
            root,
            tests,
            max_depth,
        } = children;
        if !self
            .analysis
            .spend(limits::FILE_COST * (1 + tests.iter().map(weight).sum::<usize>()))
        {
            return Vec::new();
        }
        if tests.is_empty() && *max_depth == Some(1) {
            return self.expand(under(root, &Word::known("*")));
        }
        let test = Test::All(tests.iter().cloned().chain([Test::Action(0)]).collect());
        let query = Rc::new(Query {
            test,
            min_depth: 1,
            max_depth: *max_depth,
        });
        let source = Source::Find {
            cwd: self.context.cwd.clone(),
            roots: vec![root.clone()],
            query,
            action: 0,
        };
        self.analysis.names(&Listing {
            source,
            filters: Vec::new(),
        })
    }

    /// The items that may pass `test`.
    pub fn narrowed(&mut self, input: Value, test: &Test) -> Value {
        let narrow = |item| match item {
            Item::Children(mut children) if children.tests.len() < MAX_TESTS => {
                if self.analysis.spend(
                    limits::FILE_COST
                        * children
                            .tests
                            .iter()
                            .chain([test])
                            .map(weight)
                            .sum::<usize>(),
                ) {
                    Rc::make_mut(&mut children).tests.push(test.clone());
                }
                Item::Children(children)
            }
            Item::Text(word) => Item::Text(Word {
                sweeps_folder: false,
                ..word
            }),
            item => item,
        };
        input.into_iter().map(narrow).collect()
    }

    /// The test in `Where-Object { $_.Name -like 'a*' }` or `Where-Object Name -like 'a*'`.
    pub fn where_test(&mut self, given: &[Given]) -> Test {
        match given {
            [.., Given::Value(value)] if let [Item::Script(script)] = value.as_slice() => {
                match script.body.as_slice() {
                    [only] => only
                        .expression()
                        .map_or(Test::Maybe, |(condition, _)| self.condition(condition)),
                    _ => Test::Maybe,
                }
            }
            [
                ..,
                Given::Value(property),
                Given::Name(operator, None),
                Given::Value(value),
            ] => {
                let property = self.text(property).text.to_lowercase();
                self.comparison(&property, &operator.to_lowercase(), value)
                    .unwrap_or_default()
            }
            _ => Test::Maybe,
        }
    }

    fn condition(&mut self, condition: &Expression) -> Test {
        match condition {
            Expression::Group(block) if let [only] = block.as_slice() => only
                .expression()
                .map_or(Test::Maybe, |(condition, _)| self.condition(condition)),
            // `-and` and `-or` bind alike, from the left.
            Expression::Operation(operands) if operands.len() < limits::DEPTH => {
                let terms =
                    operands.chunk_by(|_, (operator, _)| operator != "-and" && operator != "-or");
                terms.fold(Test::Maybe, |before, term| {
                    match (term[0].0.as_str(), self.term(term)) {
                        ("-and", test) => Test::All(vec![before, test]),
                        ("-or", test) => Test::Any(vec![before, test]),
                        (_, test) => test,
                    }
                })
            }
            _ if property(condition) == Some("psiscontainer") => kind("d"),
            _ => Test::Maybe,
        }
    }

    fn term(&mut self, term: &[(String, Expression)]) -> Test {
        match term {
            [(prefix, operand)] if prefix == "!" => not(self.condition(operand)),
            [(_, operand)] => self.condition(operand),
            [(_, left), (operator, right)] if let Some(property) = property(left) => {
                let value = self.value(right);
                self.comparison(property, operator, &value)
                    .unwrap_or_default()
            }
            _ => Test::Maybe,
        }
    }

    fn comparison(&mut self, property: &str, operator: &str, value: &[Item]) -> Option<Test> {
        let positive = if operator == "-ne" {
            Some("eq")
        } else {
            operator.strip_prefix("-not")
        };
        let words = Some(self.words(value)).filter(|words| words.len() <= MAX_TESTS)?;
        let test = |word: &Word| {
            let text = word.value()?;
            Some(match (property, positive.or(operator.strip_prefix('-'))?) {
                ("name", "eq" | "like" | "in") => named(word),
                ("extension", "eq" | "like" | "in") => named(&Word::known(format!("*{text}"))),
                ("fullname", "like") => {
                    Test::Path(Wildcard::new(&pattern(&text.replace('\\', "/")), true)?)
                }
                ("name", "match") => {
                    Test::NameRegex(Regex::unparsed(&regex(text, Dialect::Extended, true)?))
                }
                ("fullname", "match") => Test::PathRegex(Regex::unparsed(&regex(
                    &text.replace(r"\\", "/"),
                    Dialect::Extended,
                    true,
                )?)),
                ("length", "eq") if text == "0" => Test::Empty,
                _ => return None,
            })
        };
        let any = Test::Any(words.iter().map(test).collect::<Option<_>>()?);
        Some(if positive.is_some() { not(any) } else { any })
    }

    /// What cmd's `del` deletes for one operand: files only, and with `/s` those of that name in every folder below.
    pub fn deleted_by_del(&mut self, operand: &Word, recursive: bool) -> Vec<Word> {
        let Some(given) = self.path(operand) else {
            return Vec::new();
        };
        let is_folder = self
            .site()
            .path(&given)
            .is_some_and(|folder| self.analysis.disk.is_dir(&folder));
        let found = match given.text.rsplit_once('/') {
            _ if is_folder || has_wildcard(path::file_name(&given.text)) => self.search(
                &[Item::Text(given)],
                &[kind("f")],
                (!recursive).then_some(1),
                true,
            ),
            split if recursive && given.known => {
                let (folder, name) = split.unwrap_or((".", &given.text));
                self.named_under(&known(format!("{folder}/")), &[Word::known(name)])
            }
            _ => return vec![given],
        };
        self.words(&found)
    }
}

fn weight(test: &Test) -> usize {
    test.cost().0.div_ceil(limits::WORD_COST)
}
