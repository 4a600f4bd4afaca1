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
enum Link {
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
    let (text, name) = (cue.text, names::around(cue)?);
    let (mut link, mut at) = link(text, &name)?;
    if link != Link::Prose {
        match cue.word {
            "cookie" if text[name.end] == b':' => return find_cookies(text, at, secrets),
            "authorization" => {
                (link, at) = after_scheme(text, at).map_or((link, at), |at| (Link::Tight, at))
            }
            _ => {}
        }
    }
    let value = values::peek(text, at)?;
    if is_placeholder(&text[value.range.clone()]) || !is_secret(cue, &name, link, &value) {
        return None;
    }
    let mut secret = values::read(text, at)?.range;
    if link == Link::Field && !value.is_quoted {
        secret.end = skip(text, at, |byte| byte.is_ascii_digit());
    }
    secrets.push(secret.clone());
    Some(secret.end)
}

/// The link after a name, and where the value starts.
fn link(text: &[u8], name: &SecretName) -> Option<(Link, usize)> {
    let closed = skip_closers(text, name.end);
    let at = skip_blanks(text, closed);
    let loose = if text[name.end..closed].contains(&b'"') {
        Link::Field
    } else {
        Link::Loose
    };
    let (link, end) = match text[at..] {
        [b':', b':', ..] | [b':', b'/', b'/', ..] => return None,
        [b'=', b'=', b'=', ..] => (Link::Field, at + 3),
        [b'=' | b'!', b'=', ..] => (Link::Field, at + 2),
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (loose, at + 2),
        [b'=', ..] if at == name.end => (Link::Tight, at + 1),
        [b'=', ..] => (loose, at + 1),
        [b':', b'*', b'*', ..] => (loose, at + 3),
        [b':', ..] => (loose, after_type(text, at + 1).unwrap_or(at + 1)),
        [b'>', ..] if text[..name.end - name.whole.len()].ends_with(b"<") => (Link::Tight, at + 1),
        _ if let Some(end) = after_value_label(text, at) => (Link::Loose, end),
        [b'|', b' ', ..] => (Link::Prose, at + 1),
        [b'i', b's', b' ' | b':', ..] => (Link::Prose, at + 3),
        _ if at == closed => return None,
        [first, ..] if name.whole.starts_with(b"-") && closed == name.end && first != b'-' => {
            (Link::Tight, at)
        }
        _ => (Link::Prose, at),
    };
    let start = skip_blanks(text, end);
    // `TOKEN= make` gives it no value.
    Some((
        if link == Link::Tight && start > end {
            Link::Loose
        } else {
            link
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
    let end =
        starts_with(&text[label..], "value").then(|| skip_closers(text, label + "value".len()))?;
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
    (text.get(first) == Some(&b'=')).then(|| {
        let end = skip(text, first, |byte| !b"\r\n\"'`\\".contains(&byte));
        secrets.push(at..end);
        end
    })
}

fn is_secret(cue: Cue, name: &SecretName, link: Link, value: &ValueSpan) -> bool {
    let (text, shown) = (cue.text, &cue.text[value.range.clone()]);
    if !value.is_quoted {
        if link == Link::Field {
            let digits = skip(shown, 0, |byte| byte.is_ascii_digit());
            let is_whole = shown.get(digits).is_none_or(|byte| b",}]".contains(byte));
            return name.is_sure
                && is_whole
                && digits >= if name.is_password { 4 } else { MIN_SECRET };
        }
        let is_variable = link == Link::Tight && !name.whole.iter().any(u8::is_ascii_lowercase);
        let is_passed_on = shown == name.whole;
        let is_count = !name.is_password && is_number(shown) && shown.len() < MIN_SECRET;
        if is_count || is_passed_on || !is_variable && is_code(shown) {
            return false;
        }
    }
    let is_folder = cue.word == "pwd" && matches!(shown, [b'/' | b'~', ..] | [_, b':', ..]);
    let is_test_result = name.whole == b"PASS" && link != Link::Tight && !value.is_quoted;
    if is_folder || is_test_result {
        return false;
    }
    if !name.is_sure {
        let is_linked = link != Link::Prose || cue.word == "bearer";
        return is_linked && !shown.contains(&b' ') && is_random(shown);
    }
    match link {
        Link::Tight => {
            !name.whole.starts_with(b"-") || !is_one_of(shown, "option flag argument and or is to")
        }
        Link::Field => true,
        Link::Loose => {
            value.is_quoted || is_odd(shown) || shown.is_ascii() && ends_line(text, value.range.end)
        }
        Link::Prose if value.is_quoted => {
            let is_literal = name.is_password && text[value.range.start - 1] != b'`';
            is_literal || !shown.contains(&b' ') && is_odd(shown)
        }
        Link::Prose => {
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
