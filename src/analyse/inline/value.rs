//! What an expression in other code comes to.

use crate::analyse::words::cost;
use crate::model::Word;

/// Stands for a value that the code does not plainly show.
pub const UNKNOWN: &str = "${value}";

#[derive(Clone, Debug)]
pub enum CodeValue {
    /// Something else, with the last name that it was reached by, such as the module `os`.
    Other(String),
    Text(Word),
    List(Vec<Word>),
}

impl Default for CodeValue {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl CodeValue {
    pub fn words(&self) -> Vec<Word> {
        match self {
            Self::List(words) => words.clone(),
            _ => vec![self.word()],
        }
    }

    pub fn word(&self) -> Word {
        if let Self::Text(word) = self {
            word.clone()
        } else {
            Word::unknown(UNKNOWN)
        }
    }

    pub fn cost(&self) -> usize {
        match self {
            Self::Other(name) => name.len(),
            Self::Text(word) => word.text.len(),
            Self::List(words) => cost(words),
        }
    }
}
