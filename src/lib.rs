//! Declarative rules for the hook events of coding agents.
//!
//! `docs/architecture.md` shows how an event flows through the modules, and which may import which.

pub mod analyse;
pub mod cli;
pub mod doctor;
pub mod engine;
pub mod host;
pub mod install;
pub mod language;
pub mod lint;
pub mod model;
pub mod pattern;
pub mod policy;
pub mod redact;
pub mod replay;
pub mod runner;
pub mod stats;
pub mod system;
pub mod template;
