//! The keys by which `[level]`, `exempt` and `earlier.rule` name rules.

use super::Checker;
use crate::language::{Conditions, Earlier, Level, Rule, did_you_mean};
use crate::lint::diagnostic::{Code, Mistake};
use crate::lint::node::Node;
use crate::policy::{Candidate, key_matches};

impl<'a> Checker<'a> {
    pub(super) fn levels(&mut self, root: Node) {
        for (key, &level) in &self.file.source.config.levels {
            let mistake = self.named(key).map_or_else(
                |mistake| mistake,
                |rules| self.level_mistake(key, level, &rules),
            );
            self.findings
                .note(root.get("level").get(key).key_span(), mistake);
        }
    }

    fn level_mistake(&self, key: &str, level: Level, rules: &[Candidate]) -> Option<Mistake> {
        if level >= Level::Warn && rules.iter().all(|rule| rule.row.level.is_none()) {
            let message = format!("`{key}` names no rule with a `block` or an `ask`");
            return Some(
                Code::BadLevel.because(message, "other rules can only be `off` or `shadow`"),
            );
        }
        let is_lifted = |rule: &Candidate| rule.row.level.is_none_or(|declared| level < declared);
        let out_of_reach = self
            .out_of_reach(key, rules)
            .filter(|_| rules.iter().all(is_lifted));
        out_of_reach
            .or_else(|| switched_off(key, rules, Code::BadLevel).filter(|_| level > Level::Off))
    }

    pub(super) fn rule_references(&mut self, rule: &Rule, node: Node) {
        for (key, node) in node.get("exempt").beside(&rule.effects.exempt) {
            let mistake = self
                .named(key)
                .map_or_else(|mistake| mistake, |rules| self.out_of_reach(key, &rules));
            self.findings.note(node.span(), mistake);
        }
        self.earlier_references(&rule.when, node);
        let own = format!("{}/{}", self.file.name, rule.id);
        let only_itself = |key: &String| {
            self.named(key)
                .is_ok_and(|rules| rules.iter().all(|named| named.id() == own))
        };
        let earlier = &rule.when.earlier;
        let waits =
            |it: &Earlier| !it.optional && !it.rule.is_empty() && it.rule.iter().all(only_itself);
        if !earlier.is_empty() && earlier.iter().all(waits) {
            let message = "this rule waits for itself to have fired";
            self.findings.add(
                Code::NeverHolds,
                node.get("earlier").key_span(),
                message,
                "to fire once, use `limit`",
            );
        }
    }

    fn earlier_references(&mut self, table: &Conditions, node: Node) {
        for (earlier, node) in node.get("earlier").beside(&table.earlier) {
            let watches = node
                .get("since")
                .beside(&earlier.since)
                .chain([(earlier, node)]);
            for (key, node) in
                watches.flat_map(|(watch, node)| node.get("rule").beside(&watch.rule))
            {
                let is_own = |rule: &Candidate| rule.pack.pack.name == self.file.name;
                let mistake = match self.named(key) {
                    Ok(rules) if rules.iter().any(is_own) => None,
                    Ok(rules) => switched_off(key, &rules, Code::NeverHolds),
                    Err(mistake) => mistake,
                };
                self.findings.note(node.span(), mistake);
            }
        }
        for (table, node) in node
            .get("any")
            .beside(&table.any)
            .chain(node.get("unless").beside(&table.unless))
        {
            self.earlier_references(table, node);
        }
    }

    /// The rules that a key names. If there are none, that is a mistake unless it may name one that failed to load.
    fn named(&self, key: &str) -> Result<Vec<Candidate<'a>>, Option<Mistake>> {
        let (policy, own) = (&self.library.policy, &self.file.name);
        let rules: Vec<_> = policy
            .all_rules()
            .filter(|rule| key_matches(key, own, &rule.id()))
            .collect();
        if !rules.is_empty() {
            return Ok(rules);
        }
        let (pack, id) = key.split_once('/').unwrap_or((own, key));
        if self.library.is_broken(pack) {
            return Err(None);
        }
        let ids: Vec<String> = policy.all_rules().map(|rule| rule.id()).collect();
        let in_pack: Vec<&str> = ids
            .iter()
            .filter_map(|full| full.strip_prefix(pack)?.strip_prefix('/'))
            .collect();
        let packs = policy.packs.iter().map(|loaded| loaded.pack.name);
        let near = did_you_mean(id, in_pack.iter().copied())
            .map(|near| format!("{pack}/{near}"))
            .or_else(|| {
                ids.iter()
                    .find(|full| full.ends_with(&format!("/{id}")))
                    .cloned()
            })
            .or_else(|| {
                if key.contains('/') {
                    did_you_mean(pack, packs)
                        .filter(|near| *near != pack)
                        .map(|near| format!("{near}/{id}"))
                } else {
                    did_you_mean(key, packs).map(str::to_owned)
                }
            });
        let help = near.map_or("`hookrules list` shows every rule's id".into(), |near| {
            format!("did you mean `{near}`?")
        });
        Err(Some(
            Code::UnknownRule.because(format!("`{key}` names no rule"), help),
        ))
    }

    fn out_of_reach(&self, key: &str, rules: &[Candidate]) -> Option<Mistake> {
        let lowest = rules
            .iter()
            .map(|rule| self.library.policy.standing(rule).authority)
            .min()?;
        (lowest > self.file.origin.rank).then(|| {
            let message = format!(
                "a {} rule file cannot lift `{key}`",
                self.file.origin.rank.name()
            );
            Code::CannotLift.because(
                message,
                format!("only the {} layer, or a higher one, can", lowest.name()),
            )
        })
    }
}

fn switched_off(key: &str, rules: &[Candidate], code: Code) -> Option<Mistake> {
    let pack = rules
        .first()
        .filter(|_| rules.iter().all(|rule| !rule.pack.on))?
        .pack
        .pack
        .name;
    Some(code.because(
        format!("`{key}` names only rules of a pack that is off"),
        format!("add `[pack.{pack}]`"),
    ))
}
