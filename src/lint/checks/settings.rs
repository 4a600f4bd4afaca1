//! `[settings]` and `[pack.NAME]`. Their values are worked out on the real machine, since they may read its files.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Checker;
use super::matcher::Subject;
use super::names::Sight;
use crate::engine::{Request, setting_value};
use crate::language::{Matcher, is_template, suggest};
use crate::lint::diagnostic::Code;
use crate::lint::node::Node;
use crate::redact;

const MAX_MESSAGE_LENGTH: usize = 300;

impl Checker<'_> {
    pub(super) fn own_settings(&mut self, root: Node) {
        let (file, table) = (self.file, root.get("settings"));
        for setting in &file.source.settings {
            let node = table.get(&setting.name);
            self.templates_in(node.get("default"), Sight::Fixed);
            self.matcher(setting.value.must.as_ref(), node.get("must"), &Subject::ANY);
        }
        for setting in &file.source.settings {
            // With a `must`, a computed setting can be there just to check a file.
            let is_a_check =
                setting.value.must.is_some() && is_template(setting.value.default.as_str());
            let is_in_broken_part = !file.source.problems.is_empty()
                && file.text.contains(&format!("settings.{}", setting.name));
            if !self.settings_read.contains(&setting.name) && !is_a_check && !is_in_broken_part {
                let help = format!(
                    "use it as `{{{{ settings.{} }}}}`; another pack's goes under `[pack.NAME]`",
                    setting.name
                );
                self.findings.add(
                    Code::UnusedSetting,
                    setting.span.clone(),
                    "nothing reads this setting",
                    help,
                );
            }
        }
        if !file.source.config.packs.contains_key(&file.name) {
            let each = file
                .source
                .settings
                .iter()
                .map(|setting| (&*setting.name, table.get(&setting.name).get("default")));
            self.evaluate_settings(&file.name, each.collect());
        }
    }

    pub(super) fn packs(&mut self, root: Node) {
        for (name, node) in root
            .entries_of("pack")
            .filter(|(name, _)| self.file.source.config.packs.contains_key(*name))
        {
            self.pack(name, node);
        }
    }

    fn pack(&mut self, name: &str, table: Node) {
        let (all, rank) = (&self.library.policy.packs, self.file.origin.rank);
        let named: Vec<_> = all
            .iter()
            .filter(|loaded| loaded.pack.name == name)
            .collect();
        let Some(authority) = named.iter().map(|loaded| loaded.authority()).min() else {
            let help = suggest(
                name,
                all.iter()
                    .filter(|it| it.pack.rows().next().is_some())
                    .map(|it| it.pack.name),
            );
            return self.findings.add(
                Code::UnknownPack,
                table.key_span(),
                format!("there is no pack `{name}`"),
                help,
            );
        };
        if authority > rank {
            let message = format!("a {} rule file cannot configure `{name}`", rank.name());
            let help = format!("only the {} layer, or a higher one, can", authority.name());
            return self
                .findings
                .add(Code::CannotLift, table.key_span(), message, help);
        }
        let declared: Vec<_> = named
            .iter()
            .flat_map(|loaded| loaded.pack.settings())
            .collect();
        self.settings = declared
            .iter()
            .map(|(name, _)| (*name).to_owned())
            .collect();
        for (key, node) in table.entries() {
            self.templates_in(node, Sight::Fixed);
            let is_boolean =
                node.value.get_ref().is_bool() || node.as_str().is_some_and(is_template);
            match declared.iter().find(|(name, _)| *name == key) {
                Some((_, setting)) if setting.default.value().is_boolean() && !is_boolean => {
                    let help = "write `true` or `false`, without quotes";
                    self.findings.add(
                        Code::BadSetting,
                        node.span(),
                        format!("`{key}` is a boolean"),
                        help,
                    );
                }
                None if !self.library.is_broken(name) => {
                    let help = match key {
                        "enabled" => {
                            format!(
                                "this table switches the pack on; `[level] {name} = \"off\"` switches it off"
                            )
                        }
                        _ => suggest(key, declared.iter().map(|(name, _)| *name)),
                    };
                    self.findings.add(
                        Code::UnknownSetting,
                        node.key_span(),
                        format!("`{name}` has no setting `{key}`"),
                        help,
                    );
                }
                _ => {}
            }
        }
        let others = declared
            .iter()
            .filter(|(key, _)| table.find(key).is_none())
            .map(|(key, _)| (*key, table));
        self.evaluate_settings(name, table.entries().chain(others).collect());
    }

    fn evaluate_settings(&mut self, pack: &str, settings: Vec<(&str, Node)>) {
        if settings.is_empty() {
            return;
        }
        let (policy, machine) = (
            Arc::new(self.library.with_pack(self.file, pack)),
            &self.library.machine,
        );
        let request = Request::idle(
            policy.clone(),
            machine.places.clone(),
            machine.world.clone(),
        );
        // One bad value fails every setting that is built on it.
        let mut told = BTreeSet::new();
        for (index, _) in policy
            .packs
            .iter()
            .enumerate()
            .filter(|(_, loaded)| loaded.pack.name == pack)
        {
            for (name, node) in &settings {
                let Err(failure) = setting_value(&request, index, name) else {
                    continue;
                };
                if told.insert(failure.root_cause().to_string()) {
                    let message =
                        redact::mask_and_cut(&failure.to_string(), MAX_MESSAGE_LENGTH, "…");
                    let must = policy.packs[index]
                        .pack
                        .setting(name)
                        .and_then(|setting| setting.must);
                    let help = match must.as_ref().and_then(Matcher::fixed_globs) {
                        Some(globs) => format!("it must be one of: {}", globs.join(", ")),
                        None => format!("`hookrules list {pack}` shows the pack's settings"),
                    };
                    self.findings
                        .add(Code::BadSetting, node.span(), message, help);
                }
            }
        }
    }
}
