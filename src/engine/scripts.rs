//! What a command's scripts hold: SQL statements, and the calls in inline code.

use crate::calls::InlineCode;
use crate::model::{Role, Script};
use crate::sql::{SqlStatement, statements_in_code, statements_in_sql};

#[derive(Default)]
pub struct ScriptContents {
    pub statements: Vec<SqlStatement>,
    /// Each script that is not SQL, with its index among the command's scripts.
    pub code: Vec<(usize, InlineCode)>,
}

impl ScriptContents {
    pub fn read(scripts: &[Script]) -> Self {
        let mut contents = Self::default();
        for (index, script) in scripts.iter().enumerate() {
            if script.language == Role::Sql {
                let statements = statements_in_sql(script, scripts);
                contents.statements.extend(statements);
            } else {
                let code = InlineCode::new(script);
                contents.statements.extend(statements_in_code(&code));
                contents.code.push((index, code));
            }
        }
        contents
    }
}
