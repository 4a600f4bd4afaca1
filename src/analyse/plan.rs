//! A command's words with their roles, and the file operations that those roles come to.

use super::analysis::{Analysis, Context, assignment, derived, joined, piece};
use super::files::Site;
use super::options::{Reading, operand_role};
use crate::model::{Reveals, Role, Syntax, Word};

pub struct Plan {
    /// The program and its subcommands, such as `docker exec`.
    name: String,
    /// The name of its table.
    pub key: String,
    /// Its index among the commands, once it is listed.
    pub index: usize,
    /// The values of options, then the operands.
    pub roles: Vec<(Role, Word)>,
    /// The command that it wraps.
    pub wrapped: Vec<Word>,
    pub stdin: Option<Role>,
    pub inert: bool,
    pub remote: bool,
    pub detached: bool,
    /// How it goes at its files, wherever it runs.
    manner: Site<'static>,
}

impl Plan {
    /// Takes the values of the options from `reading`.
    pub fn new(reading: &mut Reading) -> Self {
        let Reading {
            grammar,
            options,
            values,
            env,
            operands,
            rest,
            ..
        } = reading;
        let meaning = grammar.meaning(options);
        let in_force = values
            .drain(..)
            .filter(|(option, ..)| !options[*option].spellings.is_empty());
        let mut roles: Vec<(Role, Word)> = in_force
            .map(|(option, role, value)| (meaning.role_of(&options[option]).unwrap_or(role), value))
            .collect();
        roles.extend(env.iter().map(|word| (Role::Env, word.clone())));
        for (index, word) in operands.iter().enumerate() {
            match operand_role(meaning.operands, index, operands.len()) {
                Role::Value | Role::Tool => {}
                role => roles.push((role, word.clone())),
            }
        }
        let joins_rest = meaning
            .operands
            .iter()
            .any(|operand| operand.role == Role::Shell && operand.repeats);
        roles.extend((joins_rest && !rest.is_empty()).then(|| (Role::Shell, joined(&*rest, " "))));
        let is_off = |value: &Word| matches!(value.text.as_str(), "none" | "false" | "no" | "0");
        let has = |switch: Role| {
            roles
                .iter()
                .any(|(role, value)| *role == switch && !is_off(value))
        };
        Self {
            name: grammar.name.clone(),
            key: grammar.key.clone(),
            index: 0,
            wrapped: if joins_rest { Vec::new() } else { rest.clone() },
            stdin: meaning.stdin,
            inert: meaning.inert.unwrap_or_else(|| has(Role::Inert)),
            remote: meaning.remote,
            detached: meaning.detached,
            manner: Site {
                recursive: meaning.recursive || has(Role::Recursive),
                no_clobber: has(Role::NoClobber),
                host_paths: grammar.has(Syntax::HostPaths),
                trailing_slash: grammar.has(Syntax::TrailingSlash),
                ..Site::default()
            },
            roles,
        }
    }

    pub fn words(&self, wanted: Role) -> impl Iterator<Item = &Word> {
        self.roles
            .iter()
            .filter(move |(role, _)| *role == wanted)
            .map(|(_, word)| word)
    }

    pub fn site<'c>(&self, context: &'c Context) -> Site<'c> {
        let Site {
            recursive,
            no_clobber,
            host_paths,
            trailing_slash,
            ..
        } = self.manner;
        Site {
            recursive,
            no_clobber,
            host_paths,
            trailing_slash,
            ..Site::new(context, Some(self.index))
        }
    }

    /// The context of what the command runs, given its own and the folder that it has changed to.
    pub fn inner_context(&self, own: &Context, cwd: Option<String>) -> Context {
        let mut inner = Context { cwd, ..own.clone() };
        if self.remote {
            inner = Context {
                cwd: None,
                remote: true,
                remote_cwd: None,
                env: Vec::new(),
                ..inner
            };
        }
        if self.detached {
            inner.reveals = Reveals::Nothing;
        }
        let set = self.words(Role::Env).filter_map(assignment);
        inner
            .env
            .extend(set.map(|(name, value)| (name.to_owned(), value)));
        inner.via.push(self.name.clone());
        inner
    }
}

impl Analysis<'_> {
    /// Records the command's file operations, and returns the folder that it ends up acting in.
    pub fn touch_files(&mut self, plan: &Plan, site: Site) -> Option<String> {
        let is_destination = |role: Role| {
            matches!(
                role,
                Role::Destination | Role::Folder | Role::Target | Role::Mirror
            )
        };
        let is_source = |role: Role| matches!(role, Role::Copy | Role::Move | Role::Link);
        let several = plan
            .roles
            .iter()
            .filter(|(role, _)| is_source(*role))
            .count()
            > 1;
        let destination = plan.roles.iter().find(|(role, _)| is_destination(*role));
        let first_read = plan.words(Role::Read).next();
        let here = Word::known(".");
        let mut cwd = site.cwd.map(str::to_owned);
        for (role, word) in &plan.roles {
            let site = Site {
                cwd: cwd.as_deref(),
                ..site
            };
            match (*role, destination) {
                (Role::Cwd, _) => cwd = site.path(word),
                // As in `sort -o f f`.
                (Role::Write, _) if first_read.is_some_and(|read| read.text == word.text) => {
                    _ = self.access(Role::Edit, word, site)
                }
                (Role::ReadNames, _) if !word.text.starts_with('!') => {
                    let anywhere =
                        derived(word, format!("**/{}", word.text.trim_start_matches("**/")));
                    for found in self.glob(&anywhere, &anywhere.text, site.cwd) {
                        self.access(
                            Role::Read,
                            &found,
                            Site {
                                recursive: false,
                                ..site
                            },
                        );
                    }
                }
                (
                    Role::Read
                    | Role::Write
                    | Role::Append
                    | Role::Edit
                    | Role::Touch
                    | Role::Mkdir
                    | Role::Delete,
                    _,
                ) => {
                    self.access(*role, word, site);
                }
                (Role::AtRead | Role::RevisionRead, _) => {
                    if let Some(file) = embedded_file(*role, &word.text) {
                        self.access(Role::Read, &piece(word, file), site);
                    }
                }
                (how, Some((Role::Destination, to))) if is_source(how) && several => {
                    self.transfer((how, word), (Role::Folder, to), site);
                }
                (how, Some((onto, to))) if is_source(how) => {
                    self.transfer((how, word), (*onto, to), site)
                }
                (Role::Link, None) => {
                    self.transfer((Role::Link, word), (Role::Folder, &here), site)
                }
                (Role::Copy, None) => _ = self.access(Role::Read, word, site),
                (Role::Move, None) => {
                    _ = self.access(
                        Role::Move,
                        word,
                        Site {
                            recursive: true,
                            ..site
                        },
                    )
                }
                _ => {}
            }
        }
        cwd
    }
}

/// The file in `@file`, `name@file`, `name=@file;type=x`, `file:///path` or `revision:file`.
fn embedded_file(role: Role, text: &str) -> Option<&str> {
    if role == Role::RevisionRead {
        return text.rsplit_once(':').map(|(_, file)| file);
    }
    if let Some(location) = text.strip_prefix("file:") {
        let location = location.strip_prefix("//").unwrap_or(location);
        return Some(location.strip_prefix("localhost").unwrap_or(location));
    }
    let (name, rest) = text.split_at(text.find(['@', '='])?);
    let file = match rest.strip_prefix('=') {
        Some(value) => value.strip_prefix(['@', '<'])?,
        // `https://user@host` and `From: me@host` name no file.
        None if name.contains([':', '/', ' ']) => return None,
        None => &rest[1..],
    };
    file.split(';').next()
}
