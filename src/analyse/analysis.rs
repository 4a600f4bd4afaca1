//! The analysis of one tool call: what has been found so far, and how much work is left to spend.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::disk::Disk;
use super::limits::{self, Limit};
use super::search::Search;
use crate::model::{Actions, Places, Programs, Reveals, Unreadable, Word, World, path};

pub struct Analysis<'a> {
    pub places: &'a Places,
    pub programs: &'a dyn Programs,
    pub world: &'a dyn World,
    pub disk: Disk<'a>,
    pub actions: Actions,
    /// The source of each shell function, by name.
    pub functions: BTreeMap<String, Rc<str>>,
    /// By the absolute form of the word that stands for the search's results.
    pub searches: BTreeMap<String, Rc<Search>>,
    /// The paths that the line has read so far, each with the index of its first read.
    pub read: BTreeMap<String, usize>,
    /// The index of the first file operation of the running pipeline, whose stages all start at once.
    pub pipeline_start: Option<usize>,
    real_project: OnceCell<String>,
    work_left: usize,
    depth: usize,
    passed: Option<Limit>,
}

/// Where and how a command runs.
#[derive(Clone, Debug, Default)]
pub struct Context {
    /// `None` if it is not known, or not on this machine.
    pub cwd: Option<String>,
    pub remote: bool,
    /// Its paths are read as Windows reads them.
    pub windows: bool,
    /// The folder on the other machine, if the line has changed to one.
    pub remote_cwd: Option<String>,
    pub via: Vec<String>,
    /// The variables that the line sets for it.
    pub env: Vec<(String, Word)>,
    pub requires: Option<usize>,
    pub reveals: Reveals,
}

impl<'a> Analysis<'a> {
    pub fn new(
        places: &'a Places,
        programs: &'a dyn Programs,
        world: &'a dyn World,
        disk: Disk<'a>,
    ) -> Self {
        Self {
            places,
            programs,
            world,
            disk,
            actions: Actions::default(),
            functions: BTreeMap::new(),
            searches: BTreeMap::new(),
            read: BTreeMap::new(),
            pipeline_start: None,
            real_project: OnceCell::new(),
            work_left: limits::WORK,
            depth: 0,
            passed: None,
        }
    }

    /// The context in which the call starts.
    pub fn start(&self) -> Context {
        Context {
            cwd: Some(self.places.cwd.clone()),
            windows: self.places.on_windows(),
            reveals: Reveals::Both,
            ..Context::default()
        }
    }

    /// Where the project's folder is once links are followed.
    pub fn real_project(&self) -> &str {
        self.real_project
            .get_or_init(|| path::real(self.world, &self.places.project))
    }

    /// Has `read` analyse the whole text of the call, within the limits.
    pub fn within_limits(&mut self, text: &str, read: impl FnOnce(&mut Self)) {
        if text.len() > limits::LINE_BYTES {
            self.pass(Limit::Length);
        } else {
            self.work_left += text.len() * limits::WORK_PER_BYTE;
            read(self);
        }
        if let Some(limit) = self.passed.take() {
            self.unreadable(text, limit.to_string());
        }
    }

    pub fn unreadable(&mut self, text: &str, why: impl Into<String>) {
        if self
            .actions
            .unreadable
            .last()
            .is_none_or(|last| last.text != text)
        {
            self.actions.unreadable.push(Unreadable {
                text: text.to_owned(),
                why: why.into(),
            });
        }
    }

    pub fn pass(&mut self, limit: Limit) {
        self.passed.get_or_insert(limit);
    }

    /// Whether this much work may still be done.
    pub fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work.max(1));
        if self.work_left == 0 {
            self.pass(Limit::Work);
        }
        self.work_left > 0
    }

    /// Whether a loop can take another turn and leave enough for the rest of the line.
    pub fn has_work_to_spare(&self) -> bool {
        self.work_left > limits::WORK / 2
    }

    /// Goes one level deeper, unless that passes a limit. [`Self::leave`] comes back.
    pub fn enter(&mut self) -> bool {
        if self.depth == limits::DEPTH {
            self.pass(Limit::Depth);
            return false;
        }
        let entered = self.spend(limits::WORD_COST);
        self.depth += usize::from(entered);
        entered
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Notes that the `previous` stage of a pipeline feeds the commands from `start` on, and returns those.
    pub fn pipe(&mut self, previous: Range<usize>, start: usize) -> Range<usize> {
        let commands = &mut self.actions.commands;
        let own = start..commands.len();
        for command in commands[previous.clone()]
            .iter_mut()
            .filter(|command| command.piped_to.is_empty())
        {
            command.piped_to = own.clone();
        }
        for command in commands[own.clone()]
            .iter_mut()
            .filter(|command| command.piped_from.is_empty())
        {
            command.piped_from = previous.clone();
        }
        own
    }
}

/// The work of copying these words.
pub fn cost<'w>(words: impl IntoIterator<Item = &'w Word>) -> usize {
    words
        .into_iter()
        .map(|word| word.text.len() + limits::WORD_COST)
        .sum()
}

/// A word with this text, known if `origin` is.
pub fn derived(origin: &Word, text: impl Into<String>) -> Word {
    Word {
        text: text.into(),
        known: origin.known,
        ..Word::default()
    }
}

/// A piece cut from `origin`. Even from an unknown word it is known, if it holds no expansion.
pub fn piece(origin: &Word, text: &str) -> Word {
    Word {
        text: text.to_owned(),
        known: origin.known || !text.contains(['$', '`']),
        ..Word::default()
    }
}

pub fn joined<'w>(words: impl IntoIterator<Item = &'w Word>, separator: &str) -> Word {
    let mut all = Word::known("");
    for (index, word) in words.into_iter().enumerate() {
        all.text.push_str(if index == 0 { "" } else { separator });
        all.text.push_str(&word.text);
        all.known &= word.known;
    }
    all
}

/// A shell line that runs exactly these words. Unknown ones stay open to expansion.
pub fn shell_line<'w>(words: impl IntoIterator<Item = &'w Word>) -> Word {
    let quote = |word: &Word| match word.value() {
        Some(text) => Word::known(format!("'{}'", text.replace('\'', r"'\''"))),
        None => Word::unknown(format!(
            "\"{}\"",
            word.text.replace('\\', r"\\").replace('"', "\\\"")
        )),
    };
    joined(&words.into_iter().map(quote).collect::<Vec<_>>(), " ")
}

/// The name in a word of the form `NAME=value`, and the value.
pub fn assignment(word: &Word) -> Option<(&str, Word)> {
    let (name, value) = word.text.split_once('=')?;
    is_variable_name(name).then(|| (name, derived(word, value)))
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}
