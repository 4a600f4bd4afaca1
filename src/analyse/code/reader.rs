//! One pass over code, which follows strings through variables and simple expressions into the calls that use them.

use std::collections::BTreeMap;

use super::calls::{Effect, effect};
use super::lex::{Lexer, Literal, Token};
use super::value::{UNKNOWN, Value};
use crate::analyse::analysis::Analysis;
use crate::analyse::escapes::unescape;
use crate::analyse::invoke::Call;
use crate::analyse::limits;
use crate::model::{Role, Word};

pub struct Reader<'r, 'c, 'a> {
    pub analysis: &'r mut Analysis<'a>,
    pub language: Role,
    pub command: usize,
    pub call: Call<'r>,
    lexer: &'r mut Lexer<'c>,
    next: Option<Token<'c>>,
    /// Parts of the code are unknown, so a `$` in a string may stand for one.
    has_holes: bool,
    variables: BTreeMap<&'c str, Value>,
    /// How many times the word `recursive` has come up.
    recursives: usize,
    /// Only the variables of loops are being gathered.
    pub is_rehearsal: bool,
    pub has_conditions: bool,
    depth: usize,
}

impl<'r, 'c, 'a> Reader<'r, 'c, 'a> {
    pub fn new(
        analysis: &'r mut Analysis<'a>,
        lexer: &'r mut Lexer<'c>,
        language: Role,
        code: &Word,
        command: usize,
        call: Call<'r>,
    ) -> Self {
        let (next, variables) = (lexer.next(), BTreeMap::new());
        Self {
            analysis,
            language,
            command,
            call,
            lexer,
            next,
            has_holes: !code.known,
            variables,
            recursives: 0,
            is_rehearsal: false,
            has_conditions: ["if ", "if(", "filter"]
                .iter()
                .any(|word| code.text.contains(word)),
            depth: 0,
        }
    }

    pub fn read(mut self) {
        // A comprehension uses its variable before the `for` that gives it a value.
        if self.language == Role::Python {
            let start = (self.lexer.clone(), self.next.clone());
            self.is_rehearsal = true;
            self.read_to_end();
            ((*self.lexer, self.next), self.is_rehearsal) = (start, false);
            self.variables
                .retain(|_, value| matches!(value, Value::List(_)));
        }
        self.read_to_end();
    }

    fn read_to_end(&mut self) {
        while self.next.is_some() {
            self.expression();
        }
    }

    /// Gives `value` to the name that comes next, as in `… as name` or `.each { |name|`.
    fn bind_next_name(&mut self, value: &Value) {
        if let Some(Token::Name(name)) = self
            .next
            .clone()
            .filter(|_| self.analysis.spend(value.cost()))
        {
            self.variables.insert(name, value.clone());
        }
    }

