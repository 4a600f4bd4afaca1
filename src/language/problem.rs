//! What can be wrong with a rule file, such that part of it cannot be loaded.

use std::collections::BTreeSet;
use std::ops::Range;

// Errors reach us through serde as text alone, so each of ours starts with a phrase that gives its kind.
pub(super) const BAD_REGEX: &str = "invalid regex: ";
pub(super) const BAD_GLOB: &str = "invalid glob: ";
pub(super) const BAD_TEMPLATE: &str = "invalid template: ";
pub(super) const BAD_DURATION: &str = "invalid duration: ";

#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub kind: ProblemKind,
    /// Bytes of the file's text.
    pub span: Range<usize>,
    pub message: String,
    pub help: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProblemKind {
    Syntax,
    UnknownKey,
    MissingKey,
    UnknownEvent,
    InvalidValue,
    BadRegex,
    BadGlob,
    BadTemplate,
    DuplicateId,
    NoEffect,
    EffectNotCarried,
}

impl Problem {
    pub(super) fn new(kind: ProblemKind, span: Range<usize>, message: impl Into<String>) -> Self {
        Self {
            kind,
            span,
            message: message.into(),
            help: None,
        }
    }

    pub(super) fn unknown_key(key: &str, span: Range<usize>, known: &[&str]) -> Self {
        let help = Some(suggest(key, known.iter().copied()));
        Self {
            help,
            ..Self::new(
                ProblemKind::UnknownKey,
                span,
                format!("unknown key `{key}`"),
            )
        }
    }

    pub(super) fn from_serde(message: &str, span: Range<usize>) -> Self {
        let quoted: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        let starts = |phrase| message.starts_with(phrase);
        match quoted.split_first() {
            Some((key, known)) if starts("unknown field") => Self::unknown_key(key, span, known),
            Some((key, _)) if starts("missing field") => {
                Self::new(ProblemKind::MissingKey, span, format!("`{key}` is missing"))
            }
            Some((value, known)) if starts("unknown variant") => {
                // Among a few values, the nearest in spelling may be far in meaning, as `move` is from `remove`.
                let (kind, noun, help) = if known.contains(&"PreToolUse") {
                    (
                        ProblemKind::UnknownEvent,
                        "event",
                        suggest(value, known.iter().copied()),
                    )
                } else {
                    (
                        ProblemKind::InvalidValue,
                        "value",
                        format!("expected one of: {}", known.join(", ")),
                    )
                };
                Self {
                    help: Some(help),
                    ..Self::new(kind, span, format!("unknown {noun} `{value}`"))
                }
            }
            _ if starts(BAD_REGEX) => Self::new(ProblemKind::BadRegex, span, message),
            _ if starts(BAD_GLOB) => Self::new(ProblemKind::BadGlob, span, message),
            _ if starts(BAD_TEMPLATE) => Self::new(ProblemKind::BadTemplate, span, message),
            _ => Self::new(ProblemKind::InvalidValue, span, message),
        }
    }

    /// One line, for a reader who does not have the file open.
    pub fn summary(&self, text: &str) -> String {
        let line = 1 + text
            .bytes()
            .take(self.span.start)
            .filter(|byte| *byte == b'\n')
            .count();
        let help = self
            .help
            .as_ref()
            .map(|help| format!(" ({help})"))
            .unwrap_or_default();
        format!("line {line}: {}{help}", self.message)
    }
}

/// The likeliest of the known names, or else all of them.
pub fn suggest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: BTreeSet<&str> = known.into_iter().collect();
    match did_you_mean(name, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "there is none to choose from".to_owned(),
        None => format!("expected one of: {}", Vec::from_iter(known).join(", ")),
    }
}

/// The known name that `name` is most likely a slip for.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |other: &str| strsim::damerau_levenshtein(&name, &other.to_lowercase());
    let nearest = known.into_iter().min_by_key(|other| distance(other))?;
    (distance(nearest) <= name.len().div_ceil(3)).then_some(nearest)
}
