//! Parses PowerShell's statements and pipelines. It accepts a little more than PowerShell does.

use std::rc::Rc;

use super::cmd::split_arguments;
use super::cursor::{Parsed, ScriptCursor, ScriptFault, StatementParsers};
use super::expressions::{
    Commas, read_argument, read_expression, read_parameter_block, read_parameters, read_script,
    read_word, starts_expression,
};
use super::tokens::{
    ends_word, is_name, is_newline, is_quote, read_expansion, skip_blank_lines, skip_blanks,
    skip_separators,
};
use super::tree::{
    Argument, Block, Expression, Leave, PipelineLink, PipelineStage, ScriptBlock, ScriptStatement,
    StageKind, StageRedirect,
};

/// The statements up to any fault, and that fault.
pub fn parse(source: &Rc<str>) -> (ScriptBlock, Option<ScriptFault>) {
    let mut cursor = ScriptCursor::new(source);
    cursor.parsers = Some(StatementParsers {
        block: read_block,
        statement: read_statement,
        loose_code: read_loose_code,
    });
    let mut script = ScriptBlock {
        parameters: Vec::new(),
        body: Vec::new(),
        text: cursor.span(0),
    };
    while continues_with(&mut cursor, "using") {
        cursor.take_while(|next| !is_newline(next) && next != ';');
    }
    let parsed = read_parameter_block(&mut cursor).and_then(|parameters| {
        script.parameters = parameters;
        read_statements(&mut cursor, &mut script.body)?;
        if cursor.peek().is_some() {
            cursor.missing("an opening bracket")
        } else {
            Ok(())
        }
    });
    (script, parsed.err())
}

fn read_statements(cursor: &mut ScriptCursor, block: &mut Block) -> Parsed<()> {
    loop {
        skip_separators(cursor);
        if matches!(cursor.peek(), None | Some(')' | '}' | ']')) {
            return Ok(());
        }
        let statement = read_statement(cursor)?;
        let needs_end = matches!(statement, ScriptStatement::Chain(_));
        skip_blanks(cursor);
        if cursor.eat("&") {
            block.push(ScriptStatement::Background(vec![statement]));
            continue;
        }
        block.push(statement);
        if needs_end && !ends_command(cursor) && cursor.peek() != Some(']') {
            return cursor.missing("the end of a statement");
        }
    }
}

/// Statements, and then `closer`.
pub fn read_block(cursor: &mut ScriptCursor, closer: &'static str) -> Parsed<Block> {
    cursor.nested(|cursor| {
        let mut block = Vec::new();
        read_statements(cursor, &mut block)?;
        cursor.expect(closer).map(|()| block)
    })
}

fn read_in_brackets(
    cursor: &mut ScriptCursor,
    opener: &'static str,
    closer: &'static str,
) -> Parsed<Block> {
    skip_blank_lines(cursor);
    cursor.expect(opener)?;
    read_block(cursor, closer)
}

fn read_body(cursor: &mut ScriptCursor) -> Parsed<Block> {
    read_in_brackets(cursor, "{", "}")
}

fn read_condition(cursor: &mut ScriptCursor) -> Parsed<Block> {
    read_in_brackets(cursor, "(", ")")
}

/// Takes `word` if it comes next, on this line or a later one.
fn continues_with(cursor: &mut ScriptCursor, word: &str) -> bool {
    let end = cursor.at;
    skip_blank_lines(cursor);
    let found = cursor.keyword(word);
    cursor.at = if found { cursor.at } else { end };
    found
}

