//! Times the closing of a study's samples beside ELK 0.4.3 on each sample's ontology.
//!
//! `cargo bench --bench closures -- PROJECT.toml ELK.jar`. Both run on one thread. Surnia's time
//! covers every sample, from its assertions to its label and its tally, and is given with and
//! without the mapping that makes those assertions from the tables. ELK's covers 200 samples that
//! are parsed already, in a warm JVM.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use surnia::project::transfer::{Keep, Options, Study};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SAMPLES: usize = 200;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [project, elk] = &arguments[..] else { return Err("give PROJECT.toml and ELK.jar".into()) };
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let study =
        Study::open(Path::new(project), Options { state: Keep::Nothing, ..Options::default() })?;
    let domains = study.summary().domains;
    let samples: usize = domains.iter().map(|domain| domain.samples).sum();
    let times = study.closing_times();
    let [ours, with_mapping] =
        [times.whole - times.mapping, times.whole].map(|time| time.as_secs_f64() / samples as f64);

    let folder = tempfile::tempdir()?;
    let each = SAMPLES.div_ceil(domains.len());
    for (number, (domain, step)) in itertools::iproduct!(&domains, 0..each).enumerate() {
        let ontology = study.sample_ontology(&domain.name, step * domain.samples / each)?;
        std::fs::write(folder.path().join(format!("{number}.ofn")), ontology)?;
    }
    let driver = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/closures/ElkSamples.java");
    let output = Command::new("java").args(["-cp", elk]).arg(driver).arg(folder.path()).output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    println!(
        "Surnia, over {samples} samples: {:.1} µs each, or {:.1} µs with the mapping",
        ours * 1e6,
        with_mapping * 1e6
    );
    let seconds = String::from_utf8(output.stdout)?;
    for (part, theirs) in ["whole run", "realization alone"].iter().zip(seconds.split_whitespace())
    {
        let theirs: f64 = theirs.parse()?;
        println!(
            "ELK, {part}: {:.0} µs, {:.0} times as long (target 100), or {:.0} with our mapping",
            theirs * 1e6,
            theirs / ours,
            theirs / with_mapping
        );
    }
    Ok(())
}
