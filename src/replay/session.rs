//! One session's steps in the order of time, from the main agent's transcript and its subagents'.

use std::io;
use std::path::{Path, PathBuf};

use super::find::subagents_of;
use super::step::ReplayStep;
use super::transcript::Transcript;
use crate::model::Seconds;

pub struct PastSession {
    open: Vec<Transcript>,
    /// Subagents that have not started, the next one last. There can be more than a process may keep open.
    waiting: Vec<(Seconds, PathBuf)>,
    /// How many lines could not be read, of the transcripts that have ended.
    pub torn: u64,
    pub subagents: u64,
}

impl PastSession {
    pub fn open(file: &Path) -> io::Result<Self> {
        let mut waiting = Vec::new();
        for subagent in subagents_of(file) {
            waiting.push((
                Transcript::open(&subagent)?.next_time().unwrap_or_default(),
                subagent,
            ));
        }
        waiting.sort_by(|one, other| other.0.total_cmp(&one.0).then_with(|| other.1.cmp(&one.1)));
        Ok(Self {
            open: vec![Transcript::open(file)?],
            subagents: waiting.len() as u64,
            waiting,
            torn: 0,
        })
    }

    pub fn next_step(&mut self) -> io::Result<Option<ReplayStep>> {
        loop {
            self.torn += self
                .open
                .extract_if(.., |it| it.next_time().is_none())
                .map(|ended| ended.torn)
                .sum::<u64>();
            let times = self
                .open
                .iter_mut()
                .enumerate()
                .filter_map(|(at, it)| Some((at, it.next_time()?)));
            let earliest = times.min_by(|one, other| one.1.total_cmp(&other.1));
            match self
                .waiting
                .pop_if(|(start, _)| earliest.is_none_or(|(_, time)| *start < time))
            {
                Some((_, subagent)) => self.open.push(Transcript::open(&subagent)?),
                None => return Ok(earliest.and_then(|(at, _)| self.open[at].next_step())),
            }
        }
    }
}
