//! What cmdlets and .NET methods give, and what they do to the shell. What they do to files is data.

use std::rc::Rc;

use super::Shell;
use super::binding::{Bindings, Given};
use super::cmd::split_arguments;
use super::commands::Ready;
use super::flow::Flow;
use super::paths::under;
use super::values::{Item, Value, known, unknown};
use crate::analyse::analysis::{Context, derived, joined};
use crate::analyse::files::Site;
use crate::analyse::grammar::Grammar;
use crate::analyse::limits;
use crate::analyse::query::Test;
use crate::model::{FileKind, Op, POWERSHELL_NAMES, Role, Word, path};

impl Shell<'_, '_> {
    pub fn cmdlet(
        &mut self,
        grammar: Grammar,
        Ready {
            given, input, text, ..
        }: Ready,
    ) -> Flow {
        let name = grammar.name.clone();
        let test = (name == "Where-Object").then(|| self.where_test(&given));
        let mut bindings = Bindings::new(
            given,
            &grammar,
            &Grammar::new(POWERSHELL_NAMES, self.analysis.programs),
        );
        self.complete(&grammar, &mut bindings, input.as_deref());
        let first_file = self.analysis.actions.files.len();
        let (Some(index), is_remote) = self.record(grammar, &bindings, text) else {
            return Flow::default();
        };
        self.note_content(&name, &bindings, first_file);
        let input = input.unwrap_or_default();
        let output = match (name.as_str(), test) {
            (_, Some(test)) => {
                self.run_scripts(&bindings.all_values());
                self.narrowed(input, &test)
            }
            ("ForEach-Object", _) => self.for_each_object(&input, &bindings.all_values()),
            ("Invoke-Expression", _) => {
                let line = joined(&self.words(&bindings.value("-Command")), "\n");
                return self.under_wrapper(&name, |_| {}, |shell| shell.source(&line, Vec::new()));
            }
            ("Start-Process", _) => self.start_process(&bindings, text),
            _ if bindings
                .all_values()
                .iter()
                .any(|item| matches!(item, Item::Script(_)))
                && name != "Set-Variable" =>
            {
                let elsewhere = |context: &mut Context| {
                    if is_remote {
                        (context.cwd, context.remote, context.remote_cwd) = (None, true, None);
                    }
                };
                self.under_wrapper(&name, elsewhere, |shell| {
                    shell.run_scripts(&bindings.all_values())
                });
                if name == "Sort-Object" {
                    input
                } else {
                    unknown()
                }
            }
            _ => self.output(&name, &bindings, input),
        };
        Flow {
            output,
            succeeded: Some(index),
        }
    }

    /// Binds what comes from the pipeline, and makes each path whole.
    fn complete(&mut self, grammar: &Grammar, bindings: &mut Bindings, input: Option<&[Item]>) {
        if let Some((piped, input)) = grammar
            .piped()
            .filter(|piped| !bindings.names(piped))
            .zip(input)
        {
            // `Select-String` reads the files that it is piped, and searches any text.
            let is_taken =
                |item: &&Item| grammar.name != "Select-String" || matches!(item, Item::Children(_));
            bindings.add(
                grammar,
                piped,
                input.iter().filter(is_taken).cloned().collect(),
            );
        }
        let is_filtered = ["-Filter", "-Include", "-Exclude"]
            .iter()
            .any(|filter| bindings.has(filter));
        if is_filtered && bindings.has("-Path") && grammar.name != "Get-ChildItem" {
            let found = self.children(bindings, false);
            bindings.replace(grammar, "-Path", found);
        }
        if bindings.has("-NewName") {
            let (old, new) = (
                self.words(&bindings.value("-Path")),
                bindings.value("-NewName"),
            );
            let whole = match (old.as_slice(), new.as_slice()) {
                ([_], [Item::Text(new)]) if new.text.contains(['/', '\\']) => new.clone(),
                ([old], [Item::Text(new)]) => joined([old, new], "/../"),
                _ => Word::unknown("${name}"),
            };
            // To rename all that a folder holds takes nothing out of it.
            let old = old
                .into_iter()
                .map(|old| {
                    Item::Text(Word {
                        sweeps_folder: false,
                        ..old
                    })
                })
                .collect();
            bindings.replace(grammar, "-Path", old);
            bindings.replace(grammar, "-NewName", vec![Item::Text(whole)]);
        }
        if bindings.has("-Name") && matches!(grammar.name.as_str(), "New-Item" | "mkdir" | "md") {
            let folder = if bindings.has("-Path") {
                self.text(&bindings.value("-Path"))
            } else {
                Word::known(".")
            };
            let whole = under(&folder, &self.text(&bindings.value("-Name")));
            bindings.replace(grammar, "-Path", vec![Item::Text(whole)]);
        }
    }

