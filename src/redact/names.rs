//! Which names of variables, fields and options say that their value is a secret.

use super::scan::{
    Cue, bounded, candidates, ends_with, is_one_of, is_word_byte, skip, starts_with,
};
use super::values::{is_number, is_random};

#[rustfmt::skip]
pub const WORDS: &[&str] = &[
    "password", "passwd", "passphrase", "passcode", "passin", "passout", "pass", "pwd", "_pw", "-pw", "secret", "token",
    "key", "credentials", "credential", "authorization", "auth", "bearer", "cookie", "signature", "sig", "_pat",
    "identified by",
];

const SECRET_KEYS: &str = "api access secret private account auth encryption signing master subscription client license app admin";
const PLAIN_KEYS: &str =
    "primary sort foreign partition public pub cache config idempotency row object";
/// Endings that leave the meaning as it is, as in `API_KEY_PROD`.
const VARIANTS: &str =
    "prod production dev staging test live ro rw old new data value string base key plain admin";
/// Endings that make it the name of something else, as in `TOKEN_FILE`.
const ATTRIBUTES: &str =
    "file path dir url uri endpoint name type stdin env sock count length algorithm";
const NAME_REACH: usize = 48;

pub struct Name<'a> {
    pub whole: &'a [u8],
    pub end: usize,
    /// Otherwise it holds a secret only if the value looks like one.
    pub is_sure: bool,
    /// A person may have chosen the value, so it may be a word or a short number.
    pub is_password: bool,
}

/// The name that the cue is part of.
pub fn around(cue: Cue<'_>) -> Option<Name<'_>> {
    let Cue { text, at, word } = cue;
    let is_hump = |at: usize| {
        at > 0
            && text[at - 1].is_ascii_lowercase()
            && text.get(at).is_some_and(u8::is_ascii_uppercase)
    };
    if text.get(cue.end()).is_some_and(u8::is_ascii_alphabetic) && !is_hump(cue.end()) {
        return None;
    }
    let start = at
        - cue
            .before(NAME_REACH)
            .iter()
            .rev()
            .take_while(|byte| is_word_byte(**byte))
            .count();
    let end = skip(
        bounded(text, cue.end(), NAME_REACH),
        cue.end(),
        is_word_byte,
    );
    let (whole, tail) = (&text[start..end], &text[cue.end()..end]);
    let (is_part, is_joined) = (
        cue.starts_word() || is_hump(at),
        is_hump(at) || matches!(cue.before(1), b"_" | b"-"),
    );
    let is_upper = !text[at..end].iter().any(u8::is_ascii_lowercase);
    let is_parameter = matches!(cue.before(1), b"?" | b"&");
    let follows = |words: &str| {
        let head = &text[..at - usize::from(matches!(cue.before(1), b"_" | b"-" | b" "))];
        words.split(' ').any(|word| ends_with(head, word))
    };
    let is_sure = match word {
        "key" if follows(SECRET_KEYS) => true,
        "key" if !is_part || follows(PLAIN_KEYS) => return None,
        "key" => is_parameter || is_joined && is_upper,
        "pass" if !is_part && follows("store key ssh db") => true,
        "pass" | "pwd" | "auth" | "sig" | "signature" if !is_part => return None,
        "pass" | "pwd" => is_joined || text.get(end) == Some(&b'='),
        "auth" | "_pat" => is_upper && tail.is_empty() && start < at,
        "sig" | "signature" => is_parameter,
        "bearer" => start < at,
        _ => true,
    };
    let parts = || {
        tail.split(|byte| matches!(byte, b'_' | b'-'))
            .filter(|part| !part.is_empty())
    };
    if parts()
        .next_back()
        .is_some_and(|last| is_one_of(last, ATTRIBUTES))
    {
        return None;
    }
    let is_sure = is_sure && parts().all(|part| is_number(part) || is_one_of(part, VARIANTS));
    Some(Name {
        whole,
        end,
        is_sure,
        is_password: word.starts_with("pass") || word.contains(['w', ' ']),
    })
}

/// Whether a variable or a field holds a secret.
pub fn is_secret(name: &str, value: &str) -> bool {
    let (text, value) = (name.as_bytes(), value.as_bytes());
    let cues = candidates(text).flat_map(|(at, _)| {
        WORDS
            .iter()
            .filter(move |word| starts_with(&text[at..], word))
            .map(move |word| Cue { text, at, word })
    });
    let is_lone_word = || !value.iter().any(u8::is_ascii_whitespace) && !value.starts_with(b"/");
    let holds_secret = |name: Name| match name.is_sure {
        true => name.is_password || !is_number(value) || value.len() >= super::MIN_SECRET,
        false => is_lone_word() && is_random(value),
    };
    !value.is_empty()
        && cues
            .filter_map(around)
            .filter(|name| name.end == text.len())
            .any(holds_secret)
}
