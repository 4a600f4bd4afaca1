//! "Am I protected right now?": everything between a host's settings and a rule's effect that can fail in silence.

mod hooks;
mod rules;
mod settings;
mod state;

use std::sync::Arc;

use serde::Serialize;

use crate::model::Host;
use crate::system::folders::Folders;
use crate::system::layers;
use settings::Settings;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Report {
    pub version: u32,
    /// No finding is an error.
    pub protected: bool,
    pub folder: String,
    pub hosts: Vec<Host>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub code: &'static str,
    pub host: Option<Host>,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Ok,
    Warning,
    /// Some guard or rule is not in force.
    Error,
}

impl Severity {
    fn error_if(is_error: bool) -> Self {
        if is_error { Self::Error } else { Self::Warning }
    }
}

/// The findings so far, and the host that further ones are about.
#[derive(Default)]
struct Findings {
    all: Vec<Finding>,
    host: Option<Host>,
}

impl Findings {
    fn ok(&mut self, code: &'static str, message: String) {
        self.all.push(Finding {
            severity: Severity::Ok,
            code,
            host: self.host,
            message,
            fix: None,
        });
    }

    fn add(
        &mut self,
        severity: Severity,
        code: &'static str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) {
        self.all.push(Finding {
            severity,
            code,
            host: self.host,
            message: message.into(),
            fix: Some(fix.into()),
        });
    }
}

/// Without a `host`, every one that has a registration of its own is examined, or else Claude Code.
pub fn examine(folders: &Folders, host: Option<Host>, rule_folders: &[String]) -> Report {
    let mut examined: Vec<_> = match host {
        Some(host) => vec![Settings::read(host, folders)],
        None => Host::ALL
            .into_iter()
            .map(|host| Settings::read(host, folders))
            .filter(Settings::names_us)
            .collect(),
    };
    if examined.is_empty() {
        examined.push(Settings::read(Host::Claude, folders));
    }

    let policy = Arc::new(layers::load(folders, rule_folders));
    let mut findings = Findings::default();
    for settings in &examined {
        findings.host = Some(settings.host);
        settings.check(folders, &mut findings);
        hooks::check(settings, folders, &policy, &mut findings);
        rules::check_carried(settings.host, &policy, &mut findings);
    }
    findings.host = None;
    rules::check_files(&policy, &mut findings);
    rules::check_lint(folders, &policy, &mut findings);
    rules::check_programs(folders, &policy, &mut findings);
    state::check(folders, &mut findings);

    let mut findings = findings.all;
    findings.sort_by_key(|finding| finding.severity);
    Report {
        version: FORMAT_VERSION,
        protected: findings
            .iter()
            .all(|finding| finding.severity != Severity::Error),
        folder: folders.places.project.clone(),
        hosts: examined.iter().map(|settings| settings.host).collect(),
        findings,
    }
}

/// The first few of `names`, and how many more there are.
fn some_of(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 8;
    let mut names = names.into_iter();
    let shown: Vec<String> = names
        .by_ref()
        .take(SHOWN)
        .map(|name| name.as_ref().to_owned())
        .collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
