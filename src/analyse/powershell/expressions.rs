//! Parses PowerShell's expressions and the arguments of its commands. Operators get no precedence: few are evaluated.

use std::rc::Rc;

use super::cursor::{Cursor, Parsed};
use super::tokens::{ends_word, is_dash, is_name, is_newline, is_quote};
use super::tree::{Argument, Expression, Parts, Script, Step};

/// Which commas belong to an expression: those between a method's arguments do not.
#[derive(Clone, Copy, PartialEq)]
pub enum Commas {
    Join,
    End,
}

impl Cursor<'_> {
    /// Whether a pipeline's stage that starts here is an expression, and so no command.
    pub fn starts_expression(&self) -> bool {
        match self.peek() {
            Some('$' | '(' | '@' | '[' | '{' | '!' | ',' | '+') => true,
            Some(next) if is_quote(next) || is_dash(next) => true,
            _ => self.number_length().is_some(),
        }
    }

    /// `7z` and `2to3` are no numbers.
    fn number_length(&self) -> Option<usize> {
        let rest = self.rest();
        rest.strip_prefix('.')
            .unwrap_or(rest)
            .chars()
            .next()
            .filter(char::is_ascii_digit)?;
        let is_end = |(at, next): &(usize, char)| {
            !is_name(*next) && (*next != '.' || rest[at + 1..].starts_with('.'))
        };
        let length = rest
            .char_indices()
            .find(is_end)
            .map_or(rest.len(), |(at, _)| at);
        let number = rest[..length].to_ascii_lowercase();
        let digits = ["kb", "mb", "gb", "tb", "pb", "l", "d", "u"]
            .iter()
            .find_map(|unit| number.strip_suffix(unit));
        (number.starts_with("0x") || digits.unwrap_or(&number).parse::<f64>().is_ok())
            .then_some(length)
    }

    pub fn expression(&mut self, commas: Commas) -> Parsed<Expression> {
        let mut operands = vec![(String::new(), self.list(commas)?)];
        while let Some(operator) = self.operator() {
            self.blank_lines();
            operands.push((operator, self.list(commas)?));
        }
        Ok(if operands.len() == 1 {
            operands.remove(0).1
        } else {
            Expression::Operation(operands)
        })
    }

    fn operator(&mut self) -> Option<String> {
        self.blanks();
        // As in `$count ++`.
        let ends = |rest: &str| {
            rest.trim_start_matches(' ')
                .starts_with(['\r', '\n', ';', ')', '}'])
                || rest.is_empty()
        };
        if ["++", "--"]
            .iter()
            .any(|step| self.rest().strip_prefix(step).is_some_and(ends))
        {
            self.at += 2;
            return None;
        }
        let (next, second) = (self.peek()?, self.second());
        if second == Some('=') || self.rest().starts_with("??=") || self.rest().starts_with("*>") {
            return None;
        }
        if is_dash(next) {
            self.take();
            return Some(format!(
                "-{}",
                self.take_while(|next| next.is_ascii_alphabetic())
                    .to_lowercase()
            ));
        }
        ["..", "??", "+", "*", "/", "%", "?", ":"]
            .into_iter()
            .find(|operator| self.eat(operator))
            .map(str::to_owned)
    }

    fn list(&mut self, commas: Commas) -> Parsed<Expression> {
        if commas == Commas::Join {
            self.separated(Self::operand)
        } else {
            self.operand()
        }
    }

    /// One item, or several with commas between them.
    fn separated(&mut self, item: fn(&mut Self) -> Parsed<Expression>) -> Parsed<Expression> {
        let mut items = vec![item(self)?];
        loop {
            let end = self.at;
            self.blanks();
            if !self.eat(",") {
                self.at = end;
                return Ok(if items.len() == 1 {
                    items.remove(0)
                } else {
                    Expression::List(items)
                });
            }
            self.blank_lines();
            items.push(item(self)?);
        }
    }

    fn operand(&mut self) -> Parsed<Expression> {
        let mut is_computed = false;
        let primary = loop {
            self.count()?;
            match self.peek() {
                Some(',') => _ = self.take(),
                Some(next) if is_dash(next) || next == '!' || next == '+' => {
                    self.take();
                    self.take_while(|next| next.is_ascii_alphabetic());
                    is_computed = true;
                }
                Some('[') => {
                    let (name, end) = (self.type_name()?, self.at);
                    if name.ends_with(')') {
                        self.blank_lines()
                    } else {
                        self.blanks()
                    }
                    let is_cast =
                        self.starts_expression() && !self.rest().starts_with([',', '+', '-']);
                    if !is_cast {
                        self.at = end;
                        break Expression::Type(name);
                    }
                }
                _ => break self.primary()?,
            }
            self.blank_lines();
        };
        let operand = self.steps(primary)?;
        is_computed |= self.eat("++") || self.eat("--");
        Ok(if is_computed {
            Expression::Operation(vec![("!".to_owned(), operand)])
        } else {
            operand
        })
    }

    fn primary(&mut self) -> Parsed<Expression> {
        if let Some(value) = self.value()? {
            return Ok(value);
        }
        let Some(length) = self.number_length() else {
            return self.missing("an expression");
        };
        let number = self.rest()[..length].to_owned();
        self.at += length;
        Ok(Expression::Bare(number))
    }

    /// What means the same in an expression and among arguments.
    fn value(&mut self) -> Parsed<Option<Expression>> {
        Ok(if self.eat("(") || self.eat("@(") {
            Some(Expression::Group(self.block(")")?))
        } else if self.eat("@{") {
            Some(self.nested(Self::table)?)
        } else if self.peek() == Some('{') {
            Some(Expression::Script(self.script(Vec::new())?))
        } else if let Some(string) = self.string()? {
            Some(string)
        } else {
            self.expansion()?
        })
    }

    /// `{ param(…) … }`
    pub fn script(
        &mut self,
        mut parameters: Vec<(String, Option<Expression>)>,
    ) -> Parsed<Rc<Script>> {
        self.expect("{")?;
        let start = self.at;
        parameters.extend(self.parameter_block()?);
        let body = self.block("}")?;
        let mut text = self.span(start);
        text.range.end -= 1;
        Ok(Rc::new(Script {
            parameters,
            body,
            text,
        }))
    }

    pub fn parameter_block(&mut self) -> Parsed<Vec<(String, Option<Expression>)>> {
        self.blank_lines();
        let start = self.at;
        self.attributes()?;
        if self.keyword("param") {
            self.blank_lines();
            if self.eat("(") {
                return self.nested(Self::parameters);
            }
        }
        self.rewind(start).map(|()| Vec::new())
    }

    fn attributes(&mut self) -> Parsed<()> {
        self.blank_lines();
        while self.peek() == Some('[') {
            self.type_name()?;
            self.blank_lines();
        }
        Ok(())
    }

    /// Up to the `)` that closes them.
    pub fn parameters(&mut self) -> Parsed<Vec<(String, Option<Expression>)>> {
        let mut parameters = Vec::new();
        loop {
            self.attributes()?;
            let Some(Expression::Variable(name)) = self.expansion()? else {
                break;
            };
            self.blank_lines();
            let has_default = self.eat("=");
            self.blank_lines();
            parameters.push((
                name,
                has_default
                    .then(|| self.expression(Commas::End))
                    .transpose()?,
            ));
            self.blank_lines();
            self.eat(",");
        }
        self.expect(")").map(|()| parameters)
    }

    fn table(&mut self) -> Parsed<Expression> {
        let mut entries = Vec::new();
        loop {
            self.separators();
            if self.eat("}") {
                return Ok(Expression::Table(entries));
            }
            let key = match self.take_while(|next| is_name(next) || next == '.') {
                "" => self.operand()?,
                name => Expression::Bare(name.to_owned()),
            };
            self.blanks();
            self.expect("=")?;
            self.blank_lines();
            entries.push((key, self.statement()?));
        }
    }

    /// The members, calls and indices that follow `base` with no space between.
    fn steps(&mut self, base: Expression) -> Parsed<Expression> {
        let mut steps = Vec::new();
        loop {
            self.count()?;
            let start = self.at;
            if self.eat("[") || self.eat("?[") {
                steps.push(Step::Index(self.block("]")?));
                continue;
            }
            if self.rest().starts_with("..") || !(self.eat(".") || self.eat("::") || self.eat("?."))
            {
                break;
            }
            if self.peek().is_some_and(is_newline) && matches!(steps.last(), Some(Step::Call(..))) {
                self.blank_lines();
            }
            let name = self.take_while(is_name).to_lowercase();
            if name.is_empty() {
                let Some(computed) = self.value()? else {
                    self.at = start;
                    break;
                };
                steps.push(Step::Call(String::new(), vec![computed]));
            }
            steps.push(if self.eat("(") {
                Step::Call(name, self.nested(Self::method_arguments)?)
            } else if self.peek() == Some('{') && matches!(name.as_str(), "foreach" | "where") {
                Step::Call(name, vec![self.primary()?])
            } else {
                Step::Member(name)
            });
        }
        Ok(if steps.is_empty() {
            base
        } else {
            Expression::Access(Box::new(base), steps)
        })
    }

    fn method_arguments(&mut self) -> Parsed<Vec<Expression>> {
        let mut arguments = Vec::new();
        loop {
            self.blank_lines();
            if self.eat(")") {
                return Ok(arguments);
            }
            arguments.push(self.expression(Commas::End)?);
            self.blank_lines();
            self.eat(",");
        }
    }

    pub fn argument(&mut self) -> Parsed<Argument> {
        let start = self.at;
        if self.peek() == Some('@') && self.second().is_some_and(is_name) {
            self.take();
            let name = self.take_while(is_name).to_lowercase();
            if self.peek().is_none_or(ends_word) {
                return Ok(Argument::Splat(name));
            }
        } else if self.peek().is_some_and(is_dash)
            && self
                .second()
                .is_some_and(|next| next.is_alphabetic() || next == '_' || next == '?')
        {
            self.take();
            let name = self.take_while(|next| {
                !ends_word(next) && !is_quote(next) && !matches!(next, ':' | '.' | '[')
            });
            if !self.peek().is_some_and(is_quote) {
                let has_value = self.eat(":");
                if has_value {
                    self.blanks();
                }
                let value = has_value.then(|| self.separated(Self::word)).transpose()?;
                return Ok(Argument::Parameter(format!("-{name}"), value));
            }
        }
        self.at = start;
        self.eat(",");
        self.separated(Self::word).map(Argument::Value)
    }

    /// One argument with no comma. A string or group ends it, while `$HOME\x` goes on.
    pub fn word(&mut self) -> Parsed<Expression> {
        self.count()?;
        let mut parts = Parts::default();
        match self.value()? {
            Some(variable @ Expression::Variable(_))
                if self
                    .peek()
                    .is_some_and(|next| !ends_word(next) && next != '.' && next != '[') =>
            {
                parts.push(variable);
            }
            Some(value) => return self.steps(value),
            None => {}
        }
        self.bare_word(parts)
    }
}
