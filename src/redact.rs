//! Masking of secrets in any text that is stored or shown.
//!
//! A secret is known by its shape, by the name or option that it is given to, or by being the value of one of the
//! hook's own environment variables.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use serde_json::Value;

use crate::pattern::Regex;

pub const MASK: &str = "[masked]";

/// Text after a cut point that is still searched, so that a secret lying across it is seen whole.
const CUT_MARGIN: usize = 4096;
/// No word of prose, and no name after its cue, is this long.
const NAME_REACH: usize = 24;
const MIN_ENVIRONMENT_SECRET: usize = 8;

/// One way in which a secret shows. The secret is the pattern's last group, or else its whole match.
struct Shape {
    /// Lower-case words, one of which the text must hold before the pattern is worth compiling.
    cues: &'static [&'static str],
    /// What must hold of the lower-case text from that cue on. Most of the cues are also words of plain prose.
    onward: fn(&str) -> bool,
    pattern: &'static str,
}

/// A quoted or bare value, also inside JSON text where its quotes are escaped.
macro_rules! value {
    () => {
        r#"(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\x00- "'\\;&|<>`]+))"#
    };
}

const SHAPES: &[Shape] = &[
    Shape {
        cues: &["private key"],
        onward: |_| true,
        pattern: r"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:[A-Za-z0-9+/=:, \t\r\n]|-[A-Za-z0-9]|\\[rn])+)",
    },
    Shape {
        cues: &[
            "ghp_",
            "gho_",
            "ghu_",
            "ghs_",
            "ghr_",
            "github_pat_",
            "glpat-",
            "npm_",
            "pypi-",
            "hf_",
            "dop_v1_",
            "shpat_",
        ],
        onward: is_long_word,
        pattern: r"(?-u:\b)(?:gh[pousr]_|github_pat_|glpat-|pypi-Ag|dop_v1_|shpat_)[A-Za-z0-9_-]{16,}|(?-u:\b)(?:npm|hf)_[A-Za-z0-9]{30,}",
    },
    Shape {
        cues: &["sk-", "k_live_", "k_test_", "whsec_", "xox", "xapp-", "hvs."],
        onward: is_long_word,
        pattern: r"(?-u:\b)(?:sk-[A-Za-z0-9_-]{16,}|(?:[sr]k_(?:live|test)_|whsec_|xox[a-z]-|xapp-|hvs\.)[A-Za-z0-9_-]{10,})",
    },
    Shape {
        cues: &["akia", "asia", "aiza", "ya29.", "sg.", "age-secret-key-"],
        onward: is_long_word,
        pattern: r"(?-u:\b)(?:A[KS]IA[A-Z0-9]{16}|(?:AIza|ya29\.|AGE-SECRET-KEY-)[A-Za-z0-9_-]{30,}|SG\.[A-Za-z0-9_.-]{40,})",
    },
    Shape { cues: &["eyj"], onward: is_long_word, pattern: r"eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*" },
    Shape {
        cues: &["hooks.slack.com", "/api/webhooks/"],
        onward: |_| true,
        pattern: r"(?:hooks\.slack\.com/[a-z]+|/api/webhooks)/([A-Za-z0-9/_-]{16,})",
    },
    Shape { cues: &["://"], onward: has_user, pattern: r#"://[^\x00- /:@"']*:([^\x00- /"']+)@"# },
    Shape {
        cues: &["authorization", "bearer ", "cookie:"],
        onward: |_| true,
        pattern: r#"(?i)authorization\\?["']? ?[:=] ?\\?["']?(?:[a-z]+ )?([a-z0-9._~+/=:\[\]-]{6,})|bearer ([a-z._~+/=-]*[0-9][a-z0-9._~+/=-]{5,})|cookie: ?([^\n"'\\]*=[^\n"'\\]+)"#,
    },
    Shape {
        cues: &["pass", "pwd", "secret", "token", "key", "credential", "auth", "sig="],
        onward: is_assigned,
        pattern: concat!(
            r"(?i)(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|(?:api|account|access|secret|private)[_-]?key|_key|credentials?|_auth|[?&](?:key|sig))(?:_base)?",
            r#"(?:\\?["']?(?:=|[ ]=[ ])|\\?["'] ?: ?)"#,
            value!()
        ),
    },
    // Unquoted after a colon or a space, only what is unlike a word of prose.
    Shape {
        cues: &["pass", "secret", "token", "key"],
        onward: is_followed_by_oddity,
        pattern: r#"(?i)(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private)[_ -]?key)(?:(?:: *| is | +)([a-z_+/!@#%^*-]*[0-9][a-z0-9_+/=!@#%^*.-]*|[a-z0-9_+/=-]{24,})|: *["']([^"'\n]+))"#,
    },
    Shape {
        cues: &["-pass", "-secret", "-token", "-api-key", "-apikey", "-access-key", "-oauth2-bearer"],
        onward: |_| true,
        pattern: concat!(
            r"--?[a-z-]*(?:-pass(?:word|wd|phrase)?|-secret(?:-string|-key)?|-token|-api-?key|-access-key|-oauth2-bearer) +",
            value!()
        ),
    },
    Shape {
        cues: &[" -u", "--user"],
        onward: |rest| rest.contains(':'),
        pattern: r#"curl [^\n|;&]*?(?:-u ?|--user[ =])\\?["']?[^\x00- :"']*:([^\x00- "'\\]+)"#,
    },
    Shape {
        cues: &["mysql", "mariadb", "sshpass", " login", "redis-cli", "mongo", "sqlcmd"],
        onward: |_| true,
        pattern: concat!(
            r"(?:(?:mysql|mariadb)[^\n|;&]*? -p|(?:sshpass|(?:docker|podman|az|oc) login|mongo[a-z]*)(?: [^\n|;&]*?)? -p ?|redis-cli[^\n|;&]*? -a |sqlcmd[^\n|;&]*? -P ?)",
            value!()
        ),
    },
    Shape {
        cues: &["identified by", "password '"],
        onward: |_| true,
        pattern: r"(?i)(?:identified by|password) '([^'\n]+)",
    },
];

fn is_long_word(rest: &str) -> bool {
    rest.as_bytes()
        .get(..13)
        .is_some_and(|word| word.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte)))
}

