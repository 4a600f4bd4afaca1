//! Parses PowerShell's statements and pipelines. It accepts a little more than PowerShell does.

use std::rc::Rc;

use super::cmd::split_arguments;
use super::cursor::{Cursor, Fault, Parsed};
use super::expressions::Commas;
use super::tokens::{ends_word, is_name, is_newline, is_quote};
use super::tree::{
    Argument, Block, Expression, Link, Redirect, Script, Stage, StageKind, Statement,
};

/// The statements up to any fault, and that fault.
pub fn parse(source: &Rc<str>) -> (Script, Option<Fault>) {
    let mut cursor = Cursor::new(source);
    let mut script = Script {
        parameters: Vec::new(),
        body: Vec::new(),
        text: cursor.span(0),
    };
    while cursor.continues_with("using") {
        cursor.take_while(|next| !is_newline(next) && next != ';');
    }
    let parsed = cursor.parameter_block().and_then(|parameters| {
        script.parameters = parameters;
        cursor.statements(&mut script.body)?;
        if cursor.peek().is_some() {
            cursor.missing("an opening bracket")
        } else {
            Ok(())
        }
    });
    (script, parsed.err())
}

impl Cursor<'_> {
    pub fn separators(&mut self) {
        self.blank_lines();
        while self.eat(";") {
            self.blank_lines();
        }
    }

    fn statements(&mut self, block: &mut Block) -> Parsed<()> {
        loop {
            self.separators();
            if matches!(self.peek(), None | Some(')' | '}' | ']')) {
                return Ok(());
            }
            let statement = self.statement()?;
            let needs_end = matches!(statement, Statement::Chain(_));
            block.push(statement);
            self.blanks();
            if self.eat("&") {
                block.push(Statement::Branches(Vec::new()));
            } else if needs_end && !self.ends_command() && self.peek() != Some(']') {
                return self.missing("the end of a statement");
            }
        }
    }

    /// Statements, and then `closer`.
    pub fn block(&mut self, closer: &'static str) -> Parsed<Block> {
        self.nested(|cursor| {
            let mut block = Vec::new();
            cursor.statements(&mut block)?;
            cursor.expect(closer).map(|()| block)
        })
    }

    fn bracketed(&mut self, opener: &'static str, closer: &'static str) -> Parsed<Block> {
        self.blank_lines();
        self.expect(opener)?;
        self.block(closer)
    }

    fn body(&mut self) -> Parsed<Block> {
        self.bracketed("{", "}")
    }

    fn condition(&mut self) -> Parsed<Block> {
        self.bracketed("(", ")")
    }

    /// Takes `word` if it comes next, on this line or a later one.
    fn continues_with(&mut self, word: &str) -> bool {
        let end = self.at;
        self.blank_lines();
        let found = self.keyword(word);
        self.at = if found { self.at } else { end };
        found
    }

    pub fn statement(&mut self) -> Parsed<Statement> {
        self.count()?;
        if self.peek() == Some(':') && self.second().is_some_and(is_name) {
            self.take_while(|next| !ends_word(next));
            self.blank_lines();
        }
        let start = self.at;
        let word = self
            .take_while(|next| next.is_ascii_alphabetic())
            .to_ascii_lowercase();
        let is_whole = self.peek().is_none_or(ends_word);
        self.blanks();
        let opens = self
            .peek()
            .is_some_and(|next| next == '{' || is_newline(next));
        Ok(Statement::Branches(
            match if is_whole { word.as_str() } else { "" } {
                "if" => self.conditional()?,
                "while" | "for" => vec![self.condition()?, self.body()?],
                "do" => {
                    let body = self.body()?;
                    _ = self.continues_with("while") || self.continues_with("until");
                    vec![body, self.condition()?]
                }
                "try" => self.attempt()?,
                "trap" => vec![self.handler()?],
                "begin" | "process" | "end" | "clean" | "dynamicparam" if opens => {
                    vec![self.body()?]
                }
                "switch" => self.nested(Self::switch)?,
                "class" | "enum" => {
                    self.take_while(|next| next != '{');
                    self.expect("{")?;
                    self.loose_code("}")?
                }
                "data"
                    if self
                        .rest()
                        .trim_start_matches(is_name)
                        .trim_start()
                        .starts_with('{') =>
                {
                    vec![self.handler()?]
                }
                "foreach" => return self.for_each(),
                "function" | "filter" => return self.function(),
                "return" | "throw" | "exit" | "break" | "continue" => {
                    if word == "break" || word == "continue" {
                        self.take_while(is_name);
                        self.blanks();
                    }
                    let value = (!self.ends_command())
                        .then(|| self.nested(Self::statement))
                        .transpose()?;
                    return Ok(Statement::Leave(value.into_iter().collect()));
                }
                _ => {
                    self.at = start;
                    return self.chain();
                }
            },
        ))
    }

    fn conditional(&mut self) -> Parsed<Vec<Block>> {
        let mut blocks = vec![self.condition()?, self.body()?];
        while self.continues_with("elseif") {
            blocks.extend([self.condition()?, self.body()?]);
        }
        blocks.extend(
            self.continues_with("else")
                .then(|| self.body())
                .transpose()?,
        );
        Ok(blocks)
    }

    fn attempt(&mut self) -> Parsed<Vec<Block>> {
        let mut blocks = vec![self.body()?];
        while self.continues_with("catch") || self.continues_with("finally") {
            blocks.push(self.handler()?);
        }
        Ok(blocks)
    }

    /// The types of error, and the body that handles them.
    fn handler(&mut self) -> Parsed<Block> {
        self.take_while(|next| next != '{');
        self.body()
    }

    fn switch(&mut self) -> Parsed<Vec<Block>> {
        let mut blocks = Vec::new();
        let mut is_open = false;
        loop {
            if is_open {
                self.separators()
            } else {
                self.blank_lines()
            }
            if is_open && self.eat("}") {
                return Ok(blocks);
            }
            if !is_open && self.eat("{") {
                is_open = true;
                continue;
            }
            let start = self.at;
            blocks.push(vec![Statement::of(self.word()?, self.span(start))]);
            blocks.extend(is_open.then(|| self.body()).transpose()?);
        }
    }

    /// The bodies in a declaration whose own syntax does not matter, up to `closer`.
    pub fn loose_code(&mut self, closer: &'static str) -> Parsed<Vec<Block>> {
        self.nested(|cursor| {
            let mut blocks = Vec::new();
            loop {
                cursor.blank_lines();
                match cursor.peek() {
                    _ if cursor.eat(closer) => return Ok(blocks),
                    None => return cursor.missing(closer),
                    Some('{') => blocks.push(cursor.body()?),
                    Some(next) if is_quote(next) || next == '@' && cursor.second() == Some('{') => {
                        _ = cursor.word()?
                    }
                    _ if cursor.eat("(") => blocks.extend(cursor.loose_code(")")?),
                    _ => _ = cursor.take(),
                }
            }
        })
    }

    fn for_each(&mut self) -> Parsed<Statement> {
        self.blank_lines();
        self.expect("(")?;
        self.blank_lines();
        let Some(Expression::Variable(variable)) = self.expansion()? else {
            return self.missing("a variable");
        };
        self.blank_lines();
        self.take_while(is_name);
        Ok(Statement::ForEach {
            variable,
            items: self.block(")")?,
            body: self.body()?,
        })
    }

    fn function(&mut self) -> Parsed<Statement> {
        let name = self
            .take_while(|next| !ends_word(next))
            .rsplit(':')
            .next()
            .unwrap_or_default()
            .to_lowercase();
        self.blank_lines();
        let parameters = if self.eat("(") {
            self.nested(Self::parameters)?
        } else {
            Vec::new()
        };
        self.blank_lines();
        Ok(Statement::Function {
            name,
            script: self.script(parameters)?,
        })
    }

    fn chain(&mut self) -> Parsed<Statement> {
        let mut first = self.stage()?;
        if let StageKind::Expression(target) = first.kind {
            let assigns = ["=", "+=", "-=", "*=", "/=", "%=", "??="]
                .into_iter()
                .find(|operator| self.eat(operator));
            if let Some(operator) = assigns.and_then(|operator| operator.chars().next()) {
                self.blank_lines();
                return Ok(Statement::Assign {
                    target,
                    operator,
                    value: Box::new(self.nested(Self::statement)?),
                });
            }
            first.kind = StageKind::Expression(target);
        }
        let (mut links, mut link, mut stages) = (Vec::new(), Link::And, vec![first]);
        loop {
            let end = self.at;
            self.blank_lines();
            if self.rest().starts_with("&&") || self.rest().starts_with("||") {
                links.push((link, std::mem::take(&mut stages)));
                link = if self.take() == Some('&') {
                    Link::And
                } else {
                    Link::Or
                };
            } else if self.peek() != Some('|') {
                self.at = end;
                links.push((link, stages));
                return Ok(Statement::Chain(links));
            }
            self.take();
            self.blank_lines();
            stages.push(self.stage()?);
        }
    }

    fn ends_command(&self) -> bool {
        self.peek()
            .is_none_or(|next| is_newline(next) || matches!(next, ';' | '|' | '&' | ')' | '}'))
    }

    fn stage(&mut self) -> Parsed<Stage> {
        let start = self.at;
        let mut redirects = Vec::new();
        if self.starts_expression() {
            let kind = StageKind::Expression(self.expression(Commas::Join)?);
            while self.redirect(&mut redirects)? {
                self.blanks();
            }
            return Ok(Stage {
                kind,
                redirects,
                text: self.span(start),
            });
        }
        let is_dot =
            |next: char| next.is_whitespace() || is_quote(next) || matches!(next, '$' | '(' | '{');
        let in_this_scope = self.second().is_some_and(is_dot) && self.eat(".");
        self.eat("&");
        self.blanks();
        let (name, mut arguments) = (self.word()?, Vec::new());
        loop {
            let text = self.span(start);
            self.blanks();
            if self.ends_command() {
                return Ok(Stage {
                    kind: StageKind::Command {
                        name,
                        arguments,
                        in_this_scope,
                    },
                    redirects,
                    text,
                });
            }
            self.count()?;
            if self.keyword("--%") {
                for word in
                    split_arguments(self.take_while(|next| !is_newline(next) && next != '|'))?
                {
                    self.count()?;
                    arguments.push(Argument::Value(word));
                }
            } else if !self.redirect(&mut redirects)? {
                arguments.push(self.argument()?);
            }
        }
    }

    /// Returns whether one starts here.
    fn redirect(&mut self, redirects: &mut Vec<Redirect>) -> Parsed<bool> {
        if self.peek() == Some('<') {
            return self.missing("a pipe in place of `<`");
        }
        let stream = self
            .peek()
            .filter(|next| matches!(next, '1'..='6' | '*') && self.second() == Some('>'));
        self.at += usize::from(stream.is_some());
        if !self.eat(">") {
            return Ok(false);
        }
        if !(self.eat("&1") || self.eat("&2")) {
            let append = self.eat(">");
            self.blanks();
            let is_output = matches!(stream, None | Some('1' | '*'));
            redirects.push(Redirect::Write {
                file: self.word()?,
                append,
                is_output,
            });
        }
        Ok(true)
    }
}
