//! The rounds of one stratum.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use rayon::prelude::*;

use super::growing::{Growing, shard_of};
use super::pipeline::{Pipeline, Relations, Source};
use super::task;
use crate::datalog::ast::Span;
use crate::datalog::clause::{Clause, Pattern, RelationId, Step};
use crate::datalog::limits::Allowance;
use crate::datalog::plan::{Strata, Stratum};
use crate::datalog::profile::{self, Cost};
use crate::datalog::store::Seeker;
use crate::datalog::{Table, Term};
use crate::error::Result;

/// A round with fewer rows stays on one thread: waking another would cost more.
const PARALLEL_ROWS: usize = 512;
const MAX_SHARDS: usize = 8;

/// A clause with the relation that drives it first.
struct Driven<'a> {
    clause: Cow<'a, Clause>,
    /// The positions, among the stratum's relations, of its head and its first two steps.
    head: usize,
    first: Option<usize>,
    second: Option<usize>,
    skip_recent: bool,
}

/// For each relation and each of its shards, the runs that a round produced.
type Found = Vec<Vec<Vec<Vec<Term>>>>;

/// Maps `items`, on all threads if `parallel`.
pub fn each<T: Send, R: Send>(
    items: Vec<T>,
    parallel: bool,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    if parallel && items.len() > 1 {
        items.into_par_iter().with_max_len(1).map(work).collect()
    } else {
        items.into_iter().map(work).collect()
    }
}

pub fn run(
    plan: &Strata,
    stratum: &Stratum,
    tables: &mut [Arc<Table>],
    started: Instant,
    is_needed: impl Fn(RelationId) -> bool,
) -> Result<()> {
    let threads = crate::datalog::threads();
    let shards = if stratum.is_recursive { threads.min(MAX_SHARDS) } else { 1 };
    let driven = drive(stratum, |relation| tables[relation].is_empty());
    let own = &stratum.relations;
    let mut keys = vec![Vec::new(); own.len()];
    for Driven { clause, second, .. } in &driven {
        if let Some(relation) = *second {
            let [first, second] =
                [0, 1].map(|step| joined(clause, step).expect("both steps are joins"));
            keys[relation].push(second.key(&first.variables().collect()));
        }
    }
    let new = |(&id, keys): (&RelationId, _)| Growing::new(plan.relations[id].arity, keys, shards);
    let mut growing: Vec<Growing> = own.iter().zip(keys).map(new).collect();
    for (position, (&id, growing)) in own.iter().zip(&mut growing).enumerate() {
        // Part of a rule that only filters or widens one relation seldom repeats a row, and a repeat
        // does no harm: the rule's head is checked.
        let mut makers = driven.iter().filter(|driven| driven.head == position);
        growing.trusts_rounds = plan.relations[id].is_intermediate
            && makers.all(|driven| driven.second.is_none() && driven.is_no_projection(plan));
    }

    let mut found: Found = own.iter().map(|&id| given(&tables[id], shards)).collect();
    let pipelines: Vec<OnceLock<Pipeline>> = driven.iter().map(|_| OnceLock::new()).collect();
    let may_not_end = stratum.is_recursive && stratum.clauses.iter().any(Clause::computes_values);
    let allowance = Allowance::new(started, may_not_end);
    for number in 0.. {
        let relations = Relations { tables, own, growing: &growing };
        let due =
            driven.iter().zip(&pipelines).filter(|(driven, _)| driven.is_due(number, &growing));
        let round = Round { plan, relations, threads, shards, number, allowance };
        let mut shares = Vec::new();
        let parallel = round.run(due.collect(), &mut found, &mut shares)?;
        let merging = profile::is_on().then(Instant::now);
        let changed = growing.iter_mut().zip(&mut found);
        let changed = changed.filter(|(growing, found)| {
            growing.recent_rows() > 0 || found.iter().any(|f| !f.is_empty())
        });
        each(changed.collect(), parallel, |(growing, found)| {
            growing.advance(std::mem::replace(found, vec![Vec::new(); shards]), parallel);
        });
        if let Some(merging) = merging {
            let all: usize = shares.iter().map(|(_, terms)| terms).sum();
            let time = merging.elapsed() * if parallel { threads as u32 } else { 1 };
            for (span, terms) in shares {
                profile::add(span, Cost::of_time(time.mul_f64(terms as f64 / all.max(1) as f64)));
            }
        }
        if !stratum.is_recursive || growing.iter().all(|growing| growing.recent_rows() == 0) {
            break;
        }
    }

    drop(pipelines);
    let needed: Vec<_> = own.iter().zip(growing).filter(|(id, _)| is_needed(**id)).collect();
    for (&id, growing) in needed {
        tables[id] = Table::from_run(plan.relations[id].arity, growing.finish(threads > 1)).into();
    }
    Ok(())
}

