//! The figures behind `hookrules stats`, and their page.

mod page;
mod summary;

pub use page::page;
pub use summary::Stats;
