//! Which files a search takes: the tests of `find` and `fd`, and the filters after them in a pipeline.

use std::rc::Rc;

use super::wildcard::Wildcard;
use crate::model::{StatKind, path};
use crate::pattern::Regex;

/// Longer regular expressions are not worth compiling.
const MAX_REGEX: usize = 256;
/// The work of compiling one, in the units of `limits`.
const REGEX_COST: usize = 1 << 19;

/// What a later stage of a pipeline lets through.
#[derive(Clone, Debug)]
pub enum Filter {
    /// Which ones is not known.
    Some,
    Matching {
        regex: Rc<Regex>,
        inverted: bool,
    },
}

#[derive(Debug, Default)]
pub struct Query {
    pub test: Test,
    pub min_depth: usize,
    pub max_depth: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub enum Test {
    #[default]
    Maybe,
    Always(bool),
    /// With the pattern as written.
    Name(Wildcard, String),
    Path(Wildcard),
    NameRegex(Regex),
    PathRegex(Regex),
    /// The letters of `find -type`.
    Kind(String),
    Empty,
    Prune,
    /// Hands the file to the action with this number.
    Action(usize),
    Not(Box<Test>),
    All(Vec<Test>),
    Any(Vec<Test>),
}

/// A file under test; `None` stands for any regular file.
pub struct Candidate<'c> {
    pub entry: Option<(&'c str, &'c StatKind)>,
    pub is_empty: &'c dyn Fn() -> bool,
    pub action: usize,
    /// Whether it reaches the action; `None` is perhaps.
    pub taken: Option<bool>,
    pub pruned: bool,
}

impl Filter {
    pub fn passes(&self, name: &str) -> bool {
        match self {
            Self::Some => true,
            Self::Matching { regex, inverted } => is_found(regex, name) != Some(*inverted),
        }
    }

    /// The work of using it for the first time.
    pub fn setup_cost(&self) -> usize {
        if matches!(self, Self::Some) {
            0
        } else {
            REGEX_COST
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Fixed,
    /// POSIX's, in which these operators need a backslash.
    Basic(&'static str),
    Extended,
}

/// A regular expression in our own dialect.
pub fn regex(written: &str, dialect: Dialect, ignore_case: bool) -> Option<String> {
    let written = Some(written).filter(|written| written.len() <= MAX_REGEX)?;
    let mut regex = String::from(if ignore_case { "(?i)" } else { "" });
    match dialect {
        Dialect::Fixed => regex.push_str(&regex_syntax::escape(written)),
        Dialect::Extended => regex.push_str(written),
        Dialect::Basic(swapped) => {
            let mut chars = written.chars();
            while let Some(next) = chars.next() {
                match (next, (next == '\\').then(|| chars.next()).flatten()) {
                    (_, Some(operator)) if swapped.contains(operator) => regex.push(operator),
                    (literal, None) if swapped.contains(literal) => regex.extend(['\\', literal]),
                    (next, after) => regex.extend(std::iter::once(next).chain(after)),
                }
            }
        }
    }
    Some(regex)
}

fn is_found(regex: &Regex, text: &str) -> Option<bool> {
    regex.find_at(text, 0).ok().map(|found| found.is_some())
}

impl Test {
    pub fn name(pattern: &str, ignore_case: bool) -> Option<Self> {
        Some(Self::Name(
            Wildcard::new(pattern, ignore_case)?,
            pattern.to_owned(),
        ))
    }

    /// Whether the test holds; `None` is perhaps. `certain` says whether it is certain to be reached.
    pub fn holds(&self, candidate: &mut Candidate, certain: bool) -> Option<bool> {
        let entry = candidate.entry;
        match self {
            Self::Maybe => None,
            Self::Always(answer) => Some(*answer),
            Self::Name(_, written) if written == "*" => Some(true),
            Self::Name(name, _) => entry.map(|(shown, _)| name.matches(path::file_name(shown))),
            Self::Path(pattern) => entry.map(|(shown, _)| pattern.matches(shown)),
            Self::NameRegex(regex) => is_found(regex, path::file_name(entry?.0)),
            Self::PathRegex(regex) => is_found(regex, entry?.0),
            Self::Kind(letters) => Some(match entry.map_or(&StatKind::File, |(_, kind)| kind) {
                StatKind::File => letters.contains('f'),
                StatKind::Dir => letters.contains('d'),
                StatKind::Link(_) => letters.contains('l'),
                StatKind::Other => letters.contains(['b', 'c', 'p', 's']),
            }),
            Self::Empty => entry.map(|_| (candidate.is_empty)()),
            Self::Prune => {
                candidate.pruned |= certain;
                Some(true)
            }
            Self::Action(action) => {
                if *action == candidate.action && candidate.taken != Some(true) {
                    candidate.taken = certain.then_some(true);
                }
                Some(true)
            }
            Self::Not(test) => test.holds(candidate, certain).map(|holds| !holds),
            Self::All(tests) | Self::Any(tests) => {
                let decisive = matches!(self, Self::Any(_));
                let mut doubt = false;
                for test in tests {
                    match test.holds(candidate, certain && !doubt) {
                        Some(answer) if answer == decisive => return Some(decisive),
                        answer => doubt |= answer.is_none(),
                    }
                }
                (!doubt).then_some(!decisive)
            }
        }
    }

    pub fn any(&self, wanted: &dyn Fn(&Self) -> bool) -> bool {
        match self {
            Self::Not(test) => test.any(wanted),
            Self::All(tests) | Self::Any(tests) => tests.iter().any(|test| test.any(wanted)),
            test => wanted(test),
        }
    }

    /// The work of trying it on one file, and of using it for the first time.
    pub fn cost(&self) -> (usize, usize) {
        match self {
            Self::Not(test) => test.cost(),
            Self::All(tests) | Self::Any(tests) => tests
                .iter()
                .map(Self::cost)
                .fold((1, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1)),
            Self::Name(_, written) => (8 + written.len(), 0),
            Self::NameRegex(_) | Self::PathRegex(_) => (32, REGEX_COST),
            _ => (8, 0),
        }
    }

    /// The name patterns that lead to the action.
    pub fn names(&self, action: usize) -> Vec<String> {
        let is_own = |test: &Self| matches!(test, Self::Action(own) if *own == action);
        let is_other = |test: &Self| matches!(test, Self::Prune | Self::Action(_));
        match self {
            Self::Name(_, written) if written != "*" && !written.contains('/') => {
                vec![written.clone()]
            }
            Self::NameRegex(regex) => plain_name(regex.source()).into_iter().collect(),
            Self::All(_) if self.any(&is_other) && !self.any(&is_own) => Vec::new(),
            Self::All(tests) | Self::Any(tests) => {
                tests.iter().flat_map(|test| test.names(action)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// The name that a regular expression such as `^\.env$` is after, if it is that plain.
fn plain_name(regex: &str) -> Option<String> {
    let name = regex
        .trim_start_matches("(?i)")
        .trim_matches(['^', '$'])
        .replace(r"\.", ".");
    name.chars()
        .all(|next| next.is_alphanumeric() || "._-".contains(next))
        .then_some(name)
}

impl Query {
    /// Whether the action is handed every regular file.
    pub fn takes_everything(&self, action: usize) -> bool {
        let mut any_file = Candidate {
            entry: None,
            is_empty: &|| false,
            action,
            taken: Some(false),
            pruned: false,
        };
        self.test.holds(&mut any_file, true);
        any_file.taken == Some(true) && self.min_depth <= 1 && self.max_depth.is_none()
    }
}
