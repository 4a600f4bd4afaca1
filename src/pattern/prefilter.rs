//! Quick tests that rule out most texts before a glob is compiled. Either may be replaced by `true`.

/// Whether `text` starts as the pattern does, up to its first wildcard or `stop`, or with a choice of its first braces.
///
/// Most patterns that an event meets are lists of names, such as `{rm,mv}`, and this turns those down at a glance.
pub fn could_start(pattern: &str, text: &str, stop: Option<u8>) -> bool {
    let Some(length) = fixed_start_in(pattern.as_bytes(), text.as_bytes(), stop) else {
        return false;
    };
    let Some(choices) = flat_brace_group(&pattern.as_bytes()[length..]) else {
        return true;
    };
    let rest = &text.as_bytes()[length..];
    let mut choices = choices.split(|byte| *byte == b',');
    choices.any(|choice| fixed_start_in(choice, rest, stop).is_some())
}

/// The length of the pattern's fixed start, if `text` starts with that too.
fn fixed_start_in(pattern: &[u8], text: &[u8], stop: Option<u8>) -> Option<usize> {
    for (at, byte) in pattern.iter().enumerate() {
        if matches!(byte, b'*' | b'?' | b'[' | b'{') || Some(*byte) == stop {
            return Some(at);
        }
        if text.get(at) != Some(byte) {
            return None;
        }
    }
    Some(pattern.len())
}

/// The `a,b` of a pattern that starts with `{a,b}`, unless more braces are nested in it.
fn flat_brace_group(pattern: &[u8]) -> Option<&[u8]> {
    let group = pattern.strip_prefix(b"{")?;
    let end = memchr::memchr2(b'{', b'}', group)?;
    let choices = &group[..end];
    if group[end] == b'}' && choices.contains(&b',') {
        Some(choices)
    } else {
        None
    }
}

/// Whether `text` holds each fixed part of a pattern without braces. What follows a `[` is left to the real matcher.
pub fn holds_every_literal(pattern: &str, text: &str) -> bool {
    let before_class = pattern.split('[').next().unwrap_or_default();
    before_class
        .split(['*', '?', '/'])
        .all(|literal| text.contains(literal))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn could_start_rules_out_other_names() {
        assert!(!could_start("git*", "cargo", None));
        assert!(!could_start("g{it,h} *", "go", Some(b' ')));
        assert!(could_start("g{it,h} *", "gh", Some(b' ')));
    }

    #[test]
    fn holds_every_literal_rules_out_a_text_that_lacks_one() {
        assert!(!holds_every_literal("*.lock", "Cargo.toml"));
        assert!(holds_every_literal("*.lock", "Cargo.lock"));
    }
}
