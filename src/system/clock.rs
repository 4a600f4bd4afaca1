//! The one place that reads the time.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::model::Seconds;

/// `HOOKRULES_NOW`, in seconds since 1970, stands in for the clock when rules are being tried out.
#[expect(clippy::disallowed_methods, reason = "this is the one place")]
pub fn now() -> Seconds {
    std::env::var("HOOKRULES_NOW")
        .ok()
        .and_then(|time| time.parse().ok())
        .unwrap_or_else(|| seconds(SystemTime::now()))
}

pub fn seconds(time: SystemTime) -> Seconds {
    time.duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs_f64()
}
