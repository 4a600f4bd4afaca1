//! Reads the options out of a program's help text.

use hookrules::pattern::Regex;
use serde::Deserialize;

/// An option's line is indented no further than this. A deeper line that starts with a dash is part of a description.
const MAX_INDENT: usize = 8;

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// One option a line, with its value after `=` or a space: `-o, --output FILE   Write to FILE`.
    #[default]
    Columns,
    /// The same, but a long option's value always follows `=`, and a description may follow after only one space.
    Equals,
    /// One option a line, with its default: `-i, --stdin=false:`. The default of a switch is `true` or `false`.
    Defaults,
    /// Options in brackets: `[-46q] [-p port] [--git-dir=<path>]`.
    Synopsis,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    Nothing,
    /// A value, but only if it is attached, as in `--color=never`.
    AttachedValue,
    Value,
}

#[derive(Debug)]
pub struct HelpOption {
    pub spellings: Vec<String>,
    pub takes: Takes,
    pub description: String,
}

pub fn options(help: &str, layout: Layout) -> Vec<HelpOption> {
    match layout {
        Layout::Synopsis => bracketed_options(help),
        _ => listed_options(help, layout),
    }
}

/// The names under each heading that speaks of commands, as in `Available Commands:`.
pub fn subcommands(help: &str) -> Vec<String> {
    let entry = Regex::new(r"^ {2}([a-z][a-z-]*):? +\S").unwrap();
    let mut names = Vec::new();
    let mut lists_commands = false;
    for line in help.lines().filter(|line| !line.is_empty()) {
        if !line.starts_with(' ') {
            let heading = line.to_lowercase();
            let is_heading = line.ends_with(':') || line == line.to_uppercase();
            lists_commands = is_heading && heading.contains("commands") && line.len() < 50;
        } else if lists_commands {
            names.extend(first_groups(&entry, line).into_iter().map(str::to_owned));
        }
    }
    names
}

fn first_groups<'t>(regex: &Regex, text: &'t str) -> Vec<&'t str> {
    let matches = regex.find_all(text).unwrap();
    matches
        .into_iter()
        .map(|found| &text[found.groups[0].1.clone()])
        .collect()
}

/// Splits `--output=FILE` into `--output` and `=FILE`.
fn split_spelling(text: &str) -> Option<(&str, &str)> {
    let name = text.strip_prefix('-')?.trim_start_matches('-');
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_.?#".contains(letter);
    let name_end = name
        .find(|letter| !is_in_name(letter))
        .unwrap_or(name.len());
    let name_length = name[..name_end].trim_end_matches('.').len();
    if name_length == 0 {
        return None;
    }
    Some(text.split_at(text.len() - name.len() + name_length))
}

/// `after` is what follows the spelling, up to the next spelling or the description.
fn takes(spelling: &str, after: &str, layout: Layout) -> Takes {
    if layout == Layout::Defaults && matches!(after.trim_end_matches(':'), "=true" | "=false") {
        return Takes::Nothing;
    }
    if after.starts_with('=') {
        return Takes::Value;
    }
    if after.starts_with('[') || (after.contains("[=") && after.ends_with(']')) {
        return Takes::AttachedValue;
    }
    if after.starts_with(" [") && after.find(']') == Some(after.len() - 1) {
        return Takes::AttachedValue;
    }
    if !after.starts_with(' ') || (layout == Layout::Equals && spelling.starts_with("--")) {
        return Takes::Nothing;
    }
    // A description that follows after one space is longer than any name for a value. psql has `-1 ("one")`.
    let is_prose = after.split_whitespace().count() > 2 || after.starts_with(" (\"");
    let first_word = after.split_whitespace().next().unwrap_or_default();
    let is_placeholder = first_word.contains(['<', '[', '|'])
        || first_word.chars().all(|it| it.is_ascii_uppercase());
    if is_prose && !is_placeholder {
        return Takes::Nothing;
    }
    Takes::Value
}

