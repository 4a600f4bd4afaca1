//! Globs with `{a,b}` alternatives, on words and on relative paths.

use std::borrow::Cow;

use glob::{MatchOptions, Pattern};

use crate::model::path;

const MAX_ALTERNATIVES: usize = 4096;
const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Matches a whole word, in which `*` also crosses `/`.
pub fn glob_matches(pattern: &str, text: &str, ignore_case: bool) -> bool {
    if !ignore_case && !text.starts_with(literal_prefix(pattern)) {
        return false;
    }
    if !pattern.contains('{') {
        return matches_without_braces(pattern, text, ignore_case, false);
    }
    could_match(pattern, text, ignore_case)
        && expand_braces(pattern).iter().any(|pattern| matches_without_braces(pattern, text, ignore_case, false))
}

/// Whether `text` holds the fixed texts of some alternative of `pattern`, which may have braces.
///
/// The guards try hundreds of alternatives on each word and file, and this rules nearly all out without expanding them.
pub fn could_match(pattern: &str, text: &str, ignore_case: bool) -> bool {
    if ignore_case {
        return !text.is_ascii() || could_match(&pattern.to_lowercase(), &text.to_lowercase(), false);
    }
    // A class has no fixed text, in a path `..` takes some away, and Windows has other spellings for a path.
    let is_respelt = path::is_on_windows(text) && (pattern.contains("mnt/") || pattern.contains("cygdrive/"));
    if pattern.contains(['[', '\\']) || pattern.contains("..") || is_respelt {
        return true;
    }
    // For each open brace: whether all before it was found, and whether an earlier alternative was.
    let (mut open, mut found) = (Vec::new(), true);
    let mut start = 0;
    for (at, mark) in pattern.bytes().chain([b'/']).enumerate() {
        if !matches!(mark, b'*' | b'?' | b'/' | b' ' | b'{' | b',' | b'}') {
            continue;
        }
        let piece = &pattern[start..at];
        found = found && (matches!(piece, "" | "." | "~") || text.contains(piece));
        start = at + 1;
        match (mark, open.last_mut()) {
            (b'{', _) => open.push((found, false)),
            (b',', Some((before, earlier))) => (*earlier, found) = (*earlier || found, *before),
            (b'}', Some(_)) => found |= open.pop().is_some_and(|(_, earlier)| earlier),
            _ => {}
        }
    }
    found
}

pub(super) fn matches_without_braces(pattern: &str, text: &str, ignore_case: bool, is_path: bool) -> bool {
    if ignore_case {
        return matches_without_braces(&pattern.to_lowercase(), &text.to_lowercase(), false, is_path);
    }
    if !pattern.contains(WILDCARDS) {
        return pattern == text;
    }
    holds_every_literal(pattern, text) && compiled_matches(pattern, text, is_path)
}

/// Spares most texts the compiling of the pattern. What follows a `[` is left to the real matcher.
fn holds_every_literal(pattern: &str, text: &str) -> bool {
    let before_class = pattern.split('[').next().unwrap_or_default();
    before_class.split(['*', '?', '/']).all(|literal| text.contains(literal))
}

fn compiled_matches(pattern: &str, text: &str, is_path: bool) -> bool {
    let options = MatchOptions { require_literal_separator: is_path, ..MatchOptions::new() };
    // A malformed pattern can only come from a setting's value here, and then stands for itself.
    compile(pattern, is_path).map_or(pattern == text, |compiled| compiled.matches_with(text, options))
}

/// `**` means more than `*` only as a whole part of a path.
fn compile(pattern: &str, is_path: bool) -> Result<Pattern, glob::PatternError> {
    let parts = pattern.split('/').map(|part| {
        let mut part = part.to_owned();
        while part.contains("**") && !(is_path && part == "**") {
            part = part.replace("**", "*");
        }
        part
    });
    Pattern::new(&parts.collect::<Vec<_>>().join("/"))
}

pub fn check_glob(pattern: &str) -> Result<(), String> {
    if !pattern.contains(['[', '{']) {
        return Ok(());
    }
    let alternatives = expand_braces(pattern);
    if alternatives.len() >= MAX_ALTERNATIVES {
        return Err(format!("its braces give more than {MAX_ALTERNATIVES} alternatives"));
    }
    alternatives.iter().try_for_each(|pattern| compile(pattern, false).map(drop).map_err(|error| error.msg.to_owned()))
}

/// What every match starts with.
pub fn literal_prefix(pattern: &str) -> &str {
    &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())]
}

/// Braces without a comma, as in `stash@{0}`, stand for themselves.
pub fn expand_braces(pattern: &str) -> Vec<Cow<'_, str>> {
    let mut done = Vec::new();
    let mut pending = vec![Cow::Borrowed(pattern)];
    while done.len() < MAX_ALTERNATIVES
        && let Some(pattern) = pending.pop()
    {
        match innermost_group(&pattern) {
            Some((open, close)) => {
                let (before, after) = (&pattern[..open], &pattern[close + 1..]);
                let choices = pattern[open + 1..close].rsplit(',');
                pending.extend(choices.map(|choice| Cow::Owned([before, choice, after].concat())));
            }
            None => done.push(pattern),
        }
    }
    done
}

fn innermost_group(pattern: &str) -> Option<(usize, usize)> {
    let mut open = Vec::new();
    for (at, byte) in pattern.bytes().enumerate() {
        match byte {
            b'{' => open.push(at),
            b'}' => match open.pop() {
                Some(start) if pattern[start..at].contains(',') => return Some((start, at)),
                _ => {}
            },
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn braces_nest_and_need_a_comma() {
        assert!(glob_matches("{a,b{c,d}}*", "bd/x", false));
        assert!(glob_matches("stash@{0}", "stash@{0}", false));
        assert!(!glob_matches("{a,b}", "A", false));
        assert!(glob_matches("{a,b}", "A", true));
    }

    proptest! {
        #[test]
        fn the_shortcuts_agree_with_spelling_out_the_braces(pattern in r"([ab ~.*?{},]|\{a,b\*\}){0,7}", text in "[ab ~.,{}]{0,4}") {
            let plain = expand_braces(&pattern).iter().any(|one| compiled_matches(one, &text, false));
            prop_assert_eq!(glob_matches(&pattern, &text, false), plain);
        }

        #[test]
        fn the_shortcuts_agree_with_the_glob_crate(
            pattern in r"([ab./*?]|\[ab\]|\*\*/){0,6}", text in "[ab./]{0,6}", is_path: bool,
        ) {
            let plain = compiled_matches(&pattern, &text, is_path);
            prop_assert_eq!(matches_without_braces(&pattern, &text, false, is_path), plain);
            prop_assert!(is_path || glob_matches(&pattern, &text, false) == plain);
        }
    }
}
