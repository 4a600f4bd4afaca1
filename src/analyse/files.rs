//! From a word that names a file, and what is done to it, to file operations.

use std::rc::Rc;

use super::analysis::{Analysis, Context, derived};
use super::disk::Change;
use super::limits;
use super::output::Output;
use super::zone::{locate, zone};
use crate::model::{Content, FileKind, FileOperation, Op, Role, StatKind, Word, Zone, path};

/// Devices that hold nothing, so that reading or writing them touches no file.
const STREAMS: &[&str] = &[
    "null", "zero", "full", "random", "urandom", "stdin", "stdout", "stderr", "tty", "console",
];
const STREAM_FOLDERS: &[&str] = &["/dev/fd/", "/dev/pts/", "/proc/self/fd/"];

/// How a command goes at its files.
#[derive(Clone, Copy, Default)]
pub struct Site<'c> {
    pub cwd: Option<&'c str>,
    pub remote: bool,
    pub windows: bool,
    pub remote_cwd: Option<&'c str>,
    pub command: Option<usize>,
    pub recursive: bool,
    pub no_clobber: bool,
    /// A file may be `host:path`.
    pub host_paths: bool,
    /// A source that ends in `/` stands for the folder's content.
    pub trailing_slash: bool,
}

impl<'c> Site<'c> {
    pub fn new(context: &'c Context, command: Option<usize>) -> Self {
        let (cwd, remote_cwd) = (context.cwd.as_deref(), context.remote_cwd.as_deref());
        Self {
            cwd,
            remote: context.remote,
            windows: context.windows,
            remote_cwd,
            command,
            ..Self::default()
        }
    }

    pub fn is_remote(&self, text: &str) -> bool {
        let host = text
            .split_once(':')
            .filter(|(host, _)| host.len() > 1 && !host.contains(['/', '\\']));
        let is_socket = text.starts_with("/dev/tcp/") || text.starts_with("/dev/udp/");
        self.remote
            || is_socket
            || self.is_on_another_server(text)
            || host.is_some_and(|(_, rest)| self.host_paths || rest.starts_with("//"))
    }

    /// The word as an absolute path, with any `..` and trailing `/` still in it, if it names a known local file.
    pub fn absolute(&self, word: &Word) -> Option<String> {
        let text = word
            .value()
            .filter(|text| text.len() <= limits::PATH_BYTES && !self.is_remote(text))?;
        let text = self.spell(text);
        Some(if path::is_absolute(&text) {
            text
        } else {
            format!("{}/{text}", self.cwd?.trim_end_matches('/'))
        })
    }

    /// The text with the separators and roots of [`path`].
    pub fn spell(&self, text: &str) -> String {
        if self.windows || self.cwd.is_some_and(path::is_on_windows) {
            path::from_windows(text, self.cwd.unwrap_or_default())
        } else {
            path::with_windows_root(text).unwrap_or_else(|| text.to_owned())
        }
    }

    /// Merely to look at a share makes Windows log in to its server, so only the one that we are on counts as local.
    fn is_on_another_server(&self, text: &str) -> bool {
        if !text.starts_with(r"\\") && !text.starts_with("//") {
            return false;
        }
        let spelt = self.spell(text);
        let server = spelt.split_inclusive('/').next().unwrap_or_default();
        server.starts_with('\\') && self.cwd.is_none_or(|cwd| !cwd.starts_with(server))
    }

    /// A path on another machine, from the folder that the line has changed to there.
    pub fn remote_path(&self, text: &str) -> String {
        if let Some(absolute) = path::with_windows_root(text) {
            return path::join("/", &absolute);
        }
        match self
            .remote_cwd
            .filter(|_| !text.starts_with(['/', '~', '$']))
        {
            Some(cwd) if cwd.starts_with('/') => path::join(cwd, text),
            Some(cwd) if text == "." => cwd.to_owned(),
            Some(cwd) => format!(
                "{}/{}",
                cwd.trim_end_matches('/'),
                text.trim_start_matches("./")
            ),
            None => text.to_owned(),
        }
    }

    /// The word as an absolute, normalised path.
    pub fn path(&self, word: &Word) -> Option<String> {
        self.absolute(word)
            .map(|absolute| path::join("/", &absolute))
    }
}

pub fn is_stream(path: &str) -> bool {
    path.strip_prefix("/dev/")
        .is_some_and(|name| STREAMS.contains(&name))
        || STREAM_FOLDERS.iter().any(|folder| path.starts_with(folder))
}

/// The operation that `role` is on a file that exists, if any.
fn op_on_existing(role: Role) -> Option<Op> {
    match role {
        Role::Read => Some(Op::Read),
        Role::Write => Some(Op::Overwrite),
        Role::Append | Role::Edit => Some(Op::Edit),
        Role::Delete => Some(Op::Delete),
        Role::Move => Some(Op::Move),
        _ => None,
    }
}

