//! Replaying what Claude Code has just written.

use hookrules::model::Host;
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::agent::Step::{Say, Shell, Tool, Write};

const EVENTS: [&str; 7] = [
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
    "SubagentStop",
    "Stop",
];

#[test]
fn replay_finds_what_the_hook_found() {
    let counter = |event| {
        format!(
            "[[rule]]\nid = '{}'\non = '{event}'\nlog = {{ path = '~/{event}', line = 'x' }}\n",
            str::to_lowercase(event)
        )
    };
    let guard = "[[rule]]\nid = 'late'\ncommand = 'git tag'\nearlier = { command = 'touch', ok = true }\nblock = 'Late.'";
    let agent = Agent::installed(Host::Claude, &(EVENTS.map(counter).concat() + guard));
    let task = json!({ "description": "Help", "prompt": "Help.", "run_in_background": false });
    agent.run(
        "Go.",
        &[
            Shell("git tag early"),
            Shell("ls missing"),
            Tool("Agent", task),
            Shell("touch helped"),
            Say("Helped."),
        ],
    );
    agent.resume("Go on.", &[Write("new.txt", "text"), Shell("git tag late")]);

    let rules =
        &serde_json::from_str::<Value>(&agent.hookrules(&["replay", "--json"])).unwrap()["rules"];
    for event in EVENTS {
        let live = agent.sandbox.read(&format!("~/{event}")).lines().count();
        assert_eq!(
            rules[format!("mine/{}", event.to_lowercase())]["hits"],
            live,
            "{event}"
        );
    }
    let live: Value = serde_json::from_str(&agent.hookrules(&["log", "--json"])).unwrap();
    assert_eq!(
        (&rules["mine/late"]["hits"], &live["subject"]),
        (&json!(1), &json!("git tag late"))
    );
    assert_eq!(rules["mine/late"]["samples"][0]["subject"], live["subject"]);
}
