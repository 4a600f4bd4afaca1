//! The statistics as one HTML page, which loads nothing and has no script.

use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, Error, context};

use super::summary::Stats;
use crate::model::Seconds;
use crate::redact::escape_controls;
use crate::template::format_time;

pub fn page(stats: &Stats) -> Result<String, Error> {
    let mut environment = Environment::new();
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.add_filter("time", |time: Seconds| {
        format_time(time, "%Y-%m-%d %H:%M", "local").unwrap_or_default()
    });
    environment.add_filter("visible", |text: &str| {
        escape_controls(text, &['\n', '\t']).into_owned()
    });
    let values = context! { stats => minijinja::Value::from(Serde(stats)), bar_length => stats.bar_length() };
    environment.render_str(include_str!("page.html"), values)
}
