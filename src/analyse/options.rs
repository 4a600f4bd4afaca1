//! Sorts a command's words into subcommands, options and operands, by its `[program]` tables.

use super::analysis::{assignment, derived, piece};
use super::grammar::{Grammar, Spec};
use crate::model::{CommandOption, OperandRole, Programs, Role, Syntax, Word};

/// No program starts a command or its arguments later than this among its operands.
const LAST_DECISIVE_OPERAND: usize = 8;
/// Letters in one cluster of options.
const MAX_CLUSTER: usize = 64;

/// A command's words, sorted.
pub struct Reading<'w> {
    pub grammar: Grammar,
    pub options: Vec<CommandOption>,
    /// The roles and values of the options that have them, each with its index in `options`.
    pub values: Vec<(usize, Role, Word)>,
    /// The `NAME=value` operands.
    pub env: Vec<Word>,
    pub operands: Vec<Word>,
    /// The command that it wraps, or the words of its shell line.
    pub rest: Vec<Word>,
    /// Where in `words` the first operand is.
    pub first_operand: Option<usize>,
    words: &'w [Word],
    next: usize,
    /// The option that may own the next word.
    undeclared: Option<usize>,
}

impl<'w> Reading<'w> {
    /// Reads the words after the program's name.
    pub fn new(grammar: Grammar, words: &'w [Word], programs: &dyn Programs) -> Self {
        let mut reading = Self {
            grammar,
            options: Vec::new(),
            values: Vec::new(),
            env: Vec::new(),
            operands: Vec::new(),
            rest: Vec::new(),
            first_operand: None,
            words,
            next: 0,
            undeclared: None,
        };
        let mut takes_options = true;
        while let Some(word) = reading.take() {
            let undeclared = reading.undeclared.take();
            if takes_options
                && word.text == "--"
                && reading
                    .grammar
                    .find("--")
                    .is_none_or(|spec| spec.role.role.is_switch())
            {
                reading.options.push(CommandOption {
                    spellings: vec![word.text.clone()],
                    value: None,
                });
                takes_options = false;
            } else if !(takes_options && reading.option(word)) {
                takes_options &= reading.operand(word, undeclared, programs);
            }
        }
        reading
    }

