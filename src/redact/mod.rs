//! Masking of secrets in any text that is stored or shown.
//!
//! A secret is known by its shape, by the name or option that it is given to, or by being the value of one of the
//! hook's own environment variables.

mod controls;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use serde_json::Value;

pub use controls::escape_controls;

const MASK: &str = "[masked]";

/// Text after a cut point that is still searched, so that a secret lying across it is seen whole.
const CUT_MARGIN: usize = 4096;
/// No shorter text is searched, and no shorter value of a variable is taken for a secret.
const MIN_SECRET: usize = 8;

static ENVIRONMENT_SECRETS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let secret = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_secret_name));
    let values = secret.filter_map(|(_, value)| value.into_string().ok());
    values.filter(|value| value.len() >= MIN_SECRET && !value.starts_with('/')).collect()
});

/// Whether a variable or a field of this name holds a secret.
fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 16] = [
        "password",
        "passwd",
        "passphrase",
        "_pass",
        "_pwd",
        "secret",
        "token",
        "apikey",
        "api_key",
        "api-key",
        "access_key",
        "secret_key",
        "private_key",
        "credentials",
        "authorization",
        "cookie",
    ];
    let ends_with = |ending: &&str| {
        name.len()
            .checked_sub(ending.len())
            .is_some_and(|at| name.as_bytes()[at..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    ENDINGS.iter().any(ends_with)
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut secrets = find_secrets(text, shapes::cued(text));
    if secrets.is_empty() {
        return text.into();
    }
    secrets.sort_by_key(|secret| secret.start);
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for secret in secrets {
        if secret.start >= done {
            masked.extend([&text[done..secret.start], MASK]);
        }
        done = done.max(secret.end);
    }
    masked.push_str(&text[done..]);
    masked.into()
}

/// `cued` has a bit for each shape to look for.
fn find_secrets(text: &str, cued: u16) -> Vec<Range<usize>> {
    if text.len() < MIN_SECRET {
        return Vec::new();
    }
    let mut secrets = shapes::find(text, cued);
    for value in ENVIRONMENT_SECRETS.iter() {
        secrets.extend(text.match_indices(value).map(|(at, _)| at..at + value.len()));
    }
    secrets
}

/// The value of a named field or variable.
pub fn mask_field<'a>(name: &str, text: &'a str) -> Cow<'a, str> {
    if is_secret_name(name) && !text.is_empty() { MASK.into() } else { mask(text) }
}

/// Masks, and then keeps at most `length` characters, adding `end` if any were cut.
pub fn mask_and_cut(text: &str, length: usize, end: &str) -> String {
    let searched = text.char_indices().nth(length.saturating_add(CUT_MARGIN)).map_or(text.len(), |(at, _)| at);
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
        Value::String(text) if is_secret_name(name) => (name.clone(), mask_field(name, text).into()),
        _ => (mask(name).into_owned(), mask_json(value, length)),
    };
    match value {
        Value::String(text) => mask_and_cut(text, length, "…").into(),
        Value::Array(items) => items.iter().map(|item| mask_json(item, length)).collect(),
        Value::Object(fields) => Value::Object(fields.iter().map(field).collect()),
        other => other.clone(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const CARRIERS: &[&str] = &[
        "PGPASSWORD=§ psql",
        "export API_TOKEN='§'",
        "AWS_SECRET_ACCESS_KEY=\"§\"",
        "db_password = \"§\"",
        "password: §",
        "my token is §",
        r#"{"client_secret": "§"}"#,
        r#"{\"apiKey\":\"§\"}"#,
        "curl -H 'Authorization: Bearer §' x",
        "curl -H \"X-Api-Key: §\" x",
        "curl -s -u dev:§ x",
        "tool --password § x",
        "tool --github-token=§",
        "mysql -uroot -p§ db",
        "docker login -u me -p § x",
        "sshpass -p '§' ssh x",
        "redis-cli -a § ping",
        "postgres://dev:§@db/app",
        "https://x/y?a=1&access_token=§&b=2",
        "ALTER USER a PASSWORD '§'",
        "ghp_§",
        "sk-ant-api03-§",
        "xoxb-§",
        "-----BEGIN RSA PRIVATE KEY-----\n§\n-----END RSA PRIVATE KEY-----",
    ];

    #[test]
    fn text_that_only_speaks_of_secrets_is_kept() {
        for text in [
            "the token: see the vault",
            "echo $TOKEN | docker login --password-stdin",
            "API_KEY=$API_KEY make test PWD=/home/dev",
            "git push -u origin feature/task-management-dashboard",
            "mkdir -p secrets && ssh -p 2222 git@host:repo",
            "http://localhost:3000/a@b",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    proptest! {
        #[test]
        fn no_planted_secret_survives_masking_or_cutting(
            carrier in prop::sample::select(CARRIERS),
            secret in "[A-Z][a-z]{3}[0-9][A-Za-z0-9]{16,40}",
            before in "([a-zé ]{0,30} )?",
            length in 0usize..120,
        ) {
            let text = format!("{before}{} done", carrier.replace('§', &secret));
            let masked = mask(&text);
            prop_assert_eq!(find_secrets(&text, shapes::cued(&text)), find_secrets(&text, u16::MAX));
            prop_assert!(!masked.contains(&secret[..5]) && !masked.contains(&secret[secret.len() - 8..]), "{masked}");
            prop_assert_eq!(mask(&masked), masked.as_ref());
            prop_assert!(!mask_and_cut(&text, length, "").contains(&secret[..5]));
        }
    }
}
