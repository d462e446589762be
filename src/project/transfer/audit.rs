//! What a user should see before training: where a sample comes from, and rows from its future.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use crate::datalog::{self, Engine, Facts, Plan, Table, Term, Terms, Value, lineage};
use crate::error::Result;
use crate::source::{Mapping, Names, Pattern, PredicateKind, Tables};
use crate::transfer::assertions;
use crate::transfer::domains::{Columns, Domain};

/// Why a row is traced.
const FEATURE: usize = 0;
const OWN: usize = 1;
const SHOWN: usize = 2;

#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    pub sample: ShownSample,
    /// By table and column.
    pub later_rows: Vec<LaterRows>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ShownSample {
    pub id: String,
    pub assertions: Vec<String>,
    /// The assertions that are hidden from the features.
    pub outcome: Vec<String>,
    /// The file and line of each row that any of them rests on.
    pub rows: Vec<String>,
}

/// Rows that a sample's features rest on, although a column dates them after its prediction.
/// A row that makes the sample itself does not count.
#[derive(Clone, Debug, Serialize)]
pub struct LaterRows {
    pub table: String,
    pub column: String,
    pub rows: usize,
    /// The worst case: by how much it is later, in the unit of the time column, and for which sample.
    pub by: f64,
    pub row: String,
    pub sample: String,
}

pub struct Sources<'a> {
    pub mapping: &'a Mapping,
    pub tables: &'a Tables,
    /// The outputs of the mapping's base program.
    pub mapped: &'a Facts,
    pub names: &'a Names<'a>,
}

impl Sources<'_> {
    /// `dates` names the columns that hold times as numbers. ISO 8601 texts are found without it.
    pub fn audit(
        &self,
        domains: &[Domain],
        columns: &Columns,
        outcome: &[Pattern],
        dates: &BTreeMap<String, String>,
    ) -> Result<Audit> {
        let (terms, program) =
            (self.names.terms(), self.mapping.samples.as_ref().expect("a study has samples"));
        // A sample's rank is its place in time, so a row is traced to the first sample that uses it.
        let samples = domains.iter().flat_map(|domain| &domain.rows);
        let samples = samples
            .sorted_by(|a, b| {
                terms.compare_rows(&[a[columns.time], a[0]], &[b[columns.time], b[0]])
            })
            .collect_vec();
        let mut inputs = self.mapped.clone();
        inputs.set(&program.relation, Table::new(program.columns.len()));
        samples.iter().for_each(|row| inputs.insert(&program.relation, row));
        let asserted = Plan::new(&program.program, terms)?.run(&inputs, Engine::Batch)?;

        let assertions = |id: Term| {
            let of_kind = |kind: PredicateKind| {
                asserted.with_prefix(kind.asserted(), &[id]).map(move |row| (kind, row))
            };
            PredicateKind::ALL
                .into_iter()
                .flat_map(of_kind)
                .map(|(kind, row)| (kind, row, assertions::is_outcome(outcome, kind, &row[1..])))
                .collect_vec()
        };
        let has_outcome =
            |rank: &usize| assertions(samples[*rank][0]).iter().any(|(.., is_outcome)| *is_outcome);
        let shown = (samples.len() / 2..samples.len()).find(has_outcome).unwrap_or(0);
        let tagged = |row: &[Term], tag, rank| [row, &[tag, rank].map(Term::index)].concat();
        let mut goals = Facts::default();
        for (rank, sample) in samples.iter().enumerate() {
            for (kind, row, is_outcome) in assertions(sample[0]) {
                let tags = [(!is_outcome).then_some(FEATURE), (rank == shown).then_some(SHOWN)];
                tags.into_iter()
                    .flatten()
                    .for_each(|tag| goals.insert(kind.asserted(), &tagged(row, tag, rank)));
            }
        }

        let numbered =
            self.mapping.tables.iter().map(|table| table.relation.as_str()).collect_vec();
        let mut goals = lineage::trace(&program.program, terms, &inputs, &goals, &numbered)?;
        samples
            .iter()
            .enumerate()
            .for_each(|(rank, row)| goals.insert(&program.relation, &tagged(row, OWN, rank)));
        let used =
            lineage::trace(&self.mapping.program, terms, &self.tables.facts, &goals, &numbered)?;

        let text = |wanted: bool| {
            let of_sample = assertions(samples[shown][0])
                .into_iter()
                .filter(|(.., is_outcome)| *is_outcome == wanted);
            of_sample.map(|(_, row, _)| assertion_text(&row[1..], self.names)).sorted().collect()
        };
        let rows = numbered.iter().enumerate().flat_map(|(table, relation)| {
            let rows = used.rows(relation).filter(|row| row[1] == Term::index(SHOWN));
            rows.map(move |row| self.place(table, row[0]))
        });
        Ok(Audit {
            sample: ShownSample {
                id: terms.show(samples[shown][0]).into(),
                assertions: text(false),
                outcome: text(true),
                rows: rows.collect(),
            },
            later_rows: self.later_rows(&used, &samples, columns.time, dates),
        })
    }

    fn later_rows(
        &self,
        used: &Facts,
        samples: &[&Vec<Term>],
        time: usize,
        dates: &BTreeMap<String, String>,
    ) -> Vec<LaterRows> {
        let terms = self.names.terms();
        let mut found = Vec::new();
        for (number, table) in self.mapping.tables.iter().enumerate() {
            let features = used.rows(&table.relation).filter(|row| row[1] == Term::index(FEATURE));
            let others = features
                .filter(|row| !used.contains(&table.relation, &[row[0], Term::index(OWN), row[2]]))
                .collect_vec();
            for (position, column) in table.loaded.iter().map(|&at| &table.header[at]).enumerate() {
                let is_named = dates.iter().any(|(t, c)| {
                    t.eq_ignore_ascii_case(&table.name) && c.eq_ignore_ascii_case(column)
                });
                let lateness = |row: &&[Term]| {
                    let cell = self.tables.facts.with_prefix(&table.relation, &row[..1]).next()?
                        [position + 1];
                    let sample = samples[row[2].as_index()?];
                    let by = date(cell, is_named, terms)? - terms.value(sample[time]).number()?;
                    (by > 0.0).then_some((by, row[0], sample[0]))
                };
                let later = others.iter().filter_map(lateness).collect_vec();
                found.extend(later.iter().rev().max_by(|a, b| a.0.total_cmp(&b.0)).map(
                    |&(by, row, sample)| LaterRows {
                        table: table.name.clone(),
                        column: column.clone(),
                        rows: later.len(),
                        by,
                        row: self.place(number, row),
                        sample: terms.show(sample).into(),
                    },
                ));
            }
        }
        found
    }

    fn place(&self, table: usize, row: Term) -> String {
        self.tables.place(table, row.as_index().expect("rows are numbered")).to_string()
    }
}

fn date(cell: Term, is_named: bool, terms: &Terms) -> Option<f64> {
    match terms.value(cell) {
        // A code of eight digits would pass for a date too.
        Value::Text(text) if text.get(4..5) == Some("-") => {
            datalog::seconds(text).map(|seconds| seconds as f64)
        }
        value => value.number().filter(|_| is_named),
    }
}

/// A row of `has_type`, `has_link` or `has_value`, as in `delay(d, 12)`.
pub fn assertion_text(row: &[Term], names: &Names) -> String {
    let name = |term: &Term| names.vocabulary().short_name(*term);
    format!("{}({})", name(&row[1]), row[..1].iter().chain(&row[2..]).map(name).join(", "))
}