fn joined(clause: &Clause, step: usize) -> Option<&Pattern> {
    match clause.steps.get(step) {
        Some(Step::Join(pattern)) => Some(pattern),
        _ => None,
    }
}

/// The clauses as they are run: each with the relation that drives it first.
pub fn passes(stratum: &Stratum) -> Vec<Cow<'_, Clause>> {
    drive(stratum, |_| false).into_iter().map(|driven| driven.clause).collect()
}

/// Each clause that can fire, once for each recursive relation that it reads.
fn drive(stratum: &Stratum, is_empty: impl Fn(RelationId) -> bool) -> Vec<Driven<'_>> {
    let own = |pattern: &Pattern| stratum.relations.binary_search(&pattern.relation).ok();
    let is_empty =
        |step: &Step| matches!(step, Step::Join(p) if own(p).is_none() && is_empty(p.relation));
    let mut driven = Vec::new();
    for clause in stratum.clauses.iter().filter(|clause| !clause.steps.iter().any(is_empty)) {
        let head = own(&clause.head).expect("a clause is in its head's stratum");
        let [first, second] = [0, 1].map(|step| joined(clause, step).and_then(own));
        if first.is_some() || second.is_none() {
            driven.push(Driven {
                clause: Cow::Borrowed(clause),
                head,
                first,
                second,
                skip_recent: false,
            });
        }
        if second.is_some() {
            let mut swapped = clause.clone();
            swapped.steps.swap(0, 1);
            driven.push(Driven {
                clause: Cow::Owned(swapped),
                head,
                first: second,
                second: first,
                skip_recent: true,
            });
        }
    }
    driven
}

impl Driven<'_> {
    fn is_no_projection(&self, plan: &Strata) -> bool {
        let arity = |pattern: &Pattern| plan.relations[pattern.relation].arity;
        joined(&self.clause, 0).is_some_and(|first| arity(first) <= arity(&self.clause.head))
    }

    fn is_due(&self, round: u64, growing: &[Growing]) -> bool {
        let has_rows = |r: usize| {
            growing[r].has_stable_rows() || (!self.skip_recent && growing[r].recent_rows() > 0)
        };
        self.first.map_or(round == 0, |r| growing[r].recent_rows() > 0)
            && self.second.is_none_or(has_rows)
    }
}

/// The facts that a relation has before any rule runs, as a run for each shard.
fn given(table: &Table, shards: usize) -> Vec<Vec<Vec<Term>>> {
    let mut runs = vec![Vec::new(); shards];
    if !table.is_empty() {
        let index = table.sorted();
        for row in index.rows.chunks_exact(index.width()) {
            runs[shard_of(row[0], shards)].extend_from_slice(row);
        }
    }
    runs.into_iter().map(|run| if run.is_empty() { Vec::new() } else { vec![run] }).collect()
}

struct Round<'a, 'b> {
    plan: &'a Strata,
    relations: Relations<'a, 'b>,
    threads: usize,
    shards: usize,
    number: u64,
    allowance: Allowance,
}

