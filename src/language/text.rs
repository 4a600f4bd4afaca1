//! The strings of a rule file that have a syntax of their own: templates, expressions and durations.

use std::fmt;
use std::ops::Deref;

use minijinja::machinery::{self, Token};
use schemars::JsonSchema;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::problem::{BAD_DURATION, BAD_TEMPLATE};
use crate::model::Seconds;

const MAX_EXPRESSION_TOKENS: usize = 1000;

pub fn is_template(text: &str) -> bool {
    text.as_bytes()
        .windows(2)
        .any(|pair| matches!(pair, b"{{" | b"{%" | b"{#"))
}

/// A minijinja template.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Text(String);

impl Text {
    pub fn new(text: &str) -> Result<Self, String> {
        if is_template(text) {
            check_length(text, false)?;
            machinery::parse(text, "", Default::default()).map_err(syntax_error)?;
        }
        Ok(Self(text.to_owned()))
    }

    /// Its value, if that is the same for every event.
    pub fn literal(&self) -> Option<&str> {
        (!is_template(&self.0)).then_some(&self.0)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            input.deserialize_any(TextVisitor)
        } else {
            String::deserialize(input).map(Self)
        }
    }
}

struct TextVisitor;

impl Visitor<'_> for TextVisitor {
    type Value = Text;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Text, E> {
        Text::new(text).map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Text, E> {
        Ok(Text(number.to_string()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Text, E> {
        Ok(Text(number.to_string()))
    }
}

/// A minijinja expression, without `{{ }}` around it.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct Expression(String);

impl Deref for Expression {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let is_source = input.is_human_readable();
        let text = String::deserialize(input)?;
        if is_source && text.trim_start().starts_with("{{") {
            return Err(de::Error::custom(format!(
                "{BAD_TEMPLATE}`if` is an expression already: remove the `{{{{ }}}}`"
            )));
        }
        if is_source {
            check_length(&text, true).map_err(de::Error::custom)?;
            machinery::parse_expr(&text).map_err(|error| de::Error::custom(syntax_error(error)))?;
        }
        Ok(Self(text))
    }
}

/// minijinja limits nesting, but a long enough chain such as `a + a + …` would overflow the stack.
fn check_length(text: &str, is_expression: bool) -> Result<(), String> {
    if text.len() <= MAX_EXPRESSION_TOKENS {
        return Ok(());
    }
    let mut length = 0;
    for (token, _) in
        machinery::tokenize(text, is_expression, Default::default()).map_while(Result::ok)
    {
        length = if matches!(token, Token::VariableStart | Token::BlockStart) {
            0
        } else {
            length + 1
        };
        if length > MAX_EXPRESSION_TOKENS {
            return Err(format!(
                "{BAD_TEMPLATE}an expression has more than {MAX_EXPRESSION_TOKENS} parts"
            ));
        }
    }
    Ok(())
}

fn syntax_error(error: minijinja::Error) -> String {
    format!("{BAD_TEMPLATE}{}", error.detail().unwrap_or("syntax error"))
}

pub(super) fn check_templates(value: &Value) -> Result<(), String> {
    match value {
        Value::String(text) => Text::new(text).map(drop),
        Value::Array(items) => items.iter().try_for_each(check_templates),
        Value::Object(fields) => fields.values().try_for_each(check_templates),
        _ => Ok(()),
    }
}

/// A number of seconds, or a text such as `20m` or `7 days`.
pub fn parse_duration(text: &str) -> Result<Seconds, String> {
    match text.trim().parse::<Seconds>() {
        Ok(seconds) if seconds.is_finite() && seconds >= 0.0 => Ok(seconds),
        _ => humantime::parse_duration(text.trim())
            .map(|duration| duration.as_secs_f64())
            .map_err(|_| {
                format!(
                    "{BAD_DURATION}`{text}` is neither seconds nor a text such as `20m` or `7d`"
                )
            }),
    }
}

/// A number of bytes, or a text such as `500KB` or `10MB`. A kilobyte is 1,024 bytes.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let units = [["", "b"], ["kb", "kib"], ["mb", "mib"], ["gb", "gib"]];
    let power = units.iter().position(|names| {
        names
            .iter()
            .any(|name| name.eq_ignore_ascii_case(unit.trim()))
    });
    match (number.trim().parse::<f64>(), power) {
        (Ok(number), Some(power)) if number > 0.0 => {
            Ok((number * 1024f64.powi(power as i32)) as u64)
        }
        _ => Err(format!(
            "`{text}` is neither bytes nor a size such as `10MB`"
        )),
    }
}
