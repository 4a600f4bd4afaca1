//! Looks up what a library call does, in the `calls` of its language's table, such as `[program."@python"]`.

use crate::model::{CallRole, Program};

/// What `name` does when reached through `qualifier`, which is `None` for a bare name.
///
/// In the table, `os.remove` needs that qualifier, `.split` any receiver and `^open` none. A plain name takes either.
pub fn role_of_call(language: &Program, qualifier: Option<&str>, name: &str) -> Option<CallRole> {
    if name.is_empty() {
        return None;
    }
    let names_it = |entry: &&str| match entry.strip_suffix(name) {
        Some("") => true,
        Some("^") => qualifier.is_none(),
        Some(".") => qualifier.is_some(),
        before => before
            .and_then(|before| before.strip_suffix('.'))
            .is_some_and(|before| Some(before) == qualifier),
    };
    let rows = language
        .calls
        .iter()
        .filter(|(names, _)| names.contains(name));
    let matching = rows.filter_map(|(names, role)| Some((names.split('|').find(names_it)?, *role)));
    matching
        .max_by_key(|(entry, _)| entry.len())
        .map(|(_, role)| role)
}