    /// Notes the text that the cmdlet's file operations write.
    fn note_content(&mut self, name: &str, bindings: &Bindings, first_file: usize) {
        let is_text = ["Out-File", "Tee-Object", "New-Item", "Clear-Content"].contains(&name)
            || bindings.names("-Value");
        let content = [bindings.value("-Value"), bindings.value("-InputObject")].concat();
        for index in (first_file..self.analysis.actions.files.len()).filter(|_| is_text) {
            let file = &self.analysis.actions.files[index];
            if matches!(file.op, Op::Create | Op::Edit | Op::Overwrite)
                && file.kind == FileKind::File
            {
                let appends =
                    bindings.has("-Append") || name == "Add-Content" || name.contains("::Append");
                let output = self.as_output(&content);
                self.analysis.wrote(
                    index,
                    if appends { Role::Append } else { Role::Write },
                    &output,
                );
            }
        }
    }

    fn under_wrapper<T>(
        &mut self,
        name: &str,
        change: impl Fn(&mut Context),
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.context.clone();
        self.context.via.push(name.to_owned());
        change(&mut self.context);
        let is_elsewhere = self.context.remote != outer.remote;
        let fallback = self.fallback.take_if(|_| is_elsewhere);
        let result = work(self);
        self.context.via.pop();
        if is_elsewhere {
            (self.context, self.fallback) = (outer, fallback);
        }
        result
    }

    /// Follows the script blocks that something is handed, with nothing known of their input.
    pub fn run_scripts(&mut self, value: &[Item]) {
        for item in value {
            match item {
                Item::Script(script) => {
                    _ = self.branch(|shell| shell.call(script, Vec::new(), Some(unknown()), false))
                }
                Item::Table(table) if self.analysis.spend(table.len()) => {
                    table.iter().for_each(|(_, value)| self.run_scripts(value))
                }
                _ => {}
            }
        }
    }

    pub fn for_each_object(&mut self, input: &[Item], actions: &[Item]) -> Value {
        let mut output = Vec::new();
        for action in actions {
            match action {
                Item::Script(script) => {
                    let each = |shell: &mut Self| {
                        shell.repeat(input, |shell, item| {
                            shell.call(script, Vec::new(), Some(item), true)
                        })
                    };
                    output.append(&mut self.branch(each).output);
                }
                Item::Text(member)
                    if actions.len() == 1 && member.text.eq_ignore_ascii_case("delete") =>
                {
                    self.static_call("io.directory::delete", vec![input.to_vec()]);
                }
                Item::Text(member) if actions.len() == 1 => {
                    output = self.members(input, &member.text)
                }
                _ => {}
            }
        }
        output
    }

    fn members(&mut self, input: &[Item], name: &str) -> Value {
        input
            .iter()
            .flat_map(|item| self.member(item, &name.to_lowercase()))
            .collect()
    }

    fn start_process(&mut self, bindings: &Bindings, text: &str) -> Value {
        let (name, line) = (
            self.text(&bindings.value("-FilePath")),
            self.text(&bindings.value("-ArgumentList")),
        );
        let had_holes = self.has_holes;
        self.has_holes |= !line.known;
        let words = split_arguments(&line.text).unwrap_or_default();
        let given = words
            .iter()
            .map(|word| Given::Value(self.value(word)))
            .collect();
        self.has_holes = had_holes;
        let folder = self
            .paths(&bindings.value("-WorkingDirectory"))
            .pop()
            .map(|folder| self.site().path(&folder));
        let outer = self.context.clone();
        self.context = Context {
            cwd: folder.unwrap_or(outer.cwd.clone()),
            reveals: Default::default(),
            ..outer.clone()
        };
        self.under_wrapper(
            "Start-Process",
            |_| {},
            |shell| {
                shell.program(Ready {
                    name,
                    given,
                    input: None,
                    text,
                })
            },
        );
        self.context = outer;
        Vec::new()
    }

