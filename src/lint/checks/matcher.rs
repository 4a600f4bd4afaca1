//! Walks a matcher, knowing what it is tried on.

use super::implication::{covers_word, same};
use super::names::Sight;
use super::{Checker, glob, regex};
use crate::language::{Matcher, MatcherTable, Text};
use crate::lint::diagnostic::Code;
use crate::lint::fields::Shape;
use crate::lint::node::Node;
use crate::pattern::is_literal;

const OPTION_SIGNS: [&str; 4] = ["--", " -", r"\s+-", r"\s-"];

#[derive(Debug, PartialEq)]
pub enum Subject {
    Field(Shape),
    /// Of a command or a wrapper.
    Name,
    Flag,
    Arg,
    Path,
    /// One that a change adds or removes.
    Line,
}

impl Subject {
    /// A value of which nothing is known.
    pub const ANY: Self = Self::Field(Shape::Open);

    fn has_one_value(&self) -> bool {
        matches!(self, Self::Field(shape) if *shape != Shape::Open)
    }
}

/// It never holds for a field that has no value.
pub fn needs_value(matcher: &Matcher) -> bool {
    match matcher {
        Matcher::Present(present) => *present,
        Matcher::Glob(_) => true,
        Matcher::Any(each) => each.iter().all(needs_value),
        Matcher::Table(table) => table.tests_values() || table.all.iter().any(needs_value),
    }
}

impl Checker<'_> {
    pub(super) fn matcher(&mut self, matcher: Option<&Matcher>, node: Node, subject: &Subject) {
        if let Some(matcher) = matcher {
            self.matcher_in_case(matcher, node, subject, false);
        }
    }

    fn matcher_in_case(
        &mut self,
        matcher: &Matcher,
        node: Node,
        subject: &Subject,
        ignore_case: bool,
    ) {
        match matcher {
            Matcher::Present(_) => {}
            Matcher::Glob(glob) => self.glob(glob, node, subject, ignore_case),
            Matcher::Any(each) => {
                node.beside(each)
                    .for_each(|(one, node)| self.matcher_in_case(one, node, subject, ignore_case));
            }
            Matcher::Table(table) => self.table(table, node, subject),
        }
    }

    fn glob(&mut self, glob: &Text, node: Node, subject: &Subject, ignore_case: bool) {
        self.template(glob, node, Sight::Fixed);
        self.findings.note(
            node.span(),
            glob.literal()
                .and_then(|glob| glob::mistake(glob, subject, ignore_case)),
        );
    }

    fn table(&mut self, table: &MatcherTable, node: Node, subject: &Subject) {
        for (glob, node) in node.get("glob").beside(&table.glob) {
            self.glob(glob, node, subject, table.ignore_case);
        }
        for (regex, node) in node.get("regex").beside(&table.regex) {
            let written = node.as_str().unwrap_or(regex.source());
            self.findings.note(
                node.span(),
                regex::mistake(written, *subject == Subject::Line),
            );
            if *subject == Subject::Field(Shape::ToolName) {
                self.findings
                    .note(node.span(), regex::wrong_case_for_tools(regex));
            }
        }
        for (text, node) in node
            .get("contains")
            .beside(&table.contains)
            .chain(node.get("is").beside(&table.is))
        {
            self.template(text, node, Sight::Fixed);
            self.findings
                .note(node.span(), text.literal().and_then(glob::plain_text));
            if *subject == Subject::Line && text.literal().is_some_and(|text| text.contains('\n')) {
                let message = "this text has a line break, but is tried on one line at a time";
                self.findings.add(
                    Code::NeverHolds,
                    node.span(),
                    message,
                    "match each line apart, with `all`",
                );
            }
        }
        let texts = ["regex", "contains", "is"]
            .into_iter()
            .filter_map(|key| node.find(key))
            .flat_map(Node::strings);
        for (_, node) in texts.filter(|(text, _)| {
            *subject == Subject::Name && OPTION_SIGNS.iter().any(|it| text.contains(it))
        }) {
            let help = "match an option with `flag`, or the whole command with `text`";
            self.findings.add(
                Code::BadCommand,
                node.span(),
                "options are no part of a name",
                help,
            );
        }
        if let Some(path) = &table.schema {
            self.template(path, node.get("schema"), Sight::Fixed);
            self.schema_file(path, node.get("schema"));
        }
        let inner = table
            .not
            .iter()
            .map(|not| (not, node.get("not")))
            .chain(node.get("all").beside(&table.all));
        inner.for_each(|(matcher, node)| {
            self.matcher_in_case(matcher, node, subject, table.ignore_case)
        });
        self.contradiction(table, node, subject);
    }

    fn contradiction(&mut self, table: &MatcherTable, node: Node, subject: &Subject) {
        let own: Option<Vec<String>> = table
            .glob
            .iter()
            .map(|glob| glob.literal().map(str::to_owned))
            .collect();
        let own = own.filter(|globs| !globs.is_empty());
        let wanted: Vec<Vec<String>> = own
            .into_iter()
            .chain(table.all.iter().filter_map(Matcher::fixed_globs))
            .collect();
        let covers = |wide: &str, narrow: &str| match subject {
            Subject::Path => wide == narrow,
            _ => covers_word(wide, narrow),
        };
        let is_refused = |not: &Matcher| {
            let refused = not.fixed_globs().unwrap_or_default();
            let is_covered = |glob: &String| refused.iter().any(|wide| covers(wide, glob));
            table.all.iter().any(|one| same(one, not))
                || wanted.iter().any(|globs| globs.iter().all(is_covered))
        };
        if table.not.as_ref().is_some_and(is_refused) {
            let message = "`not` refuses everything that the rest of this matcher accepts";
            self.findings.add(
                Code::NeverHolds,
                node.get("not").span(),
                message,
                "narrow it",
            );
        }
        let is_exact = |globs: &&Vec<String>| globs.iter().all(|glob| is_literal(glob));
        let exact: Vec<_> = wanted.iter().filter(is_exact).collect();
        let in_none = |first: &&Vec<String>| {
            !first
                .iter()
                .any(|value| exact.iter().all(|globs| globs.contains(value)))
        };
        if subject.has_one_value() && !table.ignore_case && exact.first().is_some_and(in_none) {
            let message = "this field has one value, which cannot be all of these";
            self.findings.add(
                Code::NeverHolds,
                node.get("all").span(),
                message,
                "a plain list means any of",
            );
        }
    }
}
