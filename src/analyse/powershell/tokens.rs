//! PowerShell's blanks, comments, strings, variables and bare words.

use super::cursor::{Cursor, Parsed};
use super::tree::{Expression, Parts};

// PowerShell takes typographic quotes and dashes for the plain ones.
pub fn is_single_quote(next: char) -> bool {
    matches!(next, '\'' | '‘' | '’' | '‚' | '‛')
}

pub fn is_double_quote(next: char) -> bool {
    matches!(next, '"' | '“' | '”' | '„')
}

pub fn is_quote(next: char) -> bool {
    is_single_quote(next) || is_double_quote(next)
}

pub fn is_dash(next: char) -> bool {
    matches!(next, '-' | '–' | '—' | '―')
}

pub fn is_newline(next: char) -> bool {
    matches!(next, '\n' | '\r')
}

pub fn is_name(next: char) -> bool {
    next.is_alphanumeric() || next == '_'
}

pub fn ends_word(next: char) -> bool {
    next.is_whitespace() || matches!(next, '&' | '(' | ')' | ',' | ';' | '{' | '|' | '}')
}

impl Cursor<'_> {
    /// Skips spaces, comments and continued lines.
    pub fn blanks(&mut self) {
        loop {
            self.take_while(|next| {
                (next.is_whitespace() && !is_newline(next)) || next == '\u{feff}'
            });
            if self.eat("<#") {
                self.at += self
                    .rest()
                    .find("#>")
                    .map_or(self.rest().len(), |end| end + 2);
            } else if self.eat("#") {
                self.take_while(|next| !is_newline(next));
            } else if !["`\r\n", "`\n", "`\r", "` ", "`\t"]
                .iter()
                .any(|continued| self.eat(continued))
            {
                return;
            }
        }
    }

    pub fn blank_lines(&mut self) {
        self.blanks();
        while !self.take_while(is_newline).is_empty() {
            self.blanks();
        }
    }

    /// A quoted string or a here-string, if one starts here.
    pub fn string(&mut self) -> Parsed<Option<Expression>> {
        let mut parts = Parts::default();
        match self.peek() {
            Some('@') if self.second().is_some_and(is_quote) => self.here_string(&mut parts)?,
            Some(next) if is_quote(next) => self.quoted(&mut parts)?,
            _ => return Ok(None),
        }
        Ok(Some(parts.finish(Expression::Quoted)))
    }

    fn quoted(&mut self, parts: &mut Parts) -> Parsed<()> {
        let expands = self.take().is_some_and(is_double_quote);
        let closes = if expands {
            is_double_quote
        } else {
            is_single_quote
        };
        while let Some(next) = self.peek() {
            if closes(next) {
                self.take();
                if !self.peek().is_some_and(closes) {
                    return Ok(());
                }
            }
            self.character(parts, expands)?;
        }
        self.missing("a closing quote")
    }

    fn here_string(&mut self, parts: &mut Parts) -> Parsed<()> {
        self.take();
        let expands = self.take().is_some_and(is_double_quote);
        let closes = if expands {
            is_double_quote
        } else {
            is_single_quote
        };
        self.take_while(|next| next.is_whitespace() && !is_newline(next));
        if !self.peek().is_some_and(is_newline) {
            return self.missing("a new line after the start of a here-string");
        }
        let mut is_first = true;
        while self.peek().is_some() {
            let Some(newline) = ["\r\n", "\n", "\r"]
                .into_iter()
                .find(|newline| self.eat(newline))
            else {
                self.character(parts, expands)?;
                continue;
            };
            if self.peek().is_some_and(closes) && self.second() == Some('@') {
                self.take();
                return self.expect("@");
            }
            parts.text.push_str(if std::mem::take(&mut is_first) {
                ""
            } else {
                newline
            });
        }
        self.missing("the end of a here-string")
    }

    /// Takes one character, escape or expansion.
    fn character(&mut self, parts: &mut Parts, expands: bool) -> Parsed<()> {
        if expands && let Some(expansion) = self.expansion()? {
            parts.push(expansion);
        } else if expands && self.eat("`") {
            parts.text.push(self.escaped());
        } else {
            parts.text.extend(self.take());
        }
        Ok(())
    }

    fn escaped(&mut self) -> char {
        if self.eat("u{") {
            let digits = self.take_while(|next| next.is_ascii_hexdigit());
            self.eat("}");
            return u32::from_str_radix(digits, 16)
                .ok()
                .and_then(char::from_u32)
                .unwrap_or_default();
        }
        let letter = self.take().unwrap_or('`');
        "0abefnrtv"
            .find(letter)
            .map_or(letter, |at| b"\0\x07\x08\x1b\x0c\n\r\t\x0b"[at].into())
    }

    /// A variable or `$(…)`, if one starts here.
    pub fn expansion(&mut self) -> Parsed<Option<Expression>> {
        let starts = |next: char| is_name(next) || matches!(next, '(' | '{' | '$' | '?' | '^');
        if self.peek() != Some('$') || !self.second().is_some_and(starts) {
            return Ok(None);
        }
        self.take();
        self.count()?;
        if self.eat("(") {
            return Ok(Some(Expression::Group(self.block(")")?)));
        }
        if self.eat("{") {
            let name = self.take_while(|next| next != '}');
            self.expect("}")?;
            return Ok(Some(Expression::variable(name)));
        }
        let start = self.at;
        if !["$", "?", "^"].iter().any(|special| self.eat(special)) {
            self.take_while(|next| is_name(next) || next == '?');
            while self.peek() == Some(':') && self.second().is_some_and(is_name) {
                self.take();
                self.take_while(is_name);
            }
        }
        Ok(Some(Expression::variable(self.span(start).as_str())))
    }

    /// The rest of an unquoted argument, which may hold quotes and expansions.
    pub fn bare_word(&mut self, mut parts: Parts) -> Parsed<Expression> {
        let start = self.at;
        let mut plain: fn(String) -> Expression = Expression::Bare;
        while let Some(next) = self.peek().filter(|next| !ends_word(*next)) {
            if is_quote(next) {
                self.quoted(&mut parts)?;
                plain = Expression::Quoted;
            } else {
                self.character(&mut parts, true)?;
            }
        }
        if self.at == start {
            self.missing("an argument")
        } else {
            Ok(parts.finish(plain))
        }
    }

    /// What is between `[` and its `]`: a type or an attribute.
    pub fn type_name(&mut self) -> Parsed<String> {
        let start = self.at;
        let mut open = 0usize;
        loop {
            if self.peek() == Some('(') {
                self.take();
                self.loose_code(")")?;
            }
            match self.take() {
                Some('[') => open += 1,
                Some(']') if open > 1 => open -= 1,
                Some(']') => break,
                Some(_) => {}
                None => return self.missing("]"),
            }
        }
        let name = self
            .span(start)
            .as_str()
            .trim_matches(['[', ']', ' '])
            .to_lowercase();
        Ok(name.strip_prefix("system.").unwrap_or(&name).to_owned())
    }
}
