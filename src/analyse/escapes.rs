//! Backslash escapes, as C, `printf`, `$'…'` and most languages share them.

pub fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push_str(before);
        let (meant, length) = escape(after).unwrap_or(('\\', 0));
        plain.push(meant);
        rest = &after[length..];
    }
    plain + rest
}

/// The character that the text after a backslash stands for, and how many bytes say so.
fn escape(text: &str) -> Option<(char, usize)> {
    let number = |start: usize, most: usize, radix: u32| {
        let digits = text[start..]
            .chars()
            .take(most)
            .take_while(|digit| digit.is_digit(radix))
            .count();
        let code = u32::from_str_radix(&text[start..start + digits], radix).ok()?;
        Some((char::from_u32(code)?, start + digits))
    };
    let meant = match text.chars().next()? {
        'x' => return number(1, 2, 16),
        'u' => return number(1, 4, 16),
        'U' => return number(1, 8, 16),
        '0'..='7' => return number(0, 3, 8),
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'v' => '\x0b',
        same @ ('\\' | '\'' | '"' | '`') => same,
        _ => return None,
    };
    Some((meant, 1))
}