    fn output(&mut self, name: &str, bindings: &Bindings, input: Value) -> Value {
        let text = |word| vec![Item::Text(word)];
        match name {
            "Get-ChildItem" => self.children(bindings, true),
            "Get-Item" | "Resolve-Path" | "Convert-Path" | "New-Item" | "mkdir" | "md" => {
                let paths = self.paths(&bindings.value("-Path"));
                let absolute = |word: Word| Word {
                    text: self.site().path(&word).unwrap_or(word.text.clone()),
                    ..word
                };
                paths.into_iter().map(absolute).map(Item::Text).collect()
            }
            "Get-Location" => self.variable("pwd"),
            "Join-Path" => {
                let parts = self.words(&bindings.value("-ChildPath"));
                let child = joined(&parts, "/");
                let folders = self.words(&bindings.value("-Path"));
                if !self
                    .analysis
                    .spend(folders.len() * (child.text.len() + limits::WORD_COST))
                {
                    return unknown();
                }
                folders
                    .iter()
                    .map(|folder| Item::Text(under(folder, &child)))
                    .collect()
            }
            "Split-Path"
                if bindings
                    .bound
                    .iter()
                    .all(|it| it.is("-Path") || it.is("-Parent") || it.is("-Leaf")) =>
            {
                let whole = self.text(&bindings.value("-Path"));
                let whole = self
                    .path(&whole)
                    .filter(|whole| whole.known)
                    .unwrap_or_default();
                let trimmed = whole.text.trim_end_matches('/');
                let part = if bindings.has("-Leaf") {
                    Some(path::file_name(trimmed))
                } else {
                    path::parent(trimmed)
                };
                part.filter(|_| whole.known)
                    .map_or_else(unknown, |part| text(derived(&whole, part)))
            }
            "New-TemporaryFile" => self.static_call("io.path::gettempfilename", Vec::new()),
            "Write-Output" | "Tee-Object" => bindings.value("-InputObject"),
            "Sort-Object" | "Out-String" => input,
            "Select-Object" if bindings.has("-ExpandProperty") || !bindings.has("-Property") => {
                let is_cut = bindings
                    .bound
                    .iter()
                    .any(|bound| !bound.is("-ExpandProperty"));
                let kept = if is_cut {
                    self.narrowed(input, &Test::Maybe)
                } else {
                    input
                };
                let member = self.words(&bindings.value("-ExpandProperty")).pop();
                member
                    .map(|member| self.members(&kept, &member.text))
                    .unwrap_or(kept)
            }
            "Get-Content" => {
                let file = self
                    .paths(&bindings.value("-Path"))
                    .pop()
                    .unwrap_or_default();
                let content = self.analysis.content(&file, Site::new(&self.context, None));
                self.lines_of(&content)
            }
            _ => self.in_this_shell(name, bindings),
        }
    }

    fn in_this_shell(&mut self, name: &str, bindings: &Bindings) -> Value {
        match name {
            "Set-Location" | "Push-Location" => {
                let usual = if name == "Set-Location" { "~" } else { "." };
                let target = if bindings.has("-Path") {
                    bindings.value("-Path")
                } else {
                    known(usual)
                };
                let (target, mut on_error) =
                    (self.paths(&target).pop(), bindings.value("-ErrorAction"));
                on_error.append(&mut self.variable("erroractionpreference"));
                let stops = on_error
                    .first()
                    .and_then(Item::word)
                    .is_some_and(|word| word.text.eq_ignore_ascii_case("stop"));
                self.change_folder(target, name == "Push-Location", stops);
            }
            "Pop-Location" => self.pop_folder(),
            "Set-Variable" => {
                self.analysis.actions.has_unlisted_effects = true;
                let variable = self.text(&bindings.value("-Name")).text.to_lowercase();
                self.set(&variable, bindings.value("-Value"));
            }
            "Out-Null" | "Write-Host" | "Remove-Item" | "Set-Content" | "Add-Content"
            | "Out-File" => {}
            _ => return unknown(),
        }
        Vec::new()
    }

    /// `name` is `type::method`, in lower case and without `System.`.
    pub fn static_call(&mut self, name: &str, arguments: Vec<Value>) -> Value {
        self.analysis.actions.has_unlisted_effects = true;
        if let Some(grammar) = self.declared_method(name) {
            let text = format!("[{}(…)", grammar.name.replace("::", "]::"));
            let given = arguments.into_iter().map(Given::Value).collect();
            return self
                .cmdlet(
                    grammar,
                    Ready {
                        name: Word::default(),
                        given,
                        input: None,
                        text: &text,
                    },
                )
                .output;
        }
        self.run_scripts(&arguments.concat());
        let words: Vec<Word> = arguments
            .iter()
            .map(|argument| self.text(argument))
            .collect();
        let temp = || {
            ["TMP", "TEMP", "TMPDIR"]
                .iter()
                .find_map(|it| self.analysis.world.env(it))
                .unwrap_or("/tmp".into())
        };
        let word = match (name, words.as_slice()) {
            ("io.path::combine" | "io.path::join", _) => joined(&words, "/"),
            ("io.path::getfullpath", [path]) => path.clone(),
            ("io.path::gettemppath", _) => Word::known(temp() + "/"),
            ("io.path::gettempfilename", _) => Word::known(temp() + "/tmpXXXX.tmp"),
            ("environment::getfolderpath", [folder]) => match folder.text.to_lowercase().as_str() {
                "userprofile" => return self.variable("home"),
                "desktop" => self.with_home(Word::known("~/Desktop")),
                "mydocuments" => self.with_home(Word::known("~/Documents")),
                _ => return unknown(),
            },
            ("scriptblock::create", [code]) => {
                return Vec::from_iter(self.parse(code).map(Rc::new).map(Item::Script));
            }
            _ => return unknown(),
        };
        vec![Item::Text(word)]
    }
}
