//! Secrets that are given to a name: in settings, code, options, headers and prose.

use super::cue::{
    Cue, Secrets, bounded, contains, ends_with, is_one_of, is_word_byte, skip, skip_blanks,
    starts_with,
};
use super::names::{self, SecretName};
use super::values::{
    self, JUDGED, MIN_SECRET, ValueSpan, ends_line, is_code, is_number, is_odd, is_placeholder,
    is_random,
};

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `NAME=value`, `--name value` or `<name>value`: whatever follows is the value.
    Tight,
    /// `name = value` or `name: value`, which may also be code or the start of a sentence.
    Loose,
    /// `"name": value`, where a text would be quoted.
    Field,
    /// `name value` or `name is value`, which is mostly prose.
    Prose,
}

pub fn find(cue: Cue, secrets: &mut Secrets) -> Option<usize> {
    let text = cue.text;
    let name = names::around(cue)?;
    let (mut separator, mut at) = separator(text, &name)?;
    if separator != Separator::Prose {
        match cue.word {
            "cookie" if text[name.end] == b':' => return find_cookies(text, at, secrets),
            "authorization" => {
                (separator, at) =
                    after_scheme(text, at).map_or((separator, at), |at| (Separator::Tight, at))
            }
            _ => {}
        }
    }
    let value = values::peek(text, at)?;
    if is_placeholder(&text[value.range.clone()]) || !is_secret(cue, &name, separator, &value) {
        return None;
    }
    let mut secret = values::read(text, at)?.range;
    if separator == Separator::Field && !value.is_quoted {
        secret.end = skip(text, at, |byte| byte.is_ascii_digit());
    }
    secrets.push(secret.clone());
    Some(secret.end)
}

