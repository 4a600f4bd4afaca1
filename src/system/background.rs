//! Programs that run on after the hook has answered: one at a time for each command, and once more after the last request.
//!
//! A request leaves a marker and starts a worker, unless one holds the job's lock. The worker is this executable.

use std::fs::{self, File, OpenOptions};
use std::process::{Command, Stdio};

use process_wrap::std::CommandWrap;
use serde::{Deserialize, Serialize};

use super::decisions::{self, LogRow, LoggedVerdict};
use super::files::{self, Readers, failure};
use super::folders::{Folders, name_for};
use super::{environment, process};
use crate::model::{Failure, Seconds};

/// The argument that makes the executable a worker; the job follows it as JSON.
pub const WORKER: &str = "--background-job";

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub rule: String,
    pub argv: Vec<String>,
    pub cwd: String,
    pub timeout: Seconds,
}

struct Queue {
    marker: String,
    lock: File,
}

impl Queue {
    fn open(folders: &Folders, job: &Job) -> Result<Self, Failure> {
        let marker = folders.state(&format!(
            "jobs/{}",
            name_for(&format!("{}\0{}", job.cwd, job.argv.join("\0")))
        ))?;
        let lock = touch(&format!("{marker}.lock"))?;
        Ok(Self { marker, lock })
    }
}

fn touch(path: &str) -> Result<File, Failure> {
    files::open(path, OpenOptions::new().write(true), Readers::Owner)
        .map_err(failure("write", path))
}

pub fn request(folders: &Folders, job: &Job) -> Result<(), Failure> {
    let queue = Queue::open(folders, job)?;
    touch(&queue.marker)?;
    if queue.lock.try_lock().is_err() {
        return Ok(());
    }
    drop(queue);
    let start = || {
        let mut worker = Command::new(std::env::current_exe()?);
        worker
            .args([WORKER, &serde_json::to_string(job)?])
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let mut worker = CommandWrap::from(worker);
        #[cfg(unix)]
        worker.wrap(process_wrap::std::ProcessSession);
        worker.spawn().map(drop)
    };
    start().map_err(failure("start", &job.argv.join(" ")))
}

/// Nobody is listening by now, so a failure goes to the log, where `doctor` finds it.
pub fn work(job: &str) {
    let Ok(job) = serde_json::from_str::<Job>(job) else {
        return;
    };
    let folders = Folders::new(Some(&job.cwd), None);
    let Ok(queue) = Queue::open(&folders, &job) else {
        return;
    };
    // The marker is looked for again after the lock is let go, since a request may have come in between.
    while fs::exists(&queue.marker).unwrap_or(false)
        && queue.lock.try_lock().is_ok()
        && fs::remove_file(&queue.marker).is_ok()
    {
        let run = || {
            process::run(process::command(&job.argv, &job.cwd)?, "", job.timeout)?
                .checked(&job.argv.join(" "))
        };
        if let Err(failure) = run() {
            drop(decisions::append(
                &folders,
                &[LogRow::new(
                    &folders,
                    &environment::masker(),
                    None,
                    LoggedVerdict::Fault,
                    &job.rule,
                    &failure.to_string(),
                )],
            ));
        }
        drop(queue.lock.unlock());
    }
}
