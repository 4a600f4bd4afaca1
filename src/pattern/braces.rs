//! Spelling out the `{a,b}` alternatives of a glob. Braces without a comma, as in `stash@{0}`, stand for themselves.

use std::borrow::Cow;
use std::ops::Range;

use crate::model::path;

pub(super) const MAX_ALTERNATIVES: usize = 4096;

pub fn expand_braces(pattern: &str) -> Vec<Cow<'_, str>> {
    expand(pattern, |_| true)
}

/// Only those whose fixed texts are all in `text`.
///
/// The guards try hundreds of alternatives on each word and file, and this rules nearly all out without building them.
pub fn alternatives_for<'p>(pattern: &'p str, text: &str, ignore_case: bool) -> Vec<Cow<'p, str>> {
    // In a path `..` takes fixed text away, and Windows has other spellings for one.
    let is_respelt =
        || path::is_on_windows(text) && (pattern.contains("mnt/") || pattern.contains("cygdrive/"));
    let folds_beyond_ascii = ignore_case && !(text.is_ascii() && pattern.is_ascii());
    let is_unusual = memchr::memchr2(b'[', b'\\', pattern.as_bytes()).is_some()
        && (pattern.contains('\\') || !has_plain_classes(pattern));
    let climbs = memchr::memchr_iter(b'.', pattern.as_bytes())
        .any(|at| pattern.as_bytes().get(at + 1) == Some(&b'.'));
    if is_unusual || climbs || is_respelt() || folds_beyond_ascii {
        return expand_braces(pattern);
    }
    let folded = |text| {
        if ignore_case {
            Cow::Owned(str::to_ascii_lowercase(text))
        } else {
            Cow::Borrowed(text)
        }
    };
    let text = folded(text);
    let haystack = Haystack::new(&text);
    let could_match = |part: &str| match ignore_case {
        true => haystack.holds_texts_of(&part.to_ascii_lowercase()),
        false => haystack.holds_texts_of(part),
    };
    if could_match(pattern) {
        expand(pattern, could_match)
    } else {
        Vec::new()
    }
}

fn expand(pattern: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Cow<'_, str>> {
    let (mut done, mut pending) = (Vec::new(), vec![Cow::Borrowed(pattern)]);
    while done.len() < MAX_ALTERNATIVES
        && let Some(pattern) = pending.pop()
    {
        let Some(marks) = outermost_group(&pattern) else {
            done.push(pattern);
            continue;
        };
        let (before, after) = (&pattern[..marks[0]], &pattern[marks[marks.len() - 1] + 1..]);
        let choices = marks
            .windows(2)
            .rev()
            .map(|pair| &pattern[pair[0] + 1..pair[1]])
            .filter(|choice| is_wanted(choice));
        pending.extend(choices.map(|choice| Cow::Owned([before, choice, after].concat())));
    }
    done
}

/// Where its opening brace, its own commas and its closing brace are.
fn outermost_group(pattern: &str) -> Option<Vec<usize>> {
    let (mut open, mut group): (Vec<Vec<usize>>, _) = (Vec::new(), None);
    for (at, byte) in pattern.bytes().enumerate().skip(pattern.find('{')?) {
        if byte == b'{' {
            open.push(vec![at]);
        } else if let (b',' | b'}', Some(marks)) = (byte, open.last_mut()) {
            marks.push(at);
            if byte == b'}' {
                group = open.pop().filter(|marks| marks.len() > 2).or(group);
            }
            if open.is_empty() && group.is_some() {
                break;
            }
        }
    }
    group
}

/// Each `[` opens a class that ends at the next `]`, with no brace or comma on the way.
fn has_plain_classes(pattern: &str) -> bool {
    let is_plain = |class: &str| !matches!(class, "" | "!") && !class.contains(['{', ',', '}']);
    pattern.split('[').skip(1).all(|rest| {
        rest.split_once(']')
            .is_some_and(|(class, _)| is_plain(class))
    })
}

/// A text, with a filter of its pairs of bytes that spares most searches.
struct Haystack<'t> {
    text: &'t str,
    pairs: [bool; 256],
}

fn pair_slot(pair: &[u8]) -> usize {
    pair[0].wrapping_mul(37).wrapping_add(pair[1]).into()
}

impl<'t> Haystack<'t> {
    fn new(text: &'t str) -> Self {
        let mut pairs = [false; 256];
        text.as_bytes()
            .windows(2)
            .for_each(|pair| pairs[pair_slot(pair)] = true);
        Self { text, pairs }
    }

    fn holds(&self, pattern: &str, piece: Range<usize>) -> bool {
        let bytes = &pattern.as_bytes()[piece.clone()];
        bytes.windows(2).all(|pair| self.pairs[pair_slot(pair)])
            && (matches!(bytes, b"" | b"." | b"~") || self.text.contains(&pattern[piece]))
    }

    /// Whether it holds the fixed texts of some alternative.
    fn holds_texts_of(&self, pattern: &str) -> bool {
        // For each open brace: whether all before it was found, and whether an earlier alternative was.
        let (mut open, mut found, mut start, mut in_class) = (Vec::new(), true, 0, false);
        for (at, mark) in pattern.bytes().enumerate() {
            if !matches!(
                mark,
                b'*' | b'?' | b'/' | b' ' | b'[' | b']' | b'{' | b',' | b'}'
            ) {
                continue;
            }
            found = found && (in_class || self.holds(pattern, start..at));
            start = at + 1;
            match (mark, open.last_mut()) {
                (b'[' | b']', _) => in_class = mark == b'[',
                (b'{', _) => open.push((found, false)),
                (b',', Some((before, earlier))) => (*earlier, found) = (*earlier || found, *before),
                (b'}', Some(_)) => found |= open.pop().is_some_and(|(_, earlier)| earlier),
                (_, None) if !found => return false,
                _ => {}
            }
        }
        // A brace that is never closed is no group, and its commas offer no choice.
        !open.is_empty() || (found && self.holds(pattern, start..pattern.len()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_alternative_comes_once_and_in_order() {
        assert_eq!(
            expand_braces("{a,b{c,d}}{,s}"),
            ["a", "as", "bc", "bcs", "bd", "bds"]
        );
        assert_eq!(expand_braces("@{{a,b}}{"), ["@{a}{", "@{b}{"]);
    }
}
