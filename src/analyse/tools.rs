//! Records what a tool call does, step by step, as its `[tool]` table says.

use super::analysis::{Analysis, Context};
use super::files::Site;
use super::invoke::Call;
use super::output::Output;
use super::tool_input::{self, ToolStep, WrittenText};
use crate::model::{Command, Content, Event, Op, Reveals, Role, Tool, Word};
use crate::pattern::{check_glob, expand_braces};

/// Past this, further copies of an edit's new text are not spelt out.
const MAX_REPLACED_BYTES: usize = 16 << 20;

impl Analysis<'_> {
    pub fn tool_call(&mut self, tool: &Tool, event: &Event) {
        let steps = tool_input::steps(tool, event.tool_input());
        let mut context = self.start();
        let folder = tool_input::working_folder(tool, event.tool_input());
        if tool.is_remote() {
            context.remote = true;
            context.cwd = None;
            context.remote_cwd = folder.map(str::to_owned);
        } else if let Some(folder) = folder {
            context.cwd = Some(self.places.resolve(&self.places.cwd, folder));
        }
        // With several lines, the call's one status does not say which of them failed.
        if !tool.reports_exit_status() || steps.len() > 1 {
            context.reveals = Reveals::Nothing;
        }
        let is_one_step = steps.len() == 1;
        for step in steps {
            match step {
                ToolStep::Code { language, text } => self.within_limits(text, |analysis| {
                    analysis.tool_code(language, text, event, &context)
                }),
                ToolStep::File { access, path, text } => {
                    let index = self.tool_file(access, path, text, event, &context);
                    if let Some(index) = index
                        && access == Role::Write
                        && is_one_step
                    {
                        self.follow_write_response(index, event);
                    }
                }
                ToolStep::Search { path, names } => self.tool_search(path, &names, &context),
                ToolStep::NotText(value) => {
                    self.unreadable(&value.to_string(), "a field of the input is not text");
                }
            }
        }
    }

    fn tool_code(&mut self, language: Role, text: &str, event: &Event, context: &Context) {
        match language {
            Role::Shell => self.bash(text, context.clone()),
            Role::PowerShell | Role::EncodedPowerShell | Role::Cmd => {
                self.windows_shell(language, &Word::known(text), context.clone());
            }
            Role::Patch => self.patch(&Word::known(text), Site::new(context, None)),
            _ => {
                // Rules find code through the command that runs it, so the tool stands as that command.
                let words = [Word::known(event.tool().unwrap_or_default())];
                self.actions.commands.push(Command {
                    program: words[0].clone(),
                    text: text.to_owned(),
                    cwd: context.cwd.clone(),
                    reveals: context.reveals,
                    ..Command::default()
                });
                let call = Call {
                    words: &words,
                    text,
                    stdin: &Output::Unknown,
                    context,
                };
                let command = self.actions.commands.len() - 1;
                self.inline_code(language, &Word::known(text), command, call);
            }
        }
    }

    fn tool_file(
        &mut self,
        access: Role,
        written: &str,
        text: WrittenText,
        event: &Event,
        context: &Context,
    ) -> Option<usize> {
        let path = self.tool_path(written, context);
        let content = match text {
            WrittenText::Unknown => Content::Unknown,
            WrittenText::Whole(text) => Content::Whole(text.to_owned()),
            WrittenText::Replacement {
                old,
                new,
                everywhere,
            } => {
                let before = if old.is_empty() || context.remote {
                    None
                } else {
                    self.text_before_edit(&path, event)
                };
                edited_lines(&before.unwrap_or_default(), old, new, everywhere)
            }
        };
        let removes = matches!(access, Role::Delete | Role::Move);
        let recursive = removes && !context.remote && self.disk.is_dir(&path);
        let index = self.access(access, &Word::known(path), tool_site(context, recursive))?;
        self.actions.files[index].content = content;
        Some(index)
    }

    /// After a write the file exists either way, so only the response tells whether it is new.
    fn follow_write_response(&mut self, index: usize, event: &Event) {
        match event.payload["tool_response"]["type"].as_str() {
            Some("create") => self.actions.files[index].op = Op::Create,
            Some("update") => self.actions.files[index].op = Op::Overwrite,
            _ => {}
        }
    }

    fn text_before_edit(&self, path: &str, event: &Event) -> Option<String> {
        if event.kind.is_after_call() {
            let original = event.payload["tool_response"]["originalFile"].as_str();
            original.map(str::to_owned)
        } else {
            self.world.read(path).ok().flatten()
        }
    }

    fn tool_search(&mut self, written: &str, names: &[&str], context: &Context) {
        let searched = self.tool_path(written, context);
        let site = tool_site(context, true);
        self.access(Role::Read, &Word::known(&searched), site);
        if names.is_empty() || !(context.remote || self.disk.is_dir(&searched)) {
            return;
        }
        for pattern in names {
            if let Err(why) = check_glob(pattern) {
                self.unreadable(pattern, why.to_string());
            }
            for name in expand_braces(pattern) {
                let anywhere = format!("{searched}/**/{}", name.trim_start_matches("**/"));
                self.access(Role::Read, &Word::known(anywhere), site);
            }
        }
    }

    fn tool_path(&self, written: &str, context: &Context) -> String {
        match &context.cwd {
            Some(cwd) => self.places.resolve(cwd, written),
            None => written.to_owned(),
        }
    }
}

fn tool_site(context: &Context, recursive: bool) -> Site<'_> {
    Site {
        recursive,
        // `tool_path` has already respelt the path.
        windows: false,
        ..Site::new(context, None)
    }
}

/// An edit may start and end within a line, so the rest of its lines comes from the file's text, `before`.
fn edited_lines(before: &str, old: &str, new: &str, everywhere: bool) -> Content {
    let first = match before.find(old) {
        Some(first) if !old.is_empty() => first,
        _ => {
            return Content::Part {
                old: old.to_owned(),
                new: new.to_owned(),
            };
        }
    };
    let mut last = first;
    let mut count = 1;
    if everywhere {
        last = before.rfind(old).unwrap_or(first);
        count = (MAX_REPLACED_BYTES / new.len().max(1)).max(1);
    }
    let last_end = last + old.len();
    let start = before[..first].rfind('\n').map_or(0, |at| at + 1);
    let end = before[last_end..]
        .find('\n')
        .map_or(before.len(), |at| last_end + at);
    let lines = &before[start..end];
    Content::Part {
        old: lines.to_owned(),
        new: lines.replacen(old, new, count),
    }
}
