//! The parts of one word as written: bare text, quoted text and expansions.

use std::borrow::Cow;

use crate::analyse::escapes::unescape;
use crate::analyse::limits;

#[derive(Debug, PartialEq)]
pub enum Part<'w> {
    Bare(&'w str),
    Quoted(Cow<'w, str>),
    Expansion { kind: Expansion<'w>, written: &'w str, quoted: bool },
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
    let literal = |text: &'w str| if quoted { Part::Quoted(text.into()) } else { Part::Bare(text) };
    let (mut start, mut at) = (0, 0);
    while at < bytes.len() {
        let is_special = match (bytes[at], bytes.get(at + 1)) {
            (b'\\', Some(next)) => !quoted || b"$`\\\n".contains(next) || (*next == b'"' && quoting == Quoting::Double),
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
        let mut expansion = |kind| parts.push(Part::Expansion { kind, written, quoted });
        match written.as_bytes() {
            [b'\\', b'\n'] => {}
            [b'\\', ..] => parts.push(Part::Quoted(inside(1, 0).into())),
            [b'\'', ..] => parts.push(Part::Quoted(inside(1, 1).into())),
            [b'$', b'\'', ..] => parts.push(Part::Quoted(unescape(inside(2, 1)).into())),
            [b'"', b'"'] | [b'$', b'"', b'"'] => parts.push(Part::Quoted("".into())),
            [b'"', ..] => push_parts(inside(1, 1), Quoting::Double, parts)?,
            [b'$', b'"', ..] => push_parts(inside(2, 1), Quoting::Double, parts)?,
            [b'`', ..] => expansion(Expansion::Command(unescape_backquoted(inside(1, 1), quoting))),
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
    let is_escaped = |next: &char| matches!(next, '$' | '`' | '\\') || (*next == '"' && quoting == Quoting::Double);
    let mut chars = body.chars().peekable();
    std::iter::from_fn(|| {
        chars.next().map(|next| chars.next_if(|after| next == '\\' && is_escaped(after)).unwrap_or(next))
    })
    .collect()
}

/// Where the escape, quote or expansion that starts at `at` ends; one byte on if none starts there.
pub fn construct_end(text: &str, at: usize, depth: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    if depth > 2 * limits::DEPTH {
        return None;
    }
    match bytes[at..] {
        [b'\\', _, ..] => Some(text.ceil_char_boundary(at + 2)),
        [b'\'', ..] => Some(at + 2 + memchr::memchr(b'\'', &bytes[at + 1..])?),
        [b'$', b'\'', ..] => closed_by(b'\'', text, at + 2, b"\\", depth),
        [b'`', ..] => closed_by(b'`', text, at + 1, b"\\", depth),
        [b'"', ..] => closed_by(b'"', text, at + 1, b"\\$`", depth),
        [b'$', b'"', ..] => closed_by(b'"', text, at + 2, b"\\$`", depth),
        [b'$', b'{', ..] => closed_by(b'}', text, at + 2, b"\\$`\"'", depth),
        [b'$' | b'<' | b'>', b'(', ..] => parentheses_end(text, at + 1, depth),
        [b'$', next, ..] if next.is_ascii_alphabetic() || next == b'_' => Some(
            at + 1 + bytes[at + 1..].iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count(),
        ),
        [b'$', next, ..] if next.is_ascii_digit() || b"@*#?$!-".contains(&next) => Some(at + 2),
        _ => Some(at + 1),
    }
}

/// Just past the next `close` that is outside the constructs that begin with one of `openers`.
fn closed_by(close: u8, text: &str, mut at: usize, openers: &[u8], depth: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    while *bytes.get(at)? != close {
        let is_lone_dollar = close == b'"' && matches!(bytes[at..], [b'$', b'"' | b'\'', ..]);
        at = if openers.contains(&bytes[at]) && !is_lone_dollar { construct_end(text, at, depth + 1)? } else { at + 1 };
    }
    Some(at + 1)
}

/// Just past the `)` that closes the commands after the `(` at `open`.
fn parentheses_end(text: &str, open: usize, depth: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut heredocs: Vec<(String, bool)> = Vec::new();
    let (mut at, mut nesting, mut cases) = (open + 1, 0, 0usize);
    // In arithmetic, `<<` and `#` are operators.
    let mut arithmetic_from = (bytes[open - 1] == b'(').then_some(0);
    let mut starts_command = true;
    loop {
        let byte = *bytes.get(at)?;
        let starts_word = b" \t\n;&|()".contains(&bytes[at - 1]);
        let keyword = |word: &str| {
            starts_command
                && bytes[at..].starts_with(word.as_bytes())
                && bytes.get(at + word.len()).is_some_and(|next| b" \t\n;)".contains(next))
        };
        let mut end = at + 1;
        let mut keeps_position = false;
        match bytes[at..] {
            [b')', ..] if nesting > 0 => {
                arithmetic_from = arithmetic_from.filter(|from| *from < nesting);
                nesting -= 1;
            }
            [b')', ..] if cases == 0 => return Some(end),
            [b'(', ..] => {
                nesting += 1;
                arithmetic_from = arithmetic_from.or((bytes[at - 1] == b'(').then_some(nesting));
            }
            [b'#', ..] if starts_word && arithmetic_from.is_none() => end = at + memchr::memchr(b'\n', &bytes[at..])?,
            [b'<', b'<', b'<', ..] => end = at + 3,
            [b'<', b'<', ..] if arithmetic_from.is_none() => {
                end = heredoc_delimiter(text, at + 2, depth, &mut heredocs)?
            }
            [b'\n', ..] => {
                end =
                    heredocs.drain(..).try_fold(end, |at, (delimiter, tabs)| heredoc_end(text, at, &delimiter, tabs))?
            }
            _ if keyword("case") => cases += 1,
            _ if keyword("esac") => cases = cases.saturating_sub(1),
            _ => match ["then", "else", "do", "{", "!"].into_iter().find(|word| keyword(word)) {
                Some(word) => (end, keeps_position) = (at + word.len(), true),
                None => end = construct_end(text, at, depth + 1)?,
            },
        }
        starts_command = keeps_position || b"\n;&|()".contains(&byte) || (starts_command && b" \t".contains(&byte));
        at = end;
    }
}

/// Notes the delimiter that follows `<<`, and returns where it ends.
fn heredoc_delimiter(text: &str, at: usize, depth: usize, heredocs: &mut Vec<(String, bool)>) -> Option<usize> {
    let strips_tabs = text[at..].starts_with('-');
    let start = text.len() - text[at + usize::from(strips_tabs)..].trim_start_matches([' ', '\t']).len();
    let mut end = start;
    while !b" \t\n;&|()<>".contains(text.as_bytes().get(end)?) {
        end = construct_end(text, end, depth + 1)?;
    }
    heredocs.push((text[start..end].replace(['\'', '"', '\\'], ""), strips_tabs));
    Some(end)
}

/// Where the delimiter that ends the heredoc at `at` ends. A `)` may follow it on its line.
fn heredoc_end(text: &str, mut at: usize, delimiter: &str, strips_tabs: bool) -> Option<usize> {
    for line in text[at..].split_inclusive('\n') {
        let unindented = if strips_tabs { line.trim_start_matches('\t') } else { line };
        match unindented.strip_prefix(delimiter) {
            Some("\n") => return Some(at + line.len()),
            Some(rest) if rest.starts_with(')') => return Some(at + line.len() - rest.len()),
            _ => at += line.len(),
        }
    }
    None
}
