//! The files that `find`, `fd` or `ls` would name.
//!
//! A search's results travel through the line as one word, such as `./**/*.pyc`. The disk is walked only when something
//! is done to the files that this word names.

use std::collections::VecDeque;
use std::rc::Rc;

use super::analysis::{Analysis, derived};
use super::files::Site;
use super::limits;
use super::query::{Candidate, Filter, Query, Test};
use crate::model::{Role, StatKind, Word, path};

/// Searches that only read are common, so the disk is walked no deeper than this for them.
const READ_DEPTH: usize = 2;

#[derive(Clone, Debug)]
pub struct Listing {
    pub source: Source,
    pub filters: Vec<Filter>,
}

#[derive(Clone, Debug)]
pub enum Source {
    Find {
        cwd: Option<String>,
        roots: Vec<Word>,
        query: Rc<Query>,
        action: usize,
    },
    Ls {
        cwd: Option<String>,
        operands: Vec<Word>,
        all: bool,
        itself: bool,
    },
}

/// What one action of a query is handed from one root.
#[derive(Debug)]
pub struct Search {
    root: String,
    /// The root as the search prints it.
    shown: String,
    query: Rc<Query>,
    action: usize,
    filters: Vec<Filter>,
    /// The first of the words that stand for the results; the others add nothing to it.
    first_word: String,
}