/// The separator after a name, and where the value starts.
fn separator(text: &[u8], name: &SecretName) -> Option<(Separator, usize)> {
    let closed = skip_closers(text, name.end);
    let at = skip_blanks(text, closed);
    let loose = if text[name.end..closed].contains(&b'"') {
        Separator::Field
    } else {
        Separator::Loose
    };
    let (separator, end) = match text[at..] {
        [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        [b'=', b'=', b'=', ..] => (Separator::Field, at + 3),
        [b'=' | b'!', b'=', ..] => (Separator::Field, at + 2),
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (loose, at + 2),
        [b'=', ..] if at == name.end => (Separator::Tight, at + 1),
        [b'=', ..] => (loose, at + 1),
        [b':', b'*', b'*', ..] => (loose, at + 3),
        [b':', ..] => (loose, after_type(text, at + 1).unwrap_or(at + 1)),
        [b'>', ..] if text[..name.end - name.whole.len()].ends_with(b"<") => {
            (Separator::Tight, at + 1)
        }
        _ if let Some(end) = after_value_label(text, at) => (Separator::Loose, end),
        [b'|', b' ', ..] => (Separator::Prose, at + 1),
        [b'i', b's', b' ' | b':', ..] => (Separator::Prose, at + 3),
        _ if at == closed => return None,
        [first, ..] if name.whole.starts_with(b"-") && closed == name.end && first != b'-' => {
            (Separator::Tight, at)
        }
        _ => (Separator::Prose, at),
    };
    let start = skip_blanks(text, end);
    // `TOKEN= make` gives it no value.
    Some((
        if separator == Separator::Tight && start > end {
            Separator::Loose
        } else {
            separator
        },
        start,
    ))
}

/// Past what closes a name in `["name"]` or `**name**`.
fn skip_closers(text: &[u8], mut at: usize) -> usize {
    loop {
        let next = skip(text, at, |byte| byte == b'\\');
        match text.get(next) {
            Some(b'"' | b'\'' | b'`' | b']' | b'*') => at = next + 1,
            _ => return at,
        }
    }
}

/// Past the `string =` of `name: string = value`.
fn after_type(text: &[u8], at: usize) -> Option<usize> {
    let end = skip(bounded(text, at, 32), at, |byte| {
        byte.is_ascii_alphabetic() || b" &'<>[]|?".contains(&byte)
    });
    text[end - 1..].starts_with(b" = ").then_some(end + 1)
}

/// Past the label in `"name": "NAME", "value": …`, in its YAML and in its XML.
fn after_value_label(text: &[u8], at: usize) -> Option<usize> {
    let mut label = at + if text[at..].starts_with(br"\n") { 2 } else { 0 };
    label = skip(bounded(text, label, JUDGED), label, |byte| {
        byte.is_ascii_whitespace() || b",\"'\\".contains(&byte)
    });
    if !starts_with(&text[label..], "value") {
        return None;
    }
    let end = skip_closers(text, label + "value".len());
    matches!(text.get(end), Some(b':' | b'=')).then_some(end + 1)
}

/// Past the `Basic` of a header.
fn after_scheme(text: &[u8], at: usize) -> Option<usize> {
    let start = values::peek(text, at)?.range.start;
    let end = skip(bounded(text, start, JUDGED), start, is_word_byte);
    let credentials = values::peek(text, end + usize::from(text.get(end) == Some(&b' ')))?.range;
    let is_scheme =
        is_one_of(&text[start..end], "basic bearer token") || is_random(&text[credentials.clone()]);
    (is_scheme && credentials.start == end + 1 && text[end] == b' ').then_some(end + 1)
}

fn find_cookies(text: &[u8], at: usize, secrets: &mut Secrets) -> Option<usize> {
    let first = skip(bounded(text, at, JUDGED), at, |byte| {
        is_word_byte(byte) || byte == b'.'
    });
    if text.get(first) != Some(&b'=') {
        return None;
    }
    let end = skip(text, first, |byte| !b"\r\n\"'`\\".contains(&byte));
    secrets.push(at..end);
    Some(end)
}

fn is_secret(cue: Cue, name: &SecretName, separator: Separator, value: &ValueSpan) -> bool {
    let text = cue.text;
    let shown = &text[value.range.clone()];
    if !value.is_quoted {
        if separator == Separator::Field {
            let digits = skip(shown, 0, |byte| byte.is_ascii_digit());
            let is_whole = shown.get(digits).is_none_or(|byte| b",}]".contains(byte));
            return name.is_sure
                && is_whole
                && digits >= if name.is_password { 4 } else { MIN_SECRET };
        }
        let is_variable =
            separator == Separator::Tight && !name.whole.iter().any(u8::is_ascii_lowercase);
        let is_passed_on = shown == name.whole;
        let is_count = !name.is_password && is_number(shown) && shown.len() < MIN_SECRET;
        if is_count || is_passed_on || !is_variable && is_code(shown) {
            return false;
        }
    }
    let is_folder = cue.word == "pwd" && matches!(shown, [b'/' | b'~', ..] | [_, b':', ..]);
    let is_test_result = name.whole == b"PASS" && separator != Separator::Tight && !value.is_quoted;
    if is_folder || is_test_result {
        return false;
    }
    if !name.is_sure {
        let is_assigned = separator != Separator::Prose || cue.word == "bearer";
        return is_assigned && !shown.contains(&b' ') && is_random(shown);
    }
    match separator {
        Separator::Tight => {
            !name.whole.starts_with(b"-") || !is_one_of(shown, "option flag argument and or is to")
        }
        Separator::Field => true,
        Separator::Loose => {
            value.is_quoted || is_odd(shown) || shown.is_ascii() && ends_line(text, value.range.end)
        }
        Separator::Prose if value.is_quoted => {
            let is_literal = name.is_password && text[value.range.start - 1] != b'`';
            is_literal || !shown.contains(&b' ') && is_odd(shown)
        }
        Separator::Prose => {
            let is_next_setting = shown
                .windows(2)
                .any(|pair| pair[0] == b'=' && pair[1] != b'=');
            shown.is_ascii() && is_odd(shown) && !is_next_setting || is_in_netrc(cue)
        }
    }
}

fn is_in_netrc(cue: Cue) -> bool {
    let before = cue.before(JUDGED);
    let mut words = before
        .split(u8::is_ascii_whitespace)
        .filter(|word| !word.is_empty());
    cue.word == "password"
        && words
            .nth_back(1)
            .is_some_and(|word| ends_with(word, "login"))
        && (contains(before, "machine ") || contains(before, "default"))
}
