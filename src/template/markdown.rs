//! Template functions that put someone else's text into a Markdown document without changing the document around it.

use std::collections::HashMap;

/// Deeper lines are indented code, or lie inside a list.
const MAX_BLOCK_INDENT: usize = 3;

/// As one inline code span.
pub(super) fn code(text: &str) -> String {
    let text = text.replace(['\n', '\r'], " ");
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    let (ticks, gap) = (
        "`".repeat(longest + 1),
        if longest > 0 || text.is_empty() {
            " "
        } else {
            ""
        },
    );
    [&ticks, gap, &text, gap, &ticks].concat()
}

pub(super) fn blockquote(text: &str) -> String {
    let quoted = |line: &str| {
        if line.is_empty() {
            ">".to_owned()
        } else {
            format!("> {line}")
        }
    };
    with_plain_newlines(text)
        .lines()
        .map(quoted)
        .collect::<Vec<_>>()
        .join("\n")
}

/// Lists, emphasis and code stay as they are. Headings and HTML are escaped, and an open fence is closed.
pub(super) fn prose(text: &str) -> String {
    let text = with_plain_newlines(text);
    let mut lines: Vec<String> = Vec::new();
    let mut open: Option<(String, &str)> = None;
    let (mut in_list, mut follows_text) = (false, false);
    for line in text.lines() {
        let rest = line.trim_start_matches(' ');
        let indent = line.len() - rest.len();
        if let Some((margin, opening)) = &open {
            // Left of its fence, a line would end the list that holds the fence, and the code with it.
            lines.push(if indent < margin.len() && !rest.is_empty() {
                [margin, rest].concat()
            } else {
                line.into()
            });
            let may_close = indent <= MAX_BLOCK_INDENT + if in_list { margin.len() } else { 0 };
            if may_close
                && fence(rest).is_some_and(|it| it.starts_with(opening) && it == rest.trim_end())
            {
                open = None;
            }
        } else if rest.trim().is_empty() || indent > MAX_BLOCK_INDENT && !in_list && !follows_text {
            follows_text = false;
            lines.push(line.into());
        } else {
            let (marks, content) = line.split_at(line.len() - inside_containers(line).len());
            let is_item = marks.contains(|mark| !matches!(mark, ' ' | '\t' | '>'));
            in_list = is_item || in_list && (indent > 1 || follows_text);
            let may_open = !marks.contains('>') && (in_list || indent <= MAX_BLOCK_INDENT);
            open = fence(content)
                .filter(|_| may_open)
                .map(|opening| (" ".repeat(marks.len()), opening));
            let is_label = marks.trim().is_empty() && is_bold_word(content.trim_end());
            let escape = if is_label || is_heading(content.trim_end(), follows_text && !is_item) {
                "\\"
            } else {
                ""
            };
            follows_text = open.is_none();
            lines.push(if follows_text {
                [marks, escape, &without_html(content)].concat()
            } else {
                line.into()
            });
        }
    }
    lines.extend(open.map(|(margin, opening)| margin + opening));
    lines.join("\n")
}

/// Without the indent and the marks of lists and quotations.
fn inside_containers(mut line: &str) -> &str {
    loop {
        line = line.trim_start_matches([' ', '\t', '>']);
        let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
        let marks: &[char] = if unnumbered.len() < line.len() {
            &['.', ')']
        } else {
            &['-', '+', '*']
        };
        match unnumbered
            .strip_prefix(marks)
            .filter(|item| item.starts_with([' ', '\t']))
        {
            Some(item) => line = item,
            None => return line,
        }
    }
}

