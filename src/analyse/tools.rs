//! The tools that name one file: Read, Grep, Write, Edit and their kin.

use serde_json::Value;

use super::analysis::Analysis;
use super::files::Site;
use crate::model::{Content, Event, Op, Role, Word};

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Analysis<'_> {
    pub fn file_tool(&mut self, tool: &str, event: &Event) {
        let input = event.tool_input();
        let part = |edit: &Value| Content::Part { old: text(&edit["old_string"]), new: text(&edit["new_string"]) };
        match tool {
            "Read" => _ = self.tool_access(Role::Read, &input["file_path"], Content::Unknown),
            "Delete" => _ = self.tool_access(Role::Delete, &input["file_path"], Content::Unknown),
            "Grep" => self.grep(input),
            "Write" => {
                let index = self.tool_access(Role::Write, &input["file_path"], Content::Whole(text(&input["content"])));
                match (index, event.payload["tool_response"]["type"].as_str()) {
                    (Some(index), Some("create")) => self.actions.files[index].op = Op::Create,
                    (Some(index), Some("update")) => self.actions.files[index].op = Op::Overwrite,
                    _ => {}
                }
            }
            "Edit" => {
                // With nothing to replace, it makes the file if that is missing.
                let role = if input["old_string"] == "" { Role::Append } else { Role::Edit };
                self.tool_access(role, &input["file_path"], part(input));
            }
            "MultiEdit" => {
                for edit in input["edits"].as_array().into_iter().flatten() {
                    self.tool_access(Role::Edit, &input["file_path"], part(edit));
                }
            }
            "NotebookEdit" => {
                let content = Content::Part { old: String::new(), new: text(&input["new_source"]) };
                self.tool_access(Role::Edit, &input["notebook_path"], content);
            }
            _ => {}
        }
    }

    fn tool_path(&self, written: &str) -> String {
        self.places.resolve(&self.places.cwd, written)
    }

    fn tool_access(&mut self, role: Role, file: &Value, content: Content) -> Option<usize> {
        let file = self.tool_path(file.as_str().filter(|file| !file.is_empty())?);
        let recursive = role == Role::Delete && self.disk.is_dir(&file);
        let index =
            self.access(role, &Word::known(file), Site { recursive, cwd: Some(&self.places.cwd), ..Site::default() })?;
        self.actions.files[index].content = content;
        Some(index)
    }

    fn grep(&mut self, input: &Value) {
        let searched = self.tool_path(input["path"].as_str().unwrap_or("."));
        let site = Site { recursive: true, cwd: Some(&self.places.cwd), ..Site::default() };
        self.access(Role::Read, &Word::known(&searched), site);
        // A filter on names says which files are wanted, as in `**/.env`.
        if let Some(names) = input["glob"].as_str().filter(|glob| !glob.starts_with('!') && self.disk.is_dir(&searched))
        {
            let names = format!("{searched}/**/{}", names.trim_start_matches("**/"));
            self.access(Role::Read, &Word::known(names), site);
        }
    }
}
