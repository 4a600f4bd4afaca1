//! The files that `find`, `fd` or `ls` would name.
//!
//! A search's results travel through the line as one word, such as `./**/*.pyc`. The disk is walked only when something
//! is done to the files that this word stands for.

use std::rc::Rc;

use crate::analyse::limits::{self, AnalysisLimit};
use crate::analyse::machine::{Folder, Machine, OperandContext, Output};
use crate::analyse::query::{
    FileSearch, FileTest, Listing, ListingSource, NameFilter, Query, TestedFile,
};
use crate::analyse::words::{derived, joined, piece, too_many};
use crate::model::{AfterVisit, DOT_GIT, EntryKind, StatKind, Word, path, walk};

/// The work of all the tests of one walk. It allows a long expression on every entry that may be looked at.
const MAX_WALK_WORK: usize = limits::DISK_ENTRIES * 1024;

/// Stands for the items that the line does not reveal.
pub fn unknown_item() -> Word {
    Word::unknown("${input}")
}

/// Whether the word may stand for any number of others: it is unknown, or it is the results of a search.
pub fn stands_for_many(word: &Word) -> bool {
    !word.known || word.text.contains("**")
}

/// The output as text that a variable or a word takes.
pub fn text_of(machine: &mut Machine, output: &Output) -> Option<Word> {
    match output {
        Output::Unknown | Output::Objects { .. } => None,
        Output::Text(text) => machine.spend(text.text.len()).then(|| text.clone()),
        Output::Listing(listing) => Some(joined(&listed_names(machine, listing, true), "\n")),
    }
}

/// The items in `input`, between separators or, with none, split as by `xargs`.
pub fn items_of(machine: &mut Machine, input: &Output, separator: Option<char>) -> Vec<Word> {
    let text = match input {
        Output::Unknown | Output::Objects { .. } => return vec![unknown_item()],
        Output::Listing(listing) => return names(machine, listing),
        Output::Text(text) => text,
    };
    if !machine.spend(text.text.len()) {
        return Vec::new();
    }
    let items: Vec<String> = match separator {
        Some(separator) => text
            .text
            .split(separator)
            .filter(|item| !item.is_empty())
            .map(str::to_owned)
            .collect(),
        None => shlex::split(&text.text)
            .unwrap_or_else(|| text.text.split_whitespace().map(str::to_owned).collect()),
    };
    machine.spend(items.len() * limits::WORD_COST);
    items.iter().map(|item| piece(text, item)).collect()
}

/// The words that stand for the names in a listing.
pub fn names(machine: &mut Machine, listing: &Listing) -> Vec<Word> {
    listed_names(machine, listing, false)
}

fn listed_names(machine: &mut Machine, listing: &Listing, is_kept: bool) -> Vec<Word> {
    let folder = listing
        .cwd
        .as_deref()
        .map_or(Folder::Unknown, |cwd| Folder::Known(cwd.into()));
    let site = OperandContext {
        folder,
        remote: machine.context.remote,
        ..OperandContext::default()
    };
    match &listing.source {
        ListingSource::Find {
            roots,
            query,
            action,
        } => {
            let start = |root: &Word| FileSearch {
                root: site.path(root).unwrap_or_default(),
                shown: root.text.clone(),
                query: Rc::clone(query),
                action: *action,
                filters: listing.filters.clone(),
                first_word: String::new(),
                is_kept,
            };
            roots
                .iter()
                .flat_map(|root| words_for_results(machine, root, start(root), &site))
                .collect()
        }
        ListingSource::Ls {
            operands,
            shows_hidden,
            lists_folders_themselves,
        } => {
            let here = [Word::known(".")];
            let mut names = Vec::new();
            for operand in if operands.is_empty() {
                &here
            } else {
                operands.as_slice()
            } {
                machine.spend(limits::FILE_COST);
                match site.path(operand) {
                    Some(folder) if !lists_folders_themselves && machine.disk().is_dir(&folder) => {
                        names.append(&mut folder_names(machine, &folder, *shows_hidden));
                    }
                    Some(_) => names.push(derived(operand, &operand.text)),
                    None => names.push(Word::unknown("$(ls)")),
                }
            }
            if !machine.spend(listing.filters.iter().map(NameFilter::setup_cost).sum()) {
                return Vec::new();
            }
            names.retain(|name| {
                !name.known
                    || listing
                        .filters
                        .iter()
                        .all(|filter| filter.may_pass(&name.text))
            });
            names
        }
    }
}

