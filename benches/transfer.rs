//! Times the two costly stages of a transfer explanation.
//!
//! `cargo bench --bench transfer` times the evidence on made-up studies.
//! Two more commands serve `transfer_pytorch.py`: `export PROJECT FOLDER DOMAINS` writes the
//! encoded rows of a project's first domains, and `train FOLDER SEEDS` trains on them.

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use itertools::Itertools;
use surnia::progress::Progress;
use surnia::project::transfer::{Keep, Options, Study};
use surnia::transfer::evidence::{self, Entailment};
use surnia::transfer::learning::{self, DomainData, Rows};

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/evidence/studies.rs"]
mod studies;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let arguments = std::env::args().skip(1).filter(|argument| argument != "--bench").collect_vec();
    match &arguments[..] {
        [] => time_evidence(),
        [command, folder, seeds] if command == "train" => train(Path::new(folder), seeds.parse()?),
        [command, project, folder, domains] if command == "export" => {
            export(Path::new(project), Path::new(folder), domains.parse()?)
        }
        _ => {
            Err("give no arguments, `export PROJECT FOLDER DOMAINS` or `train FOLDER SEEDS`".into())
        }
    }
}

/// Random sets are the hard case: nearly every pair of them gives a new set.
fn time_evidence() -> Result<()> {
    println!("domains  entailments  sets  longest  contexts  seconds  target");
    for (domains, entailments, sets, max_context, target) in
        [(20, 2_000, 100, 4, 1.0), (92, 25_000, 2_000, 2, 30.0), (92, 25_000, 2_000, 4, 30.0)]
    {
        let random = &mut studies::random(0);
        let facts = studies::random_facts(random, domains, 2 * sets).into_iter();
        let distinct = facts.map(|fact| fact.domains.into_iter().sorted().collect_vec()).unique();
        let distinct = distinct.take(sets).collect_vec().into_iter().cycle().take(entailments);
        let facts: Vec<Entailment> =
            distinct.enumerate().map(|(number, set)| studies::entailment(number, set)).collect();
        let knowledge = studies::knowledge(domains, facts);
        let scores = studies::scores(random, domains, |_, _| 0.0);
        let settings = evidence::Settings { max_context, ..Default::default() };

        let started = Instant::now();
        let contexts = evidence::find(&knowledge, &scores, &settings)?.context_count.tested;
        let seconds = started.elapsed().as_secs_f64();
        println!(
            "{domains:7}  {entailments:11}  {sets:4}  {max_context:7}  {contexts:8}  {seconds:7.2}  {target:6}"
        );
    }
    Ok(())
}

fn export(project: &Path, folder: &Path, domains: usize) -> Result<()> {
    let study = Study::open(project, Options { state: Keep::Nothing, ..Options::default() })?;
    for (number, domain) in study.data().iter().take(domains).enumerate() {
        for (part, rows) in [("train", &domain.train), ("test", &domain.test)] {
            let line = |(row, label): (&[f32], bool)| {
                format!("{},{}\n", u8::from(label), row.iter().format(","))
            };
            let text: String = rows.iter().map(line).collect();
            std::fs::write(folder.join(format!("d{number}.{part}.csv")), text)?;
        }
    }
    Ok(())
}

fn train(folder: &Path, seeds: usize) -> Result<()> {
    let mut domains = Vec::new();
    for entry in folder.read_dir()? {
        let file = entry?.file_name();
        if let Some(name) = file.to_string_lossy().strip_suffix(".train.csv") {
            let part = |part| read_rows(&folder.join(format!("{name}.{part}.csv")));
            domains.push(DomainData {
                name: name.into(),
                train: part("train")?,
                test: part("test")?,
            });
        }
    }
    domains.sort_by(|a, b| a.name.cmp(&b.name));
    let settings = learning::Settings { seeds, local_runs: 1, ..Default::default() };
    let transfers = learning::train(&domains, &settings, None, Progress::default())?;
    println!("{}", serde_json::to_string(&transfers.summary())?);
    Ok(())
}

/// Each line is a label of 0 or 1, then the features.
fn read_rows(path: &Path) -> Result<Rows> {
    let mut rows = None;
    for line in surnia::files::read_text(path)?.lines() {
        let cells: Vec<f32> = line.split(',').map(str::parse).try_collect()?;
        rows.get_or_insert_with(|| Rows::new(cells.len() - 1)).push(&cells[1..], cells[0] == 1.0);
    }
    Ok(rows.ok_or("a file has no rows")?)
}
