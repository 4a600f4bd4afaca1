//! How sure a match has to be.

/// What a match leads to decides what to make of a word or path that the line does not reveal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MatchMode {
    /// A match makes a rule fire, so what may match does.
    May,
    /// A match lets something pass, as in `unless` and `exempt`, so only what must match does.
    Must,
    /// A match skips the host's prompt. As `Must`, and the condition must also name all that is unusual about a command.
    Approve,
}

impl MatchMode {
    /// The mode inside a `not` or an `unless`.
    pub fn negated(self) -> Self {
        match self {
            Self::May => Self::Must,
            Self::Must | Self::Approve => Self::May,
        }
    }
}
