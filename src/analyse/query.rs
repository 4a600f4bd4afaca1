//! Which files a search takes: the tests of `find` and `fd`, and the filters after them in a pipeline.

use super::limits;
use super::wildcard::{Wildcard, push_literal};
use crate::model::{StatKind, path};

/// What a later stage of a pipeline lets through.
#[derive(Clone, Debug)]
pub enum Filter {
    /// Which ones is not known.
    Some,
    Matching {
        any_of: Vec<Wildcard>,
        inverted: bool,
    },
}

#[derive(Debug, Default)]
pub struct Query {
    pub test: Test,
    pub min_depth: usize,
    pub max_depth: Option<usize>,
}

#[derive(Debug, Default)]
pub enum Test {
    #[default]
    Maybe,
    Always(bool),
    /// With the pattern as written.
    Name(Wildcard, String),
    Path(Wildcard),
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
    /// A regular expression, if it is simple enough to be a pattern.
    pub fn regex(regex: &str, inverted: bool, ignore_case: bool) -> Option<Self> {
        Some(Self::Matching {
            any_of: wildcards(regex, ignore_case)?.into_iter().map(|(one, _)| one).collect(),
            inverted,
        })
    }

    pub fn passes(&self, name: &str) -> bool {
        match self {
            Self::Some => true,
            Self::Matching { any_of, inverted } => any_of.iter().any(|one| one.matches(name)) != *inverted,
        }
    }
}

/// A pattern, and its text, for each alternative of a simple regular expression.
pub fn wildcards(regex: &str, ignore_case: bool) -> Option<Vec<(Wildcard, String)>> {
    let translate = |regex: &str| {
        let (start, regex) = regex.strip_prefix('^').map_or(("*", regex), |rest| ("", rest));
        let (end, regex) = regex.strip_suffix('$').map_or(("*", regex), |rest| ("", rest));
        let mut pattern = start.to_owned();
        let mut chars = regex.chars().peekable();
        while let Some(next) = chars.next() {
            match next {
                '.' => pattern.push(if chars.next_if_eq(&'*').is_some() { '*' } else { '?' }),
                '\\' => pattern.push(chars.next().filter(|quoted| matches!(quoted, '.' | '/' | '-'))?),
                '*' | '+' | '?' | '(' | ')' | '[' | '{' => return None,
                _ => push_literal(&mut pattern, next.encode_utf8(&mut [0; 4])),
            }
        }
        pattern.push_str(end);
        Some((Wildcard::new(&pattern, ignore_case)?, pattern))
    };
    Some(regex)
        .filter(|regex| regex.len() <= limits::PATH_BYTES)?
        .replace(r"\|", "|")
        .split('|')
        .map(translate)
        .collect()
}

impl Test {
    /// Whether the test holds; `None` is perhaps. `certain` says whether it is certain to be reached.
    pub fn holds(&self, candidate: &mut Candidate, certain: bool) -> Option<bool> {
        let entry = candidate.entry;
        match self {
            Self::Maybe => None,
            Self::Always(answer) => Some(*answer),
            Self::Name(_, written) if written == "*" => Some(true),
            Self::Name(name, _) => entry.map(|(shown, _)| name.matches(path::file_name(shown))),
            Self::Path(pattern) => entry.map(|(shown, _)| pattern.matches(shown)),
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

    pub fn size(&self) -> usize {
        match self {
            Self::Not(test) => test.size(),
            Self::All(tests) | Self::Any(tests) => tests.iter().map(Self::size).sum(),
            _ => 1,
        }
    }

    /// The name patterns that lead to the action.
    pub fn names(&self, action: usize) -> Vec<&str> {
        let is_own = |test: &Self| matches!(test, Self::Action(own) if *own == action);
        let is_other = |test: &Self| matches!(test, Self::Prune | Self::Action(_));
        match self {
            Self::Name(_, written) if written != "*" && !written.contains('/') => vec![written],
            Self::All(_) if self.any(&is_other) && !self.any(&is_own) => Vec::new(),
            Self::All(tests) | Self::Any(tests) => tests.iter().flat_map(|test| test.names(action)).collect(),
            _ => Vec::new(),
        }
    }
}

impl Query {
    /// Whether the action is handed every regular file.
    pub fn takes_everything(&self, action: usize) -> bool {
        let mut any_file = Candidate { entry: None, is_empty: &|| false, action, taken: Some(false), pruned: false };
        self.test.holds(&mut any_file, true);
        any_file.taken == Some(true) && self.min_depth <= 1 && self.max_depth.is_none()
    }
}