    fn take(&mut self) -> Option<Token<'c>> {
        self.recursives += usize::from(self.next == Some(Token::Name("recursive")));
        let next = self.analysis.spend(1).then(|| self.lexer.next()).flatten();
        std::mem::replace(&mut self.next, next)
    }

    fn take_mark(&mut self, marks: &[u8]) -> Option<u8> {
        let Some(Token::Mark(mark)) = self
            .next
            .clone()
            .filter(|next| matches!(next, Token::Mark(mark) if marks.contains(mark)))
        else {
            return None;
        };
        self.take();
        Some(mark)
    }

    /// Always takes at least one token, if there is one.
    fn expression(&mut self) -> Value {
        if self.depth == limits::DEPTH {
            self.analysis.pass(limits::Limit::Depth);
            self.take();
            return Value::default();
        }
        self.depth += 1;
        let operators: &[u8] = if matches!(self.language, Role::Perl | Role::Php) {
            b"."
        } else {
            b"+/%"
        };
        let mut value = self.term();
        while let Some(operator) = self.take_mark(operators) {
            let right = self.term();
            value = match (value, right) {
                (Value::Other(_), Value::Other(_)) => Value::default(),
                (left, right) => {
                    let mut word = if let Value::Text(word) = left {
                        word
                    } else {
                        left.word()
                    };
                    let right = right.word();
                    match operator {
                        b'%' => word = Word::unknown(word.text.replace("%s", UNKNOWN)),
                        _ => word
                            .text
                            .extend([if operator == b'/' { "/" } else { "" }, &right.text]),
                    }
                    word.known &= right.known;
                    if operator == b'%' && !self.analysis.spend(word.text.len()) {
                        Value::default()
                    } else {
                        Value::Text(word)
                    }
                }
            };
        }
        if self.language == Role::Awk
            && self.take_mark(b"|").is_some()
            && self.next == Some(Token::Name("getline"))
        {
            self.apply(Effect::Run, None, &[value.clone()], false);
        }
        if self.language == Role::Python && self.next == Some(Token::Name("as")) {
            self.take();
            self.bind_next_name(&value);
        }
        self.depth -= 1;
        value
    }

    fn term(&mut self) -> Value {
        if matches!(
            self.next,
            Some(Token::Mark(b')' | b']' | b'}' | b',' | b';'))
        ) && self.depth > 1
        {
            return Value::default();
        }
        let mut value = match self.take() {
            Some(Token::Text(literal)) => Value::Text(self.text(&literal)),
            Some(Token::Shell(literal)) => {
                let line = Value::Text(self.text(&literal));
                self.apply(Effect::Run, None, &[line], false)
            }
            Some(Token::Name(name)) => self.named(name),
            Some(Token::Mark(b'[')) => {
                Value::List(self.arguments(b']').iter().map(Value::word).collect())
            }
            Some(Token::Mark(b'(')) => match self.arguments(b')').as_slice() {
                [only] => only.clone(),
                several => Value::List(several.iter().map(Value::word).collect()),
            },
            _ => return Value::default(),
        };
        while !matches!(self.language, Role::Perl | Role::Php | Role::Awk)
            && self.take_mark(b".").is_some()
        {
            let Some(Token::Name(name)) = self.next else {
                break;
            };
            self.take();
            value = self.member(Some(value), name);
        }
        value
    }

    /// What follows a bare name.
    fn named(&mut self, name: &'c str) -> Value {
        if self.language == Role::Awk && matches!(name, "getline" | "print" | "printf") {
            self.awk_redirect(name);
            return Value::default();
        }
        let is_loop_variable = matches!(self.next, Some(Token::Name("in" | "of")));
        if is_loop_variable || self.next == Some(Token::Mark(b'=')) {
            self.take();
            if self.take_mark(b"=~>").is_some() {
                return Value::default();
            }
            let value = self.expression();
            self.analysis.spend(value.cost());
            let items = !is_loop_variable || matches!(value, Value::List(_));
            self.variables.insert(
                name,
                if items {
                    value.clone()
                } else {
                    Value::default()
                },
            );
            return value;
        }
        match self.variables.get(name) {
            Some(Value::Other(last)) if last.is_empty() || self.next != Some(Token::Mark(b'.')) => {
                self.member(None, name)
            }
            Some(value) if self.analysis.spend(value.cost()) => value.clone(),
            _ => self.member(None, name),
        }
    }

    /// `name` or `receiver.name`, with any arguments.
    fn member(&mut self, receiver: Option<Value>, name: &'c str) -> Value {
        let qualifier = receiver.as_ref().map(|receiver| {
            if let Value::Other(last) = receiver {
                last.as_str()
            } else {
                ""
            }
        });
        let effect = effect(self.language, qualifier, name);
        if let (Some(Effect::Each), Some(list @ Value::List(_))) = (effect, &receiver) {
            while self.take_mark(b"({|").is_some()
                || (matches!(self.next, Some(Token::Name("do" | "function")))
                    && self.take().is_some())
            {}
            self.bind_next_name(list);
            return Value::default();
        }
        let recursives = self.recursives;
        let takes_bare_arguments = matches!(self.language, Role::Ruby | Role::Perl)
            && matches!(self.next, Some(Token::Text(_) | Token::Name(_)))
            && !matches!(
                self.next,
                Some(Token::Name("if" | "unless" | "for" | "do" | "or" | "and"))
            );
        let arguments = match effect {
            _ if self.take_mark(b"(").is_some() => self.arguments(b')'),
            Some(Effect::Variable | Effect::Glob) if self.take_mark(b"[").is_some() => {
                self.arguments(b']')
            }
            Some(Effect::Variable) if self.take_mark(b"{").is_some() => self.arguments(b'}'),
            Some(Effect::Variable)
                if self.language == Role::JavaScript && self.take_mark(b".").is_some() =>
            {
                let Some(Token::Name(variable)) = self.take() else {
                    return Value::default();
                };
                vec![Value::Other(variable.to_owned())]
            }
            Some(_) if takes_bare_arguments => {
                let mut arguments = vec![self.expression()];
                while self.take_mark(b",").is_some() {
                    arguments.push(self.expression());
                }
                arguments
            }
            Some(Effect::Home | Effect::Cwd) => Vec::new(),
            _ => return Value::Other(name.to_owned()),
        };
        effect.map_or_else(Value::default, |effect| {
            self.apply(effect, receiver, &arguments, self.recursives > recursives)
        })
    }

    /// The values up to `close`. One that is more than a simple expression is unknown.
    fn arguments(&mut self, close: u8) -> Vec<Value> {
        let mut arguments = Vec::new();
        let mut current = None;
        while self.next.is_some() && self.take_mark(&[close]).is_none() {
            match self.take_mark(b",;)]}") {
                Some(b',') => arguments.extend(current.take()),
                Some(_) => {}
                None => {
                    let value = self.expression();
                    current = Some(if current.is_some() {
                        Value::default()
                    } else {
                        value
                    });
                }
            }
        }
        arguments.extend(current);
        arguments
    }

    /// `getline < "file"`, `print > "file"` and `print | "command"`.
    fn awk_redirect(&mut self, keyword: &str) {
        let marks: &[u8] = if keyword == "getline" { b"<" } else { b">|" };
        while !matches!(
            self.next,
            None | Some(Token::Mark(b';' | b'}' | b')' | b']'))
        ) {
            let Some(mark) = self.take_mark(marks) else {
                if self.take_mark(b",").is_none() {
                    self.operand_of_print();
                }
                continue;
            };
            let effect = match mark {
                b'<' => Effect::File(Role::Read),
                b'|' => Effect::Run,
                _ => Effect::File(if self.take_mark(b">").is_some() {
                    Role::Append
                } else {
                    Role::Write
                }),
            };
            let target = self.expression();
            self.apply(effect, None, &[target], false);
            return;
        }
    }

    fn operand_of_print(&mut self) {
        if self.depth == limits::DEPTH {
            self.take();
        } else {
            self.depth += 1;
            self.term();
            self.depth -= 1;
        }
    }

    fn text(&mut self, literal: &Literal) -> Word {
        let body = if literal.raw {
            literal.body.to_owned()
        } else {
            unescape(literal.body)
        };
        let mut text = Word {
            known: !(self.has_holes && body.contains('$')),
            ..Word::default()
        };
        let mut rest = body.as_str();
        while let Some((before, after)) =
            literal.interpolates.and_then(|open| rest.split_once(open))
        {
            let is_name = |next: char| next.is_alphanumeric() || next == '_';
            let (inside, after) = match literal.interpolates {
                Some("$") if after.starts_with("ENV{") => {
                    after.split_once('}').unwrap_or((after, ""))
                }
                Some("$") => {
                    after.split_at(after.find(|next| !is_name(next)).unwrap_or(after.len()))
                }
                _ => after.split_once('}').unwrap_or((after, "")),
            };
            let value = self.interpolated(inside);
            if !self.analysis.spend(value.text.len()) {
                break;
            }
            text.text.extend([before, &value.text]);
            text.known &= value.known;
            rest = after;
        }
        text.text.push_str(rest);
        text
    }

    /// The value of a variable, or of the home folder, within a string.
    fn interpolated(&mut self, inside: &str) -> Word {
        let variable = self
            .variables
            .get(inside)
            .or_else(|| self.variables.get(format!("${inside}").as_str()));
        match variable {
            Some(Value::List(words)) if words.len() == 1 => words[0].clone(),
            Some(value) => value.word(),
            None if ["HOME", "homedir()", "home()", "Dir.home"]
                .iter()
                .any(|home| inside.contains(home))
                && !inside.contains("_HOME") =>
            {
                self.apply(Effect::Home, None, &[], false).word()
            }
            None => Value::default().word(),
        }
    }
}
