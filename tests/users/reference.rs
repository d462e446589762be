//! `--help`, completions, and the reference of the commands, which is written from them.

use std::fmt::Write;

use clap::{Arg, Command};
use itertools::Itertools;

use crate::{Folder, assert_has, repository, words};

const PAGE: &str = "docs/commands.md";
const MARK: &str = "<!-- The rest is written by `SURNIA_BLESS=1 cargo test --release --test users reference`. -->\n";

/// Each command that has no commands of its own, with the words that name it.
fn leaves<'a>(command: &'a Command, path: &str) -> Vec<(String, &'a Command)> {
    let inner = command.get_subcommands().filter(|inner| !inner.is_hide_set());
    let inner = inner.filter(|inner| inner.get_name() != "help");
    match inner
        .flat_map(|inner| leaves(inner, &format!("{path} {}", inner.get_name())))
        .collect_vec()
    {
        none if none.is_empty() => vec![(path.to_owned(), command)],
        all => all,
    }
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().unwrap().to_string();
    help.lines().skip(1).map(str::trim).filter(|line| !line.is_empty()).map_into().collect()
}

fn table<'a>(arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let short = argument.get_short().map(|short| format!("`-{short}`, ")).unwrap_or_default();
        let mut help = argument.get_help().map(ToString::to_string).unwrap_or_default();
        if argument.get_action().takes_values() {
            let values = argument.get_possible_values();
            let values = values.iter().map(|value| format!("`{}`", value.get_name())).join(", ");
            help.extend((!values.is_empty()).then(|| format!(" [one of {values}]")));
            let defaults = argument.get_default_values().iter();
            help.extend(defaults.map(|value| format!(" [default: `{}`]", value.display())));
        }
        format!("| {short}`{argument}` | {} |\n", help.trim().replace('|', "\\|"))
    };
    let listed = arguments.filter(|argument| !argument.is_hide_set());
    let listed =
        listed.filter(|argument| !["help", "version"].contains(&argument.get_id().as_str()));
    format!("| Argument | Meaning |\n|---|---|\n{}", listed.map(row).join(""))
}

#[test]
fn the_reference_is_current() {
    let mut root = surnia::cli::command();
    root.build();
    let mut written = format!("\n## Options of every command\n\n{}", table(root.get_arguments()));
    for (path, command) in leaves(&root, "surnia") {
        let (about, examples) = (command.get_about().unwrap(), examples(command).join("\n"));
        let own = table(command.get_arguments().filter(|argument| !argument.is_global_set()));
        write!(written, "\n## {path}\n\n{about}.\n\n```sh\n{examples}\n```\n\n{own}").unwrap();
    }
    let page = std::fs::read_to_string(repository(PAGE)).unwrap();
    let (head, rest) = page.split_once(MARK).unwrap();
    if std::env::var_os("SURNIA_BLESS").is_some() {
        return std::fs::write(repository(PAGE), [head, MARK, &written].concat()).unwrap();
    }
    assert!(rest == written, "{PAGE} is out of date. {MARK}");
}

#[test]
fn every_command_has_examples_that_parse() {
    let root = surnia::cli::command();
    for (path, command) in leaves(&root, "surnia").into_iter().chain([("surnia".into(), &root)]) {
        let examples = examples(command);
        assert!(!examples.is_empty(), "add an example of `{path}` to src/cli/examples.txt");
        for (comment, example) in examples.iter().tuples() {
            assert!(comment.starts_with("# "), "{comment}");
            let line = example.split(" > ").next().unwrap();
            if let Err(fault) = root.clone().try_get_matches_from(words(line)) {
                panic!("{example}: {fault}");
            }
        }
    }
    assert_has(
        &Folder::new().run("why --help").success(),
        &["Examples:", "surnia why anatomy.owl"],
    );
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_flags() {
    let folder = Folder::new();
    folder.write("script", folder.run("completions bash").success());
    let complete = "source ./script; COMP_WORDS=(surnia explain transfer --ht); COMP_CWORD=3; \
                    _surnia surnia --ht transfer; echo ${COMPREPLY[@]}";
    let mut bash = std::process::Command::new("bash");
    assert_eq!(
        bash.current_dir(&folder.0).args(["-c", complete]).output().unwrap().stdout,
        b"--html\n"
    );
}
