//! A file that one line both reads and writes: either edited, or emptied by mistake.

use super::analysis::Analysis;
use crate::model::{Content, Op, Zone};

/// How many operations back a command's own redirects are looked for.
const NEARBY: usize = 16;

impl Analysis<'_> {
    /// Notes the read at `index`. In `sort f > f`, the shell has emptied the file by then.
    pub fn note_read(&mut self, index: usize, real: String) {
        let (earlier, read) = self.actions.files.split_at_mut(index);
        for write in earlier
            .iter_mut()
            .rev()
            .take(NEARBY)
            .take_while(|file| file.command == read[0].command)
        {
            if write.op == Op::Overwrite && write.command.is_some() && write.path == read[0].path {
                write.content = Content::Whole(String::new());
            }
        }
        self.read.entry(real).or_insert(index);
    }

    /// Notes the write at `index`. `sort f > t && mv t f` edits `f`, but `cat f | sort > f` empties it first.
    pub fn note_rewrite(&mut self, index: usize, real: &str) {
        let file = &mut self.actions.files[index];
        match self
            .read
            .get(real)
            .filter(|_| file.op == Op::Overwrite && file.zone != Zone::Device)
        {
            Some(read) if self.pipeline_start.is_some_and(|start| *read >= start) => {
                file.content = Content::Whole(String::new())
            }
            Some(_) => file.op = Op::Edit,
            None => {}
        }
    }
}
