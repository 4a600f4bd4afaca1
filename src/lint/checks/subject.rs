//! What a matcher is tried on.

use crate::lint::fields::Shape;

#[derive(Debug, PartialEq)]
pub enum MatchTarget {
    Field(Shape),
    /// Of a command or a wrapper.
    Name,
    Flag,
    Arg,
    Path,
    /// Of SQL.
    Statement,
    /// In inline code.
    Call,
    /// One that a change adds or removes.
    Line,
}

impl MatchTarget {
    /// A value of which nothing is known.
    pub const ANY: Self = Self::Field(Shape::Open);

    pub fn has_one_value(&self) -> bool {
        matches!(self, Self::Field(shape) if *shape != Shape::Open)
    }
}
