//! `xargs` and `parallel`: one command, run over a list of items.

use super::analysis::{Analysis, cost, derived, joined, piece, shell_line};
use super::invoke::{Call, Outcome};
use super::limits;
use super::output::Output;
use super::plan::Plan;
use crate::model::{Word, path};

/// Stands for the items that the line does not reveal.
fn unknown_item() -> Word {
    Word::unknown("${input}")
}

/// The template with each placeholder replaced. `None` if that is more work than is left.
pub fn substitute(
    analysis: &mut Analysis,
    template: &[Word],
    values: &[(&str, &Word)],
) -> Option<Vec<Word>> {
    let mut words = analysis
        .spend(cost(template) * values.len())
        .then(|| template.to_vec())?;
    for word in &mut words {
        for (placeholder, value) in values {
            let uses = word.text.matches(placeholder).count();
            if uses > 0 {
                analysis.spend(uses * value.text.len()).then_some(())?;
                *word = Word {
                    known: word.known && value.known,
                    ..Word::known(word.text.replace(placeholder, &value.text))
                };
            }
        }
    }
    Some(words)
}

impl Analysis<'_> {
    /// `None` if the program is not one of these.
    pub fn run_batch(&mut self, plan: &Plan, call: Call) -> Option<Outcome> {
        match plan.key.as_str() {
            "xargs" => self.xargs(plan, call),
            "parallel" => self.parallel(plan, call),
            "fd" => return Some(self.fd(plan, call)),
            _ => return None,
        }
        Some(Outcome::default())
    }

    /// The value of an option of the command; empty if it was given none.
    fn option(&self, plan: &Plan, spellings: &[&str]) -> Option<String> {
        let options = &self.actions.commands[plan.index].options;
        let option = options
            .iter()
            .rfind(|option| spellings.iter().any(|spelling| option.is(spelling)))?;
        Some(
            option
                .value
                .as_ref()
                .map(|value| value.text.clone())
                .unwrap_or_default(),
        )
    }

    /// The items in `input`, between separators or, with none, split as by `xargs`.
    pub fn items(&mut self, input: &Output, separator: Option<char>) -> Vec<Word> {
        let text = match input {
            Output::Unknown => return vec![unknown_item()],
            Output::Listing(listing) => return self.names(listing),
            Output::Text(text) => text,
        };
        if !self.spend(text.text.len()) {
            return Vec::new();
        }
        let items: Vec<String> = match separator {
            Some(separator) => text
                .text
                .split(separator)
                .filter(|item| !item.is_empty())
                .map(str::to_owned)
                .collect(),
            None => shlex::split(&text.text)
                .unwrap_or_else(|| text.text.split_whitespace().map(str::to_owned).collect()),
        };
        self.spend(items.len() * limits::WORD_COST);
        items.iter().map(|item| piece(text, item)).collect()
    }

    fn input_items(&mut self, plan: &Plan, call: Call, by_line: bool) -> Vec<Word> {
        let delimiter = self
            .option(plan, &["-d"])
            .and_then(|text| super::escapes::unescape(&text).chars().next());
        let separator = self
            .option(plan, &["-0"])
            .map(|_| '\0')
            .or(delimiter)
            .or(by_line.then_some('\n'));
        let from_file = self.option(plan, &["-a"]).is_some();
        self.items(
            if from_file {
                &Output::Unknown
            } else {
                call.stdin
            },
            separator,
        )
    }

    fn xargs(&mut self, plan: &Plan, call: Call) {
        let placeholder = self.option(plan, &["-I", "-i", "-J"]).map(|given| {
            if given.is_empty() {
                "{}".to_owned()
            } else {
                given
            }
        });
        if plan.wrapped.is_empty() {
            return;
        }
        let items = self.input_items(plan, call, placeholder.is_some());
        let call = Call {
            stdin: &Output::Unknown,
            ..call
        };
        if items.is_empty() {
            self.run(Call {
                words: &plan.wrapped,
                ..call
            });
        }
        let at_once = self
            .option(plan, &["-n", "-L"])
            .and_then(|count| count.parse().ok());
        let at_once = if placeholder.is_some() {
            1
        } else {
            at_once.unwrap_or(items.len())
        };
        for chunk in items.chunks(at_once.max(1)) {
            let words = match &placeholder {
                Some(placeholder) => substitute(self, &plan.wrapped, &[(placeholder, &chunk[0])]),
                None => self
                    .spend(cost(&plan.wrapped))
                    .then(|| [&plan.wrapped, chunk].concat()),
            };
            let Some(words) = words else { return };
            self.run(Call {
                words: &words,
                ..call
            });
        }
    }

    fn parallel(&mut self, plan: &Plan, call: Call) {
        let is_separator = |word: &Word| word.text.starts_with(":::");
        let mut groups = plan.wrapped.split(is_separator);
        let template = groups.next().unwrap_or_default();
        let separators = plan.wrapped.iter().filter(|word| is_separator(word));
        let from_files = |separator: &Word| separator.text.starts_with("::::");
        let mut lists: Vec<Vec<Word>> = groups
            .zip(separators)
            .map(|(items, by)| {
                if from_files(by) {
                    vec![unknown_item()]
                } else {
                    items.to_vec()
                }
            })
            .collect();
        if lists.is_empty() {
            lists.push(self.input_items(plan, call, true));
        }
        lists.retain(|list| !list.is_empty());
        let placeholder = self
            .option(plan, &["-I"])
            .filter(|given| !given.is_empty())
            .unwrap_or_else(|| "{}".to_owned());
        let call = Call {
            stdin: &Output::Unknown,
            ..call
        };
        // Every item of every list is tried, though not in every combination.
        for turn in 0..lists.iter().map(Vec::len).max().unwrap_or(1) {
            let items: Vec<&Word> = lists.iter().map(|list| &list[turn % list.len()]).collect();
            if !self.spend(cost(items.iter().copied()) + cost(template)) {
                return;
            }
            if template.is_empty() {
                self.shell(&joined(items, " "), &[], call);
                continue;
            }
            // It joins its words into a shell line. People often expect them to be kept apart, so both are tried.
            let has_blanks =
                template.len() > 1 && template.iter().any(|word| word.text.contains(' '));
            if has_blanks
                && let Some(words) = self.fill(template, &placeholder, &items, Word::clone)
            {
                self.run(Call {
                    words: &words,
                    ..call
                });
            }
            if let Some(words) =
                self.fill(template, &placeholder, &items, |item| shell_line([item]))
                && !(has_blanks && words.iter().any(|word| word.text.contains(['(', '{'])))
            {
                self.shell(&joined(&words, " "), &[], call);
            }
        }
    }

    /// A template of `parallel` with these items in it, each in the form that `written` gives it.
    fn fill(
        &mut self,
        template: &[Word],
        placeholder: &str,
        items: &[&Word],
        written: fn(&Word) -> Word,
    ) -> Option<Vec<Word>> {
        let all: Vec<Word> = items.iter().map(|item| written(item)).collect();
        let mut values = vec![(placeholder.to_owned(), joined(&all, " "))];
        values.extend(
            all.iter()
                .take(9)
                .enumerate()
                .map(|(at, item)| (format!("{{{}}}", at + 1), item.clone())),
        );
        if let Some(item) = items.first() {
            let stem = |text: &'_ str| {
                text.rsplit_once('.')
                    .map_or(text, |(stem, _)| stem)
                    .to_owned()
            };
            let name = path::file_name(&item.text);
            let folder = item.text.rsplit_once('/').map_or(".", |(folder, _)| folder);
            let parts = [
                ("{.}", stem(&item.text)),
                ("{/}", name.to_owned()),
                ("{//}", folder.to_owned()),
                ("{/.}", stem(name)),
            ];
            values.extend(parts.map(|(placeholder, part)| {
                (placeholder.to_owned(), written(&derived(item, part)))
            }));
        }
        if !template.iter().any(|word| {
            values
                .iter()
                .any(|(placeholder, _)| word.text.contains(placeholder))
        }) {
            return Some([template, &all].concat());
        }
        let values: Vec<(&str, &Word)> = values
            .iter()
            .map(|(placeholder, value)| (placeholder.as_str(), value))
            .collect();
        substitute(self, template, &values)
    }
}
