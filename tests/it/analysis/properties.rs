//! What is seen does not depend on how a command is written.

use hookrules::model::Actions;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{command, files, shell};

type Words = &'static [&'static str];

/// A program, its options and its operands.
const COMMANDS: &[(&str, &[Words], Words)] = &[
    (
        "rm",
        &[&["-r"], &["--force"], &["-v"]],
        &["src", "it's here"],
    ),
    ("cp", &[&["-r"], &["-t", "out"], &["-v"]], &["a.txt", "a;b"]),
    (
        "grep",
        &[&["-e", "x$y"], &["-A", "2"], &["-i"]],
        &[".env", "{a,b}"],
    ),
    ("sed", &[&["-i"], &["-e", "s/\"/\\n/"], &["-E"]], &["a.txt"]),
    (
        "rsync",
        &[&["-a"], &["--delete"], &["--exclude", "*"]],
        &["out/", "/srv/é"],
    ),
];

/// `@` stands for the line, and `%` for the line as one word.
const WRAPPERS: &[&str] = &[
    "sudo -u me @",
    "env A=1 @",
    "timeout -s 9 5 @",
    "command @",
    "bash -lc %",
    "sh -c 'eval \"$1\"' _ %",
    "sh -c \"$(cat <<< %)\"",
    "bash <<< %",
];
const SURROUNDINGS: &[&str] = &[
    "@",
    "a && @",
    "eval %",
    "( @ )",
    "{ @; } 2>&1",
    "x=$(@)",
    "if a; then @; fi",
    "f() { @; }; f",
    "a | @ &",
    "# it's\n@ # )",
];
const AS_DATA: &[&str] = &[
    "echo %",
    "git commit -m %",
    "a --text=%",
    "x=%",
    "cat <<< %",
    "cat <<'END'\n@\nEND",
    "a # @",
];

fn single_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn quoted(word: &str, style: u8) -> String {
    let escaped = |special: &dyn Fn(char) -> bool| -> String {
        word.chars()
            .flat_map(|next| special(next).then_some('\\').into_iter().chain([next]))
            .collect()
    };
    match style % 5 {
        0 => single_quoted(word),
        1 => format!("\"{}\"", escaped(&|next| "\"\\$`".contains(next))),
        2 => escaped(&|next| !next.is_alphanumeric() && !"-./".contains(next)),
        3 => format!("$'{}'", escaped(&|next| "'\\".contains(next))),
        _ => word
            .chars()
            .map(|next| single_quoted(&next.to_string()))
            .collect(),
    }
}

fn fill(template: &str, line: &str) -> String {
    if template.contains('@') {
        template.replace('@', line)
    } else {
        template.replace('%', &single_quoted(line))
    }
}

/// A command in its plainest form, and the same with its options shuffled and its words quoted and spaced anyhow.
fn spellings() -> impl Strategy<Value = (&'static str, String, String)> {
    select(COMMANDS).prop_flat_map(|(program, options, operands)| {
        let styles =
            prop::collection::vec((any::<u8>(), select(&[" ", "  ", "\t", " \\\n "][..])), 12);
        (
            Just(options.to_vec()).prop_shuffle(),
            0..=options.len(),
            styles,
        )
            .prop_map(move |(shuffled, split, styles)| {
                let plain = [&[program][..], &options.concat(), operands].concat();
                let mixed = [
                    &[program][..],
                    &shuffled[..split].concat(),
                    operands,
                    &shuffled[split..].concat(),
                ]
                .concat();
                let written: String = mixed
                    .iter()
                    .zip(styles)
                    .map(|(word, (style, gap))| quoted(word, style) + gap)
                    .collect();
                (
                    program,
                    plain
                        .iter()
                        .map(|word| single_quoted(word))
                        .collect::<Vec<_>>()
                        .join(" "),
                    written,
                )
            })
    })
}

/// The words and options of `program`, and every file operation.
fn seen(actions: &Actions, program: &str) -> Option<(String, Vec<String>, String)> {
    let own = actions
        .commands
        .iter()
        .find(|one| one.program.text == program)?;
    let mut options: Vec<String> = own
        .options
        .iter()
        .map(|option| format!("{option:?}"))
        .collect();
    options.sort();
    Some((command(own), options, files(actions)))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 500, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn quoting_spacing_option_order_and_wrappers_change_nothing(
        (program, plain, written) in spellings(),
        wrappers in prop::collection::vec(select(WRAPPERS), 0..3),
        surrounding in select(SURROUNDINGS),
    ) {
        let line = fill(surrounding, &wrappers.iter().fold(written, |line, wrapper| fill(wrapper, &line)));
        let actions = shell(&line);
        prop_assert_eq!(&actions.unreadable, &[], "{}", line);
        prop_assert_eq!(seen(&actions, program), seen(&shell(&plain), program), "{}", line);
        prop_assert!(!actions.files.is_empty());
    }

    #[test]
    fn a_line_quoted_as_data_runs_nothing(
        (program, plain, _) in spellings(),
        wrapper in select(WRAPPERS),
        as_data in select(AS_DATA),
    ) {
        let line = fill(as_data, &fill(wrapper, &plain));
        let actions = shell(&line);
        prop_assert!(seen(&actions, program).is_none() && actions.files.is_empty() && actions.unreadable.is_empty(), "{}", line);
    }
}
