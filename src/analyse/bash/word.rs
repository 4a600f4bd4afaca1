//! The parts of one word as written: bare text, quoted text and expansions.

use std::borrow::Cow;

use super::scan::{construct_end, parentheses_end};
use crate::analyse::escapes::unescape;

#[derive(Debug, PartialEq)]
pub enum Part<'w> {
    Bare(&'w str),
    Quoted(Cow<'w, str>),
    Expansion {
        kind: Expansion<'w>,
        written: &'w str,
        quoted: bool,
    },
}

#[derive(Debug, PartialEq)]
pub enum Expansion<'w> {
    /// What follows `$`, without any braces.
    Parameter(&'w str),
    Command(Cow<'w, str>),
    /// `<(…)` or `>(…)`.
    Process(&'w str),
    Arithmetic(&'w str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    None,
    Double,
    Heredoc,
}

/// `None` if a quote or an expansion does not end.
pub fn parts(text: &str, quoting: Quoting) -> Option<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    push_parts(text, quoting, &mut parts)?;
    Some(parts)
}

fn push_parts<'w>(text: &'w str, quoting: Quoting, parts: &mut Vec<Part<'w>>) -> Option<()> {
    let bytes = text.as_bytes();
    let quoted = quoting != Quoting::None;
    let literal = |text: &'w str| {
        if quoted {
            Part::Quoted(text.into())
        } else {
            Part::Bare(text)
        }
    };
    let (mut start, mut at) = (0, 0);
    while at < bytes.len() {
        let is_special = match (bytes[at], bytes.get(at + 1)) {
            (b'\\', Some(next)) => {
                !quoted || b"$`\\\n".contains(next) || (*next == b'"' && quoting == Quoting::Double)
            }
            (b'$', Some(b'\'' | b'"')) | (b'\'' | b'"', _) | (b'<' | b'>', Some(b'(')) => !quoted,
            (b'$', Some(next)) => next.is_ascii_alphanumeric() || b"_{(@*#?$!-".contains(next),
            (byte, _) => byte == b'`',
        };
        if !is_special {
            at += 1;
            continue;
        }
        parts.extend((start < at).then(|| literal(&text[start..at])));
        let end = construct_end(text, at, 0)?;
        let written = &text[at..end];
        let inside = |open: usize, close: usize| &written[open..written.len() - close];
        let mut expansion = |kind| {
            parts.push(Part::Expansion {
                kind,
                written,
                quoted,
            })
        };
        match written.as_bytes() {
            [b'\\', b'\n'] => {}
            [b'\\', ..] => parts.push(Part::Quoted(inside(1, 0).into())),
            [b'\'', ..] => parts.push(Part::Quoted(inside(1, 1).into())),
            [b'$', b'\'', ..] => parts.push(Part::Quoted(unescape(inside(2, 1)).into())),
            [b'"', b'"'] | [b'$', b'"', b'"'] => parts.push(Part::Quoted("".into())),
            [b'"', ..] => push_parts(inside(1, 1), Quoting::Double, parts)?,
            [b'$', b'"', ..] => push_parts(inside(2, 1), Quoting::Double, parts)?,
            [b'`', ..] => expansion(Expansion::Command(unescape_backquoted(
                inside(1, 1),
                quoting,
            ))),
            [b'$', b'(', b'(', ..] if parentheses_end(written, 2, 0) == Some(written.len() - 1) => {
                expansion(Expansion::Arithmetic(inside(3, 2)));
            }
            [b'$', b'(', ..] => expansion(Expansion::Command(inside(2, 1).into())),
            [b'$', b'{', ..] => expansion(Expansion::Parameter(inside(2, 1))),
            [b'$', ..] => expansion(Expansion::Parameter(inside(1, 0))),
            _ => expansion(Expansion::Process(inside(2, 1))),
        }
        (start, at) = (end, end);
    }
    parts.extend((start < at).then(|| literal(&text[start..])));
    Some(())
}

fn unescape_backquoted(body: &str, quoting: Quoting) -> Cow<'_, str> {
    let is_escaped = |next: &char| {
        matches!(next, '$' | '`' | '\\') || (*next == '"' && quoting == Quoting::Double)
    };
    let mut chars = body.chars().peekable();
    std::iter::from_fn(|| {
        chars.next().map(|next| {
            chars
                .next_if(|after| next == '\\' && is_escaped(after))
                .unwrap_or(next)
        })
    })
    .collect()
}
