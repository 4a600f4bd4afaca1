//! From an event to what its tool call would do: the commands that it runs and the files that it touches.
//!
//! A shell's front end (`bash`, `powershell`) expands each command's words and hands them to `invoke`, which reads
//! them by the `[program]` tables and records commands and file operations. Everything outside the event is reached
//! through [`World`]. `docs/analysis.md` says what is seen and what is not.

mod analysis;
mod bash;
mod batch;
mod code;
mod disk;
mod escapes;
mod fd;
mod files;
mod find;
mod grammar;
mod invoke;
mod limits;
mod nested;
mod options;
mod output;
mod patch;
mod plan;
mod powershell;
mod query;
mod rewrite;
mod search;
mod slashes;
mod tools;
mod transfer;
mod wildcard;
mod zone;

pub use zone::zone;

use crate::model::{Actions, Event, Places, Programs, Role, Word, World};
use analysis::Analysis;
use disk::Disk;
use files::Site;

/// What the event's tool call would do or, after the call, has done.
pub fn actions(
    event: &Event,
    places: &Places,
    programs: &dyn Programs,
    world: &dyn World,
) -> Actions {
    let Some(tool) = event.tool().filter(|_| event.kind.has_call()) else {
        return Actions::default();
    };
    let mut analysis = Analysis::new(places, programs, world, Disk::new(event, places, world));
    let context = analysis.start();
    match (tool, event.tool_input()["command"].as_str()) {
        ("Bash" | "Monitor", Some(line)) => {
            analysis.within_limits(line, |analysis| analysis.bash(line, context))
        }
        ("PowerShell", Some(line)) => {
            analysis.within_limits(line, |analysis| {
                _ = analysis.windows_shell(Role::PowerShell, &Word::known(line), context)
            });
        }
        ("apply_patch", Some(patch)) => {
            analysis.within_limits(patch, |analysis| {
                analysis.patch(&Word::known(patch), Site::new(&context, None))
            });
        }
        _ => analysis.file_tool(tool, event),
    }
    analysis.actions
}
