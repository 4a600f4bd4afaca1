//! Word expansion, in the shell's order: braces, `~`, substitutions, splitting, globs.

use std::ops::Range;
use std::rc::Rc;

use super::Shell;
use super::braces;
use super::word::{Expansion, Part, Quoting, parts};
use crate::analyse::analysis::{assignment, cost};
use crate::analyse::disk::Change;
use crate::analyse::limits;
use crate::analyse::output::Output;
use crate::analyse::wildcard::{is_pattern, push_literal};
use crate::model::{Word, path};

/// A word that is expanded but for globs, which depend on the folder.
#[derive(Clone)]
pub struct Field {
    pub word: Word,
    pub pattern: Option<String>,
}

/// The fields that one word is becoming.
#[derive(Default)]
struct Fields {
    done: Vec<Field>,
    current: Option<Word>,
    /// The stretches of `current` that were not quoted and may be patterns.
    open: Vec<Range<usize>>,
}

impl Fields {
    fn push(&mut self, text: &str, known: bool, quoted: bool) {
        let word = self.current.get_or_insert_with(|| Word::known(""));
        if !quoted && is_pattern(text) {
            self.open
                .push(word.text.len()..word.text.len() + text.len());
        }
        word.text.push_str(text);
        word.known &= known;
    }

    fn end_field(&mut self) {
        let Some(word) = self.current.take() else {
            return;
        };
        let mut pattern = String::new();
        let mut at = 0;
        for open in self.open.drain(..) {
            push_literal(&mut pattern, &word.text[at..open.start]);
            pattern.push_str(&word.text[open.clone()]);
            at = open.end;
        }
        let pattern = (at > 0).then(|| {
            push_literal(&mut pattern, &word.text[at..]);
            pattern
        });
        self.done.push(Field { word, pattern });
    }
}

impl Shell<'_, '_> {
    pub fn expand_words(&mut self, words: &[&str]) -> Vec<Word> {
        let fields = self.fields(words);
        let cwd = self.state.context.cwd.clone();
        self.glob(fields, cwd.as_deref())
    }

    pub fn glob(&mut self, fields: Vec<Field>, cwd: Option<&str>) -> Vec<Word> {
        let mut words = Vec::with_capacity(fields.len());
        for Field { word, pattern } in fields {
            match pattern.filter(|_| !self.state.context.remote) {
                Some(pattern) => words.append(&mut self.analysis.glob(&word, &pattern, cwd)),
                None => words.push(word),
            }
        }
        words
    }

    pub fn fields(&mut self, words: &[&str]) -> Vec<Field> {
        let mut fields = Fields {
            done: Vec::with_capacity(words.len()),
            ..Fields::default()
        };
        for word in words {
            if !self.analysis.spend(word.len() + limits::WORD_COST) {
                break;
            }
            if !word.contains('{') {
                self.push_word(word, Quoting::None, true, &mut fields);
                fields.end_field();
                continue;
            }
            let choices = braces::expand(word).unwrap_or_else(|limit| {
                self.analysis.pass(limit);
                vec![format!("${{braces}}{word}")]
            });
            for choice in &choices {
                if self.analysis.spend(choice.len() + limits::WORD_COST) {
                    self.push_word(choice, Quoting::None, true, &mut fields);
                    fields.end_field();
                }
            }
        }
        fields.done
    }

    /// Expands text that is neither split nor globbed, as in an assignment or a heredoc.
    pub fn expand_text(&mut self, text: &str, quoting: Quoting) -> Word {
        self.expand_pattern(text, quoting).word
    }

    pub fn expand_pattern(&mut self, text: &str, quoting: Quoting) -> Field {
        let mut fields = Fields::default();
        if self.analysis.spend(text.len()) {
            self.push_word(text, quoting, false, &mut fields);
        }
        fields.end_field();
        fields.done.pop().unwrap_or(Field {
            word: Word::known(""),
            pattern: None,
        })
    }

    fn push_word(&mut self, word: &str, quoting: Quoting, splits: bool, fields: &mut Fields) {
        if !word.contains([
            '$', '`', '\\', '\'', '"', '~', '<', '>', ' ', '\t', '\n', ';',
        ]) {
            return fields.push(word, true, quoting != Quoting::None);
        }
        let Some(parts) = parts(word, quoting) else {
            self.analysis.unreadable(word, super::parser::UNENDED);
            return fields.push(word, false, true);
        };
        for (index, part) in parts.iter().enumerate() {
            match part {
                Part::Bare(text)
                    if splits && text.contains([' ', '\t', '\n', ';']) && !text.contains('(') =>
                {
                    // The parser has taken more than one word for one, and may have hidden a command so.
                    self.analysis
                        .unreadable(word, "it has syntax that is not understood");
                    fields.push(text, false, true);
                }
                Part::Bare(text) if index == 0 => self.push_tilde(text, parts.len() == 1, fields),
                Part::Bare(text) => fields.push(text, true, false),
                Part::Quoted(text) => {
                    fields.push(text, !(self.has_holes && text.contains('$')), true)
                }
                Part::Expansion {
                    kind,
                    written,
                    quoted,
                } => {
                    let values = self.expansion(kind, written, *quoted);
                    self.push_values(&values, *quoted, splits, fields);
                }
            }
        }
    }

