//! The patches of Codex's `apply_patch`, as file operations.

use super::analysis::{Analysis, piece};
use super::files::Site;
use crate::model::{Content, Role, Word};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Add,
    Update,
    Delete,
}

const HEADERS: [(&str, Kind); 3] = [
    ("*** Add File:", Kind::Add),
    ("*** Update File:", Kind::Update),
    ("*** Delete File:", Kind::Delete),
];

struct Section<'p> {
    kind: Kind,
    path: &'p str,
    moved_to: Option<&'p str>,
    old: String,
    new: String,
}

fn sections(patch: &str) -> impl Iterator<Item = Section<'_>> {
    // Within an update, an indented line is context even if it looks like a header.
    fn header(line: &str, within: Option<Kind>) -> Option<(Kind, &str)> {
        let line = if within == Some(Kind::Update) && line.starts_with(' ') {
            line
        } else {
            line.trim_start()
        };
        HEADERS
            .iter()
            .find_map(|(header, kind)| Some((*kind, line.strip_prefix(header)?.trim())))
    }
    let mut lines = patch.trim_start_matches('\u{feff}').lines().peekable();
    std::iter::from_fn(move || {
        let (kind, path) = lines.find_map(|line| header(line, None))?;
        let mut section = Section {
            kind,
            path,
            moved_to: None,
            old: String::new(),
            new: String::new(),
        };
        while let Some(line) = lines.next_if(|line| header(line, Some(kind)).is_none()) {
            if let Some(added) = line.strip_prefix('+') {
                section.new.extend([added, "\n"]);
            } else if let Some(removed) = line.strip_prefix('-') {
                section.old.extend([removed, "\n"]);
            } else if let Some(path) = line
                .strip_prefix("*** Move to:")
                .filter(|_| kind == Kind::Update)
            {
                section.moved_to = Some(path.trim());
            }
        }
        Some(section)
    })
}

impl Analysis<'_> {
    pub fn patch(&mut self, patch: &Word, site: Site) {
        let mut sections = sections(&patch.text).peekable();
        if sections.peek().is_none() {
            return self.unreadable(&patch.text, "it is not a patch that names a file");
        }
        for Section {
            kind,
            path,
            moved_to,
            old,
            new,
        } in sections
        {
            if !self.spend(old.len() + new.len()) {
                return;
            }
            let mut access = |role, path| self.access(role, &piece(patch, path), site);
            let (index, content) = match (kind, moved_to.filter(|moved_to| *moved_to != path)) {
                (Kind::Add, _) => (access(Role::Write, path), Content::Whole(new)),
                (Kind::Delete, _) => (access(Role::Delete, path), Content::Unknown),
                (Kind::Update, None) => (access(Role::Edit, path), Content::Part { old, new }),
                (Kind::Update, Some(moved_to)) => {
                    access(Role::Move, path);
                    (access(Role::Write, moved_to), Content::Part { old, new })
                }
            };
            if let Some(index) = index {
                self.actions.files[index].content = content;
            }
        }
    }
}