impl Analysis<'_> {
    /// The words that stand for the names in a listing.
    pub fn names(&mut self, listing: &Listing) -> Vec<Word> {
        match &listing.source {
            Source::Find {
                cwd,
                roots,
                query,
                action,
            } => {
                let site = Site {
                    cwd: cwd.as_deref(),
                    ..Site::default()
                };
                roots
                    .iter()
                    .flat_map(|root| self.search(root, query, *action, &listing.filters, site))
                    .collect()
            }
            Source::Ls {
                cwd,
                operands,
                all,
                itself,
            } => {
                let site = Site {
                    cwd: cwd.as_deref(),
                    ..Site::default()
                };
                let here = [Word::known(".")];
                let operands = if operands.is_empty() {
                    &here
                } else {
                    operands.as_slice()
                };
                let mut names: Vec<Word> = operands
                    .iter()
                    .flat_map(|one| self.ls(one, *all, *itself, site))
                    .collect();
                if !self.spend(listing.filters.iter().map(Filter::setup_cost).sum()) {
                    return Vec::new();
                }
                names.retain(|name| {
                    !name.known
                        || listing
                            .filters
                            .iter()
                            .all(|filter| filter.passes(&name.text))
                });
                names
            }
        }
    }

    fn ls(&mut self, operand: &Word, all: bool, itself: bool, site: Site) -> Vec<Word> {
        let unknown = || Word::unknown("$(ls)");
        self.spend(limits::FILE_COST);
        match site.path(operand) {
            Some(folder) if !itself && self.disk.is_dir(&folder) => {
                let entries = self.disk.list(&folder);
                let visible = entries
                    .names
                    .into_iter()
                    .filter(|name| all || !name.starts_with('.'));
                visible
                    .map(Word::known)
                    .chain((!entries.complete).then(unknown))
                    .collect()
            }
            Some(_) => vec![derived(operand, &operand.text)],
            None => vec![unknown()],
        }
    }

    /// The word that stands for every file under `root` whose name matches a pattern.
    pub fn named_under(&mut self, root: &Word, name: &str, site: Site) -> Vec<Word> {
        let named = Test::All(vec![
            Test::name(name, false).unwrap_or_default(),
            Test::Action(0),
        ]);
        let hidden = Test::name(".*", false)
            .filter(|_| !name.starts_with('.'))
            .unwrap_or(Test::Always(false));
        let test = Test::Any(vec![Test::All(vec![hidden, Test::Prune]), named]);
        self.search(
            root,
            &Rc::new(Query {
                test,
                min_depth: 1,
                max_depth: None,
            }),
            0,
            &[],
            site,
        )
    }

    /// Notes a search, and returns the words that stand for its results.
    fn search(
        &mut self,
        root: &Word,
        query: &Rc<Query>,
        action: usize,
        filters: &[Filter],
        site: Site,
    ) -> Vec<Word> {
        let folder = site.path(root);
        let is_file = |folder: &String| self.disk.kind(folder) == Some(StatKind::File);
        let is_everything = filters.is_empty() && query.takes_everything(action);
        if query.max_depth == Some(0) || (is_everything && folder.as_ref().is_none_or(is_file)) {
            return vec![derived(root, &root.text)];
        }
        let under = format!("{}/**", root.text.trim_end_matches('/'));
        let mut words: Vec<Word> = query
            .test
            .names(action)
            .iter()
            .map(|name| derived(root, format!("{under}/{name}")))
            .collect();
        if words.is_empty() {
            words.push(derived(root, under));
        }
        if !self.spend(
            words
                .iter()
                .map(|word| limits::FILE_COST + word.text.len())
                .sum(),
        ) {
            return Vec::new();
        }
        let keys: Vec<String> = words.iter().filter_map(|word| site.path(word)).collect();
        if let Some((folder, first_word)) = folder.zip(keys.first().cloned()) {
            let (query, filters) = (Rc::clone(query), filters.to_vec());
            let search = Rc::new(Search {
                root: folder,
                shown: root.text.clone(),
                query,
                action,
                filters,
                first_word,
            });
            self.searches
                .extend(keys.into_iter().map(|key| (key, Rc::clone(&search))));
        }
        words
    }

    /// Records what `role` does to the results of a search, for which the path `word` stands.
    pub fn access_found(&mut self, role: Role, search: &Search, word: &str, site: Site) {
        let whole = Site {
            recursive: true,
            ..site
        };
        if !matches!(
            role,
            Role::Delete | Role::Move | Role::Edit | Role::Write | Role::Append
        ) {
            let has_name = !word.ends_with("/**");
            self.access_path(
                role,
                if has_name { word } else { &search.root },
                if has_name { site } else { whole },
            );
            // Rules on names can tell `*.pem` for what it is, but not `.env*`.
            let name = path::file_name(word);
            if has_name && name.trim_start_matches("*.").contains(['*', '?', '[']) {
                for file in self.walk(search, false, READ_DEPTH).0 {
                    if self.spend(limits::FILE_COST) {
                        self.access_path(role, &file, site);
                    }
                }
            }
        } else if search.filters.is_empty() && search.query.takes_everything(search.action) {
            self.access_path(role, &format!("{}/", search.root), whole);
        } else if word == search.first_word {
            let (found, complete) =
                self.walk(search, site.recursive || role == Role::Move, usize::MAX);
            let root_is_missing = !self.disk.is_dir(&search.root) && found.is_empty();
            let only_empty = search.query.test.any(&|test| matches!(test, Test::Empty));
            // The word stands in for what cannot be seen from here, so that rules on its name and zone still apply.
            if (found.is_empty() || !complete)
                && !only_empty
                && !matches!(role, Role::Write | Role::Append)
            {
                let is_unbounded = role == Role::Delete && (root_is_missing || !complete);
                self.access_path(role, word, if is_unbounded { whole } else { site });
            }
            for file in found.iter().rev() {
                if self.spend(limits::FILE_COST) {
                    self.access_path(role, file, site);
                }
            }
        }
    }

    /// The paths found, nearest first, and whether they are all. With `whole_folders`, none lies under another.
    fn walk(
        &mut self,
        search: &Search,
        whole_folders: bool,
        deepest: usize,
    ) -> (Vec<String>, bool) {
        let Query {
            test,
            min_depth,
            max_depth,
        } = &*search.query;
        let (mut found, mut complete) = (Vec::new(), true);
        let mut pending = VecDeque::from([(search.root.clone(), search.shown.clone(), 0)]);
        let (tests, setup) = test.cost();
        self.spend(setup + search.filters.iter().map(Filter::setup_cost).sum::<usize>());
        while let Some((file, shown, depth)) = pending.pop_front() {
            if !self.has_work_to_spare()
                || !self.spend(tests + search.filters.len() * limits::WORD_COST)
            {
                return (found, false);
            }
            let is_root_folder = depth == 0 && self.disk.is_dir(&file);
            let Some(kind) = is_root_folder
                .then_some(StatKind::Dir)
                .or_else(|| self.disk.kind(&file))
            else {
                continue;
            };
            // Git remakes its empty folders, so to delete them is not to touch the repository.
            let is_empty = || match kind {
                _ if file.split('/').any(|part| part == ".git") => false,
                StatKind::Dir => self.disk.is_empty(&file),
                _ => self.world.stat(&file).is_some_and(|stat| stat.size == 0),
            };
            let entry = Some((shown.as_str(), &kind));
            let mut candidate = Candidate {
                entry,
                is_empty: &is_empty,
                action: search.action,
                taken: Some(false),
                pruned: false,
            };
            if depth >= *min_depth {
                test.holds(&mut candidate, true);
            }
            let mut taken = candidate.taken != Some(false)
                && search.filters.iter().all(|filter| filter.passes(&shown));
            // `rm` refuses `.`, and a test that may fail is not taken to doom the root.
            taken &= depth > 0
                || kind != StatKind::Dir
                || (candidate.taken == Some(true) && search.filters.is_empty() && shown != ".");
            let descends = !(candidate.pruned || (taken && whole_folders))
                && depth < deepest.min(max_depth.unwrap_or(usize::MAX));
            if kind == StatKind::Dir && descends {
                let entries = self.disk.list(&file);
                complete &= entries.complete;
                let above = shown.trim_end_matches('/');
                pending.extend(entries.names.iter().map(|name| {
                    (
                        path::join(&file, name),
                        format!("{above}/{name}"),
                        depth + 1,
                    )
                }));
            }
            if taken {
                found.push(file);
            }
        }
        (found, complete)
    }
}
