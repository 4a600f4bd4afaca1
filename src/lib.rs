//! Declarative rules for the hook events of coding agents.
//!
//! Each module imports only those listed after it; `docs/architecture.md` shows how an event flows through them.

pub mod analyse;
pub mod host;
pub mod language;
pub mod model;
pub mod pattern;
pub mod system;
