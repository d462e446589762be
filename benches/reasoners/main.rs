//! Prints the seconds that loading and classifying each given file take: the best of five.

use std::time::Instant;

use surnia::datalog::Terms;
use surnia::owl::Ontology;
use surnia::reason::{Extent, Reasoner};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> surnia::Result<()> {
    for file in std::env::args().skip(1).filter(|argument| !argument.starts_with("--")) {
        let (mut load, mut reason) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..5 {
            let started = Instant::now();
            let ontology = Ontology::load(&[&file], &Terms::new())?;
            let loaded = Instant::now();
            Reasoner::new(&ontology).classify(Extent::Direct)?;
            reason = reason.min(loaded.elapsed().as_secs_f64());
            load = load.min((loaded - started).as_secs_f64());
        }
        println!("{file}\tload {load:.3}\treason {reason:.3}");
    }
    Ok(())
}
