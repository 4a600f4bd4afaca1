//! Replacing the secrets in a text.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use serde_json::Value;

use super::values::{self, MASK, MIN_SECRET};
use super::{commands, names, scan};

/// Text after a cut point that is still searched, so that a secret lying across it is seen whole.
const CUT_MARGIN: usize = 4096;

/// What a masker knows beyond the built-in shapes, names and programs.
#[derive(Default)]
pub struct SecretSources {
    /// Names and values. Those that hold secrets are masked wherever they appear.
    pub variables: Vec<(String, String)>,
    /// A program's words, and one item of its `secret_options`.
    pub options: Vec<(String, String)>,
}

type LazySources = LazyLock<SecretSources, Box<dyn FnOnce() -> SecretSources + Send>>;

/// The default one has no sources, so its results depend on the text alone.
#[derive(Default)]
pub struct Masker {
    sources: Option<LazySources>,
}

impl Masker {
    /// `load` is called when the first text is masked, which most events never get to.
    pub fn lazy(load: impl FnOnce() -> SecretSources + Send + 'static) -> Self {
        let keep_secrets = || {
            let mut sources = load();
            sources
                .variables
                .retain(|(name, value)| is_secret_variable(name, value));
            sources
        };
        Self {
            sources: Some(LazyLock::new(Box::new(keep_secrets))),
        }
    }

    pub fn mask<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if text.len() < MIN_SECRET {
            return text.into();
        }
        let mut secrets = scan::secrets(text.as_bytes());
        if let Some(sources) = &self.sources {
            for (_, value) in &sources.variables {
                secrets.extend(
                    text.match_indices(value)
                        .map(|(at, _)| at..at + value.len()),
                );
            }
            commands::find_added(text, &sources.options, &mut secrets);
        }
        if secrets.is_empty() {
            return text.into();
        }
        secrets.sort_by_key(|secret| secret.start);
        let mut masked = String::with_capacity(text.len());
        let mut done = 0;
        for secret in secrets {
            if secret.start >= done {
                let (before, quote) =
                    keeping_json(&text[done..secret.start], &text[secret.clone()]);
                masked.extend([before, quote, MASK, quote]);
            }
            done = done.max(secret.end);
        }
        masked.push_str(&text[done..]);
        masked.into()
    }

    /// Masks the value of a named field or variable: all of it, if the name is that of a secret.
    pub fn mask_field<'t>(&self, name: &str, text: &'t str) -> Cow<'t, str> {
        if names::is_secret(name, text) {
            MASK.into()
        } else {
            self.mask(text)
        }
    }

    /// Masks, and then keeps at most `length` characters, adding `end` if any were cut.
    pub fn mask_and_cut(&self, text: &str, length: usize, end: &str) -> String {
        let searched = text
            .char_indices()
            .nth(length.saturating_add(CUT_MARGIN))
            .map_or(text.len(), |(at, _)| at);
        let masked = self.mask(&text[..searched]);
        match masked.char_indices().nth(length) {
            Some((at, _)) => [&masked[..at], end].concat(),
            None if searched < text.len() => [&masked, end].concat(),
            None => masked.into_owned(),
        }
    }

    /// A masked copy, in which each string keeps at most `length` characters.
    pub fn mask_json(&self, value: &Value, length: usize) -> Value {
        let field = |(name, value): (&String, &Value)| {
            let masked = match value {
                Value::String(text) if names::is_secret(name, text) => MASK.into(),
                Value::Number(number) if names::is_secret(name, &number.to_string()) => MASK.into(),
                _ => self.mask_json(value, length),
            };
            (self.mask(name).into_owned(), masked)
        };
        match value {
            Value::String(text) => self.mask_and_cut(text, length, "…").into(),
            Value::Array(items) => items
                .iter()
                .map(|item| self.mask_json(item, length))
                .collect(),
            Value::Object(fields) => Value::Object(fields.iter().map(field).collect()),
            other => other.clone(),
        }
    }
}

/// Shows none of the secrets.
impl fmt::Debug for Masker {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Masker")
    }
}

/// [`Masker::mask`] with no sources.
pub fn mask(text: &str) -> Cow<'_, str> {
    Masker::default().mask(text)
}

/// [`Masker::mask_and_cut`] with no sources.
pub fn mask_and_cut(text: &str, length: usize, end: &str) -> String {
    Masker::default().mask_and_cut(text, length, end)
}

/// [`Masker::mask_json`] with no sources.
pub fn mask_json(value: &Value, length: usize) -> Value {
    Masker::default().mask_json(value, length)
}

/// With `POSTGRES_PASSWORD=postgres`, masking every `postgres` would garble messages and give the password away.
fn is_secret_variable(name: &str, value: &str) -> bool {
    value.len() >= MIN_SECRET
        && !value.starts_with('/')
        && !values::is_plain_word(value.as_bytes())
        && names::is_secret(name, value)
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
