//! Globs with `{a,b}` alternatives, on words and on relative paths.

use glob::{MatchOptions, Pattern};

use super::braces::{MAX_ALTERNATIVES, alternatives_for, expand_braces};

const WILDCARDS: [char; 3] = ['*', '?', '['];

/// Matches a whole word, in which `*` also crosses `/`.
pub fn glob_matches(pattern: &str, text: &str, ignore_case: bool) -> bool {
    if !ignore_case && !could_start(pattern, text, None) {
        return false;
    }
    if !pattern.contains('{') {
        return matches_without_braces(pattern, text, ignore_case, false);
    }
    let alternatives = alternatives_for(pattern, text, ignore_case);
    alternatives
        .iter()
        .any(|pattern| matches_without_braces(pattern, text, ignore_case, false))
}

/// Whether `text` starts as the pattern does, up to its first wildcard or `stop`, or with a choice of its first braces.
///
/// Most patterns that an event meets are lists of names, and this turns those down at a glance.
pub fn could_start(pattern: &str, text: &str, stop: Option<u8>) -> bool {
    let fits = |pattern: &[u8], text: &[u8]| {
        let mut literal = pattern.iter().take_while(|byte| {
            !matches!(**byte, b'*' | b'?' | b'[' | b'{') && Some(**byte) != stop
        });
        literal.try_fold(0, |at, byte| (text.get(at) == Some(byte)).then_some(at + 1))
    };
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let Some(length) = fits(pattern, text) else {
        return false;
    };
    let Some(group) = pattern[length..].strip_prefix(b"{") else {
        return true;
    };
    match memchr::memchr2(b'{', b'}', group)
        .filter(|end| group[*end] == b'}')
        .map(|end| &group[..end])
    {
        Some(choices) if choices.contains(&b',') => choices
            .split(|byte| *byte == b',')
            .any(|choice| fits(choice, &text[length..]).is_some()),
        _ => true,
    }
}

pub(super) fn matches_without_braces(
    pattern: &str,
    text: &str,
    ignore_case: bool,
    is_path: bool,
) -> bool {
    if ignore_case {
        return matches_without_braces(
            &pattern.to_lowercase(),
            &text.to_lowercase(),
            false,
            is_path,
        );
    }
    if !pattern.contains(WILDCARDS) {
        return pattern == text;
    }
    holds_every_literal(pattern, text) && compiled_matches(pattern, text, is_path)
}

/// Spares most texts the compiling of the pattern. What follows a `[` is left to the real matcher.
fn holds_every_literal(pattern: &str, text: &str) -> bool {
    let before_class = pattern.split('[').next().unwrap_or_default();
    before_class
        .split(['*', '?', '/'])
        .all(|literal| text.contains(literal))
}

fn compiled_matches(pattern: &str, text: &str, is_path: bool) -> bool {
    let options = MatchOptions {
        require_literal_separator: is_path,
        ..MatchOptions::new()
    };
    // A malformed pattern can only come from a setting's value here, and then stands for itself.
    compile(pattern, is_path).map_or(pattern == text, |compiled| {
        compiled.matches_with(text, options)
    })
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
        return Err(format!(
            "its braces give more than {MAX_ALTERNATIVES} alternatives"
        ));
    }
    alternatives.iter().try_for_each(|pattern| {
        compile(pattern, false)
            .map(drop)
            .map_err(|error| error.msg.to_owned())
    })
}

/// What every match starts with.
pub fn literal_prefix(pattern: &str) -> &str {
    &pattern[..pattern.find(['*', '?', '[', '{']).unwrap_or(pattern.len())]
}

/// It has no wildcard and no braces, so it matches only itself.
pub fn is_literal(pattern: &str) -> bool {
    literal_prefix(pattern).len() == pattern.len()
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
        fn the_shortcuts_agree_with_spelling_out_the_braces(pattern in r"([ab ~.*?{},]|\{a,b\*\}|\[[!\]]?[ab,]\]|[\[\]]){0,7}", text in "[ab ~.,{}]{0,4}") {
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