fn folder_names(machine: &Machine, folder: &str, shows_hidden: bool) -> Vec<Word> {
    match machine.disk().list(folder) {
        Ok(mut entries) if machine.budget.allow_for_files(entries.len()) => {
            entries.dedup_by(|one, other| one.name == other.name);
            let visible = entries
                .into_iter()
                .filter(|entry| shows_hidden || !entry.name.starts_with('.'));
            visible.map(|entry| Word::known(entry.name)).collect()
        }
        _ => vec![too_many()],
    }
}

/// The words that stand for every file under `root` that passes `test`.
pub fn files_under(
    machine: &mut Machine,
    root: &Word,
    test: FileTest,
    skips_hidden: bool,
    site: &OperandContext,
) -> Vec<Word> {
    let hidden = if skips_hidden {
        FileTest::name(".*", false)
    } else {
        FileTest::Always(false)
    };
    let taken = FileTest::All(vec![test, FileTest::Action(0)]);
    let test = FileTest::Any(vec![FileTest::All(vec![hidden, FileTest::Prune]), taken]);
    let query = Rc::new(Query {
        test,
        min_depth: 1,
        ..Query::default()
    });
    let source = ListingSource::Find {
        roots: vec![root.clone()],
        query,
        action: 0,
    };
    names(
        machine,
        &Listing {
            source,
            cwd: site.cwd().map(str::to_owned),
            filters: Vec::new(),
        },
    )
}

/// Notes a search, and returns the words that stand for its results. Its `root` is empty if that is not known.
fn words_for_results(
    machine: &mut Machine,
    root: &Word,
    mut search: FileSearch,
    site: &OperandContext,
) -> Vec<Word> {
    let is_only_the_root = search.takes_everything()
        && (search.root.is_empty() || machine.disk().kind(&search.root) == Some(StatKind::File));
    if search.query.max_depth == Some(0) || is_only_the_root {
        return vec![derived(root, &root.text)];
    }
    let under = format!("{}/**", root.text.trim_end_matches('/'));
    let names = search.query.test.names(search.action);
    let mut words: Vec<Word> = names
        .iter()
        .map(|name| derived(root, format!("{under}/{name}")))
        .collect();
    if words.is_empty() {
        words.push(derived(root, under));
    }
    if !machine.spend(
        words
            .iter()
            .map(|word| limits::FILE_COST + word.text.len())
            .sum(),
    ) {
        return Vec::new();
    }
    let keys: Vec<String> = words.iter().filter_map(|word| site.path(word)).collect();
    if let Some(first_word) = keys.first() {
        search.first_word.clone_from(first_word);
        let search = Rc::new(search);
        for key in keys {
            let searches = machine.searches.entry(key).or_default();
            searches.retain(|earlier| earlier.is_kept);
            searches.push(Rc::clone(&search));
        }
    }
    words
}

/// A file that a search finds.
pub struct FoundFile {
    pub path: String,
    /// As the search prints it.
    pub shown: String,
}

pub struct WalkOptions {
    /// A folder that is taken goes whole, so nothing under it is listed.
    pub takes_whole_folders: bool,
    pub deepest: usize,
}

