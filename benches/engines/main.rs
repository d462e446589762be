//! Times the batch executor beside the same programs written directly in datafrog, on one thread.
//!
//! `cargo bench --bench engines -- FOLDER [GALEN.ofn]`. The facts are left in `FOLDER`, for
//! `nemo.py`. Both sides start from interned rows, and must give the same result.

mod direct;
mod inputs;

use std::error::Error;
use std::path::Path;
use std::time::Instant;

use surnia::datalog::{Engine, Plan, Term, Terms, fact_files};
use surnia::{files, source};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const RUNS: usize = 3;

/// The result, and the least time that it took.
fn best<T>(mut work: impl FnMut() -> T) -> (T, f64) {
    let timed = (0..RUNS).map(|_| {
        let started = Instant::now();
        (work(), started.elapsed().as_secs_f64())
    });
    timed.min_by(|a, b| a.1.total_cmp(&b.1)).expect("there is a run")
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let (folder, ontologies) = arguments.split_first().ok_or("give a folder for the facts")?;
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let mut workloads = inputs::made_up();
    for ontology in ontologies {
        workloads.push(inputs::normal_form(Path::new(ontology))?);
    }

    println!("| Program | Input | Result rows | Surnia | datafrog | Share of datafrog's time |");
    println!("|---|---|---|---|---|---|");
    for inputs::Workload { program: name, input, files } in workloads {
        let folder = Path::new(folder).join(name).join(&input);
        files::write_all(
            &folder,
            files.iter().map(|(name, text)| (format!("{name}.facts"), text)),
        )?;
        let file = format!("{}/benches/engines/{name}.dl", env!("CARGO_MANIFEST_DIR"));
        let (program, terms) = (source::read_rules(&[file])?, Terms::new());
        let facts = fact_files::read(&program, &folder, &terms)?;
        let flat = |name: &str| facts.rows(name).flatten().copied().collect::<Vec<Term>>();
        let tables =
            facts.tables().map(|(name, _)| (name.to_owned(), bytemuck::cast_vec(flat(name))));
        let rows = direct::Input::new(tables);

        let (ours, seconds) =
            best(|| Plan::new(&program, &terms)?.run(&facts.unindexed(), Engine::Batch));
        let (theirs, direct_seconds) = best(|| match name {
            "closure" => direct::closure(&rows),
            "same_generation" => direct::same_generation(&rows),
            "points_to" => direct::points_to(&rows),
            _ => direct::el(&rows),
        });
        if !direct::is_result(&ours?, &theirs) {
            return Err(format!("the results of {name} on {input} differ").into());
        }
        let (count, share) = (theirs.len(), seconds / direct_seconds);
        println!(
            "| {name} | {input} | {count} | {seconds:.2} s | {direct_seconds:.2} s | {share:.2} |"
        );
    }
    Ok(())
}