    /// The bare start of a word, where `~` may stand for a folder.
    fn push_tilde(&mut self, text: &str, is_whole: bool, fields: &mut Fields) {
        let start = assignment(&Word::known(text)).map_or(0, |(name, _)| name.len() + 1);
        let (before, rest) = text.split_at(start);
        let end = rest.find('/').or(is_whole.then_some(rest.len()));
        let Some((user, after)) = end
            .map(|end| rest.split_at(end))
            .and_then(|(user, after)| Some((user.strip_prefix('~')?, after)))
        else {
            return fields.push(text, true, false);
        };
        let variable = |name| {
            self.variable(name)
                .and_then(|values| values.first().cloned())
        };
        let folder = match user {
            _ if self.state.context.remote => None,
            "" => variable("HOME").or_else(|| Some(Word::unknown("~"))),
            "+" => variable("PWD"),
            "-" => variable("OLDPWD"),
            _ => self.home_of(user).map(Word::known),
        };
        let Some(folder) = folder else {
            return fields.push(text, true, false);
        };
        fields.push(before, true, true);
        fields.push(&folder.text, folder.known, true);
        fields.push(after, true, false);
    }

    /// Homes are taken to lie side by side.
    fn home_of(&self, user: &str) -> Option<String> {
        let home = self.analysis.places.home.as_deref()?;
        match user {
            _ if path::file_name(home) == user => Some(home.to_owned()),
            "root" => Some("/root".to_owned()),
            _ if !user.starts_with(|first: char| first.is_ascii_lowercase()) => None,
            _ => Some(path::join(
                path::parent(home)
                    .filter(|homes| !path::is_root(homes))
                    .unwrap_or("/home"),
                user,
            )),
        }
    }

    fn push_values(&mut self, values: &[Word], quoted: bool, splits: bool, fields: &mut Fields) {
        if !self.analysis.spend(cost(values)) {
            return fields.push("${rest}", false, true);
        }
        let separators = if quoted || !splits {
            String::new()
        } else {
            self.separators()
        };
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                if splits {
                    fields.end_field()
                } else {
                    fields.push(" ", true, true)
                }
            }
            if quoted || !splits || !value.known {
                fields.push(&value.text, value.known, quoted || !value.known);
            } else {
                for (index, text) in value
                    .text
                    .split(|next| separators.contains(next))
                    .enumerate()
                {
                    if index > 0 && self.analysis.spend(limits::WORD_COST) {
                        fields.end_field();
                    }
                    if !text.is_empty() {
                        fields.push(text, true, false);
                    }
                }
            }
            if let Some(word) = fields
                .current
                .as_mut()
                .filter(|word| value.sweeps_folder && word.text == value.text)
            {
                word.sweeps_folder = true;
            }
        }
    }

    pub fn separators(&self) -> String {
        let set = self
            .state
            .variables
            .get("IFS")
            .and_then(|variable| variable.values.first()?.value());
        set.filter(|set| set.len() <= limits::WORD_COST)
            .unwrap_or(" \t\n")
            .to_owned()
    }

    fn expansion(&mut self, kind: &Expansion, written: &str, quoted: bool) -> Rc<Vec<Word>> {
        let one =
            |word: Option<Word>| Rc::new(vec![word.unwrap_or_else(|| Word::unknown(written))]);
        if !self.analysis.enter() {
            return one(None);
        }
        let values = match kind {
            Expansion::Parameter(body) => self.parameter(body, quoted).unwrap_or_else(|| one(None)),
            Expansion::Arithmetic(text) => {
                self.arithmetic(text, Quoting::Heredoc);
                one(None)
            }
            Expansion::Command(line) => {
                let output = self.substitute(line);
                let text = self
                    .analysis
                    .text(&output)
                    .filter(|text| text.known || text.text.contains(['$', '`']));
                one(text.map(|mut text| {
                    text.text.truncate(text.text.trim_end_matches('\n').len());
                    text
                }))
            }
            Expansion::Process(line) => {
                let output = self.substitute(line);
                let file = format!("/dev/fd/{}", 63 + self.analysis.actions.commands.len());
                self.analysis
                    .disk
                    .apply(&file, Change::File(Rc::new(output)));
                one(Some(Word::known(file)))
            }
        };
        self.analysis.leave();
        values
    }

    fn substitute(&mut self, line: &str) -> Output {
        // `$(< file)` is short for `$(cat < file)`.
        let with_cat = line
            .trim_start()
            .starts_with('<')
            .then(|| format!("cat {line}"));
        let line = with_cat.as_deref().unwrap_or(line);
        self.hidden(|shell| shell.subshell(|shell| shell.source(line, &Output::Unknown)))
            .output
    }

    /// Runs the substitutions in a test or in arithmetic, and forgets the variables that it may change.
    pub fn arithmetic(&mut self, text: &str, quoting: Quoting) {
        let expanded = self.expand_text(text, quoting);
        if quoting == Quoting::Heredoc
            && ["=", "++", "--"]
                .iter()
                .any(|operator| expanded.text.contains(operator))
        {
            self.analysis.actions.has_unlisted_effects = true;
            for name in text.split(|next: char| !next.is_ascii_alphanumeric() && next != '_') {
                if self.state.variables.contains_key(name) {
                    self.set(name, vec![Word::unknown(format!("${{{name}}}"))]);
                }
            }
        }
    }
}
