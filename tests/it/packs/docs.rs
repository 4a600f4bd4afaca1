//! The tables of settings in the manual.

use std::fs;

use serde_json::Value;

use super::together::PACKS;
use crate::generated::{assert_section_current, in_repository};

/// A default that is computed is described by the setting's `doc`.
fn shown(default: &Value) -> String {
    match default.to_string() {
        json if json.contains("{{") => String::new(),
        json if json.len() > 60 => "see `hookrules list`".to_owned(),
        json => format!("`{}`", json.replace("\",\"", "\", \"")),
    }
}

#[test]
fn the_settings_tables_are_current() {
    for pack in PACKS {
        let source: Value = toml::from_str(
            &fs::read_to_string(in_repository(&format!("rules/{pack}.toml"))).unwrap(),
        )
        .unwrap();
        let mut table = "| Setting | Default | Meaning |\n|---|---|---|\n".to_owned();
        for (name, setting) in source["settings"].as_object().unwrap() {
            let doc = setting["doc"].as_str().unwrap();
            let (meaning, default) = match doc.split_once(". The default is ") {
                Some((meaning, default)) => (meaning, default.to_owned()),
                None => (doc, shown(&setting["default"])),
            };
            assert!(
                !default.is_empty(),
                "the doc of {pack}'s `{name}` must end with \"The default is …\""
            );
            table += &format!("| `{name}` | {default} | {meaning}. |\n");
        }
        assert_section_current("docs/packs.md", pack, &table);
    }
}
