//! `watch` holds no more for having taken many commits.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat_over_empty_commits_and_pairs_that_cancel() {
    let folder = tempfile::tempdir().unwrap();
    let tree: String = (1..64).map(|n| format!("SubClassOf(:C{n} :C{})\n", n / 2)).collect();
    let ontology = format!("Prefix(:=<urn:x:>)\nOntology(\n{tree})");
    std::fs::write(folder.path().join("o.ofn"), ontology).unwrap();
    let mut watch = Command::new(env!("CARGO_BIN_EXE_surnia"));
    watch.current_dir(&folder).args(["watch", "o.ofn", "--json", "--threads", "1"]);
    let mut watch = watch.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut changes = watch.stdin.take().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().skip(1);
    let mut kilobytes_after = |commits: &[&str], times: usize| -> usize {
        for commit in commits.iter().cycle().take(times * commits.len()) {
            changes.write_all(format!("{commit}commit\n").as_bytes()).unwrap();
            let line = lines.next().unwrap().unwrap();
            assert_eq!(line.contains("urn:x:New"), !commit.is_empty(), "{line}");
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", watch.id())).unwrap();
        let anonymous = status.lines().find(|line| line.starts_with("RssAnon")).unwrap();
        anonymous.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let pair = ["+ SubClassOf(:C9 :New)\n", "- SubClassOf(:C9 :New)\n"];
    let warm = kilobytes_after(&pair, 1_000);
    let later = [kilobytes_after(&[""], 10_000), kilobytes_after(&pair, 10_000)];
    // Keeping each commit's updates would take over ten times this margin.
    assert!(later.iter().all(|&size| size < warm + 2_500), "{warm} kB, and then {later:?}");
    drop(changes);
    assert!(watch.wait().unwrap().success());
}
