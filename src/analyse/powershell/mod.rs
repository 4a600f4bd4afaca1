//! Follows a line of PowerShell or cmd as the shell would, without running it, and hands each command to `invoke`.
//!
//! The parsers are our own; `docs/platforms.md` says why. The two shells share one tree and one way of following it.

mod binding;
mod children;
mod cmd;
mod cmdlets;
mod commands;
mod cursor;
mod expressions;
mod flow;
#[cfg(test)]
mod oracle;
mod paths;
mod statements;
mod tokens;
mod tree;
mod values;
mod variables;

use std::collections::BTreeMap;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::analysis::{Analysis, Context, derived, joined};
use super::files::Site;
use super::invoke::{Call, Outcome};
use super::limits;
use crate::model::{Role, Word};
use cursor::Fault;
use flow::Flow;
use tree::Script;
use values::{Item, Value};

/// One running shell.
struct Shell<'s, 'a> {
    analysis: &'s mut Analysis<'a>,
    is_cmd: bool,
    context: Context,
    /// Where it may be instead, because it went on after a change of folder that can fail.
    fallback: Option<String>,
    /// The folders that `Pop-Location` goes back to.
    pushed: Vec<Option<String>>,
    variables: BTreeMap<String, Value>,
    /// For each open branch or call: the variables that it has set, and what they held before.
    scopes: Vec<BTreeMap<String, Option<Value>>>,
    functions: BTreeMap<String, Rc<Script>>,
    running: Vec<Rc<Script>>,
    /// Parts of its source are unknown, so a `$` in it may stand for one even within single quotes.
    has_holes: bool,
    /// It may have left by now, so its status says nothing of later commands.
    may_have_left: bool,
}

impl Analysis<'_> {
    /// Analyses a line of `powershell`, `encoded-powershell` or `cmd` in a new shell.
    pub fn windows_shell(&mut self, language: Role, line: &Word, mut context: Context) -> Outcome {
        let decoded = (language == Role::EncodedPowerShell).then(|| decode(line));
        let inherited = std::mem::take(&mut context.env).into_iter();
        let mut shell = Shell {
            analysis: self,
            is_cmd: language == Role::Cmd,
            context,
            fallback: None,
            pushed: Vec::new(),
            variables: inherited
                .map(|(name, value)| (format!("env:{name}"), vec![Item::Text(value)]))
                .collect(),
            scopes: Vec::new(),
            functions: BTreeMap::new(),
            running: Vec::new(),
            has_holes: false,
            may_have_left: false,
        };
        let flow = shell.source(decoded.as_ref().unwrap_or(line), Vec::new());
        Outcome {
            output: shell.as_output(&flow.output),
            succeeded: flow.succeeded,
        }
    }

    /// A cmdlet under a wrapper such as `gsudo` or `ssh`, which hands its words to PowerShell.
    pub fn wrapped_cmdlet(&mut self, call: Call) -> Outcome {
        let quoted = |word: &Word| {
            if word
                .text
                .chars()
                .all(|next| !tokens::ends_word(next) || next == ',')
            {
                word.clone()
            } else {
                derived(word, format!("'{}'", word.text.replace('\'', "''")))
            }
        };
        let line = joined(&call.words.iter().map(quoted).collect::<Vec<_>>(), " ");
        self.windows_shell(Role::PowerShell, &line, call.context.clone())
    }
}

/// What is not UTF-16 in base64 is refused by PowerShell, and runs nothing.
fn decode(encoded: &Word) -> Word {
    let bytes = BASE64_STANDARD
        .decode(encoded.text.split_whitespace().collect::<String>())
        .unwrap_or_default();
    let units: Vec<u16> = bytes
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u16::from_le_bytes)
        .collect();
    Word::known(String::from_utf16_lossy(&units))
}

impl Shell<'_, '_> {
    /// Runs `line` in this shell.
    fn source(&mut self, line: &Word, arguments: Vec<binding::Given>) -> Flow {
        let Some(script) = self.parse(line) else {
            return Flow::default();
        };
        let had_holes = self.has_holes;
        self.has_holes |= !line.known;
        self.set_parameters(&script, arguments);
        let flow = self.block(&script.body);
        self.note_shown_variables(&script.body);
        self.has_holes = had_holes;
        flow
    }

    fn parse(&mut self, line: &Word) -> Option<Script> {
        self.analysis
            .spend(line.text.len() * limits::PARSE_COST)
            .then_some(())?;
        let source = Rc::from(line.text.as_str());
        let (script, fault) = if self.is_cmd {
            cmd::parse(&source)
        } else {
            statements::parse(&source)
        };
        match fault {
            Some(Fault::Limit(limit)) => self.analysis.pass(limit),
            Some(fault) => self.analysis.unreadable(&source, fault.to_string()),
            None => {}
        }
        Some(script)
    }

    fn site(&self) -> Site<'_> {
        Site::new(&self.context, None)
    }
}
