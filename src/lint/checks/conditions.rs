//! Walks a rule's conditions, keeping track of the events and tools that can still reach each table.

use super::Checker;
use super::implication::{cancels, exclude_each_other, restarts, share_an_op};
use super::matcher::{Subject, needs_value};
use super::names::{Bindings, Sight, groups_in};
use crate::language::{
    CommandCondition, Conditions, Earlier, FileCondition, MATCHER_KEYS, Matcher, Rule, Selector,
    Short, constant_truth, did_you_mean,
};
use crate::lint::diagnostic::Code;
use crate::lint::fields::{Shape, event_names, has_field, shape};
use crate::lint::node::Node;
use crate::lint::tools::{Tools, Work};
use crate::model::{EventKind, EventSet, Op};

/// What the tables around a table have already settled.
#[derive(Clone)]
pub struct Reach<'r> {
    pub events: EventSet,
    pub tools: Tools,
    /// The nearest `command` and `file` conditions.
    pub commands: &'r [Short<CommandCondition>],
    files: &'r [Short<FileCondition>],
    /// It lies under an odd number of `unless`.
    pub is_excuse: bool,
}

impl<'r> Reach<'r> {
    pub fn new(events: EventSet) -> Self {
        Self {
            events,
            tools: Tools::Any,
            commands: &[],
            files: &[],
            is_excuse: false,
        }
    }

    /// What also holds once this selector does.
    pub fn within(&self, selector: Selector<'r>) -> Self {
        let named: EventSet = self
            .events
            .iter()
            .filter(|kind| selector.on.contains(kind))
            .collect();
        let tools = match (selector.tool, &self.tools) {
            (Some(tool), _) => Tools::of(tool),
            (None, Tools::Any) if !selector.command.is_empty() => Tools::shells(),
            (None, tools) => tools.clone(),
        };
        let names_commands = selector
            .command
            .iter()
            .any(|command| command.name.is_some());
        Self {
            events: if named.is_empty() { self.events } else { named },
            tools,
            commands: if names_commands {
                selector.command
            } else {
                self.commands
            },
            files: if selector.file.is_empty() {
                self.files
            } else {
                selector.file
            },
            is_excuse: self.is_excuse,
        }
    }
}

