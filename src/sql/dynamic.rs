//! SQL that is written in strings and then run: `DO` blocks, `EXECUTE`, psql's `\gexec` and the bodies of routines.

use super::token::{SqlToken, keyword_at, outside_parentheses};

/// Stands in a string for a part that is computed, as in `'DROP TABLE ' || name`.
const COMPUTED: &str = "${computed}";

/// Functions that run a string as SQL, now or later.
const RUNNING_FUNCTIONS: &[&str] = &[
    "dblink",
    "dblink_exec",
    "cron.schedule",
    "sp_executesql",
    "sp_msforeachtable",
    "sp_msforeachdb",
];

/// The strings in these statements are data even in a script that runs strings.
const TAKES_DATA: &[&str] = &[
    "insert", "update", "delete", "merge", "create", "alter", "comment", "raise", "print",
];

/// Whether the statement runs a string that another may have built, as in `SET @sql = '…'; PREPARE s FROM @sql`.
pub fn runs_built_strings(statement: &[SqlToken]) -> bool {
    match keyword_at(statement, 0) {
        r"\gexec" => true,
        "prepare" => keyword_at(statement, 2) == "from",
        // A trigger's `EXECUTE FUNCTION` only names a routine.
        "exec" | "execute" => !matches!(keyword_at(statement, 1), "function" | "procedure"),
        _ => false,
    }
}

/// The strings of a statement that run as SQL.
///
/// `script_runs_strings` says that [`runs_built_strings`] holds for some statement of its script. `is_used` says whether
/// the command mentions a routine's name apart from defining it.
pub fn strings_that_run(
    statement: &[SqlToken],
    script_runs_strings: bool,
    is_used: impl Fn(&str) -> bool,
) -> Vec<String> {
    let first = keyword_at(statement, 0);
    let up_to = |ends: &[&str]| {
        let end = outside_parentheses(statement).find(|(_, token)| ends.contains(&token.keyword()));
        &statement[..end.map_or(statement.len(), |(end, _)| end)]
    };
    if let Some(name) = routine_name(statement) {
        return if is_used(name) {
            built_strings(statement)
        } else {
            Vec::new()
        };
    }
    let calls_runner = |token: &SqlToken| RUNNING_FUNCTIONS.contains(&token.keyword());
    if first == "do" || runs_built_strings(statement) || statement.iter().any(calls_runner) {
        return built_strings(up_to(&["using"]));
    }
    if script_runs_strings && !TAKES_DATA.contains(&first) {
        return built_strings(up_to(&["from", "where", "raise"]));
    }
    Vec::new()
}

/// The name that `CREATE FUNCTION` or `CREATE PROCEDURE` defines, without its schema.
fn routine_name(statement: &[SqlToken]) -> Option<&str> {
    let kind = match keyword_at(statement, 1) {
        "or" => 3,
        _ => 1,
    };
    if keyword_at(statement, 0) != "create"
        || !matches!(keyword_at(statement, kind), "function" | "procedure")
    {
        return None;
    }
    match statement.get(kind + 1)? {
        SqlToken::Word(name) | SqlToken::QuotedName(name) | SqlToken::Unknown(name) => {
            name.rsplit('.').next()
        }
        _ => None,
    }
}

/// One level of parentheses, while its strings are put together.
#[derive(Default)]
struct Concatenation {
    text: String,
    /// It is the arguments of `CONCAT`, so a comma joins too.
    joins_at_commas: bool,
}

/// Each string, with all that `||`, `+` or `CONCAT` joins to it.
fn built_strings(tokens: &[SqlToken]) -> Vec<String> {
    let mut strings = Vec::new();
    let mut current = Concatenation::default();
    let mut outer = Vec::new();
    let mut follows_operator = false;
    let mut previous_keyword = "";
    for token in tokens {
        let is_operator = match token {
            SqlToken::Mark(',') => current.joins_at_commas,
            other => matches!(other, SqlToken::Mark('|' | '+')),
        };
        match token {
            _ if is_operator => {}
            SqlToken::Text(text) => current.text.push_str(text),
            SqlToken::Mark('(') => {
                let inner = Concatenation {
                    text: String::new(),
                    joins_at_commas: previous_keyword == "concat",
                };
                outer.push(std::mem::replace(&mut current, inner));
            }
            SqlToken::Mark(')') => {
                strings.push(current.text);
                current = outer.pop().unwrap_or_default();
            }
            _ if follows_operator && !current.text.is_empty() => current.text.push_str(COMPUTED),
            _ => strings.push(std::mem::take(&mut current.text)),
        }
        follows_operator = is_operator;
        previous_keyword = token.keyword();
    }
    strings.push(current.text);
    strings.extend(outer.into_iter().map(|level| level.text));
    strings.retain(|text| !text.is_empty());
    strings
}
