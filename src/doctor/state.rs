//! What the hook keeps between events: whether it can be written, and which faults it has recorded lately.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use super::findings::{DoctorFindings, Severity};
use crate::model::{Failure, Seconds, path};
use crate::system::clock;
use crate::system::decisions::{LogFilter, LogReader, LogRow, LoggedVerdict};
use crate::system::files::{self, Readers};
use crate::system::folders::Folders;

const RECENT: Seconds = 24.0 * 3600.0;
const MAX_FAULTS: usize = 10_000;

pub fn check(folders: &Folders, findings: &mut DoctorFindings) {
    if let Err(failure) = folders.state("").and_then(|folder| try_writing(&folder)) {
        let fix = "Make that folder writable, or point XDG_STATE_HOME at one that is.";
        findings.add(
            Severity::Error,
            "state",
            format!("history, limits and the log are off: {failure}"),
            fix,
        );
    }

    let mut last_by_rule = BTreeMap::new();
    let filter = LogFilter {
        verdicts: vec![LoggedVerdict::Fault],
        since: Some(clock::now() - RECENT),
        ..LogFilter::default()
    };
    let is_here = |row: &LogRow| path::is_within(&folders.places.project, &row.project);
    let rows = LogReader::new(folders, &filter)
        .ok()
        .and_then(|mut log| log.last(MAX_FAULTS).ok())
        .into_iter()
        .flatten();
    // A fault of a rule file has been reported as it stands now, if it still does.
    for row in rows.filter(|row| is_here(row) && !row.rule.ends_with(".toml")) {
        last_by_rule.insert(row.rule, row.message);
    }
    for (rule, message) in last_by_rule {
        let message = format!("{rule} failed in the last day: {message}");
        findings.add(
            Severity::Warning,
            "recent-fault",
            message,
            "`hookrules log --verdict fault` shows each time.",
        );
    }
}

fn try_writing(folder: &str) -> Result<(), Failure> {
    let made = files::make_folder(Path::new(folder), Readers::Owner)
        .and_then(|()| tempfile::tempfile_in(folder));
    made.and_then(|mut file| io::Write::write_all(&mut file, b"?"))
        .map_err(files::failure("write", folder))
}
