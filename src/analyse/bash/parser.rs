//! From text to a [`List`]. This is the only module that names the parser.
//!
//! The parser is shown only a line's skeleton, and words are then cut from the source. Given whole words, it loses
//! commands in nested backticks and in substitutions that it cannot parse, and takes `{a ; b }` for one word.

use shuck_ast as ast;
use shuck_parser::parser::Parser;
use shuck_parser::{Error, ShellDialect, ShellProfile};

use super::flat;
use super::scan::skeleton;
use super::tree::{Assignment, Link, List, Node, Redirect, Simple, Statement, Value};
use crate::analyse::limits;

/// The parser spends about one step on each command.
const MAX_STEPS: usize = 100_000;

pub const UNENDED: &str = "a quote or a substitution does not end, or nests too deeply";

/// The statements that could be read, and why not all could.
pub fn parse(source: &str) -> (List<'_>, Option<String>) {
    let skeleton = skeleton(source);
    let (list, fault) = flat::parse(source, &skeleton)
        .map_or_else(|| parse_in_full(source, &skeleton), |list| (list, None));
    (
        list,
        (skeleton.len() < source.len())
            .then(|| UNENDED.to_owned())
            .or(fault),
    )
}

fn parse_in_full<'s>(source: &'s str, skeleton: &str) -> (List<'s>, Option<String>) {
    let profile = ShellProfile::native(ShellDialect::Bash);
    let parsed =
        Parser::with_limits_and_profile(skeleton, limits::DEPTH, MAX_STEPS, profile).parse();
    let why = |Error::Parse { message, .. }| format!("it does not parse as bash: {message}");
    let mut lowering = Lowering {
        source,
        skeleton,
        fault: parsed.is_err().then(|| why(parsed.strict_error())),
    };
    (lowering.list(&parsed.file.body), lowering.fault)
}

struct Lowering<'s, 'k> {
    source: &'s str,
    skeleton: &'k str,
    fault: Option<String>,
}

