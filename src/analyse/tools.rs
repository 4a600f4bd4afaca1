//! The tools that name one file: Read, Grep, Write, Edit and their kin.

use serde_json::Value;

use super::analysis::Analysis;
use super::files::Site;
use crate::model::{Content, Event, Op, Role, Word};

/// Past this, further copies of an edit's new text are not spelt out.
const MAX_REPLACED_BYTES: usize = 16 << 20;

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Analysis<'_> {
    pub fn file_tool(&mut self, tool: &str, event: &Event) {
        let input = event.tool_input();
        match tool {
            "Read" => _ = self.tool_access(Role::Read, &input["file_path"], Content::Unknown),
            "Delete" => _ = self.tool_access(Role::Delete, &input["file_path"], Content::Unknown),
            "Grep" => self.grep(input),
            "Write" => {
                let index = self.tool_access(
                    Role::Write,
                    &input["file_path"],
                    Content::Whole(text(&input["content"])),
                );
                match (index, event.payload["tool_response"]["type"].as_str()) {
                    (Some(index), Some("create")) => self.actions.files[index].op = Op::Create,
                    (Some(index), Some("update")) => self.actions.files[index].op = Op::Overwrite,
                    _ => {}
                }
            }
            "Edit" => {
                // With nothing to replace, it makes the file if that is missing.
                let role = if input["old_string"] == "" {
                    Role::Append
                } else {
                    Role::Edit
                };
                self.tool_access(role, &input["file_path"], self.edited_lines(event, input));
            }
            "MultiEdit" => {
                for edit in input["edits"].as_array().into_iter().flatten() {
                    self.tool_access(
                        Role::Edit,
                        &input["file_path"],
                        self.edited_lines(event, edit),
                    );
                }
            }
            "NotebookEdit" => {
                let content = Content::Part {
                    old: String::new(),
                    new: text(&input["new_source"]),
                };
                self.tool_access(Role::Edit, &input["notebook_path"], content);
            }
            _ => {}
        }
    }

    /// An edit may start and end within a line, so the rest of its lines comes from the file.
    fn edited_lines(&self, event: &Event, edit: &Value) -> Content {
        let (old, new) = (text(&edit["old_string"]), text(&edit["new_string"]));
        let before = match event.kind.is_after_call() {
            true => event.payload["tool_response"]["originalFile"]
                .as_str()
                .map(str::to_owned),
            false => self
                .world
                .read(&self.tool_path(&text(&event.tool_input()["file_path"])))
                .ok()
                .flatten(),
        };
        let Some((before, first)) = before
            .as_ref()
            .filter(|_| !old.is_empty())
            .and_then(|it| Some((it, it.find(&old)?)))
        else {
            return Content::Part { old, new };
        };
        let is_everywhere = edit["replace_all"] == true;
        let last_end = if is_everywhere {
            before.rfind(&old).unwrap_or(first)
        } else {
            first
        } + old.len();
        let start = before[..first].rfind('\n').map_or(0, |at| at + 1);
        let lines = &before[start
            ..before[last_end..]
                .find('\n')
                .map_or(before.len(), |at| last_end + at)];
        let count = if is_everywhere {
            MAX_REPLACED_BYTES / new.len().max(1)
        } else {
            1
        };
        Content::Part {
            old: lines.to_owned(),
            new: lines.replacen(&old, &new, count.max(1)),
        }
    }

    fn tool_path(&self, written: &str) -> String {
        self.places.resolve(&self.places.cwd, written)
    }

    fn tool_access(&mut self, role: Role, file: &Value, content: Content) -> Option<usize> {
        let file = self.tool_path(file.as_str().filter(|file| !file.is_empty())?);
        let recursive = role == Role::Delete && self.disk.is_dir(&file);
        let index = self.access(
            role,
            &Word::known(file),
            Site {
                recursive,
                cwd: Some(&self.places.cwd),
                ..Site::default()
            },
        )?;
        self.actions.files[index].content = content;
        Some(index)
    }

    fn grep(&mut self, input: &Value) {
        let searched = self.tool_path(input["path"].as_str().unwrap_or("."));
        let site = Site {
            recursive: true,
            cwd: Some(&self.places.cwd),
            ..Site::default()
        };
        self.access(Role::Read, &Word::known(&searched), site);
        // A filter on names says which files are wanted, as in `**/.env`.
        if let Some(names) = input["glob"]
            .as_str()
            .filter(|glob| !glob.starts_with('!') && self.disk.is_dir(&searched))
        {
            let names = format!("{searched}/**/{}", names.trim_start_matches("**/"));
            self.access(Role::Read, &Word::known(names), site);
        }
    }
}
