//! The tokens of SQL.

#[derive(Clone, Debug, PartialEq)]
pub enum SqlToken {
    /// A keyword, a number, a client's command such as `\copy`, or a name with all its parts: `shop.orders`.
    /// It is in lower case.
    Word(String),
    /// A name of which some part was in quotes or brackets, so it is no keyword. It is in lower case, without them.
    QuotedName(String),
    /// A word that is filled in later, wholly or in part: `$TABLE`, `logs_${DAY}`, `{name}`, `%I`.
    Unknown(String),
    /// The content of a string.
    Text(String),
    Mark(char),
    /// `;`, or whatever else the client ends a statement with.
    End,
}

impl SqlToken {
    /// Its text if it could be a keyword, and otherwise the empty string.
    pub fn keyword(&self) -> &str {
        match self {
            Self::Word(word) => word,
            _ => "",
        }
    }
}

/// The keyword at an index, or the empty string.
pub fn keyword_at(tokens: &[SqlToken], at: usize) -> &str {
    tokens.get(at).map_or("", SqlToken::keyword)
}

/// The tokens that are outside all parentheses, with their indices.
pub fn outside_parentheses(tokens: &[SqlToken]) -> impl Iterator<Item = (usize, &SqlToken)> {
    let mut depth = 0_usize;
    tokens.iter().enumerate().filter(move |(_, token)| {
        match token {
            SqlToken::Mark('(') => depth += 1,
            SqlToken::Mark(')') => depth = depth.saturating_sub(1),
            _ => return depth == 0,
        }
        false
    })
}

/// The parts between the separators that are outside all parentheses.
pub fn split_at_each<'t>(tokens: &'t [SqlToken], separator: &SqlToken) -> Vec<&'t [SqlToken]> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (at, token) in outside_parentheses(tokens) {
        if token == separator {
            parts.push(&tokens[start..at]);
            start = at + 1;
        }
    }
    parts.push(&tokens[start..]);
    parts
}