impl<'s> Lowering<'s, '_> {
    fn fail(&mut self) {
        self.fault
            .get_or_insert_with(|| "it has syntax that is not understood".to_owned());
    }

    fn between(&mut self, start: ast::Position, end: ast::Position) -> &'s str {
        self.source
            .get(start.offset()..end.offset())
            .unwrap_or_else(|| {
                self.fail();
                ""
            })
    }

    fn text(&mut self, span: ast::Span) -> &'s str {
        self.between(span.start, span.end)
    }

    /// A statement's span may run on over the token after it.
    fn without_terminator(&mut self, start: ast::Position, end: ast::Position) -> &'s str {
        let text = self.between(start, end);
        let shape = self
            .skeleton
            .get(start.offset()..end.offset())
            .unwrap_or(text);
        let closes_outer =
            shape.matches(')').count() > shape.matches('(').count() && !shape.contains("esac");
        let shape = shape
            .strip_suffix(')')
            .filter(|_| closes_outer)
            .unwrap_or(shape);
        &text[..shape
            .trim_end_matches([' ', '\t', '\n', ';', '&', '|'])
            .len()]
    }

    fn words<'w>(&mut self, words: impl IntoIterator<Item = &'w ast::Word>) -> Vec<&'s str> {
        words
            .into_iter()
            .map(|word| self.text(word.span))
            .filter(|word| !word.is_empty())
            .collect()
    }

    fn list(&mut self, list: &ast::StmtSeq) -> List<'s> {
        list.iter()
            .map(|statement| self.statement(statement))
            .collect()
    }

    fn statement(&mut self, statement: &ast::Stmt) -> Statement<'s> {
        let mut node = match &statement.command {
            ast::Command::Simple(command) => Node::Simple(Simple {
                text: "",
                assignments: self.assignments(&command.assignments),
                words: self.words(std::iter::once(&command.name).chain(&command.args)),
                declared: Vec::new(),
            }),
            ast::Command::Builtin(builtin) => Node::Simple(self.builtin(builtin)),
            ast::Command::Decl(clause) => Node::Simple(self.declaration(clause)),
            ast::Command::Binary(binary) => self.binary(binary),
            ast::Command::Compound(compound) => self.compound(compound),
            ast::Command::Function(function) => {
                let name = function
                    .header
                    .entries
                    .first()
                    .map_or("", |entry| self.text(entry.word.span));
                let redirects = function.body.redirects.iter().map(|redirect| redirect.span);
                let whole = redirects.fold(function.span, ast::Span::merge);
                Node::Function {
                    name,
                    body: self.without_terminator(function.header.span().end, whole.end),
                }
            }
            ast::Command::AnonymousFunction(function) => {
                Node::Group(vec![self.statement(&function.body)])
            }
        };
        if let Node::Simple(simple) = &mut node {
            simple.text = self.without_terminator(statement.span.start, statement.span.end);
        }
        Statement {
            node,
            redirects: statement
                .redirects
                .iter()
                .filter_map(|redirect| self.redirect(redirect))
                .collect(),
            negated: statement.negated,
            background: matches!(
                statement.terminator,
                Some(ast::StmtTerminator::Background(_))
            ),
        }
    }

    fn builtin(&mut self, builtin: &ast::BuiltinCommand) -> Simple<'s> {
        let (name, first, more, assignments) = match builtin {
            ast::BuiltinCommand::Break(it) => ("break", &it.depth, &it.extra_args, &it.assignments),
            ast::BuiltinCommand::Continue(it) => {
                ("continue", &it.depth, &it.extra_args, &it.assignments)
            }
            ast::BuiltinCommand::Return(it) => {
                ("return", &it.code, &it.extra_args, &it.assignments)
            }
            ast::BuiltinCommand::Exit(it) => ("exit", &it.code, &it.extra_args, &it.assignments),
        };
        let words = [vec![name], self.words(first.iter().chain(more))].concat();
        Simple {
            assignments: self.assignments(assignments),
            words,
            ..Simple::default()
        }
    }

    fn declaration(&mut self, clause: &ast::DeclClause) -> Simple<'s> {
        let mut simple = Simple {
            assignments: self.assignments(&clause.assignments),
            ..Simple::default()
        };
        simple.words.push(self.text(clause.variant_span));
        for operand in &clause.operands {
            match operand {
                ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                    simple.words.push(self.text(word.span))
                }
                ast::DeclOperand::Name(name) => simple.words.push(self.text(name.span)),
                ast::DeclOperand::Assignment(assignment) => {
                    simple.declared.push(self.assignment(assignment))
                }
            }
        }
        simple
    }

    fn assignments(&mut self, assignments: &[ast::Assignment]) -> Vec<Assignment<'s>> {
        assignments
            .iter()
            .map(|assignment| self.assignment(assignment))
            .collect()
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> Assignment<'s> {
        let name = self.text(assignment.target.name_span);
        let written = self.text(assignment.span);
        let value = written.split_once('=').map_or("", |(_, value)| value);
        let value = match &assignment.value {
            // An element is taken as an addition, and its subscript as a word that may hold a substitution.
            _ if assignment.target.subscript.is_some() => {
                let subscript = assignment
                    .target
                    .subscript
                    .iter()
                    .map(|subscript| self.text(subscript.span()));
                let words = subscript
                    .filter(|text| text.contains(['(', '`']))
                    .chain([value])
                    .collect();
                return Assignment {
                    name,
                    append: true,
                    value: Value::Array(words),
                };
            }
            ast::AssignmentValue::Scalar(_) => Value::Scalar(value),
            ast::AssignmentValue::Compound(array) => {
                Value::Array(self.words(array.elements.iter().map(|element| &element.value().word)))
            }
        };
        Assignment {
            name,
            append: assignment.append,
            value,
        }
    }

    /// Flattens the left-leaning tree without recursion, as a chain may be long.
    fn binary(&mut self, mut binary: &ast::BinaryCommand) -> Node<'s> {
        let is_pipe = |binary: &ast::BinaryCommand| {
            matches!(binary.op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll)
        };
        let mut parts = Vec::new();
        loop {
            let link = if binary.op == ast::BinaryOp::Or {
                Link::Or
            } else {
                Link::And
            };
            parts.push((link, self.statement(&binary.right)));
            match &binary.left.command {
                ast::Command::Binary(left)
                    if is_pipe(left) == is_pipe(binary) && !binary.left.negated =>
                {
                    binary = left
                }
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
                branches.extend(
                    it.elif_branches
                        .iter()
                        .map(|(test, branch)| (self.list(test), self.list(branch))),
                );
                branches.extend(
                    it.else_branch
                        .iter()
                        .map(|branch| (Vec::new(), self.list(branch))),
                );
                Node::If(branches)
            }
            For(it) => Node::For {
                name: it
                    .targets
                    .first()
                    .map_or("", |target| self.text(target.span)),
                words: it.words.as_ref().map(|words| self.words(words)),
                body: self.list(&it.body),
            },
            Select(it) => Node::For {
                name: self.text(it.variable_span),
                words: Some(self.words(&it.words)),
                body: self.list(&it.body),
            },
            ArithmeticFor(it) => {
                let header =
                    Node::Test(self.between(it.left_paren_span.start, it.right_paren_span.end));
                Node::While {
                    condition: vec![header.into()],
                    body: self.list(&it.body),
                }
            }
            While(it) => Node::While {
                condition: self.list(&it.condition),
                body: self.list(&it.body),
            },
            Until(it) => Node::While {
                condition: self.list(&it.condition),
                body: self.list(&it.body),
            },
            Case(it) => {
                let patterns = it
                    .cases
                    .iter()
                    .flat_map(|arm| &arm.patterns)
                    .map(|pattern| pattern.span);
                let subject = std::iter::once(it.word.span)
                    .chain(patterns)
                    .map(|span| self.text(span))
                    .collect();
                Node::Case {
                    subject,
                    arms: it.cases.iter().map(|arm| self.list(&arm.body)).collect(),
                }
            }
            Subshell(body) => Node::Subshell(self.list(body)),
            BraceGroup(body) => Node::Group(self.list(body)),
            Arithmetic(it) => Node::Test(self.text(it.span)),
            Conditional(it) => Node::Test(self.text(it.span)),
            Time(it) => Node::Group(
                it.command
                    .iter()
                    .map(|timed| self.statement(timed))
                    .collect(),
            ),
            Coproc(it) => Node::Group(vec![Statement {
                background: true,
                ..self.statement(&it.body)
            }]),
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
                let ast::HeredocDelimiter {
                    expands_body: expands,
                    strip_tabs: strips_tabs,
                    ..
                } = heredoc.delimiter;
                return Some(Redirect::Heredoc {
                    body: self.text(heredoc.body.span),
                    expands,
                    strips_tabs,
                });
            }
        };
        let operator = match redirect.kind {
            Output | Clobber | OutputBoth => ">",
            DupOutput => ">&",
            Append | ReadWrite => ">>",
            Input => "<",
            HereString => return Some(Redirect::HereString(file)),
            DupInput | HereDoc | HereDocStrip => return None,
        };
        Redirect::to_file(
            redirect.fd.or((redirect.kind == ReadWrite).then_some(0)),
            operator,
            file,
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 5000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn a_flat_line_is_read_as_the_parser_reads_it(
            line in r#"((if|in|time|exit|export|[a-c12_./:=,@%+~^*?-]{1,3}|'a;'|"\$x"|\\;|\{\}| # a\n)( | |  |\t| && | \|\|\n|\||;|\n| > |>>| 2>&1 | >&2 | <)?){1,7}"#,
        ) {
            let skeleton = skeleton(&line);
            if let Some(flat) = flat::parse(&line, &skeleton) {
                let (full, fault) = parse_in_full(&line, &skeleton);
                prop_assert_eq!((format!("{flat:?}"), None), (format!("{full:?}"), fault));
            }
        }
    }
}
