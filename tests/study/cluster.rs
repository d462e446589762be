//! Several processes on loopback: the same answers, a share of the facts each, and clear failures.

use std::fs;
use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpListener;
use std::process::{Child, ChildStderr, Command, Stdio};

use itertools::Itertools;
use surnia::cluster::Cluster;
use surnia::datalog::{Facts, Live, Plan, Program, Term, Terms};
use surnia::error::ErrorKind;

use crate::shops::Shops;
use crate::watch_ontology::random_history;
use crate::{Run, surnia};

/// A process that is killed when the test ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn spawn(folder: &std::path::Path, line: &str) -> Process {
    let mut command = Command::new(env!("CARGO_BIN_EXE_surnia"));
    command.current_dir(folder).args(line.split(' '));
    Process(
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    )
}

struct Worker {
    process: Process,
    address: String,
    notes: Lines<BufReader<ChildStderr>>,
}

impl Worker {
    /// It runs in a folder that has none of the inputs.
    fn start() -> Worker {
        let mut process = spawn(&std::env::temp_dir(), "worker --listen 127.0.0.1:0");
        let line =
            BufReader::new(process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let address = line.strip_prefix("Listening on ").unwrap().to_owned();
        let notes = BufReader::new(process.0.stderr.take().unwrap()).lines();
        Worker { process, address, notes }
    }

    /// The number in the next note about such a job.
    fn share_of(&mut self, job: &str) -> usize {
        let note = self.notes.by_ref().map(Result::unwrap).find(|note| note.starts_with(job));
        note.unwrap().split(' ').find_map(|word| word.parse().ok()).unwrap()
    }
}

fn flag(workers: &[Worker]) -> String {
    format!("--workers {}", workers.iter().map(|worker| &worker.address).join(","))
}

fn cluster(workers: &[Worker]) -> Cluster {
    Cluster::new(workers.iter().map(|worker| worker.address.clone()).collect()).unwrap()
}

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[track_caller]
fn assert_lost(run: Run, words: &[&str]) {
    assert_eq!((run.code, run.out.as_str()), (Some(3), ""), "{}", run.err);
    assert!(words.iter().all(|word| run.err.contains(word)), "{words:?}: {}", run.err);
    assert!(!run.err.contains("panicked"), "{}", run.err);
}

const PETS: &str = "Prefix(:=<urn:x:>) Ontology(SubClassOf(:Cat :Pet) SubClassOf(:Pet :Animal))";

#[test]
fn values_that_workers_make_mean_the_same_in_every_process() {
    // Each value is made from several rows, and so in several processes, and is then joined on.
    let program = r#".decl n(x: number) .decl made(x: number, v: any) .decl nested(k: number, v: any)
        .decl twins(x: number, y: number) .decl sizes(v: any, n: number) .decl last(x: number, v: any)
        .output made, nested, twins, sizes, last
        n(0). n(x + 1) :- n(x), x < 59.
        made(x, cat("t", x % 7)), made(x, (x % 5) / 8), made(x, 10000000000 + x % 3) :- n(x).
        made(x, pair(cat("p", x % 4), x % 2)) :- n(x).
        nested(0, "end"). nested(k + 1, pair(v, cat("k", k))) :- nested(k, v), k < 20.
        twins(x, y) :- made(x, v), made(y, v).
        sizes(v, c) :- made(_, v), c = count : { made(_, v) }.
        last(x, v) :- n(x), r = latest 2 by (v, y) : { made(y, v), is_text(v), y <= x }."#;
    let folder = folder_with(&[
        ("p.dl", program),
        ("zero.dl", ".decl n, r(x: number) .output r\nn(0). n(1). r(1 / x) :- n(x)."),
    ]);
    let alone = surnia(folder.path(), "rules run p.dl -D -", "").success();
    assert!(alone.lines().count() > 2_000);
    let workers = [(); 2].map(|()| Worker::start());
    for (count, threads) in [(1, 1), (2, 2)] {
        let more = format!("-D - --threads {threads} {}", flag(&workers[..count]));
        assert_eq!(surnia(folder.path(), &format!("rules run p.dl {more}"), "").success(), alone);
        surnia(folder.path(), &format!("rules run zero.dl {more}"), "")
            .refused(&["division by zero", "zero.dl:2"]);
    }
}

#[test]
fn two_and_three_processes_reason_and_watch_as_one_does() {
    let (ontology, changes) = random_history(1, 60);
    let folder = folder_with(&[("o.ofn", &ontology)]);
    let workers = [(); 2].map(|()| Worker::start());
    let times = regex::Regex::new(r#""ms":[^,]*"#).unwrap();
    for command in ["classify o.ofn", "realize o.ofn --all", "watch o.ofn --json"] {
        let run = |more: &str| {
            let input = if command.starts_with("watch") { &changes } else { "" };
            let out = surnia(folder.path(), format!("{command} {more}").trim(), input).success();
            times.replace_all(&out, "").into_owned()
        };
        let alone = run("");
        assert!(alone.lines().count() > 3, "{alone}");
        for count in [1, 2] {
            assert_eq!(run(&flag(&workers[..count])), alone, "{command} with {count}");
        }
    }
}

fn paths(nodes: usize) -> (Plan, Facts) {
    let text = ".decl edge, path(x: number, y: number) .input edge .output path
        path(x, y) :- edge(x, y). path(x, z) :- path(x, y), edge(y, z).";
    let mut edges = Facts::default();
    (1..nodes).for_each(|node| edges.insert("edge", &[node - 1, node].map(Term::index)));
    (Plan::new(&Program::parse("paths.dl", text).unwrap(), &Terms::new()).unwrap(), edges)
}

#[test]
fn each_process_holds_about_its_share_of_the_facts() {
    let ((plan, edges), total) = (paths(100), 99 + 100 * 99 / 2);
    for count in [1, 2] {
        let mut workers = Vec::from_iter((0..count).map(|_| Worker::start()));
        let mut live = Live::start_on(&plan, Some(&cluster(&workers)));
        assert_eq!(live.commit(&edges, &Facts::default()).unwrap().added.len("path"), 4_950);
        let mut shares = vec![live.facts_held()];
        drop(live);
        shares.extend(workers.iter_mut().map(|worker| worker.share_of("A dataflow has ended")));
        assert_eq!(shares.iter().sum::<usize>(), total);
        let even = total / shares.len();
        assert!(shares.iter().all(|share| share.abs_diff(even) < even / 10), "{shares:?}");
    }
}

#[test]
fn the_transfer_matrix_is_shared_out_and_comes_out_the_same() {
    let (shops, mut workers) = (Shops::new(), [(); 2].map(|()| Worker::start()));
    let explain = "explain transfer shops.toml --json --top 0 --no-state --threads 1";
    let alone = surnia(shops.folder(), explain, "").json();
    assert_eq!(surnia(shops.folder(), &format!("{explain} {}", flag(&workers)), "").json(), alone);
    assert!(workers.iter_mut().all(|worker| worker.share_of("Training has ended") > 0));
}

#[test]
fn after_a_process_is_lost_every_commit_fails_and_the_others_serve_on() {
    let ((plan, edges), none) = (paths(20), Facts::default());
    let mut workers = [(); 2].map(|()| Worker::start());
    let mut live = Live::start_on(&plan, Some(&cluster(&workers)));
    live.commit(&edges, &none).unwrap();
    workers[1].process.0.kill().unwrap();
    workers[1].process.0.wait().unwrap();
    for _ in 0..2 {
        let error = live.commit(&none, &edges).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Lost);
        assert!(
            error.message().contains(&format!("lost the worker at {}", workers[1].address)),
            "{error}"
        );
    }
    drop(live);
    let mut live = Live::start_on(&plan, Some(&cluster(&workers[..1])));
    assert_eq!(live.commit(&edges, &none).unwrap().added.len("path"), 190);
}

/// Runs `line` until it has printed `lines` lines, and then to its end after `harm` and more input.
fn harmed(folder: &std::path::Path, line: &str, lines: usize, harm: impl FnOnce()) -> Run {
    let mut process = spawn(folder, line);
    let mut stdout = BufReader::new(process.0.stdout.take().unwrap());
    (0..lines).for_each(|_| _ = stdout.read_line(&mut String::new()).unwrap());
    harm();
    _ = process.0.stdin.take().unwrap().write_all(b"+ SubClassOf(:Dog :Pet)\ncommit\n");
    let (mut out, mut err) = (String::new(), String::new());
    stdout.read_to_string(&mut out).unwrap();
    process.0.stderr.take().unwrap().read_to_string(&mut err).unwrap();
    Run { code: process.0.wait().unwrap().code(), out, err }
}

#[test]
fn a_process_lost_in_mid_run_gives_an_error_and_no_answer() {
    let folder = folder_with(&[("p.dl", ".decl n(x: number) .output n n(0). n(x + 1) :- n(x).")]);
    let mut workers = [(); 2].map(|()| Worker::start());
    let line = format!("rules run p.dl -D - --threads 1 {}", flag(&workers));
    let run = harmed(folder.path(), &line, 0, || {
        std::thread::sleep(std::time::Duration::from_secs(1));
        workers[0].process.0.kill().unwrap();
    });
    assert_lost(run, &[&workers[0].address]);
}

/// Both take the whole of the 15 seconds' patience, so they wait together.
#[test]
#[cfg(unix)]
fn a_frozen_process_and_one_that_never_comes_give_errors() {
    let folder = folder_with(&[("o.ofn", PETS)]);
    std::thread::scope(|threads| {
        threads.spawn(|| {
            // A port that is ours, but on which nothing listens.
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let socket = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
            let address = socket.local_addr().unwrap().to_string();
            let run = surnia(folder.path(), &format!("classify o.ofn --workers {address}"), "");
            assert_lost(run, &["no worker came", &address]);
        });
        let workers = [Worker::start()];
        let run =
            harmed(folder.path(), &format!("watch o.ofn --json {}", flag(&workers)), 1, || {
                let stop = format!("kill -STOP {}", workers[0].process.0.id());
                assert!(Command::new("sh").args(["-c", &stop]).status().unwrap().success());
            });
        assert_lost(run, &["silent for 15 s", &workers[0].address]);
    });
}

#[test]
fn another_version_or_program_and_a_bad_address_are_refused() {
    let folder = folder_with(&[("o.ofn", PETS)]);
    let classify =
        |workers: &str| surnia(folder.path(), &format!("classify o.ofn --workers {workers}"), "");
    for (greeting, words) in [
        ("surnia 0.0.1, protocol 0, 64 bits\n", "runs surnia 0.0.1"),
        ("220 ready\r\n", "does not answer as Surnia does"),
    ] {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let other = std::thread::spawn(move || {
            let (mut socket, _) = listener.accept().unwrap();
            socket.write_all(greeting.as_bytes()).unwrap();
            _ = socket.read_to_end(&mut Vec::new());
        });
        classify(&address).refused(&[words, &address]);
        other.join().unwrap();
    }
    classify("127.0.0.1").refused(&["HOST:PORT"]);
    let worker = Worker::start();
    classify(&format!("{0},{0}", worker.address)).refused(&["listed twice"]);
    surnia(folder.path(), &format!("worker --listen {}", worker.address), "")
        .refused(&["cannot listen"]);
}
