//! The journal: what was acknowledged is still there after a crash.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rand::prelude::*;

use crate::running::{Running, steps};
use crate::shops::{Shops, triple};
use crate::{edit, surnia};

const WATCH: &str = "watch p.dl --json --state s";

/// A folder with a program that repeats its input.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let program = ".decl n(x: number) .input n .decl m(x: number) .output m m(x) :- n(x).";
    std::fs::write(folder.path().join("p.dl"), program).unwrap();
    folder
}

/// Commit `k` leaves just the numbers `k` and `-k`, so half a commit would show.
fn commit(k: i64) -> String {
    let old = if k > 1 { format!("- n({})\n- n({})\n", k - 1, 1 - k) } else { String::new() };
    format!("+ n({k})\n{old}+ n(-{k})\ncommit\n")
}

/// The commit that a start resumes after, which must be the one whose numbers it has.
#[track_caller]
fn resumed(start: &serde_json::Value) -> i64 {
    let k = start["resumed"].as_i64().unwrap();
    let expected =
        if k > 0 { serde_json::json!({ "m": [[-k], [k]] }) } else { serde_json::json!({}) };
    assert_eq!(start["added"], expected, "{start}");
    k
}

fn restart(folder: &Path) -> i64 {
    resumed(&steps(&surnia(folder, WATCH, "").success())[0])
}

fn journal(folder: &Path) -> PathBuf {
    folder.join("s").read_dir().unwrap().next().unwrap().unwrap().path()
}

#[test]
fn an_acknowledged_commit_survives_a_kill_at_any_moment() {
    let (folder, mut rng) = (folder(), rand::rngs::ChaCha8Rng::seed_from_u64(0));
    let (mut acknowledged, mut cut_short) = (0, 0);
    for round in 0..25 {
        let mut running = Running::start(folder.path(), "p.dl --state s");
        // Some kills come while it starts.
        if round % 5 != 0 {
            let last = resumed(&running.step());
            assert!((acknowledged..=acknowledged + 1).contains(&last), "{last} {acknowledged}");
            acknowledged = last;
            running.send(&(last + 1..=last + 500).map(commit).collect::<String>());
        }
        std::thread::sleep(Duration::from_micros(rng.random_range(0..30_000)));
        let commits = running.kill().into_iter().filter(|step| step["cause"] == "changes");
        let count = commits.inspect(|step| assert!(step["error"].is_null(), "{step}")).count();
        acknowledged += count as i64;
        cut_short += usize::from((1..500).contains(&count));
    }
    assert!(restart(folder.path()) >= acknowledged && cut_short > 0);
}

#[test]
fn a_torn_last_write_loses_only_itself() {
    let folder = folder();
    surnia(folder.path(), WATCH, &(1..=2).map(commit).collect::<String>()).success();
    let (path, whole) = (journal(folder.path()), std::fs::read(journal(folder.path())).unwrap());
    let lines =
        |length: usize| whole[..length].iter().filter(|byte| **byte == b'\n').count() as i64;
    for length in (0..whole.len()).step_by(13).chain([whole.len() - 1]) {
        // A crash may also leave the file long enough, but with zeros at its end.
        let zeros = if length % 2 == 0 && lines(length) > 0 { 40 } else { 0 };
        std::fs::write(&path, [&whole[..length], &vec![0; zeros]].concat()).unwrap();
        let kept = (lines(length) - 1).max(0);
        let out = surnia(folder.path(), WATCH, &commit(kept + 1)).success();
        assert_eq!(
            [resumed(&steps(&out)[0]), restart(folder.path())],
            [kept, kept + 1],
            "{length}"
        );
    }
}

#[test]
fn damage_before_the_end_and_a_later_format_are_named_and_left_alone() {
    let folder = folder();
    surnia(folder.path(), WATCH, &(1..=3).map(commit).collect::<String>()).success();
    let path = journal(folder.path());
    for (from, to, words) in [
        ("+ n(2)", "+ n(7)", [".journal:3", "damaged"]),
        ("format 1", "format 2", ["format 2", "later release"]),
    ] {
        edit(&path, from, to);
        let before = std::fs::read(&path).unwrap();
        surnia(folder.path(), WATCH, "").refused(&words);
        assert_eq!(std::fs::read(&path).unwrap(), before);
        edit(&path, to, from);
    }
    assert_eq!(restart(folder.path()), 3);
    surnia(folder.path(), &format!("{WATCH} --forget"), "").success();
    assert_eq!(restart(folder.path()), 0);
}

