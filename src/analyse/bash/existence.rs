//! Tests of whether a file exists, as in `[ -f x ] || cp default x`, which overwrites nothing.

use super::Shell;
use super::flow::Flow;
use super::tree::{Node, Statement};
use super::word::Quoting;
use crate::analyse::disk::Change;
use crate::analyse::files::Site;
use crate::model::StatKind;

/// The test's operator and operand, and whether it succeeds when they hold.
fn file_test<'s>(statement: &Statement<'s>) -> Option<(&'s str, &'s str, bool)> {
    let words: Vec<&str> = match &statement.node {
        Node::Simple(simple) if matches!(simple.words.first(), Some(&"test" | &"[")) => {
            simple.words.clone()
        }
        Node::Test(text) => text.split_whitespace().take(6).collect(),
        _ => return None,
    };
    match *words.get(1..)? {
        ["!", operator, file] | ["!", operator, file, "]" | "]]"] => {
            Some((operator, file, statement.negated))
        }
        [operator, file] | [operator, file, "]" | "]]"] => {
            Some((operator, file, !statement.negated))
        }
        _ => None,
    }
}

impl Shell<'_, '_> {
    /// Follows a branch that runs only if `test` has succeeded, or only if it has failed.
    pub fn after_test(
        &mut self,
        test: Option<&Statement>,
        succeeded: bool,
        branch: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let Some(missing) = test.and_then(|test| self.found_missing(test, succeeded)) else {
            return branch(self);
        };
        let disk = &mut self.analysis.disk;
        let before = disk.carried(&missing, false);
        disk.apply(&missing, Change::Gone);
        let flow = branch(self);
        self.analysis.disk.apply(&missing, before);
        flow
    }

    /// The file that is there now, but would not be if the test had this result.
    fn found_missing(&mut self, test: &Statement, succeeded: bool) -> Option<String> {
        let (operator, file, succeeds_if_there) = file_test(test)?;
        if succeeded == succeeds_if_there
            || !matches!(operator, "-e" | "-f" | "-s")
            || file.contains(['(', '`'])
        {
            return None;
        }
        let file = self.expand_text(file, Quoting::None);
        let real = self
            .analysis
            .disk
            .real(&Site::new(&self.state.context, None).absolute(&file)?);
        (self.analysis.disk.kind(&real) == Some(StatKind::File)).then_some(real)
    }
}
