//! A host's settings files: which handlers of ours they hold, and whether the host will run any hook from them.

use std::fs;

use serde_json::{Value, json};

use super::{Findings, Severity};
use crate::host::registration::{self, Handler, Options, PROGRAM, Role, Scope};
use crate::install::{client, codex};
use crate::model::{EventSet, Host, path};
use crate::system::files::is_missing;
use crate::system::folders::{Folders, MANAGED};
use crate::system::registrations;

pub struct Settings {
    pub host: Host,
    /// Those that exist. A later one overrides an earlier.
    files: Vec<File>,
}

struct File {
    path: String,
    /// It is Claude Code's, and this other host runs its hooks too.
    is_borrowed: bool,
    names_us: bool,
    content: Result<Value, String>,
}

/// A handler, and the file that brings it in.
pub struct Registered<'a> {
    pub file: &'a str,
    pub role: Role,
    pub handler: Handler,
}

impl File {
    fn read(host: Host, path: String, is_borrowed: bool) -> Option<Self> {
        let bytes = match fs::read(&path) {
            Err(error) if is_missing(&error) => return None,
            read => read.map_err(|error| format!("it cannot be read: {error}")),
        };
        let names_us = bytes
            .as_ref()
            .is_ok_and(|bytes| String::from_utf8_lossy(bytes).contains(PROGRAM));
        let text = bytes
            .and_then(|bytes| String::from_utf8(bytes).map_err(|_| "it is not UTF-8".to_owned()));
        let content = text
            .and_then(|text| registration::parse(host, &text).map_err(|error| error.to_string()));
        Some(Self {
            path,
            is_borrowed,
            names_us,
            content,
        })
    }

    fn get(&self, pointer: &str) -> Option<&Value> {
        self.content.as_ref().ok()?.pointer(pointer)
    }

    fn is_managed(&self) -> bool {
        path::is_within(&self.path, MANAGED)
    }
}

impl Settings {
    pub fn read(host: Host, folders: &Folders) -> Self {
        let mut borrowed = match host {
            Host::Copilot | Host::Cursor => registrations::files(Host::Claude, folders),
            _ => Vec::new(),
        };
        let users =
            registrations::user_file(Host::Claude, folders).filter(|_| host == Host::Copilot);
        borrowed.retain(|file| !path::is_within(file, MANAGED) && Some(file) != users.as_ref());
        let borrowed = borrowed
            .into_iter()
            .filter_map(|file| File::read(Host::Claude, file, true));

        let mut own = registrations::files(host, folders);
        if host == Host::Copilot {
            // These hold its switch for all hooks.
            let beside = ["../../settings.json", "../../copilot/settings.json"];
            own.extend(
                own.clone()
                    .iter()
                    .zip(beside)
                    .map(|(hooks, settings)| path::join(hooks, settings)),
            );
        }
        let own = own
            .into_iter()
            .filter_map(|file| File::read(host, file, false));
        Self {
            host,
            files: borrowed.chain(own).collect(),
        }
    }

    /// Someone has meant to register us with this host, even if in a file that no longer parses.
    pub fn names_us(&self) -> bool {
        self.files
            .iter()
            .any(|file| !file.is_borrowed && file.names_us && file.content.is_err())
            || self
                .registered()
                .iter()
                .any(|registered| registered.role != Role::Borrowed)
    }

