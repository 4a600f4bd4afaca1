//! What can be told of a file by reading it: parts that load, and yet could never do what they say.

mod command;
mod conditions;
mod effects;
mod file;
mod glob;
mod implication;
mod matcher;
mod names;
mod references;
mod regex;
mod settings;

use std::collections::BTreeSet;

pub use self::regex::advice as regex_advice;
use super::diagnostic::{Code, Findings};
use super::library::{Library, RuleFile};
use super::node::Node;
use super::trial::Stage;
use crate::analyse;
use crate::language::{Rule, Source, Text};
use crate::model::{Command, Event};
use crate::policy::Rank;
use conditions::Reach;
use names::Bindings;

struct Checker<'a> {
    file: &'a RuleFile,
    library: &'a Library,
    findings: &'a mut Findings,
    /// The names of the settings that the template at hand can read.
    settings: Vec<String>,
    settings_read: BTreeSet<String>,
    schemas: Vec<(String, String)>,
    /// An empty one, for trying out shell lines.
    stage: Stage,
}

/// Returns the path, as written, and the text of each schema that the rules name.
pub fn run(
    file: &RuleFile,
    root: Node,
    library: &Library,
    findings: &mut Findings,
) -> Vec<(String, String)> {
    let settings = root
        .entries_of("settings")
        .map(|(name, _)| name.to_owned())
        .collect();
    let (settings_read, schemas, stage) = (BTreeSet::new(), Vec::new(), Stage::new(&[]));
    let mut checker = Checker {
        file,
        library,
        findings,
        settings,
        settings_read,
        schemas,
        stage,
    };
    for (rule, node) in rules(&file.source, root) {
        checker.rule(rule, node);
    }
    checker.programs(root);
    checker.levels(root);
    checker.own_settings(root);
    checker.packs(root);
    checker.schemas
}

/// The rules that loaded, each with where it is written.
pub fn rules<'s, 't>(
    source: &'s Source,
    root: Node<'t>,
) -> impl Iterator<Item = (&'s Rule, Node<'t>)> {
    let mut nodes = root.items_of("rule").into_iter();
    source.rules.iter().filter_map(move |entry| {
        Some((&entry.value, nodes.find(|node| node.span() == entry.span)?))
    })
}

impl Checker<'_> {
    fn rule(&mut self, rule: &Rule, node: Node) {
        let bindings = Bindings::of(
            rule,
            node,
            Reach::new(rule.events()).within(rule.when.selector()).tools,
        );
        self.conditions(rule, node, &bindings);
        self.effects(rule, node, &bindings);
        self.rule_references(rule, node);
    }

    fn programs(&mut self, root: Node) {
        for (spellings, node) in root
            .entries_of("program")
            .flat_map(|(_, program)| program.entries_of("options"))
        {
            let is_bad =
                |spelling: &&str| spelling.contains([' ', ',']) || glob::flag(spelling).is_some();
            if let Some(spelling) = spellings.split('|').find(is_bad) {
                let help =
                    "write each spelling with its dashes, and `|` between them: `\"-f|--force\"`";
                self.findings.add(
                    Code::BadFlag,
                    node.key_span(),
                    format!("no option is spelt `{spelling}`"),
                    help,
                );
            }
        }
    }

    fn commands_of(&self, line: &str) -> Vec<Command> {
        let event = Event::shell_call("Bash", line);
        let programs = self.library.policy.programs(Rank::BuiltIn);
        analyse::actions(&event, &self.stage.places, &programs, &*self.stage.world).commands
    }

    /// Looks where the engine will: beside the rule file, then where relative paths start.
    fn schema_file(&mut self, path: &Text, node: Node) {
        let (Some(path), machine, origin) =
            (path.literal(), &self.library.machine, &self.file.origin)
        else {
            return;
        };
        let folders = [
            &origin.folder,
            origin.base.as_ref().unwrap_or(&machine.places.project),
        ];
        let read = |folder: &String| {
            machine
                .world
                .read(&machine.places.resolve(folder, path))
                .transpose()
        };
        let checked = folders
            .into_iter()
            .find_map(read)
            .ok_or("it is missing".to_owned())
            .and_then(|text| {
                let text = text.map_err(|failure| failure.to_string())?;
                let schema = serde_json::from_str(text.trim_start_matches('\u{feff}'))
                    .map_err(|why| why.to_string())?;
                jsonschema::validator_for(&schema)
                    .map(|_| text)
                    .map_err(|why| why.to_string())
            });
        match checked {
            Ok(text) => self.schemas.push((path.to_owned(), text)),
            Err(why) => {
                let help = "name a JSON Schema file beside this one, or from the project's root";
                self.findings.add(
                    Code::BadSchema,
                    node.span(),
                    format!("the schema `{path}` cannot be used: {why}"),
                    help,
                );
            }
        }
    }
}
