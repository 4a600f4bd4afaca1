//! The files that `Get-ChildItem` gives, as a search like those of `find`.

use std::rc::Rc;

use super::binding::CmdletArguments;
use super::paths::path_of;
use super::shell::PowerShell;
use super::values::{
    Children, Items, ScriptItem, expand_wildcards, has_wildcard, known, word_of, words_of,
};
use crate::analyse::limits;
use crate::analyse::query::FileTest;
use crate::analyse::wildcard::only_stars;
use crate::analyse::words::derived;
use crate::model::{StatKind, Word};

/// Past this many, a test is taken to be one that may hold.
pub const MAX_TESTS: usize = 64;

pub fn named(name: &Word) -> FileTest {
    name.value().map_or(FileTest::Maybe, |name| {
        FileTest::name(&only_stars(name), true)
    })
}

fn any_named(names: &[Word]) -> FileTest {
    if names.len() > MAX_TESTS {
        FileTest::Maybe
    } else {
        FileTest::Any(names.iter().map(named).collect())
    }
}

/// What is in the folders of `-Path`, or with `lists` false, those paths themselves. The filters narrow either.
pub fn children_of(shell: &mut PowerShell, arguments: &CmdletArguments, lists: bool) -> Items {
    let mut tests = Vec::new();
    for filter in ["-Filter", "-Include", "-Exclude"] {
        let names = words_of(shell.machine, &arguments.value(filter));
        if !names.is_empty() {
            tests.push(if filter == "-Exclude" {
                any_named(&names).negated()
            } else {
                any_named(&names)
            });
        }
    }
    if arguments.has("-File") {
        tests.push(FileTest::kind("f"));
    }
    if arguments.has("-Directory") {
        tests.push(FileTest::kind("d"));
    }
    if ["-Hidden", "-ReadOnly", "-System", "-Attributes"]
        .iter()
        .any(|attribute| arguments.has(attribute))
    {
        tests.push(FileTest::Maybe);
    }
    let depth = word_of(shell.machine, &arguments.value("-Depth"))
        .text
        .parse::<usize>()
        .ok();
    let is_deep = arguments.has("-Recurse") || arguments.has("-Depth");
    let max_depth = if is_deep {
        depth.map(|depth| depth.saturating_add(1))
    } else {
        Some(1)
    };
    let paths = if arguments.has("-Path") {
        arguments.value("-Path")
    } else {
        known(".")
    };
    search(shell, &paths, &tests, max_depth, lists)
}

/// Everything with one of these names, however deep under `root`.
pub fn named_under(shell: &mut PowerShell, root: &[ScriptItem], names: &[Word]) -> Items {
    search(shell, root, &[any_named(names)], None, true)
}

pub fn search(
    shell: &mut PowerShell,
    paths: &[ScriptItem],
    tests: &[FileTest],
    max_depth: Option<usize>,
    lists: bool,
) -> Items {
    let site = shell.machine.operand_context(None);
    let mut found = Vec::new();
    for given in words_of(shell.machine, paths) {
        let Some(given) = path_of(shell, &given) else {
            continue;
        };
        if !shell
            .machine
            .spend(limits::FILE_COST + limits::path_cost(&given.text))
        {
            return found;
        }
        let (folder, name) = given.text.rsplit_once('/').unwrap_or((".", &given.text));
        let disk = shell.machine.disk();
        let kind = site
            .path(&given)
            .and_then(|path| disk.kind(&disk.real(&path)));
        // With no such folder, a recursive search takes the last part for a name to look for.
        let is_name = max_depth.is_none()
            && kind != Some(StatKind::Dir)
            && !given.text.contains('/')
            && given.known
            && name != ".";
        let mut tests = tests.to_vec();
        let mut top = given.clone();
        if has_wildcard(name) || is_name {
            if name != "*" {
                tests.push(named(&Word::known(name)));
            }
            top = derived(&given, format!("{folder}/"));
        } else if kind == Some(StatKind::File) || (!lists && max_depth.is_some()) {
            found.push(ScriptItem::Text(given));
            continue;
        }
        let names_files = top == given;
        for root in expand_wildcards(shell.machine, top) {
            // As in `Get-ChildItem */a.txt`.
            let disk = shell.machine.disk();
            if names_files
                && site
                    .path(&root)
                    .is_some_and(|path| disk.kind(&disk.real(&path)) == Some(StatKind::File))
            {
                found.push(ScriptItem::Text(root));
                continue;
            }
            let children = Children {
                root: site.path(&root).map_or(root, Word::known),
                tests: tests.clone(),
                max_depth,
            };
            if !shell.machine.spend(children.cost()) {
                return found;
            }
            found.push(ScriptItem::Children(Rc::new(children)));
        }
    }
    found
}