fn listed_option(line: &str, layout: Layout) -> Option<HelpOption> {
    // Some programs line up `-V,  --version` or `-f file  --file=file` with spaces or tabs.
    let line = line
        .replace(",  -", ", -")
        .replace("  --", ", --")
        .replace("\t\t", "\t")
        .replace("\t-", ", -")
        .replace("[no-]", "");
    let end = ["  ", "\t", " : "]
        .iter()
        .filter_map(|gap| line.find(gap))
        .min()
        .unwrap_or(line.len());
    let mut option = HelpOption {
        spellings: Vec::new(),
        takes: Takes::Nothing,
        description: line[end..].trim().to_owned(),
    };
    for form in line[..end].trim_end().split(", ") {
        let Some((spelling, after)) = split_spelling(form) else {
            break;
        };
        option.spellings.push(spelling.to_owned());
        if option.takes == Takes::Nothing {
            option.takes = takes(spelling, after, layout);
        }
    }
    if option.spellings.is_empty() {
        return None;
    }
    Some(option)
}

fn listed_options(help: &str, layout: Layout) -> Vec<HelpOption> {
    let mut options: Vec<HelpOption> = Vec::new();
    let mut in_description = false;
    for line in help.lines() {
        let text = line.trim();
        let indent = line.len() - line.trim_start().len();
        let is_description =
            indent > MAX_INDENT || (layout == Layout::Defaults && line.starts_with('\t'));
        match listed_option(text, layout) {
            Some(option) if !is_description => {
                options.push(option);
                in_description = true;
            }
            _ if text.is_empty() => in_description = false,
            _ => {
                if in_description && let Some(last) = options.last_mut() {
                    last.description = format!("{} {text}", last.description);
                }
            }
        }
    }
    options
}

fn bracketed_options(help: &str) -> Vec<HelpOption> {
    // An opening bracket, the spellings, and the start of what follows them.
    let bracket = Regex::new(r"[\[(](-[\w-]+(?: ?[|,] ?-[\w-]+)*\)?(?:\[=|=| [^|\s-])?)").unwrap();
    let mut options = Vec::new();
    for text in first_groups(&bracket, help) {
        let forms: Vec<_> = text
            .split(['|', ','])
            .filter_map(|form| split_spelling(form.trim()))
            .collect();
        let Some(&(last, after)) = forms.last() else {
            continue;
        };
        let takes = match after.trim_start_matches(')') {
            "" => Takes::Nothing,
            "[=" => Takes::AttachedValue,
            _ => Takes::Value,
        };
        let mut add = |spellings| {
            options.push(HelpOption {
                spellings,
                takes,
                description: String::new(),
            });
        };
        if forms.len() == 1 && !last.starts_with("--") {
            // `[-46q]` is three switches.
            for letter in last[1..].chars() {
                add(vec![format!("-{letter}")]);
            }
        } else {
            add(forms.iter().map(|(form, _)| (*form).to_owned()).collect());
        }
    }
    options
}

#[test]
fn each_layout_of_help_is_read() {
    let seen = |help: &str, layout| {
        let describe =
            |option: &HelpOption| format!("{} {:?}", option.spellings.join("|"), option.takes);
        Vec::from_iter(options(help, layout).iter().map(describe)).join(", ")
    };
    let columns = "
  -q,  --quiet          say less, unlike
                        --loud LEVEL
  -o, --[no-]out <file>
      --tint[=WHEN]     use colour
  -v, --verbose...      say more";
    assert_eq!(
        seen(columns, Layout::Columns),
        "-q|--quiet Nothing, -o|--out Value, --tint AttachedValue, -v|--verbose Nothing"
    );
    assert_eq!(
        seen("  --fast Go fast\n  --pace=n Go at n", Layout::Equals),
        "--fast Nothing, --pace Value"
    );
    assert_eq!(
        seen(
            "    -i, --in=false:\n\tRead\n    --as='':",
            Layout::Defaults
        ),
        "-i|--in Nothing, --as Value"
    );
    assert_eq!(
        seen(
            "go [-4q] [-p port] [-w|--way <name>] [--to[=<x>]]",
            Layout::Synopsis
        ),
        "-4 Nothing, -q Nothing, -p Value, -w|--way Value, --to AttachedValue"
    );
}
