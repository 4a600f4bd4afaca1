//! Secrets that a program takes by a short option, by position or on its input, where no name gives them away.

use super::cue::{Cue, Secrets, bounded, is_word_byte, skip, skip_blanks};
use super::values::{self, JUDGED, is_number, is_placeholder};

#[rustfmt::skip]
pub const PROGRAMS: &[&str] = &[
    "curl", "http", "https", "mysql", "mariadb", "mongo", "sshpass", "login", "redis-cli", "sqlcmd", "secret set",
    "htpasswd", "ldap", "sudo -S", "zip", "unzip",
];

/// What shows that a command reads a secret from its input.
const READERS: [&str; 7] = [
    "-stdin",
    "sudo -S",
    "--with-token",
    "passwd",
    "secret ",
    " login",
    "--passphrase-fd",
];

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Value,
    /// With no blank after the option.
    Attached,
    /// `user:password`.
    Pair,
    /// The secret is the command's last word.
    Last,
}

fn options(program: &str) -> &'static [(&'static str, Takes)] {
    match program {
        "curl" => &[
            ("--user", Takes::Pair),
            ("--proxy-user", Takes::Pair),
            ("-u", Takes::Pair),
            ("-su", Takes::Pair),
        ],
        "http" | "https" => &[("--auth", Takes::Pair), ("-a", Takes::Pair)],
        "mysql" | "mariadb" => &[("-p", Takes::Attached)],
        "mongo" | "sshpass" | "login" => &[("-p", Takes::Value), ("<<<", Takes::Value)],
        "redis-cli" => &[("-a", Takes::Value)],
        "sqlcmd" | "zip" | "unzip" => &[("-P", Takes::Value)],
        "secret set" => &[
            ("--body", Takes::Value),
            ("-b", Takes::Value),
            ("<<<", Takes::Value),
        ],
        "htpasswd" => &[
            ("-b", Takes::Last),
            ("-cb", Takes::Last),
            ("-nb", Takes::Last),
            ("-Bb", Takes::Last),
        ],
        "ldap" => &[("-w", Takes::Value)],
        _ => &[("<<<", Takes::Value)],
    }
}

fn is_program(cue: Cue) -> bool {
    let is_family = matches!(cue.word, "mysql" | "mariadb" | "mongo" | "ldap");
    cue.has_exact_case()
        && cue.starts_word()
        && (is_family || matches!(cue.text[cue.end()..], [b' ' | b'\t' | b'.', ..]))
}

/// Reads to the end of the command. One program may run another, so each that is named adds its options.
pub fn find_arguments(cue: Cue, secrets: &mut Secrets) -> Option<usize> {
    if !is_program(cue) {
        return None;
    }
    let (text, mut at) = (cue.text, cue.at);
    let (mut programs, mut wants_last, mut last) = (Vec::new(), false, None);
    while !ends_command(&text[at..], programs.contains(&"curl")) {
        let named = PROGRAMS
            .iter()
            .map(|word| Cue { text, at, word })
            .find(|cue| is_program(*cue));
        programs.extend(
            named
                .map(|cue| cue.word)
                .filter(|word| !programs.contains(word)),
        );
        let is_argument = at > 0 && !is_word_byte(text[at - 1]);
        let mut known = programs
            .iter()
            .flat_map(|program| options(program))
            .filter(|_| is_argument);
        let mut end = skip(text, at + 1, |byte| {
            is_word_byte(text[at]) && is_word_byte(byte)
        });
        match known.find(|(option, _)| text[at..].starts_with(option.as_bytes())) {
            Some((_, Takes::Last)) => wants_last = true,
            Some((option, takes)) => {
                end = end.max(find_value(text, at + option.len(), *takes, secrets).unwrap_or(end));
                // Any later `-p` belongs to the command that it runs.
                programs.retain(|program| *program != "sshpass");
            }
            None if wants_last && text[at - 1] == b' ' => match values::read(text, at) {
                Some(value) => (end, last) = (value.range.end, Some(value.range)),
                None => break,
            },
            None => {}
        }
        at = skip_blanks(text, end);
    }
    secrets.extend(last.filter(|last| !is_placeholder(&text[last.clone()])));
    Some(at)
}

/// Quotes are not followed, so a lone `&` may be in a URL, and `;` in a header.
fn ends_command(rest: &[u8], has_headers: bool) -> bool {
    matches!(
        rest,
        [] | [b'\n', ..] | [b'\\', b'n', ..] | [b'&', b'&', ..] | [b'|', b' ', ..]
    ) || !has_headers && rest.starts_with(b"; ")
}

/// The value of the option that ends at `at`.
fn find_value(text: &[u8], at: usize, takes: Takes, secrets: &mut Secrets) -> Option<usize> {
    let start = match takes {
        Takes::Attached => at,
        _ => skip_blanks(text, at + usize::from(text.get(at) == Some(&b'='))),
    };
    let mut secret = values::read(text, start)?.range;
    if takes == Takes::Pair {
        secret.start = secret
            .end
            .min(skip(&text[..secret.end], secret.start, |byte| byte != b':') + 1);
    }
    let (shown, end) = (&text[secret.clone()], secret.end);
    let is_ports = shown.contains(&b':') && shown.split(|byte| *byte == b':').all(is_number);
    secrets.extend((!is_ports && !is_placeholder(shown)).then_some(secret));
    Some(end)
}

/// `echo SECRET | reader`.
pub fn find_piped(cue: Cue, secrets: &mut Secrets) -> Option<usize> {
    let (text, mut at) = (cue.text, skip_blanks(cue.text, cue.end()));
    let is_quote = |byte: u8| b"\\\"'".contains(&byte);
    let after = |value: &values::ValueSpan| {
        skip_blanks(
            text,
            skip(text, value.range.end, |it| value.is_quoted && is_quote(it)),
        )
    };
    let first = values::peek(text, at)?;
    if matches!(text[first.range.clone()], [b'-', _] | [b'%', b's', ..]) {
        at = after(&first);
    }
    let value = values::read(bounded(text, at, 8 * JUDGED), at)?;
    let pipe = Some(after(&value)).filter(|pipe| text.get(*pipe) == Some(&b'|'))?;
    let reader = &bounded(text, pipe, 2 * JUDGED)[pipe + 1..];
    let is_end = |at: &usize| {
        b";&|".contains(&reader[*at]) || reader[*at] == b'\n' && !reader[..*at].ends_with(b"\\")
    };
    let reader = &reader[..(0..reader.len()).find(is_end).unwrap_or(reader.len())];
    let is_read = READERS
        .iter()
        .any(|sign| memchr::memmem::find(reader, sign.as_bytes()).is_some());
    secrets.extend((is_read && !is_placeholder(&text[value.range.clone()])).then_some(value.range));
    is_read.then_some(pipe)
}
