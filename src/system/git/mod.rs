//! Questions about a git checkout. They are answered from git's files where those are certain, since starting git costs
//! several times our whole run, and by git where they are not.

mod config;
mod config_file;
mod refs;
mod run;
mod status;

pub use config::push_settings;
pub use refs::{
    branch, branches, folders, has_unfinished_operation, is_checkout, main_checkout, rebased_branch,
};
pub use run::{command, query};
pub use status::{committed, status};
