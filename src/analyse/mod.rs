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
mod tool_input;
mod tools;
mod transfer;
mod wildcard;
mod zone;

pub use zone::zone;

use crate::model::{Actions, Catalog, Event, Places, World};
use analysis::Analysis;
use disk::Disk;

/// What the event's tool call would do or, after the call, has done.
pub fn actions(
    event: &Event,
    places: &Places,
    catalog: &dyn Catalog,
    world: &dyn World,
) -> Actions {
    if !event.kind.has_call() {
        return Actions::default();
    }
    let Some(tool) = catalog.tool_of(event) else {
        return Actions::default();
    };
    let mut analysis = Analysis::new(places, catalog, world, Disk::new(event, places, world));
    analysis.tool_call(&tool, event);
    analysis.actions
}
