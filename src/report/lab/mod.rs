//! The results of experiments with rules, as text and JSON.

mod diff;
mod plan;

use std::fmt::{self, Display, Formatter};

use indicatif::{HumanBytes, HumanCount};
use itertools::Itertools;
use serde::Serialize;

use crate::datalog::ast::{Declaration, NamedRule, Program};
use crate::lab::bench::Measurement;
use crate::lab::profile::Profile;
use crate::lab::why::{FactProof, Step};
use crate::rules::Contract;
pub use diff::DiffReport;
pub use plan::dot;

/// Writes aligned columns. Those in `numbers` are aligned to the right.
fn table<const N: usize>(
    f: &mut Formatter,
    header: [&str; N],
    numbers: std::ops::Range<usize>,
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows = [header.map(String::from)].into_iter().chain(rows).collect_vec();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = (0..N).filter_map(width).collect_vec();
    for row in &rows {
        let cell = |(column, (cell, &width)): (usize, (&String, &usize))| match numbers
            .contains(&column)
        {
            true => format!("{cell:>width$}"),
            false => format!("{cell:width$}"),
        };
        writeln!(f, "{}", row.iter().zip(&widths).enumerate().map(cell).join("  ").trim_end())?;
    }
    Ok(())
}

fn count(number: usize) -> String {
    HumanCount(number as u64).to_string()
}

#[derive(Serialize)]
pub struct RuleList {
    rules: Vec<NamedRule>,
}

impl RuleList {
    pub fn new(program: &Program) -> Self {
        RuleList { rules: program.written().map(|rule| rule.span.named_rule()).collect() }
    }
}

impl Display for RuleList {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let rows = self.rules.iter().cloned().map(|rule| [rule.rule, rule.place, rule.text]);
        table(f, ["name", "place", "rule"], 0..0, rows)
    }
}

#[derive(Serialize)]
pub struct Contracts {
    files: Vec<FileContract>,
}

#[derive(Serialize)]
struct FileContract {
    file: &'static str,
    given: Vec<String>,
    produces: Vec<String>,
}

impl Contracts {
    pub fn new(contracts: &[Contract]) -> Self {
        let shown = |all: &[Declaration]| all.iter().map(Declaration::to_string).collect();
        let file = |Contract { file, given, produced, .. }: &Contract| FileContract {
            file,
            given: shown(given),
            produces: shown(produced),
        };
        Contracts { files: contracts.iter().map(file).collect() }
    }
}

impl Display for Contracts {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for FileContract { file, given, produces } in &self.files {
            writeln!(f, "{file}")?;
            given.iter().try_for_each(|relation| writeln!(f, "  is given  {relation}"))?;
            produces.iter().try_for_each(|relation| writeln!(f, "  produces  {relation}"))?;
        }
        Ok(())
    }
}

impl Display for Profile {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let total: f64 = self.rules.iter().map(|rule| rule.cost.seconds).sum();
        let rows = self.rules.iter().map(|crate::datalog::profile::RuleCost { rule, cost }| {
            [
                format!("{:.1}", cost.seconds * 1e3),
                format!("{:.1}%", 100.0 * cost.seconds / total),
                count(cost.rows),
                count(cost.facts),
                HumanBytes(cost.bytes as u64).to_string(),
                rule.rule.clone(),
                rule.place.clone(),
            ]
        });
        table(f, ["ms", "share", "rows", "new facts", "memory", "rule", "place"], 0..5, rows)?;
        writeln!(
            f,
            "\nThe rules took {total:.3} s over all threads, in a run of {:.3} s.",
            self.seconds
        )
    }
}

impl Display for FactProof {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Some(last) = self.proof.last() else {
            return writeln!(f, "{} is not derived.", self.asked);
        };
        let others = match self.matches {
            1 => String::new(),
            all => format!(" It is the first of {} facts that match.", count(all)),
        };
        writeln!(f, "{} holds.{others}\n\nProof:", last.fact)?;
        for (number, Step { fact, rule, premises, absent, aggregated }) in (1..).zip(&self.proof) {
            write!(f, "  {number}. {fact}  ")?;
            match rule {
                None => write!(f, "given")?,
                Some(rule) if !rule.text.contains(":-") => write!(f, "stated at {}", rule.place)?,
                Some(rule) => write!(f, "by {} ({})", rule.rule, rule.place)?,
            }
            let premises = premises.iter().map(usize::to_string).collect();
            for (word, parts) in
                [("from", &premises), ("with no", absent), ("over all", aggregated)]
            {
                if !parts.is_empty() {
                    write!(f, " {word} {}", parts.join(", "))?;
                }
            }
            writeln!(f)?;
        }
        let used = self.proof.iter().flat_map(|step| &step.rule).filter(|r| r.text.contains(":-"));
        for (position, rule) in used.unique().enumerate() {
            let title = if position == 0 { "\nRules:\n" } else { "" };
            writeln!(f, "{title}  {}  {}", rule.place, rule.text)?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
pub struct Benchmark {
    pub runs: Vec<Measurement>,
}

impl Display for Benchmark {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let latency = |ms: Option<f64>| ms.map_or("-".to_owned(), |ms| format!("{ms:.2} ms"));
        let rows = self.runs.iter().map(|run| {
            [
                run.engine.clone(),
                run.threads.to_string(),
                format!("{:.3} s", run.load_seconds),
                format!("{:.3} s", run.reasoning_seconds),
                count(run.facts),
                count(run.facts_per_second as usize),
                count(run.updates),
                latency(run.update_median_ms),
                latency(run.update_p99_ms),
                HumanBytes(run.peak_memory_bytes).to_string(),
            ]
        });
        let header = [
            "executor",
            "threads",
            "load",
            "reasoning",
            "facts",
            "facts/s",
            "updates",
            "median",
            "p99",
            "peak memory",
        ];
        table(f, header, 1..10, rows)
    }
}
