//! Runs a file's examples and scenarios through the one evaluator, in a made-up world.

mod example;
mod payload;
mod scenario;
mod stage;
mod step;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

pub use stage::Stage;
pub use step::{Examples, Scenario};

use super::checks;
use super::diagnostic::{Code, Findings, Mistake};
use super::hints;
use super::library::{Library, RuleFile};
use super::node::Node;
use crate::analyse;
use crate::engine::{self, Action, Outcome, Request, Session, Verdict};
use crate::language::{self, suggest};
use crate::model::{Event, EventKind, Failure, Store, World};
use crate::policy::{Candidate, Policy, Rank};
use crate::system::memory::MemoryStore;
use payload::Position;
use step::{Step, Values};

/// Where the file under test lies in the made-up world.
const FOLDER: &str = "/home/dev/.claude/rules";
/// Between a rule's id and its fault.
const FAILS: &str = " fails: ";

struct Trials<'a> {
    file: &'a RuleFile,
    library: &'a Library,
    findings: &'a mut Findings,
    schemas: &'a [(String, String)],
    /// By the settings that they were made with. Each keeps the regexes that it has compiled.
    policies: BTreeMap<String, Arc<Policy>>,
    /// The file's rules in the policy that changes no setting, by id.
    rules: BTreeMap<&'a str, Candidate<'a>>,
}

/// Returns how many examples and how many scenarios there are.
pub fn run(
    file: &RuleFile,
    root: Node,
    library: &Library,
    schemas: &[(String, String)],
    findings: &mut Findings,
) -> (usize, usize) {
    let plain = Arc::new(library.for_trial(file, FOLDER, &Map::new()));
    let rules = own_rules(&plain, file)
        .map(|rule| (rule.row.id, rule))
        .collect();
    let policies = BTreeMap::from([(json!({}).to_string(), plain.clone())]);
    let mut trials = Trials {
        file,
        library,
        findings,
        schemas,
        policies,
        rules,
    };
    let mut examples = 0;
    for (rule, node) in checks::rules(&file.source, root) {
        let Some(node) = node.find("examples") else {
            continue;
        };
        if let Some(read) = trials.read::<Examples>(node) {
            examples += read.matching.len() + read.pass.len();
            trials.examples(rule, &read, node);
        }
    }
    let scenarios = root.items_of("test");
    for node in &scenarios {
        // With a rule missing, a scenario would only repeat that news.
        if let Some(scenario) = trials
            .read::<Scenario>(*node)
            .filter(|_| file.source.problems.is_empty())
        {
            trials.scenario(&scenario, *node);
        }
    }
    (examples, scenarios.len())
}

fn own_rules<'p>(policy: &'p Policy, file: &RuleFile) -> impl Iterator<Item = Candidate<'p>> {
    policy
        .rules_of(|loaded| loaded.pack.name == file.name && loaded.origin.rank == file.origin.rank)
}

/// One session on a stage.
struct Play {
    stage: Stage,
    policy: Arc<Policy>,
    store: Arc<dyn Store>,
    position: Position,
}

impl Trials<'_> {
    fn read<T: DeserializeOwned>(&mut self, node: Node) -> Option<T> {
        let (mut value, mut problems) = (node.value.clone(), Vec::new());
        nest_dotted_values(value.get_mut(), false);
        let read = language::deserialize(value, &mut problems);
        for problem in problems {
            let help = problem.help.unwrap_or_else(|| hints::SEE_SCHEMA.to_owned());
            self.findings
                .add(Code::BadExample, problem.span, problem.message, help);
        }
        read
    }

    fn check_values(&mut self, values: &Values, node: Node) {
        let declared = || {
            self.file
                .source
                .settings
                .iter()
                .map(|setting| setting.name.as_str())
        };
        for name in values
            .settings
            .keys()
            .filter(|name| !declared().any(|known| known == *name))
        {
            let at = node
                .get("values")
                .follow(&format!("settings.{name}"))
                .key_span();
            self.findings.add(
                Code::UnknownSetting,
                at,
                format!("there is no setting `{name}`"),
                suggest(name, declared()),
            );
        }
    }

    fn policy(&mut self, stage: &Stage) -> Arc<Policy> {
        let made = self
            .policies
            .entry(Value::from(stage.settings.clone()).to_string());
        made.or_insert_with(|| {
            self.library
                .for_trial(self.file, FOLDER, &stage.settings)
                .into()
        })
        .clone()
    }

    fn play(&mut self, stage: Stage) -> Result<Play, Failure> {
        for (path, text) in self.schemas {
            stage
                .world
                .add_file(&stage.places.resolve(FOLDER, path), text);
        }
        let (policy, store) = (self.policy(&stage), Arc::new(MemoryStore::default()));
        let mut play = Play {
            stage,
            policy,
            store,
            position: Position::default(),
        };
        play.start_session()?;
        Ok(play)
    }
}

