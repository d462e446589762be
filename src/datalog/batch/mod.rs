//! The batch executor: semi-naive evaluation over datafrog's sorted relations.
//!
//! It keeps datafrog's discipline of stable and recent runs, but not its `Variable`, which cannot
//! cross threads. Only recursive relations are kept sorted by their join keys. A finished relation
//! is looked up in place, so a chain of such joins stores nothing in between.

mod growing;
mod pipeline;
mod stratum;
mod task;

pub use stratum::passes;

use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

use super::clause::{Reduction, RelationId, Step};
use super::evaluate::Evaluator;
use super::plan::Strata;
use super::{Facts, Table, profile};
use crate::error::Result;

pub fn run(plan: &Strata, inputs: Vec<(RelationId, Arc<Table>)>) -> Result<Facts> {
    let started = Instant::now();
    let mut tables = plan.written.clone();
    for (relation, table) in inputs {
        match tables[relation].is_empty() {
            true => tables[relation] = table,
            false => Arc::make_mut(&mut tables[relation]).extend(&table),
        }
    }

    let mut last_reader = vec![0; tables.len()];
    for (position, stratum) in plan.strata.iter().enumerate() {
        let steps = stratum.clauses.iter().flat_map(|clause| &clause.steps);
        let read = steps.filter_map(Step::pattern).map(|pattern| pattern.relation);
        read.chain(stratum.reduction.iter().map(|r| r.input))
            .for_each(|r| last_reader[r] = position);
    }
    let mut finished_with = vec![Vec::new(); plan.strata.len().max(1)];
    for relation in (0..tables.len()).filter(|&r| !plan.relations[r].is_output) {
        finished_with[last_reader[relation]].push(relation);
    }

    for (position, stratum) in plan.strata.iter().enumerate() {
        match &stratum.reduction {
            Some(reduction) => {
                let work = || reduce(plan, reduction, &tables[reduction.input]);
                tables[reduction.output] = profile::timed(&reduction.span, work)?.into();
            }
            None => {
                let is_needed =
                    |r: RelationId| plan.relations[r].is_output || last_reader[r] > position;
                stratum::run(plan, stratum, &mut tables, started, is_needed)?;
            }
        }
        for &relation in &finished_with[position] {
            tables[relation] = plan.written[relation].clone();
        }
    }

    let mut outputs = Facts::default();
    for (relation, table) in plan.relations.iter().zip(tables).filter(|(r, _)| r.is_output) {
        outputs.set(&relation.name, table);
    }
    Ok(outputs)
}

fn reduce(plan: &Strata, reduction: &Reduction, input: &Table) -> Result<Table> {
    let evaluator = Evaluator::new(&plan.terms);
    let mut run = Vec::new();
    for (key, rows) in &input.rows().chunk_by(|row| &row[..reduction.keys]) {
        let group = rows.map(|row| row.last().copied().unwrap_or_default()).collect();
        let result = evaluator.aggregate(reduction.aggregate, group);
        run.extend(
            key.iter().copied().chain([result.map_err(|cause| reduction.span.error(cause))?]),
        );
    }
    Ok(Table::from_run(reduction.keys + 1, run))
}