pub fn read_statement(cursor: &mut ScriptCursor) -> Parsed<ScriptStatement> {
    cursor.count()?;
    if cursor.peek() == Some(':') && cursor.second().is_some_and(is_name) {
        cursor.take_while(|next| !ends_word(next));
        skip_blank_lines(cursor);
    }
    let start = cursor.at;
    let word = cursor
        .take_while(|next| next.is_ascii_alphabetic())
        .to_ascii_lowercase();
    let is_whole = cursor.peek().is_none_or(ends_word);
    skip_blanks(cursor);
    let opens = cursor
        .peek()
        .is_some_and(|next| next == '{' || is_newline(next));
    Ok(match if is_whole { word.as_str() } else { "" } {
        "if" => read_if(cursor)?,
        "while" => ScriptStatement::While {
            first: Vec::new(),
            condition: read_condition(cursor)?,
            body: read_body(cursor)?,
        },
        "for" => {
            // Which of its three parts are there is not told apart, so it may end before any turn.
            let mut condition = read_condition(cursor)?;
            condition.push(ScriptStatement::AnyOf(Vec::new()));
            ScriptStatement::While {
                first: Vec::new(),
                condition,
                body: read_body(cursor)?,
            }
        }
        "do" => {
            let first = read_body(cursor)?;
            _ = continues_with(cursor, "while") || continues_with(cursor, "until");
            let mut condition = read_condition(cursor)?;
            condition.push(ScriptStatement::AnyOf(Vec::new()));
            ScriptStatement::While {
                first,
                condition,
                body: Vec::new(),
            }
        }
        "try" => read_try(cursor)?,
        "trap" => ScriptStatement::AnyOf(vec![read_handler(cursor)?]),
        "begin" | "end" | "clean" | "dynamicparam" if opens => {
            ScriptStatement::Group(read_body(cursor)?)
        }
        "process" if opens => ScriptStatement::AnyOf(vec![read_body(cursor)?]),
        "switch" => cursor.nested(read_switch)?,
        "class" | "enum" => {
            cursor.take_while(|next| next != '{');
            cursor.expect("{")?;
            ScriptStatement::AnyOf(read_loose_code(cursor, "}")?)
        }
        "data"
            if cursor
                .rest()
                .trim_start_matches(is_name)
                .trim_start()
                .starts_with('{') =>
        {
            ScriptStatement::Group(read_handler(cursor)?)
        }
        "foreach" => read_for_each(cursor)?,
        "function" | "filter" => read_function(cursor)?,
        "return" => read_leave(cursor, Leave::Return)?,
        "throw" => read_leave(cursor, Leave::Throw)?,
        "exit" => read_leave(cursor, Leave::Exit)?,
        "break" | "continue" => {
            let has_label = !cursor.take_while(is_name).is_empty();
            skip_blanks(cursor);
            read_leave(
                cursor,
                Leave::Loop {
                    continues: word == "continue",
                    has_label,
                },
            )?
        }
        _ => {
            cursor.at = start;
            read_chain(cursor)?
        }
    })
}

fn read_leave(cursor: &mut ScriptCursor, how: Leave) -> Parsed<ScriptStatement> {
    let value = if ends_command(cursor) {
        Vec::new()
    } else {
        vec![cursor.nested(read_statement)?]
    };
    Ok(ScriptStatement::Leave { how, value })
}

fn read_if(cursor: &mut ScriptCursor) -> Parsed<ScriptStatement> {
    let mut arms = vec![(read_condition(cursor)?, read_body(cursor)?)];
    while continues_with(cursor, "elseif") {
        arms.push((read_condition(cursor)?, read_body(cursor)?));
    }
    if continues_with(cursor, "else") {
        arms.push((Vec::new(), read_body(cursor)?));
    }
    Ok(ScriptStatement::If(arms))
}

fn read_try(cursor: &mut ScriptCursor) -> Parsed<ScriptStatement> {
    let body = read_body(cursor)?;
    let mut handlers = Vec::new();
    while continues_with(cursor, "catch") {
        handlers.push(read_handler(cursor)?);
    }
    let cleanup = if continues_with(cursor, "finally") {
        read_handler(cursor)?
    } else {
        Vec::new()
    };
    Ok(ScriptStatement::Try {
        body,
        handlers,
        cleanup,
    })
}

/// The types of error, and the body that handles them.
fn read_handler(cursor: &mut ScriptCursor) -> Parsed<Block> {
    cursor.take_while(|next| next != '{');
    read_body(cursor)
}

fn read_switch(cursor: &mut ScriptCursor) -> Parsed<ScriptStatement> {
    let read_value = |cursor: &mut ScriptCursor| -> Parsed<ScriptStatement> {
        let start = cursor.at;
        Ok(ScriptStatement::of(read_word(cursor)?, cursor.span(start)))
    };
    let mut head = Vec::new();
    skip_blank_lines(cursor);
    while !cursor.eat("{") {
        head.push(read_value(cursor)?);
        skip_blank_lines(cursor);
    }
    let mut arms = Vec::new();
    skip_separators(cursor);
    while !cursor.eat("}") {
        arms.push((vec![read_value(cursor)?], read_body(cursor)?));
        skip_separators(cursor);
    }
    Ok(ScriptStatement::Switch { head, arms })
}

/// The bodies in a declaration whose own syntax does not matter, up to `closer`.
pub fn read_loose_code(cursor: &mut ScriptCursor, closer: &'static str) -> Parsed<Vec<Block>> {
    cursor.nested(|cursor| {
        let mut blocks = Vec::new();
        loop {
            skip_blank_lines(cursor);
            match cursor.peek() {
                _ if cursor.eat(closer) => return Ok(blocks),
                None => return cursor.missing(closer),
                Some('{') => blocks.push(read_body(cursor)?),
                Some(next) if is_quote(next) || next == '@' && cursor.second() == Some('{') => {
                    _ = read_word(cursor)?
                }
                _ if cursor.eat("(") => blocks.extend(read_loose_code(cursor, ")")?),
                _ => _ = cursor.take(),
            }
        }
    })
}

