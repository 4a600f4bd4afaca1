//! Masking of secrets in any text that is stored or shown.
//!
//! A secret is known by its shape, by the name or option that it is given to, or by being the value of one of the
//! hook's own environment variables. This runs for every printed value, so it compiles no regex.

mod assignments;
mod commands;
mod controls;
mod formats;
mod names;
mod scan;
#[cfg(test)]
mod tests;
mod urls;
mod values;

use std::borrow::Cow;
use std::sync::LazyLock;

use serde_json::Value;

pub use controls::escape_controls;

const MASK: &str = "[masked]";

/// Text after a cut point that is still searched, so that a secret lying across it is seen whole.
const CUT_MARGIN: usize = 4096;
/// No shorter text is searched, and no shorter value of a variable is taken for a secret.
const MIN_SECRET: usize = 8;

static ENVIRONMENT_SECRETS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    let secret = variables.filter(|(name, value)| {
        value.len() >= MIN_SECRET && !value.starts_with('/') && names::is_secret(name, value)
    });
    secret.map(|(_, value)| value).collect()
});

pub fn mask(text: &str) -> Cow<'_, str> {
    if text.len() < MIN_SECRET {
        return text.into();
    }
    let mut secrets = scan::secrets(text.as_bytes());
    for value in ENVIRONMENT_SECRETS.iter() {
        secrets.extend(
            text.match_indices(value)
                .map(|(at, _)| at..at + value.len()),
        );
    }
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= done {
            let (before, quote) = keeping_json(&text[done..secret.start], &text[secret.clone()]);
            masked.extend([before, quote, MASK, quote]);
        }
        done = done.max(secret.end);
    }
    masked.push_str(&text[done..]);
    masked.into()
}

/// What to keep of the text before a secret, and the quote to put round the mask, so that JSON text stays JSON.
fn keeping_json<'a>(before: &'a str, secret: &str) -> (&'a str, &'a str) {
    let backslashes = |text: &str| text.len() - text.trim_end_matches('\\').len();
    if backslashes(before) % 2 == 1 && secret.starts_with(['b', 'f', 'n', 'r', 't', 'u', '/']) {
        return (&before[..before.len() - 1], "");
    }
    match before.trim_end().strip_suffix("\":") {
        Some(name) if values::is_number(secret.as_bytes()) => {
            (before, &before[name.len() - backslashes(name)..=name.len()])
        }
        _ => (before, ""),
    }
}

/// The value of a named field or variable.
pub fn mask_field<'a>(name: &str, text: &'a str) -> Cow<'a, str> {
    if names::is_secret(name, text) {
        MASK.into()
    } else {
        mask(text)
    }
}

/// Masks, and then keeps at most `length` characters, adding `end` if any were cut.
pub fn mask_and_cut(text: &str, length: usize, end: &str) -> String {
    let searched = text
        .char_indices()
        .nth(length.saturating_add(CUT_MARGIN))
        .map_or(text.len(), |(at, _)| at);
    let masked = mask(&text[..searched]);
    match masked.char_indices().nth(length) {
        Some((at, _)) => [&masked[..at], end].concat(),
        None if searched < text.len() => [&masked, end].concat(),
        None => masked.into_owned(),
    }
}

/// A masked copy, in which each string keeps at most `length` characters.
pub fn mask_json(value: &Value, length: usize) -> Value {
    let field = |(name, value): (&String, &Value)| match value {
        Value::String(text) if names::is_secret(name, text) => {
            (mask(name).into_owned(), MASK.into())
        }
        Value::Number(number) if names::is_secret(name, &number.to_string()) => {
            (mask(name).into_owned(), MASK.into())
        }
        _ => (mask(name).into_owned(), mask_json(value, length)),
    };
    match value {
        Value::String(text) => mask_and_cut(text, length, "…").into(),
        Value::Array(items) => items.iter().map(|item| mask_json(item, length)).collect(),
        Value::Object(fields) => Value::Object(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}
