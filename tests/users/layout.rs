//! The source is laid out as docs/architecture.md says.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use regex::Regex;

use crate::repository;

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// The modules in the order of the page's table.
fn documented() -> Vec<String> {
    let page = read(&repository("docs/architecture.md"));
    let table = page.split("\n## ").find(|section| section.starts_with("Modules")).unwrap();
    let names = table.lines().filter_map(|row| row.strip_prefix("| `")?.split('|').next());
    names
        .flat_map(|names| names.split(','))
        .map(|name| name.trim_matches([' ', '`']).to_owned())
        .collect()
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(folder) => folder.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|ending| ending == "rs").then_some(path))
        }
    }
}

/// The modules of the crate's root that code names, in a file `depth` modules down.
fn imports(text: &str, depth: usize) -> Vec<String> {
    let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).join("\n");
    let root =
        Regex::new(&format!(r"\b(?:crate::|(?:super::){{{depth}}})(?:\{{([^;]*)|(\w+))")).unwrap();
    let first_words = Regex::new(r"(?:^|,)\s*(\w+)").unwrap();
    let names = root.captures_iter(&code).flat_map(|found| {
        let (_, [names]) = found.extract();
        first_words.captures_iter(names).map(|word| word[1].to_owned()).collect_vec()
    });
    names.collect()
}

#[test]
fn the_modules_are_those_of_the_architecture_page() {
    let library = read(&repository("src/lib.rs"));
    let declared = Regex::new(r"(?m)^(?:pub(?:\(crate\))? )?mod (\w+);").unwrap();
    let declared = declared.captures_iter(&library).map(|found| found[1].to_owned()).collect_vec();
    assert_eq!(declared, documented());
    let entries = repository("src").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let stems = entries.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned());
    let modules = stems.filter(|stem| stem != "lib" && stem != "main").sorted().collect_vec();
    assert_eq!(modules, declared.into_iter().sorted().collect_vec());
}

#[test]
fn no_module_imports_one_below_it() {
    let text =
        "use crate::{a::X, b};\nuse super::super::c;\nuse super::d;\n// crate::e\ncrate::f::g()";
    assert_eq!(imports(text, 2), ["a", "b", "c", "f"]);

    let (modules, mut faults) = (documented(), Vec::new());
    for file in sources(repository("src")) {
        let inner = file.strip_prefix(repository("src")).unwrap().with_extension("");
        let Some(rank) = modules.iter().position(|module| inner.starts_with(module)) else {
            continue;
        };
        let depth = inner.iter().filter(|part| *part != "mod").count();
        let below = imports(&read(&file), depth)
            .into_iter()
            .filter(|name| modules[rank + 1..].contains(name));
        faults.extend(below.map(|name| format!("{} imports {name}", inner.display())));
    }
    assert_eq!(faults, [""; 0]);
}
