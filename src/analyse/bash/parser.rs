//! From text to a [`List`]. This is the only module that names the parser.
//!
//! The parser is shown only a line's skeleton, and words are then cut from the source. Given whole words, it loses
//! commands in nested backticks and in substitutions that it cannot parse, and takes `{a ; b }` for one word.

use shuck_ast as ast;
use shuck_parser::parser::Parser;
use shuck_parser::{Error, ShellDialect, ShellProfile};

use super::scan::skeleton;
use super::tree::{Assignment, Link, List, Node, Redirect, Simple, Statement, Value};
use crate::analyse::limits;

/// The parser spends about one step on each command.
const MAX_STEPS: usize = 100_000;

pub const UNENDED: &str = "a quote or a substitution does not end, or nests too deeply";

/// Words that make a line more than a program and its arguments.
const RESERVED: &[&str] = &[
    "case", "coproc", "declare", "do", "done", "elif", "else", "esac", "export", "fi", "for", "function", "if",
    "local", "readonly", "select", "then", "time", "typeset", "until", "while",
];

/// The statements that could be read, and why not all could.
pub fn parse(source: &str) -> (List<'_>, Option<String>) {
    match plain(source) {
        Some(simple) => (vec![Node::Simple(simple).into()], None),
        None => parse_in_full(source),
    }
}

/// A line such as `cargo test`, which is spared the page faults of the parser's code.
fn plain(source: &str) -> Option<Simple<'_>> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" -_./:=,@%+~^*?".contains(&byte);
    let words: Vec<&str> = source.bytes().all(is_plain).then(|| source.split_ascii_whitespace().collect())?;
    let starts_plainly = words.first().is_some_and(|first| !first.contains('=') && !RESERVED.contains(first));
    starts_plainly.then(|| Simple { text: source.trim(), words, ..Simple::default() })
}

fn parse_in_full(source: &str) -> (List<'_>, Option<String>) {
    let skeleton = skeleton(source);
    let profile = ShellProfile::native(ShellDialect::Bash);
    let parsed = Parser::with_limits_and_profile(&skeleton, limits::DEPTH, MAX_STEPS, profile).parse();
    let why = |Error::Parse { message, .. }| format!("it does not parse as bash: {message}");
    let cut_short = (skeleton.len() < source.len()).then(|| UNENDED.to_owned());
    let fault = cut_short.or_else(|| parsed.is_err().then(|| why(parsed.strict_error())));
    let mut lowering = Lowering { source, fault };
    (lowering.list(&parsed.file.body), lowering.fault)
}

struct Lowering<'s> {
    source: &'s str,
    fault: Option<String>,
}

impl<'s> Lowering<'s> {
    fn fail(&mut self) {
        self.fault.get_or_insert_with(|| "it has syntax that is not understood".to_owned());
    }