/// The files that a search finds, each folder before what is in it. The error says why they may not be all.
pub fn found_files(
    machine: &Machine,
    search: &FileSearch,
    options: &WalkOptions,
) -> (Vec<FoundFile>, Option<AnalysisLimit>) {
    let disk = machine.disk();
    let query = &*search.query;
    let root_kind = if disk.is_dir(&search.root) {
        Some(EntryKind::Dir)
    } else {
        disk.kind(&search.root).as_ref().map(EntryKind::from)
    };
    let Some(root_kind) = root_kind else {
        return (Vec::new(), None);
    };
    machine.spend(
        query.test.setup_cost()
            + search
                .filters
                .iter()
                .map(NameFilter::setup_cost)
                .sum::<usize>(),
    );
    let mut walker = SearchWalk {
        machine,
        search,
        options,
        found: Vec::new(),
    };
    if walker.visit(&search.root, &search.shown, root_kind, 0) != AfterVisit::Descend {
        return (walker.found, None);
    }
    let work_for_each = query.test.cost() + search.filters.len() * limits::WORD_COST;
    let mut work = 0;
    let mut gap = None;
    let list = |folder: &str| match disk.list(folder) {
        // What we cannot list, the search cannot either, unless it runs under something like `sudo`.
        Err(AnalysisLimit::UnlistedFolder) => {
            if machine.context.via.iter().any(|wrapper| {
                machine
                    .programs
                    .get(wrapper)
                    .is_some_and(|it| it.is_privileged())
            }) {
                gap = Some(AnalysisLimit::UnlistedFolder);
            }
            Ok(Vec::new())
        }
        listed => listed,
    };
    let shown_root = search.shown.trim_end_matches('/');
    let walked = walk(&search.root, list, |entry| {
        work += work_for_each;
        if work > MAX_WALK_WORK || walker.found.len() > limits::FOUND_FILES {
            return Err(AnalysisLimit::DiskEntries);
        }
        let shown = format!(
            "{shown_root}/{}",
            path::relative(&entry.path, &search.root).unwrap_or_default()
        );
        Ok(walker.visit(&entry.path, &shown, entry.kind, entry.depth))
    });
    if !machine.budget.allow_for_files(walker.found.len()) {
        walker.found.truncate(limits::WAYS);
        gap = Some(AnalysisLimit::DiskEntries);
    }
    (walker.found, walked.err().or(gap))
}

/// What a search finds at any depth, for a command that changes it. If a limit hides some, the line is marked unreadable.
pub fn all_found_files(
    machine: &Machine,
    search: &FileSearch,
    takes_whole_folders: bool,
) -> Vec<FoundFile> {
    let options = WalkOptions {
        takes_whole_folders,
        deepest: usize::MAX,
    };
    let (found, gap) = found_files(machine, search, &options);
    if let Some(limit) = gap {
        machine.budget.pass(limit);
    }
    found
}

struct SearchWalk<'w, 'a> {
    machine: &'w Machine<'a>,
    search: &'w FileSearch,
    options: &'w WalkOptions,
    found: Vec<FoundFile>,
}

impl SearchWalk<'_, '_> {
    fn visit(&mut self, file: &str, shown: &str, mut kind: EntryKind, depth: usize) -> AfterVisit {
        let query = &*self.search.query;
        let disk = self.machine.disk();
        if kind == EntryKind::Link && query.follows_links {
            let target = disk.real(file);
            // A link to a folder above itself is a loop, which `find` does not enter.
            if !path::is_within(&disk.real_name(file), &target) {
                kind = disk.kind(&target).as_ref().map_or(kind, EntryKind::from);
            }
        }
        let is_empty = || match kind {
            // Git remakes its empty folders, so to delete them is not to touch the repository.
            _ if file.split('/').any(|part| part == DOT_GIT) => false,
            EntryKind::Dir => disk.may_be_empty(file),
            _ => self
                .machine
                .world
                .stat(file)
                .is_some_and(|stat| stat.size == 0),
        };
        let mut tested = TestedFile::new(Some((shown, kind)), &is_empty, self.search.action);
        if depth >= query.min_depth {
            query.test.holds(&mut tested, true);
        }
        let mut is_taken = tested.taken != Some(false)
            && self
                .search
                .filters
                .iter()
                .all(|filter| filter.may_pass(shown));
        // The starting folder counts only if every test certainly matches it. And `rm` refuses `.`.
        if depth == 0 && kind == EntryKind::Dir {
            is_taken &=
                tested.taken == Some(true) && self.search.filters.is_empty() && shown != ".";
        }
        let goes_whole = is_taken && self.options.takes_whole_folders;
        let is_above_limit = depth
            < self
                .options
                .deepest
                .min(query.max_depth.unwrap_or(usize::MAX));
        let descends = kind == EntryKind::Dir && !tested.pruned && !goes_whole && is_above_limit;
        if is_taken {
            self.found.push(FoundFile {
                path: file.to_owned(),
                shown: shown.to_owned(),
            });
        }
        if descends {
            AfterVisit::Descend
        } else {
            AfterVisit::Skip
        }
    }
}
