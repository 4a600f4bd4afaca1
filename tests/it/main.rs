//! Integration tests: one binary, since linking is slow, with one module for each topic.

#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod analysis;
mod guards_remote;
mod hosts;
mod install;
mod commands;
mod conditions;
mod faults;
mod history;
mod hosts;
mod layers;
mod sandbox;
mod verdicts;
