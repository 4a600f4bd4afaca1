//! Doing what an effect says. Each function takes plain data, and none evaluates a rule or renders a template.

mod checkpoint;
mod file;
mod run;
mod stage_list;
mod staged;

pub use checkpoint::Checkpoint;
pub use file::{log, write};
pub use run::run;