/// Escapes tags outside code spans, and any backtick whose span would run on into the next line.
fn without_html(line: &str) -> String {
    let pieces = || {
        line.as_bytes()
            .chunk_by(|left, right| (*left == b'`') == (*right == b'`'))
    };
    let last_of_length: HashMap<usize, usize> = pieces()
        .enumerate()
        .filter(|(_, piece)| piece[0] == b'`')
        .map(|(index, run)| (run.len(), index))
        .collect();
    let (mut safe, mut span, mut is_escaped) = (Vec::with_capacity(line.len()), None, false);
    for (index, piece) in pieces().enumerate() {
        let ticks = (piece[0] == b'`').then_some(piece.len());
        if span.is_some()
            || !is_escaped && ticks.is_some_and(|length| last_of_length[&length] > index)
        {
            span = if span == ticks { None } else { span.or(ticks) };
            safe.extend(piece);
            continue;
        }
        for (at, byte) in piece.iter().enumerate() {
            let starts_tag = |next: &u8| next.is_ascii_alphabetic() || b"/!?".contains(next);
            if !is_escaped
                && (*byte == b'`' || *byte == b'<' && piece.get(at + 1).is_some_and(starts_tag))
            {
                safe.push(b'\\');
            }
            safe.push(*byte);
            is_escaped = *byte == b'\\' && !is_escaped;
        }
    }
    String::from_utf8_lossy(&safe).into_owned()
}

fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn fence(line: &str) -> Option<&str> {
    let mark = line
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some(run)
}

/// A heading, or the underline of one.
fn is_heading(line: &str, follows_text: bool) -> bool {
    let is_underline = !line.is_empty()
        && ['=', '-']
            .iter()
            .any(|mark| line.trim_matches(*mark).is_empty());
    line.starts_with('#')
        && line
            .trim_start_matches('#')
            .chars()
            .next()
            .is_none_or(char::is_whitespace)
        || is_underline && follows_text
}

/// Alone on a line, it would pass for one of the document's own labels.
fn is_bold_word(line: &str) -> bool {
    let word = line
        .strip_prefix("**")
        .and_then(|rest| rest.strip_suffix("**"));
    word.is_some_and(|word| word.chars().all(char::is_alphabetic))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_span_outlasts_the_backticks_in_it() {
        assert_eq!(
            ["ls", "echo `date`", "a\n``b"].map(code),
            ["`ls`", "`` echo `date` ``", "``` a ``b ```"]
        );
    }

    #[test]
    fn every_line_of_a_quotation_is_quoted() {
        assert_eq!(blockquote("a\r\n\r\nb\r# c"), "> a\n>\n> b\n> # c");
    }

    #[test]
    fn prose_keeps_its_own_markup() {
        let text = "**Two** fixes, #12:\n\n- one\n  ```sh\n  # comment\n  ```\n\n---\n\n````\n```\n<a>\n````\n    # code";
        assert_eq!(prose(text), text);
    }

    #[test]
    fn prose_cannot_start_a_section_or_swallow_the_next() {
        for (text, expected) in [
            ("## Title", "\\## Title"),
            ("Title\n---", "Title\n\\---"),
            (
                "- ## a\n> 1. # b\n- c\n    - # d",
                "- \\## a\n> 1. \\# b\n- c\n    - \\# d",
            ),
            (
                "a <img src=x> `<b>` \\<i> 1 < 2",
                "a \\<img src=x> `<b>` \\<i> 1 < 2",
            ),
            ("`a\nb <i> \\`<b>`", "\\`a\nb \\<i> \\`\\<b>\\`"),
            (
                "1. ```\n   <a>\n   ```\n<b>",
                "1. ```\n   <a>\n   ```\n\\<b>",
            ),
            ("**User**", "\\**User**"),
            ("<!-- hidden", "\\<!-- hidden"),
            ("~~~~\ncode\n~~~", "~~~~\ncode\n~~~\n~~~~"),
            ("- a\n  ```\n## Title", "- a\n  ```\n  ## Title\n  ```"),
            ("```a``` b\n# Title", "```a``` b\n\\# Title"),
        ] {
            assert_eq!(prose(text), expected);
        }
    }
}
