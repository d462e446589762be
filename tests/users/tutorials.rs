//! The tutorials, followed step by step, and the manual's links.

use itertools::Itertools;
use regex::Regex;

use crate::{Folder, repository};

/// A `csv` or `dl` block is a file, named on the line before. In a `console` block, each command must print
/// the lines that follow it, in that order, though it may print more.
fn follow(page: &str, folder: Folder) {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let blocks = Regex::new(r"(?s)(?:`([^`\n]+)`:\n\n)?```(csv|dl|console)\n(.*?)```").unwrap();
    let (mut here, mut commands) = (folder.path(""), 0);
    for block in blocks.captures_iter(&text) {
        if &block[2] != "console" {
            folder.write(&block[1], &block[3]);
            continue;
        }
        for step in format!("\n{}", &block[3]).split("\n$ ").skip(1) {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            if let Some(inner) = line.strip_prefix("cd ") {
                here.push(inner);
                continue;
            }
            let mut command = folder.command(line.strip_prefix("surnia ").unwrap());
            let ended = command.current_dir(&here).output().unwrap();
            assert!(ended.status.success(), "{line}: {}", String::from_utf8_lossy(&ended.stderr));
            let printed = String::from_utf8(ended.stdout).unwrap();
            let mut lines = printed.lines();
            for wanted in expected.lines() {
                let pattern =
                    wanted.split('…').map(|part| regex::escape(part.trim_end())).join(".*");
                let pattern = Regex::new(&format!("^{pattern}$")).unwrap();
                assert!(lines.any(|line| pattern.is_match(line)), "{line}\n{wanted}\n{printed}");
            }
            commands += 1;
        }
    }
    assert_eq!(commands, text.matches("\n$ surnia").count());
}

#[test]
fn the_classifier_tutorial() {
    follow("docs/tutorial-classifier.md", Folder::new());
}

#[test]
fn the_transfer_tutorial() {
    follow("docs/tutorial-transfer.md", Folder::new());
}

#[test]
fn the_rules_tutorial() {
    let clone = Folder::new();
    for within in ["datasets/flights", "datasets/flights/tables", "datasets/flights/external"] {
        for entry in repository(within).read_dir().unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                let name = format!("{within}/{}", entry.file_name().display());
                clone.write(&name, std::fs::read(entry.path()).unwrap());
            }
        }
    }
    follow("docs/tutorial-rules.md", clone);
}

#[test]
fn the_reference_lists_each_tables_keys() {
    let page = std::fs::read_to_string(repository("docs/project.md")).unwrap();
    let quoted =
        |text: &str| text.split('`').skip(1).step_by(2).map(str::to_owned).sorted().collect_vec();
    let folder = Folder::new();
    // An unknown key makes the command list the known ones.
    let known = |table: &str| {
        let fault =
            folder.write("p.toml", format!("{table}\nunknown = 1\n")).run("check p.toml").err;
        quoted(fault.lines().next().unwrap().split_once("expected").unwrap().1)
    };
    let rows = page.lines().filter(|line| line.starts_with("| `[") && !line.contains("[prefixes]"));
    for row in rows.map(|row| row.split('|').collect_vec()) {
        assert_eq!(quoted(row[2]), known(row[1].trim().trim_matches('`')), "{}", row[1]);
    }
    for key in known("") {
        let forms = [format!("| `{key}` |"), format!("| `[{key}]"), format!("| `[{key}.")];
        assert!(forms.iter().any(|form| page.contains(form)), "docs/project.md lacks `{key}`");
    }
}

#[test]
fn every_link_leads_somewhere_and_the_readme_lists_every_page() {
    let pages = repository("docs").read_dir().unwrap().map(|page| page.unwrap().path());
    let pages = pages.filter(|page| page.extension().is_some_and(|ending| ending == "md"));
    let (readme, links) =
        (repository("README.md"), Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap());
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap();
    let mut faults = Vec::new();
    for page in pages.chain([readme.clone(), repository("CHANGELOG.md")]) {
        let name = page.file_name().unwrap().to_str().unwrap();
        if page.starts_with(repository("docs")) && !read(&readme).contains(&format!("(docs/{name}"))
        {
            faults.push(format!("README.md does not link {name}"));
        }
        for link in links.captures_iter(&read(&page)) {
            let target = page.with_file_name(if link[1].is_empty() { name } else { &link[1] });
            let is_anchor = |heading: &str| {
                let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
                words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "") == link[2]
            };
            let has_anchor =
                || read(&target).lines().filter(|line| line.starts_with('#')).any(is_anchor);
            if !target.exists() || link.get(2).is_some() && !has_anchor() {
                faults.push(format!("{name}: {}", &link[0]));
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
