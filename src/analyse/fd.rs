//! `fd`: its options as a search like those of `find`, and what it runs on each file found.

use std::rc::Rc;

use super::analysis::Analysis;
use super::invoke::{Call, Outcome};
use super::output::Output;
use super::plan::Plan;
use super::query::{Dialect, Query, Test, regex};
use super::search::{Listing, Source};
use crate::model::Word;
use crate::pattern::Regex;

impl Analysis<'_> {
    /// `call` has the context of what `fd` runs.
    pub fn fd(&mut self, plan: &Plan, call: Call) -> Outcome {
        let command = &self.actions.commands[plan.index];
        let operands = &command.words[..command.words.len() - plan.wrapped.len()];
        let values = |spelling: &'static str| {
            let given = command
                .options
                .iter()
                .filter(move |option| option.is(spelling));
            given.map(|option| option.value.as_ref().and_then(Word::value))
        };
        let any = |tests: Vec<Test>| {
            if tests.is_empty() {
                Test::Always(true)
            } else {
                Test::Any(tests)
            }
        };
        let by_name = |pattern: Option<&str>| {
            pattern
                .and_then(|pattern| Test::name(pattern, false))
                .unwrap_or_default()
        };
        let mut tests = vec![match operands.first().map(Word::value) {
            None | Some(Some("" | ".")) => Test::Always(true),
            Some(pattern) if values("-g").next().is_some() => by_name(pattern),
            Some(written) => {
                let dialect = if values("-F").next().is_some() {
                    Dialect::Fixed
                } else {
                    Dialect::Extended
                };
                let smart_case =
                    |written: &str| regex(written, dialect, !written.contains(char::is_uppercase));
                let test = if values("-p").next().is_some() {
                    Test::PathRegex
                } else {
                    Test::NameRegex
                };
                written
                    .and_then(smart_case)
                    .map_or(Test::Maybe, |regex| test(Regex::unparsed(&regex)))
            }
        }];
        tests.push(any(values("-e")
            .map(|end| by_name(end.map(|end| format!("*.{end}")).as_deref()))
            .collect()));
        tests.push(any(values("-t").map(kind_test).collect()));
        tests.extend(
            ["--size", "--changed-within", "--changed-before", "--owner"]
                .into_iter()
                .flat_map(values)
                .map(|_| Test::Maybe),
        );
        let hidden = (values("-H").chain(values("-u")).next().is_none()).then_some(Some(".?*"));
        let skipped: Vec<Test> = values("-E").chain(hidden).map(by_name).collect();
        tests.push(Test::Action(0));
        let test = Test::Any(vec![
            Test::All(vec![Test::Any(skipped), Test::Prune]),
            Test::All(tests),
        ]);
        let max_depth = values("-d").flatten().find_map(|depth| depth.parse().ok());
        let roots = operands
            .get(1..)
            .filter(|roots| !roots.is_empty())
            .map_or_else(|| vec![Word::known(".")], <[Word]>::to_vec);
        let query = Rc::new(Query {
            test,
            min_depth: 1,
            max_depth,
        });
        let source = Source::Find {
            cwd: call.context.cwd.clone(),
            roots,
            query,
            action: 0,
        };
        let listing = Listing {
            source,
            filters: Vec::new(),
        };
        if plan.wrapped.is_empty() {
            return Outcome {
                output: Output::Listing(Rc::new(listing)),
                succeeded: None,
            };
        }
        self.run_on_found(&template(plan), &listing, call);
        Outcome::default()
    }
}

fn kind_test(kind: Option<&str>) -> Test {
    match kind {
        Some("e" | "empty") => Test::Empty,
        Some("f" | "file") => Test::Kind("f".to_owned()),
        Some("d" | "dir" | "directory") => Test::Kind("d".to_owned()),
        Some("l" | "symlink") => Test::Kind("l".to_owned()),
        _ => Test::Maybe,
    }
}

/// With no placeholder, the file goes last.
fn template(plan: &Plan) -> Vec<Word> {
    let mut template: Vec<Word> = plan
        .wrapped
        .iter()
        .take_while(|word| word.text != ";")
        .cloned()
        .collect();
    if !template.iter().any(|word| word.text.contains('{')) {
        template.push(Word::known("{}"));
    }
    template
}
