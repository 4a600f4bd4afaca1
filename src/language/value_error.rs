//! Why one value of a rule file is refused.

use serde::de::{self, Unexpected};

use super::problem::ProblemKind;
use crate::model::QuantityError;
use crate::pattern::{GlobError, RegexError};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum ValueError {
    #[error("invalid regex: {0}")]
    Regex(#[from] RegexError),
    #[error("invalid glob: {0}; write `[[]` for a bracket, or use `is`")]
    Glob(#[from] GlobError),
    /// `why` holds minijinja's words.
    #[error("invalid template: {why}")]
    TemplateSyntax { why: String },
    /// The template would be sound with plain quotes and spaces.
    #[error("invalid template: {why}")]
    PastedInTemplate { why: String },
    #[error("invalid template: `if` is an expression already: remove the `{{{{ }}}}`")]
    BracesAroundExpression,
    #[error("invalid template: an expression has more than {limit} parts")]
    ExpressionTooLong { limit: usize },
    #[error(transparent)]
    Quantity(#[from] QuantityError),
    #[error("`{key}` is {forms}, not `{text}`")]
    NoSuchShorthand {
        key: &'static str,
        forms: &'static str,
        text: String,
    },
}

impl ValueError {
    fn kind(&self) -> ProblemKind {
        match self {
            Self::Regex(_) => ProblemKind::BadRegex,
            Self::Glob(_) => ProblemKind::BadGlob,
            Self::PastedInTemplate { .. } => ProblemKind::PastedInTemplate,
            Self::TemplateSyntax { .. }
            | Self::BracesAroundExpression
            | Self::ExpressionTooLong { .. } => ProblemKind::BadTemplate,
            Self::Quantity(_) | Self::NoSuchShorthand { .. } => ProblemKind::InvalidValue,
        }
    }

    /// The error for a `Deserialize` impl to return.
    ///
    /// serde's `custom` would keep only the message. `invalid_value` has two parts, so the kind's code travels in one
    /// and the message in the other, and [`kind_in`] gets the kind back.
    pub fn into_serde<E: de::Error>(self) -> E {
        let kind = self.kind();
        match KIND_CODES.iter().find(|(known, _)| *known == kind) {
            Some((_, code)) => {
                E::invalid_value(Unexpected::Other(code), &self.to_string().as_str())
            }
            None => E::custom(self),
        }
    }
}

const KIND_CODES: [(ProblemKind, &str); 4] = [
    (ProblemKind::BadRegex, "regex"),
    (ProblemKind::BadGlob, "glob"),
    (ProblemKind::BadTemplate, "template"),
    (ProblemKind::PastedInTemplate, "pasted template"),
];

/// The kind of the [`ValueError`] that made this `invalid_value` error, if one did.
pub fn kind_in(unexpected: Unexpected) -> Option<ProblemKind> {
    let mut codes = KIND_CODES.iter();
    let (kind, _) = codes.find(|(_, code)| unexpected == Unexpected::Other(code))?;
    Some(*kind)
}