impl Checker<'_> {
    pub(super) fn conditions(&mut self, rule: &Rule, node: Node, bindings: &Bindings) {
        self.table_of_conditions(&rule.when, node, &Reach::new(rule.events()), bindings);
    }

    fn table_of_conditions<'r>(
        &mut self,
        table: &'r Conditions,
        node: Node,
        outer: &Reach<'r>,
        bindings: &Bindings,
    ) {
        let reach = outer.within(table.selector());
        self.against_outer_tables(table, node, outer);
        for (_, node) in node
            .get("on")
            .beside(&table.on)
            .filter(|(kind, _)| **kind == EventKind::WorktreeCreate)
        {
            let help = "a hook on it has to make the worktree, so `install` leaves it to the host";
            self.findings.add(
                Code::NeverHolds,
                node.span(),
                "WorktreeCreate never reaches hookrules",
                help,
            );
        }
        self.selector(table.selector(), node, &reach);
        for (earlier, node) in node.get("earlier").beside(&table.earlier) {
            self.earlier(earlier, node, reach.is_excuse);
        }
        let here = Bindings {
            events: reach.events,
            tools: reach.tools.clone(),
            ..bindings.clone()
        };
        if let Some(expression) = &table.expression {
            self.expression(
                expression,
                node.get("if"),
                &Bindings {
                    check: false,
                    ..here.clone()
                },
            );
            if let Some(truth) =
                constant_truth(expression).filter(|truth| !truth || reach.is_excuse)
            {
                let message = format!("this is always {truth}");
                self.findings.add(
                    Code::NeverHolds,
                    node.get("if").span(),
                    message,
                    "test a value of the event",
                );
            }
        }
        if let Some(check) = &table.check {
            self.templates_in(
                node.get("check"),
                Sight::Rule(&Bindings {
                    check: false,
                    ..here
                }),
            );
            self.argv(&check.argv, node.get("check").get("argv"));
        }
        for (branch, node) in node.get("any").beside(&table.any) {
            self.table_of_conditions(branch, node, &reach, bindings);
        }
        let excusing = Reach {
            is_excuse: !reach.is_excuse,
            ..reach.clone()
        };
        for (unless, node) in node.get("unless").beside(&table.unless) {
            let groups = [bindings.groups.clone(), groups_in(node)].concat();
            self.table_of_conditions(
                unless,
                node,
                &excusing,
                &Bindings {
                    groups,
                    ..bindings.clone()
                },
            );
            if cancels(unless, table, reach.events) {
                let message = "this `unless` holds whenever the conditions beside it do";
                self.findings.add(
                    Code::NeverHolds,
                    node.span(),
                    message,
                    "narrow it to the cases that it should excuse",
                );
            }
        }
    }

    fn against_outer_tables(&mut self, table: &Conditions, node: Node, outer: &Reach) {
        for (kind, node) in node
            .get("on")
            .beside(&table.on)
            .filter(|(kind, _)| !outer.events.contains(**kind))
        {
            let message = format!(
                "the rule is tried on {}, never on {}",
                event_names(outer.events),
                kind.name()
            );
            self.findings.add(
                Code::NeverHolds,
                node.span(),
                message,
                "add it to the rule's own `on`",
            );
        }
        if let (Some(Tools::Known(inner)), Tools::Known(around)) =
            (table.tool.as_ref().map(Tools::of), &outer.tools)
            && !inner.iter().any(|tool| around.contains(tool))
        {
            let message = "the conditions around this one already rule this tool out";
            self.findings.add(
                Code::NeverHolds,
                node.get("tool").span(),
                message,
                "name a tool that they allow",
            );
        }
        if exclude_each_other(&table.command, outer.commands) {
            let message =
                "a rule is tried on one command at a time, and that cannot also be this one";
            let help = "for another command on the line, use `earlier`, `piped_to` or `piped_from`";
            self.findings
                .add(Code::NeverHolds, node.get("command").span(), message, help);
        }
        if !table.file.is_empty()
            && !outer.files.is_empty()
            && !share_an_op(&table.file, outer.files)
        {
            let message = "this asks about other operations than the `file` condition around it";
            let help = "give both the same `op`; without one, `file` means any change but no read";
            self.findings
                .add(Code::NeverHolds, node.get("file").span(), message, help);
        }
    }

    fn selector(&mut self, selector: Selector, node: Node, reach: &Reach) {
        let asks = [
            ("tool", selector.tool.is_some()),
            ("command", !selector.command.is_empty()),
        ];
        for (key, _) in asks
            .into_iter()
            .chain([("file", !selector.file.is_empty())])
            .filter(|(_, asks)| *asks)
        {
            if let Some(events) = lacking(selector, reach, EventKind::has_call) {
                let message = format!(
                    "{} has no tool call, so `{key}` never holds there",
                    event_names(events)
                );
                let help = "ask about the session's calls with `earlier`, or change `on`";
                self.findings
                    .add(Code::NeverHolds, node.get(key).key_span(), message, help);
            }
        }
        self.matcher(
            selector.tool,
            node.get("tool"),
            &Subject::Field(Shape::ToolName),
        );
        for (path, matcher) in &selector.event.0 {
            self.field(
                path,
                matcher,
                node.get("event").follow(path),
                selector,
                reach,
            );
        }
        if let Some(tools) = reach
            .tools
            .never(&[Work::RunsCommands])
            .filter(|_| !selector.command.is_empty())
        {
            let message = format!("no commands are seen in a call to {tools}");
            self.findings.add(
                Code::NeverHolds,
                node.get("command").key_span(),
                message,
                "leave out `tool`",
            );
        }
        for (command, node) in node.get("command").beside(selector.command) {
            self.command(command, node, reach);
        }
        for (file, node) in node.get("file").beside(selector.file) {
            self.file(file, node);
            self.file_of_tools(file, node, &reach.tools);
        }
    }

    fn file_of_tools(&mut self, file: &FileCondition, node: Node, tools: &Tools) {
        let reads = file.ops().contains(Op::Read);
        let changes = file.ops().iter().any(|op| op != Op::Read);
        let wanted = [
            (true, Work::RunsCommands),
            (reads, Work::ReadsFiles),
            (changes, Work::ChangesFiles),
        ];
        let wanted: Vec<_> = wanted
            .into_iter()
            .filter_map(|(is_wanted, work)| is_wanted.then_some(work))
            .collect();
        if let Some(names) = tools.never(&wanted) {
            let only_reads = tools.never(&[Work::ReadsFiles]).is_none();
            let help = if only_reads {
                "add `op = \"read\"`; without it, `file` means a change"
            } else {
                "leave out `tool`"
            };
            let message = format!(
                "no {} of files are seen in a call to {names}",
                if changes { "changes" } else { "reads" }
            );
            self.findings
                .add(Code::NeverHolds, node.span(), message, help);
        }
    }

    fn field(
        &mut self,
        path: &str,
        matcher: &Matcher,
        node: Node,
        selector: Selector,
        reach: &Reach,
    ) {
        let parts: Vec<&str> = path.split('.').collect();
        let shape = match shape(&parts, reach.events, &reach.tools) {
            Ok(shape) => shape,
            Err(mistake) => return self.findings.note(node.key_span(), Some(mistake)),
        };
        if let Some(events) = lacking(selector, reach, |kind| has_field(kind, parts[0]))
            .filter(|_| needs_value(matcher))
        {
            let message = format!(
                "{} has no field `{}`, so this never holds there",
                event_names(events),
                parts[0]
            );
            self.findings.add(
                Code::UnknownField,
                node.key_span(),
                message,
                "give each event its own table in `any`",
            );
        }
        // Below a field of unknown shape, a misspelt matcher key reads as one more step of the path.
        if let [_, _, .., last] = parts[..]
            && let Some(key) = did_you_mean(
                last,
                MATCHER_KEYS.iter().copied().filter(|key| key.len() > 4),
            )
            && key != last
            && strsim::damerau_levenshtein(key, last) == 1
        {
            let message = format!("`{last}` is read as a field of the payload");
            self.findings.add(
                Code::UnknownField,
                node.key_span(),
                message,
                format!("did you mean `{key}`?"),
            );
        }
        self.matcher(Some(matcher), node, &Subject::Field(shape));
    }

    fn earlier(&mut self, earlier: &Earlier, node: Node, is_excuse: bool) {
        let reach = Reach {
            is_excuse,
            ..Reach::new(earlier.events())
        }
        .within(earlier.selector());
        self.selector(earlier.selector(), node, &reach);
        if earlier.count == Some(0) {
            let help = "for something that has not happened, write `unless.earlier`";
            self.findings.add(
                Code::InvalidValue,
                node.get("count").span(),
                "at least 0 always holds",
                help,
            );
        }
        let tells = |ok| {
            if ok {
                EventKind::PostToolUse
            } else {
                EventKind::PostToolUseFailure
            }
        };
        if let Some(needed) = earlier
            .ok
            .map(tells)
            .filter(|needed| !reach.events.contains(*needed))
        {
            let message = format!("only {} tells of this outcome", needed.name());
            self.findings.add(
                Code::NeverHolds,
                node.get("ok").span(),
                message,
                "leave out `on`",
            );
        }
        for (since, node) in node.get("since").beside(&earlier.since) {
            self.earlier(since, node, is_excuse);
            if restarts(since, earlier) {
                let message =
                    "whatever this `earlier` finds also matches `since`, which starts it afresh";
                self.findings
                    .add(Code::NeverHolds, node.span(), message, "narrow `since`");
            }
        }
    }
}

/// The events on which a condition cannot hold: any that its own table names, or else all that reach it.
fn lacking(selector: Selector, reach: &Reach, has: impl Fn(EventKind) -> bool) -> Option<EventSet> {
    let without: EventSet = reach.events.iter().filter(|kind| !has(*kind)).collect();
    (!without.is_empty() && (without == reach.events || !selector.on.is_empty())).then_some(without)
}