    fn take(&mut self) -> Option<&'w Word> {
        let word = self.words.get(self.next)?;
        self.next += 1;
        Some(word)
    }

    fn take_rest(&mut self) {
        self.rest.extend_from_slice(&self.words[self.next..]);
        self.next = self.words.len();
    }

    /// Returns whether options may follow.
    fn operand(&mut self, word: &Word, undeclared: Option<usize>, programs: &dyn Programs) -> bool {
        if let Some(option) = undeclared {
            self.options[option].value = Some(word.clone());
        }
        let count = self.operands.len();
        if count < LAST_DECISIVE_OPERAND {
            let could_be_subcommand = word.known
                && self
                    .operands
                    .iter()
                    .all(|operand| operand.may_be_option_value);
            if could_be_subcommand && self.grammar.descend(&word.text, programs) {
                self.operands.clear();
                self.first_operand = None;
                return true;
            }
            self.first_operand.get_or_insert(self.next - 1);
            self.grammar.is_past_subcommand |= word.known && undeclared.is_none();
        }
        let roles = if count < LAST_DECISIVE_OPERAND {
            self.grammar.meaning(&self.options).operands
        } else {
            &[]
        };
        if roles.first().is_some_and(|first| first.role == Role::Env) && assignment(word).is_some()
        {
            self.env.push(word.clone());
            return true;
        }
        let role = leading_role(roles, count);
        let ends_options = role.is_some_and(|role| role.role == Role::Argument);
        let is_program =
            |word: &Word| word.known && Grammar::new(&word.text, programs).is_declared();
        let starts_rest = match role {
            // After an undeclared option, prefer the reading in which a known program runs.
            Some(OperandRole {
                role: Role::Command,
                ..
            }) if undeclared.is_some() && !is_program(word) => {
                if self.words.get(self.next).is_some_and(is_program) {
                    return true;
                }
                true
            }
            Some(
                OperandRole {
                    role: Role::Command,
                    ..
                }
                | OperandRole {
                    role: Role::Shell,
                    repeats: true,
                },
            ) => true,
            Some(OperandRole {
                role: Role::Tool, ..
            }) => is_program(word),
            _ => false,
        };
        let options_end = ends_options
            || leading_role(roles, count + 1).is_some_and(|next| next.role == Role::Argument);
        if starts_rest {
            self.rest.push(word.clone());
            self.take_rest();
        } else {
            self.operands.push(Word {
                may_be_option_value: undeclared.is_some(),
                ..word.clone()
            });
        }
        !options_end
    }

    /// Returns whether the word was an option.
    fn option(&mut self, word: &Word) -> bool {
        let text = word.text.as_str();
        if let Some(spec) = (text.starts_with('+') && text.len() > 1)
            .then(|| self.grammar.find(text))
            .flatten()
        {
            self.declared(spec, None);
            return true;
        }
        let (name, attached) = text
            .split_once('=')
            .map_or((text, None), |(name, value)| (name, Some(value)));
        let value = || attached.map(|value| derived(word, value));
        if text == "-" && self.grammar.find(text).is_none() {
            return false;
        }
        if !text.starts_with('-') {
            if self.next == 1 && self.grammar.has(Syntax::BareCluster) && word.known {
                self.bare_cluster(text);
                return true;
            }
            let (key, value) = match text.strip_prefix('+') {
                Some(rest) => ("+", rest),
                None => attached.map_or(("", ""), |value| (&text[..=name.len()], value)),
            };
            let Some(spec) = Some(key)
                .filter(|key| !key.is_empty())
                .and_then(|key| self.grammar.find(key))
            else {
                return false;
            };
            self.declared(spec, Some(derived(word, value)));
        } else if let Some(spec) = self
            .grammar
            .find(name)
            .filter(|_| name.len() > 2 || attached.is_none())
        {
            self.declared(spec, value());
        } else if name.starts_with("--") || self.grammar.has(Syntax::SingleDash) {
            self.long(name, value());
        } else {
            self.cluster(word, name, value());
        }
        true
    }

    fn declared(&mut self, spec: Spec, attached: Option<Word>) {
        let Spec { spellings, role } = spec;
        let index = self.options.len();
        let value = if role.role.is_switch() || role.optional {
            attached
        } else {
            attached.or_else(|| self.take().cloned())
        };
        // BSD's `sed -i ''` gives the value as a word of its own.
        if role.optional
            && value.is_none()
            && self
                .words
                .get(self.next)
                .is_some_and(|next| next.text.is_empty())
        {
            self.next += 1;
        }
        if role.role == Role::Command {
            self.rest.extend(value.clone());
            self.take_rest();
        } else if let Some(value) = value.as_ref().filter(|_| !role.role.is_switch()) {
            self.values.push((index, role.role, value.clone()));
        } else if role.role.is_switch() {
            self.values
                .push((index, role.role, value.clone().unwrap_or_default()));
        }
        if let Some((second, word)) = role.second.and_then(|second| Some((second, self.take()?))) {
            self.values.push((index, second, word.clone()));
        }
        self.options.push(CommandOption { spellings, value });
    }

    fn push_undeclared(&mut self, spellings: Vec<String>, attached: Option<Word>) {
        self.undeclared = attached.is_none().then_some(self.options.len());
        self.options.push(CommandOption {
            spellings,
            value: attached,
        });
    }

    /// A long option that is not declared in this spelling.
    fn long(&mut self, name: &str, attached: Option<Word>) {
        let mut spellings = vec![name.to_owned()];
        if self.grammar.has(Syntax::SingleDash) {
            let other = name
                .strip_prefix('-')
                .filter(|rest| rest.starts_with('-'))
                .map_or_else(|| format!("-{name}"), str::to_owned);
            if let Some(mut spec) = self.grammar.find(&other) {
                spec.spellings.append(&mut spellings);
                return self.declared(spec, attached);
            }
            spellings.push(other);
        }
        let asks_for_help = spellings.iter().any(|spelling| spelling == "--help");
        if asks_for_help && !self.grammar.is_unknown_script() {
            self.values
                .push((self.options.len(), Role::Inert, Word::default()));
            return self.options.push(CommandOption {
                spellings,
                value: attached,
            });
        }
        let negated = name
            .strip_prefix("--no-")
            .map(|positive| self.grammar.candidates(&format!("--{positive}")));
        if let Some([cancelled]) = negated.as_deref() {
            // Emptied, not removed, as `values` holds indices.
            let earlier = self
                .options
                .iter_mut()
                .filter(|option| option.spellings.first() == cancelled.spellings.first());
            earlier.for_each(|option| option.spellings.clear());
            return self.options.push(CommandOption {
                spellings,
                value: attached,
            });
        }
        let mut candidates = self.grammar.candidates(name);
        match candidates.pop() {
            None => self.push_undeclared(spellings, attached),
            Some(mut only) if candidates.is_empty() => {
                only.spellings.append(&mut spellings);
                self.declared(only, attached);
            }
            Some(last) => {
                spellings.extend(
                    candidates
                        .into_iter()
                        .chain([last])
                        .flat_map(|spec| spec.spellings),
                );
                self.options.push(CommandOption {
                    spellings,
                    value: attached,
                });
            }
        }
    }

    /// `-abc`, where `name` is the word up to any `=`.
    fn cluster(&mut self, word: &Word, name: &str, after_equals: Option<Word>) {
        let mut all_declared = true;
        for (at, letter) in word.text.char_indices().skip(1) {
            let spelling = format!("-{letter}");
            let rest = &word.text[at + letter.len_utf8()..];
            let attached = || {
                (!rest.is_empty()).then(|| {
                    piece(
                        word,
                        rest.strip_prefix('=')
                            .filter(|value| !value.is_empty())
                            .unwrap_or(rest),
                    )
                })
            };
            match self.grammar.find(&spelling) {
                Some(spec) if spec.role.role.is_switch() && !rest.starts_with('=') => {
                    self.declared(spec, None)
                }
                Some(spec) => {
                    self.declared(spec, attached());
                    break;
                }
                None => {
                    all_declared = false;
                    // What follows a letter can be more letters only if it looks like them.
                    let is_last = rest.is_empty()
                        || rest.len() > MAX_CLUSTER
                        || !rest.bytes().all(|byte| byte.is_ascii_alphanumeric());
                    self.push_undeclared(vec![spelling], attached());
                    if is_last {
                        break;
                    }
                }
            }
            if at > MAX_CLUSTER {
                break;
            }
        }
        if !all_declared && name.chars().count() > 2 {
            let next = self
                .words
                .get(self.next)
                .filter(|next| !next.text.starts_with('-'));
            let value = after_equals.or_else(|| next.cloned());
            if self.options.last().is_some_and(|last| last.value.is_some())
                && !word.text.contains('=')
            {
                self.undeclared = name[1..].contains('-').then_some(self.options.len());
            }
            self.options.push(CommandOption {
                spellings: vec![name.to_owned()],
                value,
            });
        }
    }

    /// `czf`, whose letters take their values from the words that follow.
    fn bare_cluster(&mut self, letters: &str) {
        for spelling in letters
            .chars()
            .take(MAX_CLUSTER)
            .map(|letter| format!("-{letter}"))
        {
            match self.grammar.find(&spelling) {
                Some(spec) => self.declared(spec, None),
                None => self.options.push(CommandOption {
                    spellings: vec![spelling],
                    value: None,
                }),
            }
        }
    }
}

/// The role of the operand at `index`, if no more follow.
fn leading_role(roles: &[OperandRole], index: usize) -> Option<OperandRole> {
    let mut roles = roles
        .iter()
        .filter(|role| role.role != Role::Env)
        .enumerate();
    roles
        .find(|(at, role)| *at == index || role.repeats)
        .map(|(_, role)| *role)
}

/// The role of the operand at `index` among `count`.
pub fn operand_role(roles: &[OperandRole], index: usize, count: usize) -> Role {
    let roles = &roles[roles
        .iter()
        .take_while(|role| role.role == Role::Env)
        .count()..];
    let after_repeat = roles
        .iter()
        .position(|role| role.repeats)
        .map_or(&[][..], |at| &roles[at + 1..]);
    let from_end = after_repeat
        .iter()
        .rev()
        .nth(count - index - 1)
        .filter(|_| count >= roles.len());
    from_end
        .copied()
        .or_else(|| leading_role(roles, index))
        .map_or(Role::Value, |role| role.role)
}