impl<'a> Round<'a, '_> {
    /// Runs the clauses that are `due`, and says whether there was work for several threads. For
    /// a profile, `shares` gets each rule with the number of terms that it leaves to be merged.
    fn run(
        &self,
        due: Vec<(&'a Driven, &OnceLock<Pipeline<'a>>)>,
        found: &mut Found,
        shares: &mut Vec<(&'a Span, usize)>,
    ) -> Result<bool> {
        // Compiling builds indexes, so it waits until a clause first has rows to work on.
        let compile = |(driven, cell): &(&'a Driven, &OnceLock<Pipeline<'a>>)| {
            cell.get_or_init(|| Pipeline {
                allowance: self.allowance,
                ..profile::timed(&driven.clause.span, || {
                    Pipeline::new(&driven.clause, driven.skip_recent, self.relations)
                })
            });
        };
        each(
            due.iter().filter(|(_, cell)| cell.get().is_none()).collect(),
            self.threads > 1,
            compile,
        );

        let mut work = Vec::new();
        for (driven, cell) in due {
            let pipeline = cell.get().expect("it was just compiled");
            if self.number % 64 == 63 {
                self.allowance.check_time().map_err(|cause| driven.clause.span.fault(&cause))?;
            }
            match &pipeline.scan.source {
                Source::Finished(index) => {
                    let key: Vec<Term> =
                        pipeline.scan.key.iter().map(|&r| pipeline.registers[r]).collect();
                    work.push((driven, pipeline, index.find(&key, &mut Seeker::default())));
                }
                Source::Growing { relation, order, .. } => {
                    let shards = &self.relations.growing[*relation].shards[*order];
                    work.extend(
                        shards.iter().map(|shard| (driven, pipeline, shard.recent.as_slice())),
                    );
                }
            }
        }
        let rows: usize =
            work.iter().map(|(_, pipeline, rows)| rows.len() / pipeline.scan.width).sum();
        let parallel = self.threads > 1 && rows >= PARALLEL_ROWS;
        let piece = if parallel { rows.div_ceil(4 * self.threads) } else { rows.max(1) };
        let pieces = work.into_iter().flat_map(|(driven, pipeline, rows)| {
            rows.chunks(piece * pipeline.scan.width).map(move |rows| (driven, pipeline, rows))
        });
        let outputs = each(pieces.collect(), parallel, |(driven, pipeline, rows)| {
            (
                driven,
                profile::timed(pipeline.span, || {
                    task::run(pipeline, rows, self.relations.growing, self.shards, &self.plan.terms)
                }),
            )
        });
        for (driven, output) in outputs {
            let fault = |cause: Box<str>| driven.clause.span.fault(&cause);
            let output = output.map_err(fault)?;
            // The rule to blame for too many rounds is the one that keeps making values.
            if output.iter().any(|runs| !runs.is_empty()) && driven.clause.computes_values() {
                self.allowance.check_round(self.number).map_err(fault)?;
            }
            if profile::is_on() {
                shares.push((&driven.clause.span, output.iter().flatten().map(Vec::len).sum()));
                self.count(driven, &output, &found[driven.head]);
            }
            found[driven.head].iter_mut().zip(output).for_each(|(found, runs)| found.extend(runs));
        }
        Ok(parallel)
    }

    fn count(&self, driven: &Driven, output: &[Vec<Vec<Term>>], found: &[Vec<Vec<Term>>]) {
        let head = &self.relations.growing[driven.head];
        let new = head.count_new(output, found);
        let is_part = self.plan.relations[driven.clause.head.relation].is_intermediate;
        let bytes = new * head.width * head.orders.len() * size_of::<Term>();
        let cost = Cost { facts: if is_part { 0 } else { new }, bytes, ..Cost::default() };
        profile::add(&driven.clause.span, cost);
    }
}