    /// In the order of their files.
    pub fn registered(&self) -> Vec<Registered<'_>> {
        let in_files = self
            .files
            .iter()
            .filter_map(|file| Some((file, registration::handlers(file.content.as_ref().ok()?))));
        let mut registered = Vec::new();
        for (file, handlers) in
            in_files.chain(self.enabling_plugin().map(|file| (file, plugin_handlers())))
        {
            registered.extend(handlers.into_iter().map(|handler| {
                let role = if file.is_borrowed {
                    Role::Borrowed
                } else {
                    handler.role()
                };
                Registered {
                    file: &file.path,
                    role,
                    handler,
                }
            }));
        }
        registered
    }

    fn enabling_plugin(&self) -> Option<&File> {
        let (file, enabled) = self
            .files
            .iter()
            .rev()
            .filter(|_| self.host == Host::Claude)
            .find_map(|file| {
                let mut plugins = file.get("/enabledPlugins")?.as_object()?.iter();
                plugins
                    .find(|(name, _)| name.split('@').next() == Some(PROGRAM))
                    .map(|(_, enabled)| (file, enabled))
            })?;
        (*enabled == true).then_some(file)
    }

    pub fn check(&self, folders: &Folders, findings: &mut Findings) {
        for file in self
            .files
            .iter()
            .filter(|file| file.names_us || !file.is_borrowed)
        {
            if let Err(cause) = &file.content {
                let message = format!("{} is dropped, because {cause}", file.path);
                findings.add(
                    Severity::error_if(file.names_us),
                    "bad-settings",
                    message,
                    "Mend that file.",
                );
            }
        }
        if let Some((file, key)) = self.switch_that_is_off() {
            let message = format!("`{key}` in {} keeps the hooks from running", file.path);
            findings.add(
                Severity::Error,
                "hooks-disabled",
                message,
                "Remove that setting.",
            );
        }
        match self.host {
            Host::Claude => self.ask_claude(folders, findings),
            Host::Codex => self.ask_codex(folders, findings),
            _ => {}
        }
    }

    fn switch_that_is_off(&self) -> Option<(&File, &'static str)> {
        let setting = |key: &'static str, is_off: fn(&Value) -> bool| {
            let pointer = format!("/{}", key.replace('.', "/"));
            let (file, value) = self
                .files
                .iter()
                .rev()
                .find_map(|file| Some((file, file.get(&pointer)?)))?;
            is_off(value).then_some((file, key))
        };
        let all_disabled = setting("disableAllHooks", |value| *value == true);
        match self.host {
            Host::Claude => {
                let is_managed = self
                    .registered()
                    .iter()
                    .any(|registered| path::is_within(registered.file, MANAGED));
                let managed_only = setting("allowManagedHooksOnly", |value| *value == true);
                let managed_only =
                    managed_only.filter(|(file, _)| file.is_managed() && !is_managed);
                all_disabled
                    .filter(|(file, _)| file.is_managed() || !is_managed)
                    .or(managed_only)
            }
            Host::Gemini => setting("hooksConfig.enabled", |value| *value == false).or_else(|| {
                let lists_us = |file: &&File| {
                    file.get("/hooksConfig/disabled")
                        .and_then(Value::as_array)
                        .is_some_and(|names| names.contains(&json!(PROGRAM)))
                };
                self.files
                    .iter()
                    .find(lists_us)
                    .map(|file| (file, "hooksConfig.disabled"))
            }),
            Host::Copilot => all_disabled,
            Host::Codex | Host::Cursor => None,
        }
    }

    /// One wrong setting of any kind makes it drop a whole file, and only it knows them all.
    fn ask_claude(&self, folders: &Folders, findings: &mut Findings) {
        for fault in client::claude_settings_faults(&folders.places.project).unwrap_or_default() {
            let file = self.files.iter().find(|file| fault.starts_with(&file.path));
            if let Some(file) = file.filter(|file| file.content.is_ok()) {
                let fault = fault.split(" Valid events:").next().unwrap_or_default();
                let severity = Severity::error_if(file.names_us && !fault.contains("ignored"));
                findings.add(
                    severity,
                    "bad-settings",
                    fault,
                    "Mend that setting; `claude doctor` says more.",
                );
            }
        }
    }

    fn ask_codex(&self, folders: &Folders, findings: &mut Findings) {
        let files = self
            .files
            .iter()
            .filter(|file| file.names_us && file.content.is_ok());
        let answers: Vec<_> = files
            .map(|file| (file, codex::hooks(&file.path, &folders.places.project)))
            .collect();
        let all_run = |hooks: &Vec<codex::Hook>| {
            let mut ours = hooks.iter().filter(|hook| hook.is_ours()).peekable();
            ours.peek().is_some() && ours.all(codex::Hook::runs)
        };
        let some_file_runs = answers
            .iter()
            .any(|(_, hooks)| hooks.as_ref().is_some_and(all_run));
        for (file, hooks) in answers
            .iter()
            .filter(|(_, hooks)| !hooks.as_ref().is_some_and(all_run))
        {
            let message = match hooks {
                Some(_) => format!(
                    "it does not trust, or has switched off, hooks in {}",
                    file.path
                ),
                None => format!(
                    "`codex` is not on the PATH or did not say whether it trusts {}",
                    file.path
                ),
            };
            let fix =
                "Run `hookrules install --host codex` again, or review them with /hooks in Codex.";
            findings.add(
                Severity::error_if(!some_file_runs),
                "hook-untrusted",
                message,
                fix,
            );
        }
    }
}

fn plugin_handlers() -> Vec<Handler> {
    let options = Options {
        scope: Scope::Plugin,
        ..Options::default()
    };
    let events = registration::events(Host::Claude, None, EventSet::default());
    registration::handlers(&registration::settings(Host::Claude, &events, &options))
}
