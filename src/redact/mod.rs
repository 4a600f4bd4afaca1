//! Masking of secrets in any text that is stored or shown.
//!
//! A secret is known by its shape, by the name or option that it is given to, or by being the value of a variable that
//! a [`Masker`] was given. This runs for every printed value, so it compiles no regex.

mod assignments;
mod commands;
mod controls;
mod cue;
mod formats;
mod masker;
mod names;
mod scan;
#[cfg(test)]
mod tests;
mod urls;
mod values;

pub use controls::escape_controls;
pub use masker::{Masker, SecretSources, mask, mask_and_cut, mask_json};
