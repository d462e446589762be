//! The facts that the programs run on. The made-up ones are seeded.

use std::path::Path;

use itertools::Itertools;
use rand::prelude::*;
use rand::rngs::ChaCha8Rng;
use surnia::datalog::{Term, Terms};
use surnia::owl::Ontology;

pub struct Workload {
    pub program: &'static str,
    pub input: String,
    /// Each input relation, with the text of its file.
    pub files: Vec<(&'static str, String)>,
}

fn graph(program: &'static str, input: &str, edges: impl Iterator<Item = [usize; 2]>) -> Workload {
    let text = edges.map(|[x, y]| format!("{x}\t{y}\n")).collect();
    Workload { program, input: input.to_owned(), files: vec![("edge", text)] }
}

/// Each node leads to the one on its right and the one below, so paths are long.
fn grid(side: usize) -> impl Iterator<Item = [usize; 2]> {
    let right = (0..side * side).filter(move |node| node % side + 1 < side).map(|x| [x, x + 1]);
    right.chain((0..side * (side - 1)).map(move |x| [x, x + side]))
}

pub fn made_up() -> Vec<Workload> {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let random = (0..6_000).map(|_| [0, 1].map(|_| rng.random_range(0..2_000))).collect_vec();
    let tree = (1..6_000).map(|child| [rng.random_range(0..child), child]).collect_vec();
    vec![
        graph("closure", "random-2000", random.into_iter()),
        graph("closure", "grid-60", grid(60)),
        graph("same_generation", "tree-6000", tree.into_iter()),
        graph("same_generation", "grid-150", grid(150)),
        statements(100_000, &mut rng),
    ]
}

/// A program in which a statement mostly names variables of its own module, as real code does.
fn statements(variables: usize, rng: &mut ChaCha8Rng) -> Workload {
    const MODULE: usize = 100;
    let mut lines = |count: usize, line: fn(usize, usize, usize, usize) -> String| {
        let statement = |number| {
            let own = rng.random_range(0..variables);
            let near = own - own % MODULE + rng.random_range(0..MODULE);
            let other = if rng.random_bool(0.002) { rng.random_range(0..variables) } else { near };
            line(number, own, other, rng.random_range(0..4))
        };
        (0..count).map(statement).collect()
    };
    let files = vec![
        ("new", lines(variables / 3, |object, v, _, _| format!("v{v}\to{object}\n"))),
        ("assign", lines(variables, |_, v, w, _| format!("v{v}\tv{w}\n"))),
        ("load", lines(variables / 3, |_, v, w, f| format!("v{v}\tv{w}\tf{f}\n"))),
        ("store", lines(variables / 5, |_, v, w, f| format!("v{v}\tf{f}\tv{w}\n"))),
    ];
    Workload { program: "points_to", input: format!("modules-{variables}"), files }
}

/// An ontology's normal form, with a short name for each class and role.
pub fn normal_form(path: &Path) -> surnia::Result<Workload> {
    let terms = Terms::new();
    let ontology = Ontology::load(&[path], &terms)?;
    let facts = ontology.facts();
    let name = |term: &Term| format!("t{}", term.slot().unwrap_or_default());
    let file = |relation| {
        let is_top = |row: &&[Term]| relation == "class" && facts.contains("top", row);
        let rows = facts.rows(relation).filter(|row| !is_top(row));
        // The fourth column of `told_link` matters only to ranges.
        (relation, rows.map(|row| row.iter().take(3).map(name).join("\t") + "\n").collect())
    };
    let relations =
        ["class", "told", "told_subrole", "told_link", "conjunction", "some_on_left", "chain"];
    let input = path.file_name().unwrap_or_default().to_string_lossy();
    let input = input.split('.').next().unwrap_or_default().to_owned();
    Ok(Workload { program: "el", input, files: relations.map(file).into() })
}
