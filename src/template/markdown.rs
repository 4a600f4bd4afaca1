//! Template functions that put someone else's text into a Markdown document without changing the document around it.

/// Deeper lines are indented code, or lie inside a list.
const MAX_BLOCK_INDENT: usize = 3;

/// As one inline code span.
pub(super) fn code(text: &str) -> String {
    let text = text.replace(['\n', '\r'], " ");
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or_default();
    let (ticks, gap) = ("`".repeat(longest + 1), if longest > 0 || text.is_empty() { " " } else { "" });
    [&ticks, gap, &text, gap, &ticks].concat()
}

pub(super) fn blockquote(text: &str) -> String {
    let quoted = |line: &str| if line.is_empty() { ">".to_owned() } else { format!("> {line}") };
    with_plain_newlines(text).lines().map(quoted).collect::<Vec<_>>().join("\n")
}

/// Lists, emphasis and code stay as they are. Headings and HTML blocks are escaped, and an open fence is closed.
pub(super) fn prose(text: &str) -> String {
    let text = with_plain_newlines(text);
    let mut lines: Vec<String> = Vec::new();
    let mut open: Option<(&str, &str)> = None;
    for line in text.lines() {
        let (indent, rest) = line.split_at(line.len() - line.trim_start_matches(' ').len());
        let starts_block = indent.len() <= MAX_BLOCK_INDENT;
        let follows_text = lines.last().is_some_and(|last| !last.trim().is_empty());
        lines.push(match open {
            Some((margin, opening)) => {
                if starts_block && fence(rest).is_some_and(|it| it.starts_with(opening) && it == rest.trim_end()) {
                    open = None;
                }
                // Left of its fence, a line would end the list that holds the fence, and the code with it.
                if indent.len() < margin.len() && !rest.is_empty() { [margin, rest].concat() } else { line.to_owned() }
            }
            None if starts_block && gives_structure(rest.trim_end(), follows_text) => [indent, "\\", rest].concat(),
            None => {
                open = fence(rest).filter(|_| starts_block).map(|opening| (indent, opening));
                line.to_owned()
            }
        });
    }
    lines.extend(open.map(|(margin, opening)| [margin, opening].concat()));
    lines.join("\n")
}

fn with_plain_newlines(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

fn fence(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !(mark == '`' && info.contains('`'))).then_some(run)
}

/// A heading, the underline of one, one bold word as a label, or the start of HTML.
fn gives_structure(line: &str, follows_text: bool) -> bool {
    let is_heading =
        line.starts_with('#') && line.trim_start_matches('#').chars().next().is_none_or(char::is_whitespace);
    let is_underline = !line.is_empty() && ['=', '-'].iter().any(|mark| line.trim_matches(*mark).is_empty());
    let label = line.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    is_heading
        || (is_underline && follows_text)
        || label.is_some_and(|word| word.chars().all(char::is_alphabetic))
        || line.starts_with('<')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_span_outlasts_the_backticks_in_it() {
        assert_eq!(["ls", "echo `date`", "a\n``b"].map(code), ["`ls`", "`` echo `date` ``", "``` a ``b ```"]);
    }

    #[test]
    fn every_line_of_a_quotation_is_quoted() {
        assert_eq!(blockquote("a\r\n\r\nb\r# c"), "> a\n>\n> b\n> # c");
    }

    #[test]
    fn prose_keeps_its_own_markup() {
        let text =
            "**Two** fixes, #12:\n\n- one\n  ```sh\n  # comment\n  ```\n\n---\n\n````\n```\n<a>\n````\n    # code";
        assert_eq!(prose(text), text);
    }

    #[test]
    fn prose_cannot_start_a_section_or_swallow_the_next() {
        for (text, expected) in [
            ("## Title", "\\## Title"),
            ("Title\n---", "Title\n\\---"),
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