fn read_for_each(cursor: &mut ScriptCursor) -> Parsed<ScriptStatement> {
    skip_blank_lines(cursor);
    cursor.expect("(")?;
    skip_blank_lines(cursor);
    let Some(Expression::Variable(variable)) = read_expansion(cursor)? else {
        return cursor.missing("a variable");
    };
    skip_blank_lines(cursor);
    cursor.take_while(is_name);
    Ok(ScriptStatement::ForEach {
        variable,
        items: read_block(cursor, ")")?,
        body: read_body(cursor)?,
    })
}

fn read_function(cursor: &mut ScriptCursor) -> Parsed<ScriptStatement> {
    let name = cursor
        .take_while(|next| !ends_word(next))
        .rsplit(':')
        .next()
        .unwrap_or_default()
        .to_lowercase();
    skip_blank_lines(cursor);
    let parameters = if cursor.eat("(") {
        cursor.nested(read_parameters)?
    } else {
        Vec::new()
    };
    skip_blank_lines(cursor);
    Ok(ScriptStatement::Function {
        name,
        script: read_script(cursor, parameters)?,
    })
}

fn read_chain(cursor: &mut ScriptCursor) -> Parsed<ScriptStatement> {
    let mut first = read_stage(cursor)?;
    if let StageKind::Expression(target) = first.kind {
        let assigns = ["=", "+=", "-=", "*=", "/=", "%=", "??="]
            .into_iter()
            .find(|operator| cursor.eat(operator));
        if let Some(operator) = assigns.and_then(|operator| operator.chars().next()) {
            skip_blank_lines(cursor);
            return Ok(ScriptStatement::Assign {
                target,
                operator,
                value: Box::new(cursor.nested(read_statement)?),
            });
        }
        first.kind = StageKind::Expression(target);
    }
    let mut links = Vec::new();
    let mut link = PipelineLink::And;
    let mut stages = vec![first];
    loop {
        let end = cursor.at;
        skip_blank_lines(cursor);
        if cursor.rest().starts_with("&&") || cursor.rest().starts_with("||") {
            links.push((link, std::mem::take(&mut stages)));
            link = if cursor.take() == Some('&') {
                PipelineLink::And
            } else {
                PipelineLink::Or
            };
        } else if cursor.peek() != Some('|') {
            cursor.at = end;
            links.push((link, stages));
            return Ok(ScriptStatement::Chain(links));
        }
        cursor.take();
        skip_blank_lines(cursor);
        stages.push(read_stage(cursor)?);
    }
}

fn ends_command(cursor: &ScriptCursor) -> bool {
    cursor
        .peek()
        .is_none_or(|next| is_newline(next) || matches!(next, ';' | '|' | '&' | ')' | '}'))
}

fn read_stage(cursor: &mut ScriptCursor) -> Parsed<PipelineStage> {
    let start = cursor.at;
    let mut redirects = Vec::new();
    if starts_expression(cursor) {
        let kind = StageKind::Expression(read_expression(cursor, Commas::Join)?);
        while read_redirect(cursor, &mut redirects)? {
            skip_blanks(cursor);
        }
        return Ok(PipelineStage {
            kind,
            redirects,
            text: cursor.span(start),
        });
    }
    let is_dot =
        |next: char| next.is_whitespace() || is_quote(next) || matches!(next, '$' | '(' | '{');
    let in_this_scope = cursor.second().is_some_and(is_dot) && cursor.eat(".");
    cursor.eat("&");
    skip_blanks(cursor);
    let name = read_word(cursor)?;
    let mut arguments = Vec::new();
    loop {
        let text = cursor.span(start);
        skip_blanks(cursor);
        if ends_command(cursor) {
            return Ok(PipelineStage {
                kind: StageKind::Command {
                    name,
                    arguments,
                    in_this_scope,
                },
                redirects,
                text,
            });
        }
        cursor.count()?;
        if cursor.keyword("--%") {
            for word in split_arguments(cursor.take_while(|next| !is_newline(next) && next != '|'))?
            {
                cursor.count()?;
                arguments.push(Argument::Value(word));
            }
        } else if !read_redirect(cursor, &mut redirects)? {
            arguments.push(read_argument(cursor)?);
        }
    }
}

/// Returns whether one starts here.
fn read_redirect(cursor: &mut ScriptCursor, redirects: &mut Vec<StageRedirect>) -> Parsed<bool> {
    if cursor.peek() == Some('<') {
        return cursor.missing("a pipe in place of `<`");
    }
    let stream = cursor
        .peek()
        .filter(|next| matches!(next, '1'..='6' | '*') && cursor.second() == Some('>'));
    cursor.at += usize::from(stream.is_some());
    if !cursor.eat(">") {
        return Ok(false);
    }
    if !(cursor.eat("&1") || cursor.eat("&2")) {
        let append = cursor.eat(">");
        skip_blanks(cursor);
        let is_output = matches!(stream, None | Some('1' | '*'));
        redirects.push(StageRedirect::Write {
            file: read_word(cursor)?,
            append,
            is_output,
        });
    }
    Ok(true)
}
