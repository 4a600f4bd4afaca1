//! Plain data that every other module shares, and the traits through which the outside world is reached.

mod actions;
mod event;
mod host;
mod kind;
pub mod path;
mod places;
mod program;
mod reply;
mod world;

pub use actions::{
    Actions, Command, CommandOption, Content, FileKind, FileOperation, Op, Reveals, Script,
    Unreadable, Word, Zone,
};
pub use event::Event;
pub use host::{Answer, Host};
pub use kind::{EventKind, EventSet};
pub use places::Places;
pub use program::{
    CMD_NAMES, OperandRole, OptionRole, POWERSHELL_NAMES, Program, Programs, Role, Syntax,
    Variation,
};
pub use reply::{Decision, Fault, Reply, append};
pub use world::{CheckResult, Failure, GitEntry, GitState, Seconds, Stat, StatKind, Store, World};