    fn between(&mut self, start: ast::Position, end: ast::Position) -> &'s str {
        self.source.get(start.offset()..end.offset()).unwrap_or_else(|| {
            self.fail();
            ""
        })
    }

    fn text(&mut self, span: ast::Span) -> &'s str {
        self.between(span.start, span.end)
    }

    fn words<'w>(&mut self, words: impl IntoIterator<Item = &'w ast::Word>) -> Vec<&'s str> {
        words.into_iter().map(|word| self.text(word.span)).filter(|word| !word.is_empty()).collect()
    }

    fn list(&mut self, list: &ast::StmtSeq) -> List<'s> {
        list.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, statement: &ast::Stmt) -> Statement<'s> {
        let text = self.text(statement.span).trim_end();
        let text = text.strip_suffix([';', '&']).filter(|_| statement.terminator.is_some()).unwrap_or(text).trim_end();
        let node = match &statement.command {
            ast::Command::Simple(command) => Node::Simple(Simple {
                text,
                assignments: self.assignments(&command.assignments),
                words: self.words(std::iter::once(&command.name).chain(&command.args)),
                declared: Vec::new(),
            }),
            ast::Command::Builtin(builtin) => Node::Simple(Simple { text, ..self.builtin(builtin) }),
            ast::Command::Decl(clause) => Node::Simple(Simple { text, ..self.declaration(clause) }),
            ast::Command::Binary(binary) => self.binary(binary),
            ast::Command::Compound(compound) => self.compound(compound),
            ast::Command::Function(function) => {
                let name = function.header.entries.first().map_or("", |entry| self.text(entry.word.span));
                let redirects = function.body.redirects.iter().map(|redirect| redirect.span);
                let whole = redirects.fold(function.span, ast::Span::merge);
                Node::Function { name, body: self.between(function.header.span().end, whole.end) }
            }
            ast::Command::AnonymousFunction(function) => Node::Group(vec![self.statement(&function.body)]),
        };
        Statement {
            node,
            redirects: statement.redirects.iter().filter_map(|redirect| self.redirect(redirect)).collect(),
            negated: statement.negated,
            background: matches!(statement.terminator, Some(ast::StmtTerminator::Background(_))),
        }
    }

    fn builtin(&mut self, builtin: &ast::BuiltinCommand) -> Simple<'s> {
        let (name, first, more, assignments) = match builtin {
            ast::BuiltinCommand::Break(it) => ("break", &it.depth, &it.extra_args, &it.assignments),
            ast::BuiltinCommand::Continue(it) => ("continue", &it.depth, &it.extra_args, &it.assignments),
            ast::BuiltinCommand::Return(it) => ("return", &it.code, &it.extra_args, &it.assignments),
            ast::BuiltinCommand::Exit(it) => ("exit", &it.code, &it.extra_args, &it.assignments),
        };
        let words = [vec![name], self.words(first.iter().chain(more))].concat();
        Simple { assignments: self.assignments(assignments), words, ..Simple::default() }
    }

    fn declaration(&mut self, clause: &ast::DeclClause) -> Simple<'s> {
        let mut simple = Simple { assignments: self.assignments(&clause.assignments), ..Simple::default() };
        simple.words.push(self.text(clause.variant_span));
        for operand in &clause.operands {
            match operand {
                ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                    simple.words.push(self.text(word.span))
                }
                ast::DeclOperand::Name(name) => simple.words.push(self.text(name.span)),
                ast::DeclOperand::Assignment(assignment) => simple.declared.push(self.assignment(assignment)),
            }
        }
        simple
    }

    fn assignments(&mut self, assignments: &[ast::Assignment]) -> Vec<Assignment<'s>> {
        assignments.iter().map(|assignment| self.assignment(assignment)).collect()
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> Assignment<'s> {
        let name = self.text(assignment.target.name_span);
        let written = self.text(assignment.span);
        let value = written.split_once('=').map_or("", |(_, value)| value);
        let value = match &assignment.value {
            // An element is taken as an addition, and its subscript as a word that may hold a substitution.
            _ if assignment.target.subscript.is_some() => {
                let subscript = assignment.target.subscript.iter().map(|subscript| self.text(subscript.span()));
                let words = subscript.filter(|text| text.contains(['(', '`'])).chain([value]).collect();
                return Assignment { name, append: true, value: Value::Array(words) };
            }
            ast::AssignmentValue::Scalar(_) => Value::Scalar(value),
            ast::AssignmentValue::Compound(array) => {
                Value::Array(self.words(array.elements.iter().map(|element| &element.value().word)))
            }
        };
        Assignment { name, append: assignment.append, value }
    }

    /// Flattens the left-leaning tree without recursion, as a chain may be long.
    fn binary(&mut self, mut binary: &ast::BinaryCommand) -> Node<'s> {
        let is_pipe = |binary: &ast::BinaryCommand| matches!(binary.op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll);
        let mut parts = Vec::new();
        loop {
            let link = if binary.op == ast::BinaryOp::Or { Link::Or } else { Link::And };
            parts.push((link, self.statement(&binary.right)));
            match &binary.left.command {
                ast::Command::Binary(left) if is_pipe(left) == is_pipe(binary) && !binary.left.negated => binary = left,
                _ => break,
            }
        }
        parts.push((Link::And, self.statement(&binary.left)));
        parts.reverse();
        if is_pipe(binary) {
            Node::Pipeline(parts.into_iter().map(|(_, stage)| stage).collect())
        } else {
            Node::Chain(parts)
        }
    }

    fn compound(&mut self, compound: &ast::CompoundCommand) -> Node<'s> {
        use ast::CompoundCommand::*;
        match compound {
            If(it) => {
                let mut branches = vec![(self.list(&it.condition), self.list(&it.then_branch))];
                branches.extend(it.elif_branches.iter().map(|(test, branch)| (self.list(test), self.list(branch))));
                branches.extend(it.else_branch.iter().map(|branch| (Vec::new(), self.list(branch))));
                Node::If(branches)
            }
            For(it) => Node::For {
                name: it.targets.first().map_or("", |target| self.text(target.span)),
                words: it.words.as_ref().map(|words| self.words(words)),
                body: self.list(&it.body),
            },
            Select(it) => Node::For {
                name: self.text(it.variable_span),
                words: Some(self.words(&it.words)),
                body: self.list(&it.body),
            },
            ArithmeticFor(it) => {
                let header = Node::Test(self.between(it.left_paren_span.start, it.right_paren_span.end));
                Node::While { condition: vec![header.into()], body: self.list(&it.body) }
            }
            While(it) => Node::While { condition: self.list(&it.condition), body: self.list(&it.body) },
            Until(it) => Node::While { condition: self.list(&it.condition), body: self.list(&it.body) },
            Case(it) => {
                let patterns = it.cases.iter().flat_map(|arm| &arm.patterns).map(|pattern| pattern.span);
                let subject = std::iter::once(it.word.span).chain(patterns).map(|span| self.text(span)).collect();
                Node::Case { subject, arms: it.cases.iter().map(|arm| self.list(&arm.body)).collect() }
            }
            Subshell(body) => Node::Subshell(self.list(body)),
            BraceGroup(body) => Node::Group(self.list(body)),
            Arithmetic(it) => Node::Test(self.text(it.span)),
            Conditional(it) => Node::Test(self.text(it.span)),
            Time(it) => Node::Group(it.command.iter().map(|timed| self.statement(timed)).collect()),
            Coproc(it) => Node::Group(vec![Statement { background: true, ..self.statement(&it.body) }]),
            Repeat(_) | Foreach(_) | Always(_) => {
                self.fail();
                Node::Group(Vec::new())
            }
        }
    }

    fn redirect(&mut self, redirect: &ast::Redirect) -> Option<Redirect<'s>> {
        use ast::RedirectKind::*;
        let file = match &redirect.target {
            ast::RedirectTarget::Word(word) => self.text(word.span),
            ast::RedirectTarget::Heredoc(heredoc) => {
                let ast::HeredocDelimiter { expands_body: expands, strip_tabs: strips_tabs, .. } = heredoc.delimiter;
                return Some(Redirect::Heredoc { body: self.text(heredoc.body.span), expands, strips_tabs });
            }
        };
        let is_stdout = redirect.fd.is_none_or(|fd| fd == 1);
        let is_descriptor = file.trim_end_matches('-').bytes().all(|byte| byte.is_ascii_digit());
        match redirect.kind {
            DupOutput if is_descriptor => (is_stdout && file != "1").then_some(Redirect::Divert),
            Output | Clobber | OutputBoth | DupOutput => Some(Redirect::Write { file, append: false, is_stdout }),
            Append => Some(Redirect::Write { file, append: true, is_stdout }),
            Input | ReadWrite => Some(Redirect::Read { file, is_stdin: redirect.fd.is_none_or(|fd| fd == 0) }),
            HereString => Some(Redirect::HereString(file)),
            DupInput | HereDoc | HereDocStrip => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn a_plain_line_is_read_as_the_parser_reads_it(line in "( {0,2}(if|in|do|time|exit|export|[a-c1_./:=,@%+~^*?-]{1,4}) ){1,4}") {
            prop_assert_eq!(format!("{:?}", parse(&line)), format!("{:?}", parse_in_full(&line)));
        }
    }
}
