//! Changes to a skeleton that steer the parser round its faults with zsh. Each byte stays where it was.

use super::scan::parentheses_end;

/// The words that a subshell or a pattern of `case` may follow.
const KEYWORDS: &[&str] = &[
    "if", "then", "elif", "else", "while", "until", "do", "time", "in", "coproc",
];
const LONGEST_GROUP: usize = 1024;

/// Blanks the `(a|b)` of zsh's `rm (a|b).txt`, which the parser would take for a subshell after `rm`.
pub fn without_glob_groups(mut skeleton: String) -> String {
    let mut searched = 0;
    while let Some(found) = skeleton[searched..].find('(') {
        let open = searched + found;
        searched = open + 1;
        if let Some(length) = glob_group_length(&skeleton.as_bytes()[open..])
            && is_among_arguments(&skeleton[..open])
        {
            skeleton.replace_range(open..open + length, &"_".repeat(length));
        }
    }
    skeleton
}

/// `text` starts with a `(`. `None` unless that holds choices, and nothing that ends a word.
fn glob_group_length(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.iter().enumerate().take(LONGEST_GROUP) {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 1 => return text[..at].contains(&b'|').then_some(at + 1),
            b')' => depth -= 1,
            b' ' | b'\t' | b'\n' | b';' | b'&' | b'<' | b'>' => return None,
            _ => {}
        }
    }
    None
}

fn is_among_arguments(before: &str) -> bool {
    let before = before.trim_end_matches([' ', '\t']);
    let last_word = before
        .rsplit([' ', '\t', '\n', ';', '&', '|', '(', ')', '{'])
        .next()
        .unwrap_or_default();
    !last_word.is_empty()
        && last_word != "!"
        && !last_word.ends_with('=')
        && !KEYWORDS.contains(&last_word)
}

pub fn respelt_for_zsh(skeleton: &str) -> String {
    // These only tell zsh to overwrite a file whatever its options say.
    let plain_redirects = skeleton
        .replace(">!", "> ")
        .replace(">>|", ">> ")
        .replace("&>|", "&> ")
        .replace(">&!", ">& ");
    let plain_heads = with_braces_for_subshell_bodies(plain_redirects);
    // To zsh, the brace in `{ rm $1 } a.txt` ends the group though no `;` comes before it.
    let mut respelt = String::with_capacity(skeleton.len());
    for piece in plain_heads.split_inclusive(" }") {
        match piece.strip_suffix(" }") {
            Some(before)
                if !before
                    .trim_end_matches([' ', '\t'])
                    .ends_with([';', '&', '\n', '{']) =>
            {
                respelt.extend([before, ";}"])
            }
            _ => respelt.push_str(piece),
        }
    }
    respelt
}

/// The parser loses its way after `name() ( … )`. A body is parsed when it is called, so here any group can stand for it.
fn with_braces_for_subshell_bodies(mut skeleton: String) -> String {
    let mut searched = 0;
    while let Some(head) = skeleton[searched..].find("() (") {
        let open = searched + head + "() ".len();
        let Some(end) = parentheses_end(&skeleton, open, 0) else {
            break;
        };
        if let Some(length) = (end - open)
            .checked_sub("{ ;}".len())
            .filter(|length| *length > 0)
        {
            skeleton.replace_range(open..end, &format!("{{ {};}}", "%".repeat(length)));
        }
        searched = end;
    }
    skeleton
}
