//! Copies, moves and links: where each source lands, and what it replaces there.

use super::analysis::{Analysis, piece};
use super::disk::Change;
use super::files::{Site, is_stream};
use super::limits;
use crate::model::{FileKind, Op, Role, StatKind, Word, Zone, path};

impl Analysis<'_> {
    /// Records a `copy`, `move` or `link` of `source` to a `destination`, `folder`, `target` or `mirror`.
    pub fn transfer(
        &mut self,
        (how, source): (Role, &Word),
        (onto, destination): (Role, &Word),
        site: Site,
    ) {
        if !self.spend(limits::FILE_COST + destination.text.len()) {
            return;
        }
        let site = Site {
            recursive: site.recursive || how == Role::Move,
            ..site
        };
        let from = site.absolute(source);
        let from = from.map(|from| {
            if how == Role::Move {
                self.disk.real_name(&from)
            } else {
                self.disk.real(&from)
            }
        });
        let landing = self.landing(source, (onto, destination), site);
        let to = site.absolute(&landing);
        let left = match (how, &from, &to) {
            (Role::Link, _, Some(to)) if source.known => {
                Some(self.link_to(source, from.as_deref(), to))
            }
            (_, Some(from), _) => Some(self.disk.carried(from, how == Role::Move)),
            _ => None,
        };
        let replaced = to
            .as_ref()
            .filter(|to| how != Role::Link && self.disk.is_dir(&path::join("/", to)));
        let collisions = replaced.map(|to| self.collisions(from.as_deref(), &path::join("/", to)));
        let is_dir = how != Role::Link && from.as_ref().is_some_and(|from| self.disk.is_dir(from));
        let first_source = self.actions.files.len();
        match how {
            Role::Move if is_stream(&destination.text) => {
                _ = self.access(Role::Delete, source, site)
            }
            Role::Move => {
                // Gathering a folder's content in a subfolder of its own takes nothing out of it.
                let stays = from
                    .as_deref()
                    .and_then(path::parent)
                    .zip(site.path(destination));
                let stays = stays.is_some_and(|(folder, to)| {
                    path::is_within(&to, folder) && !path::is_root(folder)
                });
                self.access(
                    how,
                    &Word {
                        sweeps_folder: source.sweeps_folder && !stays,
                        ..source.clone()
                    },
                    site,
                );
            }
            Role::Copy => _ = self.access(Role::Read, source, site),
            _ => {}
        }
        let zone = match &to {
            Some(to) => self.zone(&path::join("/", to)),
            None if site.is_remote(&landing.text) => Zone::Remote,
            None => Zone::Unknown,
        };
        self.actions.files[first_source..]
            .iter_mut()
            .for_each(|file| file.to = Some(zone));
        if onto == Role::Mirror {
            self.access(
                Role::Delete,
                &landing,
                Site {
                    recursive: true,
                    ..site
                },
            );
            return;
        }
        match (to, collisions) {
            (Some(folder), Some(None)) => _ = self.access_path(Role::Edit, &folder, site),
            (Some(_), Some(Some(files))) => files
                .iter()
                .for_each(|file| self.land(file, how, false, None, site)),
            (Some(to), None) => self.land(&to, how, is_dir, left, site),
            (None, _) => _ = self.access(Role::Write, &landing, site),
        }
    }

    /// The path that `source` will have.
    fn landing(&self, source: &Word, (onto, destination): (Role, &Word), site: Site) -> Word {
        let text = if site.host_paths {
            source.text.rsplit(':').next().unwrap_or_default()
        } else {
            &source.text
        };
        let text = &site.spell(text);
        let name = path::file_name(text.trim_end_matches('/'));
        let is_content =
            matches!(name, "" | "." | "..") || (site.trailing_slash && text.ends_with('/'));
        let slash = if destination.text.ends_with(['/', '\\', ':']) {
            ""
        } else {
            "/"
        };
        let mut inside = piece(source, name);
        inside
            .text
            .insert_str(0, &format!("{}{slash}", destination.text));
        inside.known &= destination.known;
        // After the call, a folder that was renamed looks like one that was moved into.
        let arrived = || {
            site.path(&inside)
                .is_none_or(|inside| self.world.stat(&inside).is_some())
        };
        let is_folder =
            |path: String| self.disk.is_dir(&path) && (!self.disk.is_after_call() || arrived());
        let goes_into = match onto {
            Role::Folder => true,
            Role::Target => false,
            Role::Mirror => site.trailing_slash,
            _ => slash.is_empty() || site.path(destination).is_some_and(is_folder),
        };
        if goes_into && !is_content {
            inside
        } else {
            piece(destination, &destination.text)
        }
    }

    /// A symbolic link's target starts at the link's folder, and a hard link's at the working folder.
    fn link_to(&self, source: &Word, from: Option<&str>, to: &str) -> Change {
        let beside = path::join(&path::join(&path::join("/", to), ".."), &source.text);
        let from_cwd =
            from.filter(|from| self.disk.kind(&beside).is_none() && self.disk.kind(from).is_some());
        Change::Link(from_cwd.map_or(beside, str::to_owned))
    }

    /// What copying the folder `from` onto the folder `to` writes. `None` if that cannot be told.
    fn collisions(&self, from: Option<&str>, to: &str) -> Option<Vec<String>> {
        let mut pending = vec![(
            from.filter(|from| self.disk.is_dir(from))?.to_owned(),
            to.to_owned(),
        )];
        let mut written = Vec::new();
        while let Some((from, to)) = pending.pop() {
            let entries = Some(self.disk.list(&from)).filter(|entries| entries.complete)?;
            for name in entries.names {
                let (from, to) = (path::join(&from, &name), path::join(&to, &name));
                if self.disk.kind(&from) == Some(StatKind::Dir) && self.disk.is_dir(&to) {
                    pending.push((from, to));
                } else {
                    written.push(to);
                }
            }
        }
        Some(written)
    }

    /// Records the write at a destination, where the disk will then hold `left`.
    fn land(&mut self, absolute: &str, how: Role, is_dir: bool, left: Option<Change>, site: Site) {
        let path = path::join("/", absolute);
        if is_stream(&path) || !self.spend(limits::FILE_COST + limits::path_cost(absolute)) {
            return;
        }
        // A copy writes through a link; a move or a new link replaces it.
        let real = if how == Role::Copy {
            self.disk.real(absolute)
        } else {
            self.disk.real_name(absolute)
        };
        let existing = self.disk.kind(&real);
        let op = match existing {
            Some(_) if site.no_clobber => return,
            Some(StatKind::Link(_)) => Op::Edit,
            Some(_) => Op::Overwrite,
            None => Op::Create,
        };
        let index = self.record(
            op,
            path,
            &real,
            if is_dir {
                FileKind::Dir
            } else {
                FileKind::File
            },
            site,
        );
        self.note_rewrite(index, &real);
        let file = &mut self.actions.files[index];
        if file.zone == Zone::Device {
            file.op = Op::Overwrite;
        }
        if let Some(Change::File(content)) = &left {
            return self.wrote(index, Role::Write, content);
        }
        self.disk.apply(
            &real,
            left.unwrap_or_else(|| Change::File(Default::default())),
        );
    }
}
