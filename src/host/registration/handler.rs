//! One entry of a host's `hooks` table: writing ours, and recognising ours.

use serde_json::{Value, json};

use super::{Role, Scope};
use crate::model::{EventKind, Host};

pub const PROGRAM: &str = "hookrules";

/// Seconds. Most hosts let a call through when its hook times out, so a slow `check` must not reach this.
const TIMEOUT: u32 = 600;

/// Ends a shell line with success, in `sh` and in PowerShell alike.
const SUCCEED: &str = "; exit 0";

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub scope: Scope,
    /// Let calls through when we are missing, crash or hang.
    pub fail_open: bool,
    /// Start us by this path, not by name.
    pub program: Option<String>,
}

/// What goes into the list of an event, given by the host's name for it and by ours.
pub fn entry(host: Host, (name, kind): (&str, EventKind), options: &Options) -> Value {
    let program = options.program.as_deref().unwrap_or(PROGRAM);
    let fails_closed = kind.is_before_call() && !options.fail_open;
    let mut args = vec!["hook", name];
    if host != Host::Claude {
        args.extend(["--host", host.name()]);
    }
    // These two run identical handlers in settings once; the others would run both.
    if options.scope == Scope::Plugin
        || options.scope == Scope::Project && !matches!(host, Host::Claude | Host::Gemini)
    {
        args.push("--spare");
    }
    let mut line = format!(
        "{} {}",
        shlex::try_quote(program).unwrap_or(program.into()),
        args.join(" ")
    );
    // These two take a failure for an objection, which on Stop would never end.
    if matches!(host, Host::Gemini | Host::Copilot) && !fails_closed {
        line.push_str(SUCCEED);
    }

    let mut handler = match host {
        // With `args` no shell is started, which would cost as much as we do.
        Host::Claude => json!({ "type": "command", "command": program, "args": args }),
        Host::Codex => json!({ "type": "command", "command": line }),
        Host::Gemini => {
            json!({ "type": "command", "name": PROGRAM, "command": line, "timeout": TIMEOUT * 1000 })
        }
        Host::Copilot => {
            return json!({ "type": "command", "command": line, "timeoutSec": TIMEOUT });
        }
        Host::Cursor => {
            return json!({ "command": line, "timeout": TIMEOUT, "failClosed": fails_closed });
        }
    };
    if fails_closed && host != Host::Gemini {
        handler["onFailure"] = "block".into();
    }
    // By default, all hooks at the end of a session share a second and a half.
    if (host, kind) == (Host::Claude, EventKind::SessionEnd) {
        handler["timeout"] = 60.into();
    }
    json!({ "hooks": [handler] })
}

/// Settings that hold nothing but our entries for these events.
pub fn settings(host: Host, events: &[(&str, EventKind)], options: &Options) -> Value {
    let lists: Value = events
        .iter()
        .map(|event| (event.0, json!([entry(host, *event, options)])))
        .collect();
    json!({ "hooks": lists })
}

/// A handler in a host's settings that starts us.
#[derive(Clone, Debug)]
pub struct Handler {
    /// The host's name for the event.
    pub event: String,
    /// The program, then its arguments.
    pub argv: Vec<String>,
    /// The handler as written.
    pub fields: Value,
    matcher: Option<String>,
}

/// Every handler of ours in parsed settings.
pub fn handlers(settings: &Value) -> Vec<Handler> {
    let mut found = Vec::new();
    for (event, entries) in settings["hooks"].as_object().into_iter().flatten() {
        for entry in entries.as_array().into_iter().flatten() {
            let matcher = entry["matcher"]
                .as_str()
                .filter(|matcher| !matches!(*matcher, "" | "*" | ".*"));
            let listed = entry["hooks"]
                .as_array()
                .map_or(std::slice::from_ref(entry), Vec::as_slice);
            found.extend(listed.iter().filter_map(|fields| {
                let (event, matcher) = (event.clone(), matcher.map(str::to_owned));
                Some(Handler {
                    event,
                    argv: argv(fields)?,
                    fields: fields.clone(),
                    matcher,
                })
            }));
        }
    }
    found
}

impl Handler {
    /// The key that keeps it from seeing, or from deciding, every event of its kind.
    pub fn restriction(&self) -> Option<&'static str> {
        let is_set = |key: &&str| !matches!(self.fields[key], Value::Null | Value::Bool(false));
        self.matcher
            .as_ref()
            .map(|_| "matcher")
            .or_else(|| ["async", "asyncRewake", "if"].into_iter().find(is_set))
    }

    /// A call is refused if we are missing, crash or hang.
    pub fn fails_closed(&self, host: Host) -> bool {
        match host {
            Host::Claude | Host::Codex => self.fields["onFailure"] == "block",
            Host::Gemini | Host::Copilot => !self.fields["command"]
                .as_str()
                .is_some_and(|line| line.ends_with(SUCCEED)),
            Host::Cursor => self.fields["failClosed"] == true,
        }
    }

    /// Its role when its own host starts it.
    pub fn role(&self) -> Role {
        if self.argv.iter().any(|word| word == "--spare") {
            Role::Spare
        } else {
            Role::Main
        }
    }

    /// It has no argument but those that `install` writes.
    pub fn is_plain(&self) -> bool {
        is_plain(&self.fields)
    }
}

/// `None` unless this handler runs our hook.
fn argv(handler: &Value) -> Option<Vec<String>> {
    let command = handler["command"].as_str()?;
    let argv = match handler["args"].as_array() {
        Some(args) => [command]
            .into_iter()
            .chain(args.iter().filter_map(Value::as_str))
            .map(str::to_owned)
            .collect(),
        None => shlex::split(command.strip_suffix(SUCCEED).unwrap_or(command))?,
    };
    let name = argv.first()?.rsplit(['/', '\\']).next()?;
    let is_hook = name.strip_suffix(".exe").unwrap_or(name) == PROGRAM
        && argv.get(1).is_none_or(|word| word == "hook");
    is_hook.then_some(argv)
}

/// A handler that its user has added to is theirs, and is neither replaced nor removed.
pub fn is_plain(handler: &Value) -> bool {
    let is_ours = |word: &String| {
        matches!(word.as_str(), "--host" | "--spare") || word.chars().all(char::is_alphabetic)
    };
    argv(handler).is_some_and(|argv| argv[1..].iter().all(is_ours))
}