fn has_user(rest: &str) -> bool {
    rest.bytes().skip(3).find(|byte| *byte <= b' ' || b"/@".contains(byte)) == Some(b'@')
}

fn after_word(rest: &str) -> &str {
    &rest[rest.bytes().take(NAME_REACH).take_while(|byte| byte.is_ascii_alphabetic() || *byte == b'_').count()..]
}

fn is_assigned(rest: &str) -> bool {
    let after = after_word(rest);
    after.starts_with(['=', '"', '\'', '\\']) || after.starts_with(" =")
}

/// The next word has a digit or is quoted, or is too long for prose.
fn is_followed_by_oddity(rest: &str) -> bool {
    let after = after_word(rest);
    let value = after.strip_prefix(" is ").unwrap_or_else(|| after.trim_start_matches([':', ' ']));
    let word = || value.bytes().take(NAME_REACH).take_while(|byte| *byte > b' ');
    value.len() < after.len()
        && (word().count() == NAME_REACH || word().any(|byte| byte.is_ascii_digit() || b"\"'".contains(&byte)))
}

/// For each byte, the shapes that have a cue with it in first, second and third place. One pass then finds all cues.
static CUE_STARTS: [[u16; 256]; 3] = {
    let (mut starts, mut shape) = ([[0; 256]; 3], 0);
    while shape < SHAPES.len() {
        let (cues, mut at) = (SHAPES[shape].cues, 0);
        while at < cues.len() * 3 {
            starts[at % 3][cues[at / 3].as_bytes()[at % 3] as usize] |= 1 << shape;
            at += 1;
        }
        shape += 1;
    }
    starts
};

