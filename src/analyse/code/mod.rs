//! Code in other languages that a command is handed: which parts are data, and what its plain calls do.

mod calls;
mod effects;
mod lex;
mod reader;
mod value;

use super::analysis::Analysis;
use super::invoke::Call;
use crate::model::{Role, Script, Word};
use lex::Lexer;

/// Reading a byte of code is this much more work than copying one.
const READ_COST: usize = 3;

impl Analysis<'_> {
    /// Adds `code` to the scripts of the command at `command`. `call` has the context of what the code runs.
    pub fn inline_code(&mut self, language: Role, code: &Word, command: usize, call: Call) {
        if !self.spend(code.text.len() * READ_COST) {
            return;
        }
        let mut lexer = Lexer::new(&code.text, language);
        if language == Role::Sql {
            lexer.by_ref().for_each(drop);
        } else {
            reader::Reader::new(self, &mut lexer, language, code, command, call).read();
        }
        self.actions.commands[command].scripts.push(Script {
            language,
            text: code.text.clone(),
            data: lexer.data,
        });
    }
}