#[cfg(unix)]
#[test]
fn a_commit_that_does_not_fit_on_the_disk_is_not_acknowledged() {
    let folder = folder();
    // A limit on the size of files fails a write halfway, as a full disk does.
    let limited = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {WATCH}");
    let mut command = assert_cmd::Command::new("sh");
    command.current_dir(folder.path()).args(["-c", &limited, env!("CARGO_BIN_EXE_surnia")]);
    let output = command.write_stdin((1..=50).map(commit).collect::<String>()).output().unwrap();
    let stored = steps(std::str::from_utf8(&output.stdout).unwrap()).len() as i64 - 1;
    let message = format!("commit {} could not be stored", stored + 1);
    assert!(String::from_utf8_lossy(&output.stderr).contains(&message), "{output:?}");
    assert!(output.status.code() == Some(2) && (1..50).contains(&stored), "{output:?}");
    assert_eq!(restart(folder.path()), stored);
    surnia(folder.path(), WATCH, &commit(stored + 1)).success();
    assert_eq!(restart(folder.path()), stored + 1);
}

#[test]
fn a_second_run_is_refused_while_the_first_has_the_journal() {
    let folder = folder();
    let mut first = Running::start(folder.path(), "p.dl --state s");
    first.send(&commit(1));
    assert_eq!([first.step()["commit"].clone(), first.step()["commit"].clone()], [0, 1]);
    surnia(folder.path(), &format!("{WATCH} --forget"), "").refused(&["another `watch`"]);
    drop(first);
    assert_eq!(restart(folder.path()), 1);
}

#[test]
fn a_file_of_changes_is_applied_once_however_often_it_is_named() {
    let folder = folder();
    let run = |text: &str| {
        std::fs::write(folder.path().join("c.txt"), text).unwrap();
        let out = surnia(folder.path(), &format!("{WATCH} --changes c.txt"), "").success();
        let changes = steps(&out).into_iter().skip(1);
        changes
            .map(|step| format!("{}{}", step["added"]["m"], step["removed"]["m"]))
            .collect::<Vec<_>>()
    };
    let (add, remove) = ("+ n(1)\ncommit\n", "- n(1)\ncommit\n");
    let (added, removed) = ("[[1]]null", "null[[1]]");
    assert_eq!(run(&[add, "+ n(x)\ncommit\n", remove].concat()), [added, "nullnull", removed]);
    // The bad commit is mended, and the file grows.
    assert_eq!(run(&[add, "+ n(2)\ncommit\n", remove, add].concat()), ["[[2]]null", added]);
    // Another file under the same name is no repeat, and after it nor is the first.
    assert_eq!(run("- n(2)\n- n(1)"), ["null[[1],[2]]"]);
    assert_eq!(run(add), [added]);
}

#[test]
fn a_project_keeps_its_commits_by_default() {
    let shops = Shops::new();
    let mut running = Running::start(shops.folder(), "shops.toml --top 0");
    running.send(&format!("- {}\n- orders(id: o7)\ncommit\n", triple("bay", "a", "Shore")));
    let is_coastal = |start: &serde_json::Value| start["added"].to_string().contains("FromCoast");
    assert!(is_coastal(&running.step()) && running.step()["error"].is_null());
    running.kill();
    let again = |flags: &str| {
        let line = format!("watch shops.toml --json --top 0{flags}");
        steps(&surnia(shops.folder(), &line, "- orders(id: o7)").success())
    };
    let resumed = again("");
    assert!(
        !is_coastal(&resumed[0]) && resumed[1]["error"].is_string() && resumed[1]["commit"] == 2
    );
    assert!(is_coastal(&again(" --no-state")[0]));
}

#[test]
fn a_journal_of_format_1_still_opens() {
    let folder = folder();
    restart(folder.path());
    std::fs::write(journal(folder.path()), include_str!("commits-format-1.journal")).unwrap();
    assert!(journal(folder.path()).ends_with("commits-d5274105978e61bd886cc10405777ea4.journal"));
    assert_eq!(restart(folder.path()), 2);
}
