//! Shell patterns: matching one name, and expanding a word against the disk.

use glob::{MatchOptions, Pattern};

use super::analysis::Analysis;
use super::files::Site;
use super::limits;
use crate::model::{Word, path};

/// Matching recurses once for each `*`.
const MAX_STARS: usize = 32;

const NAMED_CLASSES: &[(&str, &str)] = &[
    ("[:alpha:]", "A-Za-z"),
    ("[:digit:]", "0-9"),
    ("[:alnum:]", "A-Za-z0-9"),
    ("[:upper:]", "A-Z"),
    ("[:lower:]", "a-z"),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Globbing {
    Posix,
    /// Case is ignored, and a leading dot hides nothing.
    Windows,
}

/// A pattern in which `*` matches anything, `/` too, and `\` quotes a character.
#[derive(Clone, Debug)]
pub struct Wildcard {
    alternatives: Vec<Pattern>,
    negated: bool,
    ignore_case: bool,
}

impl Wildcard {
    /// `None` if the pattern is too long or malformed.
    pub fn new(pattern: &str, ignore_case: bool) -> Option<Self> {
        if pattern.len() > limits::PATH_BYTES || pattern.matches('*').count() > MAX_STARS {
            return None;
        }
        let group = pattern
            .strip_suffix(')')
            .and_then(|open| open.strip_prefix("!(").or(open.strip_prefix("@(")));
        let alternatives = match group {
            Some(group) => group.split('|').map(translate).collect::<Option<_>>()?,
            None => vec![translate(pattern)?],
        };
        Some(Self {
            alternatives,
            negated: group.is_some() && pattern.starts_with('!'),
            ignore_case,
        })
    }

    pub fn matches(&self, text: &str) -> bool {
        let options = MatchOptions {
            case_sensitive: !self.ignore_case,
            ..MatchOptions::new()
        };
        self.alternatives
            .iter()
            .any(|pattern| pattern.matches_with(text, options))
            != self.negated
    }
}

fn translate(pattern: &str) -> Option<Pattern> {
    let pattern = NAMED_CLASSES
        .iter()
        .fold(pattern.to_owned(), |pattern, (name, range)| {
            pattern.replace(name, range)
        });
    let mut glob = String::new();
    let mut chars = pattern.chars();
    while let Some(next) = chars.next() {
        let rest = chars.as_str();
        match next {
            '\\' => glob.push_str(&Pattern::escape(&chars.next().unwrap_or('\\').to_string())),
            '*' if rest.starts_with('*') => {}
            '[' => match rest
                .match_indices(']')
                .find(|(at, _)| *at > usize::from(rest.starts_with(['!', '^'])))
            {
                Some((end, _)) => {
                    let (negation, class) = rest[..end]
                        .strip_prefix('^')
                        .map_or(("", &rest[..end]), |class| ("!", class));
                    glob.extend(["[", negation, class, "]"]);
                    chars = rest[end + 1..].chars();
                }
                None => glob.push_str("[[]"),
            },
            _ => glob.push(next),
        }
    }
    Pattern::new(&glob).ok()
}

/// Whether unquoted text would be taken for a pattern.
pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', '('])
}

/// Adds `text` to a pattern, to match only itself.
pub fn push_literal(pattern: &mut String, text: &str) {
    for next in text.chars() {
        if matches!(next, '*' | '?' | '[' | '(' | '\\') {
            pattern.push('\\');
        }
        pattern.push(next);
    }
}

/// The name, if this part of a pattern matches only one.
fn literal(part: &str) -> Option<String> {
    let mut name = String::new();
    let mut chars = part.chars();
    while let Some(next) = chars.next() {
        match next {
            '\\' => name.extend(chars.next()),
            '*' | '?' | '(' => return None,
            '[' if chars.as_str().contains(']') => return None,
            _ => name.push(next),
        }
    }
    Some(name)
}

impl Analysis<'_> {
    /// The words that `pattern` expands to in `cwd`; `word` itself if nothing matches.
    pub fn glob(&mut self, word: &Word, pattern: &str, cwd: Option<&str>) -> Vec<Word> {
        self.glob_as(Globbing::Posix, word, pattern, cwd)
    }

    pub fn glob_as(
        &mut self,
        globbing: Globbing,
        word: &Word,
        pattern: &str,
        cwd: Option<&str>,
    ) -> Vec<Word> {
        let (places, as_windows) = (self.places, globbing == Globbing::Windows);
        let join = |base: &str, text: &str| places.recased(path::join(base, &places.spell(text)));
        let site = Site {
            cwd,
            windows: places.on_windows(),
            ..Site::default()
        };
        if site.is_remote(&word.text) {
            return vec![word.clone()];
        }
        let base = cwd.or(path::is_absolute(pattern).then_some("/"));
        let Some(base) = base.filter(|_| word.known && pattern.len() <= limits::PATH_BYTES) else {
            return vec![word.clone()];
        };
        if self.searches.contains_key(&join(base, &word.text)) {
            return vec![word.clone()];
        }
        // Whether `**` goes deeper than `*` depends on the shell and its options.
        if let Some((root, name)) = pattern
            .split_once("**/")
            .filter(|(_, name)| !name.is_empty() && !name.contains('/'))
            && let Some(root) = literal(root).filter(|root| root.is_empty() || root.ends_with('/'))
        {
            let root = Word::known(if root.is_empty() { "." } else { &root });
            return self.named_under(
                &root,
                name,
                Site {
                    cwd: Some(base),
                    ..Site::default()
                },
            );
        }
        let parts: Vec<&str> = pattern.split('/').collect();
        let mut found = vec![String::new()];
        let mut complete = true;
        for (index, part) in parts.iter().enumerate() {
            let slash = if index + 1 < parts.len() { "/" } else { "" };
            if !self.spend(found.iter().map(|found| found.len() + part.len()).sum()) {
                return vec![Word::unknown(&word.text)];
            }
            if let Some(name) = literal(part) {
                found
                    .iter_mut()
                    .for_each(|found| found.extend([name.as_str(), slash]));
                continue;
            }
            let Some(wildcard) = Wildcard::new(part, as_windows) else {
                return vec![Word::unknown(&word.text)];
            };
            let mut deeper = Vec::new();
            for folder in &found {
                let entries = self.disk.list(&join(base, folder));
                complete &= entries.complete;
                let visible = entries
                    .names
                    .iter()
                    .filter(|name| as_windows || !name.starts_with('.') || part.starts_with('.'));
                deeper.extend(
                    visible
                        .filter(|name| wildcard.matches(name))
                        .map(|name| format!("{folder}{name}{slash}")),
                );
            }
            found = deeper;
        }
        let (last, folders) = parts.split_last().unwrap_or((&"", &[]));
        if last.is_empty() {
            found.retain(|found| self.disk.is_dir(&join(base, found)));
        } else if literal(last).is_some() {
            found.retain(|found| self.disk.kind(&join(base, found)).is_some());
        }
        let mut words: Vec<Word> = found.into_iter().map(Word::known).collect();
        if !complete {
            words.push(Word::unknown(&word.text));
        } else if words.is_empty() {
            words.push(word.clone());
        }
        words[0].sweeps_folder =
            matches!(*last, "*" | "**") && folders.iter().all(|part| literal(part).is_some());
        words
    }
}