impl Play {
    /// Sends the SessionStart that `session.age` stands for.
    fn start_session(&mut self) -> Result<(), Failure> {
        let Some(age) = self.stage.session_age.take() else {
            return Ok(());
        };
        let (world, now) = (&self.stage.world, self.stage.world.now());
        world.set_now(now - age);
        let event = Step::default().event(EventKind::SessionStart, &self.stage, &self.position);
        let committed = engine::evaluate(&self.request(event)).commit(&self.store);
        world.set_now(now);
        committed.map(drop)
    }

    fn request(&self, event: Event) -> Request {
        let mut places = self.stage.places.clone();
        places.cwd = self.stage.resolve(event.text("cwd").unwrap_or_default());
        Request {
            policy: self.policy.clone(),
            event: event.into(),
            places: places.into(),
            world: self.stage.world.clone(),
            store: Some(self.store.clone()),
            explain: false,
        }
    }

    /// The request for a step's event. For one after a call, the call first takes its second and changes its files.
    fn prepare(&self, step: &Step, kind: EventKind) -> Request {
        let request = self.request(step.event(kind, &self.stage, &self.position));
        if kind.is_after_call() {
            let before = step.event(EventKind::PreToolUse, &self.stage, &self.position);
            let (world, programs) = (&self.stage.world, self.policy.programs(Rank::BuiltIn));
            let files = analyse::actions(&before, &request.places, &programs, &**world).files;
            // Early in the call, so that the next call cannot take these files for its own.
            world.wait(0.25);
            if kind == EventKind::PostToolUse {
                self.stage.perform(&files);
            }
            for (name, text) in &step.changes {
                world.write(&self.stage.resolve(name), text);
            }
            world.wait(0.75);
        }
        request
    }

    /// Commits an outcome, and returns all that it says, writes, logs and runs.
    fn conclude(&self, request: &Request, outcome: &Outcome) -> Result<String, Failure> {
        for fault in &outcome.faults {
            if let Some(cause) = &fault.cause {
                return Err(cause.clone().in_rule(&fault.source));
            }
        }
        outcome.commit(&self.store)?;
        let reply = &outcome.reply;
        let mut texts = vec![
            reply.reason.clone(),
            reply.context.clone(),
            reply.notice.clone(),
        ];
        texts.extend(
            reply
                .input
                .iter()
                .flat_map(Value::as_object)
                .flat_map(|input| input.values())
                .map(plain),
        );
        texts.push(Session::open(Some(self.store.clone())).status()?);
        let rules = outcome.hits.iter().map(|hit| hit.rule.clone()).collect();
        let verdict = Verdict {
            decision: reply.decision,
            rules,
            ..Verdict::default()
        };
        for effect in &outcome.effects {
            let failed = |failure: Failure| failure.in_rule(&effect.rule);
            texts.extend(match &effect.action {
                Action::Write(write) => [
                    write.target.path.clone(),
                    write.text.clone().unwrap_or_default(),
                ],
                Action::Run(run) => [run.argv.join(" "), String::new()],
                Action::Log(log) => [
                    log.target.path.clone(),
                    log.record(&verdict).map_err(failed)?,
                ],
                Action::Git(git) => {
                    let different = request
                        .world
                        .git_status(&git.base)?
                        .into_iter()
                        .map(|entry| entry.path);
                    [
                        git.stage.join(" "),
                        git.message(different.collect()).map_err(failed)?,
                    ]
                }
            });
        }
        texts.retain(|text| !text.is_empty());
        Ok(texts.join("\n"))
    }
}

fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// The first text of `says` that was not said.
fn unsaid(step: &Step, said: &str, code: Code) -> Option<Mistake> {
    let missing = step.says.iter().find(|text| !said.contains(*text))?;
    let help = if said.is_empty() {
        "nothing was said".to_owned()
    } else {
        format!("it said: {}", json!(said))
    };
    Some(code.because(format!("`{missing}` was not said"), help))
}

/// Lets `values = { "git.branch" = … }` mean the same as it does without the quotes.
fn nest_dotted_values(value: &mut DeValue, is_values: bool) {
    match value {
        DeValue::Array(items) => items
            .iter_mut()
            .for_each(|item| nest_dotted_values(item.get_mut(), false)),
        DeValue::Table(table) if is_values => {
            let (dotted, plain): (Vec<_>, Vec<_>) = std::mem::take(table)
                .into_iter()
                .partition(|(key, _)| key.get_ref().contains('.'));
            table.extend(plain);
            for (key, value) in dotted {
                let part = |text: &str| Spanned::new(key.span(), text.to_owned().into());
                let (group, name) = key.get_ref().split_once('.').unwrap_or_default();
                let group = table
                    .entry(part(group))
                    .or_insert(Spanned::new(key.span(), DeValue::Table(DeTable::new())));
                if let DeValue::Table(group) = group.get_mut() {
                    group.insert(part(name), value);
                }
            }
        }
        DeValue::Table(table) => {
            let own = table
                .iter_mut()
                .filter(|(key, _)| !matches!(&**key.get_ref(), "event" | "input"));
            own.for_each(|(key, value)| {
                nest_dotted_values(value.get_mut(), key.get_ref() == "values")
            });
        }
        _ => {}
    }
}
