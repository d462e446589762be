//! A closed pipe, and Ctrl-C.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::Folder;

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::with_examples();
    folder
        .write("p.dl", ".decl n(x: number)\n.output n\nn(1).\n")
        .write("none.txt", "")
        .write("q.rq", "SELECT ?x { ?x a :ScientificStudent }");
    for line in [
        "--help",
        "completions bash",
        "classify students.ofn",
        "check classifier.toml",
        "explain classifier classifier.toml",
        "query classifier.toml --sparql q.rq",
        "rules run p.dl -D -",
        "watch students.ofn --changes none.txt",
    ] {
        let closed = || std::io::pipe().unwrap().1;
        let ended = folder.command(&format!("-q {line}")).stdout(closed()).output().unwrap();
        assert_eq!((ended.status.code(), &*ended.stderr), (Some(0), &b""[..]), "{line}");
        let ended = folder.command(line).stderr(closed()).output().unwrap();
        assert!(ended.status.success() && !ended.stdout.is_empty(), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_the_old_page_and_a_state_that_resumes() {
    use std::os::unix::process::ExitStatusExt;

    let folder = Folder::with_examples();
    folder
        .edit("cafes/transfer.toml", "learning = {", "learning = { seeds = 500,")
        .write("a.html", "old");
    let line = "explain transfer cafes/transfer.toml --json";
    let mut command = folder.command(&format!("{line} --html a.html"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(notes.any(|note| note.starts_with("Importing")));
    let stored = || {
        let folders = std::fs::read_dir(folder.path("cafes/.surnia")).unwrap();
        let files = folders.flatten().filter_map(|inner| inner.path().read_dir().ok()).flatten();
        Vec::from_iter(files.map(|file| file.unwrap().file_name().into_string().unwrap()))
    };
    while stored().len() < 8 {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let kill = format!("kill -INT {}", child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    let ended = child.wait_with_output().unwrap();

    assert_eq!((ended.status.signal(), &*ended.stdout), (Some(2), &b""[..]));
    assert_eq!(folder.read("a.html"), "old");
    assert!(stored().iter().all(|name| !name.starts_with(".tmp")), "{:?}", stored());
    folder.edit("cafes/transfer.toml", "seeds = 500", "seeds = 1");
    assert_eq!(folder.run(line).json(), folder.run(&format!("{line} --no-state")).json());
}