/// A bit for each shape that the text might hold.
fn cued_shapes(text: &str) -> u16 {
    let (lower, mut cued) = (text.to_ascii_lowercase(), 0);
    let [first, second, third] = &CUE_STARTS;
    for (at, bytes) in lower.as_bytes().windows(3).enumerate() {
        let mut shapes = first[bytes[0] as usize] & second[bytes[1] as usize] & third[bytes[2] as usize] & !cued;
        while shapes != 0 {
            let (shape, bit, rest) =
                (&SHAPES[shapes.trailing_zeros() as usize], 1 << shapes.trailing_zeros(), &lower[at..]);
            if shape.cues.iter().any(|cue| rest.starts_with(cue)) && (shape.onward)(rest) {
                cued |= bit;
            }
            shapes &= !bit;
        }
    }
    cued
}

static COMPILED: [OnceLock<Regex>; SHAPES.len()] = [const { OnceLock::new() }; SHAPES.len()];

static ENVIRONMENT_SECRETS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let secret = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_secret_name));
    let values = secret.filter_map(|(_, value)| value.into_string().ok());
    values.filter(|value| value.len() >= MIN_ENVIRONMENT_SECRET && !value.starts_with('/')).collect()
});

/// Whether a variable or a field of this name holds a secret.
pub fn is_secret_name(name: &str) -> bool {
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
    let mut secrets = find_secrets(text, cued_shapes(text));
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

fn find_secrets(text: &str, shapes: u16) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    if text.len() < MIN_ENVIRONMENT_SECRET {
        return secrets;
    }
    for (index, (shape, compiled)) in SHAPES.iter().zip(&COMPILED).enumerate() {
        if shapes & (1 << index) != 0 {
            let matches = compiled.get_or_init(|| Regex::unparsed(shape.pattern)).find_all(text).unwrap_or_default();
            let found = matches.into_iter().map(|mut found| found.groups.pop().map_or(found.range, |(_, group)| group));
            secrets.extend(found.filter(|secret| !is_placeholder(&text[secret.clone()])));
        }
    }
    for value in ENVIRONMENT_SECRETS.iter() {
        secrets.extend(text.match_indices(value).map(|(at, _)| at..at + value.len()));
    }
    secrets
}

/// It names a secret, or stands where one was, and is none itself.
fn is_placeholder(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|rest| {
        rest.starts_with(['{', '(']) || rest.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_')
    });
    let is_small_number = value.len() < 4 && value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    is_variable
        || is_small_number
        || value.starts_with(MASK)
        || value.starts_with("--")
        || matches!(value, "true" | "false")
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

/// Spells out the characters that a terminal or a line-based reader would act on, other than those in `keep`.
pub fn escape_controls<'a>(text: &'a str, keep: &[char]) -> Cow<'a, str> {
    let is_active = |letter: char| {
        let reorders_or_breaks = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        (letter.is_control() || reorders_or_breaks) && !keep.contains(&letter)
    };
    if !text.contains(is_active) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for letter in text.chars() {
        if is_active(letter) { escaped.extend(letter.escape_default()) } else { escaped.push(letter) }
    }
    escaped.into()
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
    fn every_shape_compiles() {
        for shape in SHAPES {
            Regex::new(shape.pattern).unwrap().find_all("é").unwrap();
        }
    }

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
            prop_assert_eq!(find_secrets(&text, cued_shapes(&text)), find_secrets(&text, u16::MAX));
            prop_assert!(!masked.contains(&secret[..5]) && !masked.contains(&secret[secret.len() - 8..]), "{masked}");
            prop_assert_eq!(mask(&masked), masked.as_ref());
            prop_assert!(!mask_and_cut(&text, length, "").contains(&secret[..5]));
        }
    }
}
