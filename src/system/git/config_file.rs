//! The text of git's configuration files.

use std::fs;
use std::iter::Peekable;
use std::str::Chars;

use crate::model::{GitSetting, without_byte_order_mark};
use crate::system::files::is_missing;

/// The settings in a file, in order; none if it is missing. `None` if it cannot be read or understood.
pub fn read(file: &str) -> Option<Vec<GitSetting>> {
    match fs::metadata(file) {
        Err(error) if is_missing(&error) => Some(Vec::new()),
        // Opening a pipe would never return.
        Ok(found) if found.is_file() => parse(&fs::read_to_string(file).ok()?),
        _ => None,
    }
}

/// From the output of `git config --list -z`.
pub fn from_listing(listing: &str) -> Vec<GitSetting> {
    let setting = |entry: &str| {
        let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
        GitSetting::new(key, value)
    };
    listing.split('\0').filter_map(setting).collect()
}

fn parse(text: &str) -> Option<Vec<GitSetting>> {
    let text = without_byte_order_mark(text).replace("\r\n", "\n");
    let mut input = text.chars().peekable();
    let mut section = String::new();
    let mut settings = Vec::new();
    while let Some(next) = input.next() {
        match next {
            '#' | ';' => skip_line(&mut input),
            '[' => section = section_header(&mut input)?,
            space if space.is_whitespace() => {}
            first if first.is_ascii_alphabetic() => {
                let mut key = format!("{section}.{first}");
                while let Some(next) = input.next_if(|it| it.is_ascii_alphanumeric() || *it == '-')
                {
                    key.push(next);
                }
                settings.push(GitSetting::new(&key, &value(&mut input)?)?);
            }
            _ => return None,
        }
    }
    Some(settings)
}

fn skip_line(input: &mut Peekable<Chars>) {
    input.find(|next| *next == '\n');
}

/// `remote "origin"]` gives `remote.origin`.
fn section_header(input: &mut Peekable<Chars>) -> Option<String> {
    let mut header = String::new();
    loop {
        match input.next()? {
            ']' => return Some(header),
            '"' => break,
            ' ' | '\t' => {}
            '\n' => return None,
            next => header.push(next.to_ascii_lowercase()),
        }
    }
    header.push('.');
    loop {
        match input.next()? {
            '"' => return input.next_if_eq(&']').and(Some(header)),
            '\\' => header.push(input.next()?),
            '\n' => return None,
            next => header.push(next),
        }
    }
}

/// All that follows a name. A name that stands alone is true.
fn value(input: &mut Peekable<Chars>) -> Option<String> {
    while input.next_if(|next| matches!(next, ' ' | '\t')).is_some() {}
    match input.next() {
        None | Some('\n') => return Some("true".to_owned()),
        Some('=') => {}
        Some(_) => return None,
    }
    let mut value = String::new();
    // White space outside quotes counts only between other characters.
    let mut pending_space = String::new();
    let mut in_quotes = false;
    while let Some(next) = input.next() {
        match next {
            '\n' => break,
            '#' | ';' if !in_quotes => {
                skip_line(input);
                break;
            }
            ' ' | '\t' if !in_quotes => {
                if !value.is_empty() {
                    pending_space.push(next);
                }
                continue;
            }
            _ => value.extend(pending_space.drain(..)),
        }
        match next {
            '"' => in_quotes = !in_quotes,
            '\\' => match input.next()? {
                '\n' => {}
                'n' => value.push('\n'),
                't' => value.push('\t'),
                'b' => value.push('\u{8}'),
                escaped @ ('"' | '\\') => value.push(escaped),
                _ => return None,
            },
            _ => value.push(next),
        }
    }
    if in_quotes { None } else { Some(value) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::system::git::run::query;

    #[test]
    fn a_file_is_read_as_git_reads_it() {
        let text = "\u{feff}# note\n[Push]\n\tDefault = upstream ; why\r\n\
            [remote \"My.\\\"Fork\"] mirror\n  push = \"+a: #b\"  c \n\
            [branch.Main]\nmerge=refs/\\\nheads/x\n[alias]\nempty =\nlines = a\\nb\\\\";
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path().to_str().unwrap();
        let file = format!("{folder}/config");
        fs::write(&file, text).unwrap();
        let listing = query(folder, &["config", "--list", "-z", "--file", &file]).unwrap();
        assert_eq!(from_listing(&listing).len(), 6);
        assert_eq!(read(&file), Some(from_listing(&listing)));
    }

    #[test]
    fn a_broken_file_is_not_taken_for_an_empty_one() {
        for text in ["[push", "[a]\nb = \"c", "[a]\nb c", "[a \"b]\n", "= x"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