impl Analysis<'_> {
    /// Records what `role` does to the file that `word` names, and returns the index of that operation.
    ///
    /// The roles are `read`, `write`, `append`, `edit`, `touch`, `mkdir`, `delete`, and `move` for a source.
    pub fn access(&mut self, role: Role, word: &Word, site: Site) -> Option<usize> {
        let removes = matches!(role, Role::Delete | Role::Move);
        if word.text.is_empty()
            || (word.text == "-" && !removes)
            || !self.spend(limits::FILE_COST + word.text.len())
        {
            return None;
        }
        let Some(absolute) = site.absolute(word) else {
            return self.access_unseen(role, word, site);
        };
        let path = path::join("/", &absolute);
        if is_stream(&path) && !(removes && path::parent(&path) == Some("/dev")) {
            return None;
        }
        if let Some(search) = self.searches.get(&path).cloned() {
            self.access_found(role, &search, &path, site);
            return None;
        }
        if word.sweeps_folder && site.recursive && (removes || role == Role::Edit) {
            self.sweep(role, &path, site);
        }
        self.access_path(role, &absolute, site)
    }

    /// `rm -r ~/*` spares the folder only in name.
    fn sweep(&mut self, role: Role, entry: &str, site: Site) {
        let Some(folder) = path::parent(entry) else {
            return;
        };
        let real = self.disk.real(folder);
        if path::is_within(&self.places.project, &real)
            || !matches!(self.zone(&real), Zone::Project | Zone::Temp)
        {
            self.record(
                op_on_existing(role).unwrap_or(Op::Edit),
                folder.to_owned(),
                &real,
                FileKind::Dir,
                site,
            );
        }
    }

    pub fn zone(&self, path: &str) -> Zone {
        zone(path, self.places, self.world)
    }

    /// A file on another machine, or one that the line does not reveal.
    fn access_unseen(&mut self, role: Role, word: &Word, site: Site) -> Option<usize> {
        let is_remote = site.is_remote(&word.text);
        let word = &if site.windows && !is_remote {
            derived(word, site.spell(&word.text))
        } else {
            word.clone()
        };
        let op = op_on_existing(role).unwrap_or(Op::Create);
        if is_stream(&word.text) {
            return None;
        }
        let is_dir =
            role == Role::Mkdir || word.text.ends_with('/') || (site.recursive && op != Op::Read);
        let kind = if is_dir {
            FileKind::Dir
        } else {
            FileKind::File
        };
        if !is_remote && let Some((folder, rest)) = self.known_folder(word, site) {
            // Whatever the rest may be, it lies in this folder.
            let real = self.disk.real(&folder);
            let path = path::join(&folder, rest);
            let inside = path::join(&real, rest);
            let could_be_project =
                path::is_within(&self.places.project, &real) && rest.starts_with(['$', '`']);
            if !could_be_project && self.zone(&inside) == Zone::Temp {
                return Some(self.record(op, path, &inside, kind, site));
            }
            let is_below_project =
                real != self.places.project && path::is_within(&real, &self.places.project);
            if op == Op::Delete && site.recursive && is_below_project {
                return Some(self.record(op, folder, &real, FileKind::Dir, site));
            }
        }
        let zone = if is_remote {
            Zone::Remote
        } else {
            Zone::Unknown
        };
        let file = FileOperation::plain(op, site.remote_path(&word.text), zone);
        self.actions.files.push(FileOperation {
            kind,
            recursive: site.recursive,
            command: site.command,
            ..file
        });
        Some(self.actions.files.len() - 1)
    }

    /// The folder that an unknown word starts with, and the rest of the word.
    fn known_folder<'w>(&self, word: &'w Word, site: Site) -> Option<(String, &'w str)> {
        let known = &word.text[..word.text.find(['$', '`', '*', '?', '[', '{'])?];
        let (folder, rest) = word.text.split_at(known.rfind('/')? + 1);
        let stays_inside = !word.known
            && rest.len() <= limits::PATH_BYTES
            && !rest.split('/').any(|part| part == "..");
        Some((
            site.path(&Word::known(folder)).filter(|_| stays_inside)?,
            rest,
        ))
    }

    /// Like [`Self::access`], for the result of [`Site::absolute`].
    pub fn access_path(&mut self, role: Role, absolute: &str, site: Site) -> Option<usize> {
        if !self.spend(limits::path_cost(absolute)) {
            return None;
        }
        let removes = matches!(role, Role::Delete | Role::Move);
        let path = path::join("/", absolute);
        let real = if removes {
            self.disk.real_name(absolute)
        } else {
            self.disk.real(absolute)
        };
        let existing = match self.disk.kind(&real) {
            // The link is how the project, or a system folder such as `/bin`, is known.
            Some(StatKind::Link(_)) if self.stands_for_folder(&real) => Some(StatKind::Dir),
            None if real.starts_with("/dev/") && self.zone(&real) == Zone::Device => {
                Some(StatKind::Other)
            }
            existing => existing,
        };
        let op = match role {
            Role::Write if existing.is_some() && site.no_clobber => return None,
            Role::Write | Role::Append | Role::Touch | Role::Mkdir if existing.is_none() => {
                Op::Create
            }
            _ => op_on_existing(role)?,
        };
        let is_dir = match &existing {
            Some(kind) => *kind == StatKind::Dir,
            None => {
                role == Role::Mkdir
                    || absolute.ends_with('/')
                    || (site.recursive && (removes || op == Op::Edit))
            }
        };
        let would_fail =
            || self.disk.kind(&real) == Some(StatKind::Dir) && !self.disk.is_empty(&real);
        if op == Op::Delete && is_dir && !site.recursive && would_fail() {
            return None;
        }
        if role == Role::Mkdir {
            self.make_parents(&path, site);
        }
        let kind = if is_dir {
            FileKind::Dir
        } else {
            FileKind::File
        };
        if matches!(op, Op::Read | Op::Delete)
            && let Some(origin) = self.disk.moved_from(&real)
        {
            self.record(op, origin.clone(), &origin, kind, site);
        }
        let index = self.record(op, path, &real, kind, site);
        match role {
            Role::Read => self.note_read(index, real),
            Role::Mkdir => self.disk.apply(&real, Change::Dir),
            Role::Delete | Role::Move => self.disk.apply(&real, Change::Gone),
            _ if op == Op::Create || (op == Op::Overwrite && !is_dir) => {
                self.note_rewrite(index, &real);
                self.disk.apply(&real, Change::File(Rc::default()));
            }
            _ => {}
        }
        Some(index)
    }

    fn stands_for_folder(&self, link: &str) -> bool {
        path::is_within(&self.places.project, link)
            || (path::parent(link) == Some("/") && self.disk.is_dir(link))
    }

    fn make_parents(&mut self, path: &str, site: Site) {
        let is_missing = |folder: &&str| {
            !path::is_within(&self.places.project, folder) && self.disk.kind(folder).is_none()
        };
        let missing: Vec<&str> = path::ancestors(path)
            .skip(1)
            .take_while(is_missing)
            .collect();
        for folder in missing.into_iter().rev() {
            if self.spend(limits::FILE_COST + limits::path_cost(folder)) {
                let real = self.disk.real(folder);
                self.record(Op::Create, folder.to_owned(), &real, FileKind::Dir, site);
                self.disk.apply(&real, Change::Dir);
            }
        }
    }

    /// Adds an operation on a local file, which is at `real` once links are followed.
    pub fn record(
        &mut self,
        op: Op,
        path: String,
        real: &str,
        kind: FileKind,
        site: Site,
    ) -> usize {
        let (mut zone, mut project_path) = locate(real, self.places, self.world);
        let mut real = real.to_owned();
        let path = self.places.recased(path);
        // macOS keeps `/etc` and `/var` under `/private`, and rules name them without it.
        let public = path
            .strip_prefix("/private")
            .filter(|rest| ["/etc", "/var"].iter().any(|it| path::is_within(rest, it)));
        let path = public
            .filter(|_| zone == Zone::System)
            .map(str::to_owned)
            .unwrap_or(path);
        if zone != Zone::Project
            && let Some(rest) = path::relative(&real, self.real_project())
        {
            real = path::join(&self.places.project, rest);
            (zone, project_path) = locate(&real, self.places, self.world);
        }
        self.actions.files.push(FileOperation {
            op,
            real_path: (real != path).then_some(real),
            path,
            project_path,
            zone,
            to: None,
            kind,
            recursive: site.recursive && kind == FileKind::Dir,
            command: site.command,
            content: Content::Unknown,
        });
        self.actions.files.len() - 1
    }

    /// Notes that the operation at `index`, made for `role`, writes `output`.
    pub fn wrote(&mut self, index: usize, role: Role, output: &Output) {
        if !self.spend(output.len()) {
            return;
        }
        let file = &mut self.actions.files[index];
        let real = file.real_path.as_ref().unwrap_or(&file.path);
        let appends = role == Role::Append && file.op != Op::Create;
        if let Output::Text(text) = output {
            // What is known of the text owes nothing to what the file held.
            if text.known && !appends && file.op == Op::Edit {
                file.op = Op::Overwrite;
            }
            let new = text.text.clone();
            file.content = if appends {
                Content::Part {
                    old: String::new(),
                    new,
                }
            } else {
                Content::Whole(new)
            };
        }
        if file.zone.is_local() {
            let earlier = self.disk.written(real).filter(|_| appends);
            let mut content = earlier.map_or_else(Output::empty, |earlier| Output::clone(&earlier));
            let copied = content.len();
            content.append(output.clone());
            self.disk.apply(real, Change::File(Rc::new(content)));
            self.spend(copied);
        }
    }
}
