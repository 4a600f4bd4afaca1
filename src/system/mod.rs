//! The world outside the process: disk, clock, git, programs, and what is stored between events.

pub mod memory;
