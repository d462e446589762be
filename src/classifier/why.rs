//! Why a query matches one example: a minimal set of its border's rows, and of axioms.
//!
//! The rules are treated as a black box, which is run again on ever smaller inputs.

use std::ops::ControlFlow;

use itertools::Itertools;

use super::borders::Borders;
use super::matching::Matcher;
use super::model::Examples;
use super::query::{Conjunction, Query};
use super::rows::{Cell, Rows};
use super::theory::{ASSERTIONS, Theory};
use super::unravel::Unravelling;
use super::wording::Wording;
use crate::datalog::{Facts, Plan, Term};
use crate::error::Result;
use crate::owl::{Kind, Ontology, Stated, Writer};

#[derive(Clone, Debug, serde::Serialize)]
pub struct Why {
    pub example: String,
    /// The first disjunct that matches, with individuals for its variables.
    pub matched: Option<String>,
    pub rows: Vec<Cited>,
    pub axioms: Vec<Cited>,
}

#[derive(Clone, Debug, serde::Serialize)]
pub struct Cited {
    pub text: String,
    pub place: Option<String>,
}

pub(super) struct Inquiry<'a> {
    pub ontology: &'a Ontology,
    pub theory: &'a Theory,
    pub rows: &'a Rows,
    pub borders: &'a Borders<'a>,
    pub wording: Wording<'a>,
    pub tuple: &'a [Term],
}

impl Inquiry<'_> {
    pub fn why(&self, query: &Query) -> Result<Why> {
        let example = self.tuple.iter().map(|&x| self.wording.name(x)).join(", ");
        let mut why = Why { example, matched: None, rows: Vec::new(), axioms: Vec::new() };
        let border = self.borders.of(&[self.tuple])?.concat();
        let plan = self.theory.plan()?;
        let mut everything = self.theory.axioms.clone();
        everything.merge(&self.rows.background);
        let whole_border = self.assertions(&border)?;
        for disjunct in &query.disjuncts {
            let matches = |axioms: &Facts, rows: &Facts| self.find(&plan, disjunct, axioms, rows);
            if matches(&everything, &whole_border)?.is_none() {
                continue;
            }
            let rows = minimal(&[], &border, &mut |rows| {
                Ok(matches(&everything, &self.assertions(rows)?)?.is_some())
            })?;
            let assertions = self.assertions(&rows)?;
            let facts_of =
                |axioms: &[&Stated]| self.theory.facts_of(axioms.iter().map(|a| &a.axiom));
            let axioms = minimal(&[], &self.axioms(), &mut |axioms| {
                Ok(matches(&facts_of(axioms), &assertions)?.is_some())
            })?;
            let names = matches(&facts_of(&axioms), &assertions)?;
            why.matched = names.map(|names| self.wording.instance(disjunct, &names));
            why.rows = rows.into_iter().sorted().map(|row| self.cite_row(row)).collect();
            why.axioms = axioms.into_iter().map(|stated| self.cite_axiom(stated)).collect();
            break;
        }
        Ok(why)
    }

    /// The axioms that are no rows.
    fn axioms(&self) -> Vec<&Stated> {
        use Kind::*;
        let is_row = |kind| {
            self.rows.background.is_empty()
                && [ClassAssertion, ObjectPropertyAssertion, DataPropertyAssertion, SameIndividual]
                    .contains(&kind)
        };
        let stated = self.ontology.axioms().iter();
        stated
            .filter(|stated| !stated.axiom.is_declaration() && !is_row(stated.axiom.kind))
            .collect()
    }

    fn assertions(&self, rows: &[usize]) -> Result<Facts> {
        let (mapped, mut assertions) = (self.borders.map(rows.to_vec())?, Facts::default());
        for (relation, _) in ASSERTIONS {
            mapped.rows(relation).for_each(|row| assertions.insert(relation, &row[1..]));
        }
        self.tuple.iter().for_each(|&individual| assertions.insert("declared", &[individual]));
        Ok(assertions)
    }

    /// What the variables stand for in one match, if there is any.
    fn find(
        &self,
        plan: &Plan,
        disjunct: &Conjunction,
        axioms: &Facts,
        assertions: &Facts,
    ) -> Result<Option<Vec<String>>> {
        let mut facts = axioms.clone();
        facts.merge(assertions);
        let closure = plan.run(&facts, self.theory.engine)?;
        let mut unravelling = Unravelling::new(&closure, &self.theory.terms, disjunct.atoms.len());
        let nodes = unravelling.add(None, self.tuple)?;
        let (model, example) =
            (unravelling.into_model(), Examples { arity: nodes.len(), positives: 1, nodes });
        let name = |(variable, node): (usize, &Option<_>)| {
            let name = node.and_then(|node| model.name(node));
            name.map_or_else(|| format!("_:{variable}"), |name| self.wording.name(name))
        };
        let mut names = None;
        let mut matcher = Matcher::keeping(&model, disjunct, |_| true);
        let searched = matcher.each_match(&example, &example.all(), |_, nodes| {
            names = Some(nodes.iter().enumerate().map(name).collect());
            ControlFlow::Break(())
        });
        searched.expect("the steps are not limited");
        Ok(names)
    }

    fn writer<T>(&self, write: impl FnOnce(Writer) -> T) -> T {
        write(Writer { terms: &self.theory.terms, name: &|name| self.wording.name(name) })
    }

    fn cite_row(&self, row: usize) -> Cited {
        let (table, cells, place) = self.rows.describe(row);
        let show = |&(column, cell): &Cell| match column {
            Some(column) => format!("{column}: {}", self.wording.name(cell)),
            None if self.theory.terms.value(cell).number().is_some() => self.wording.name(cell),
            None => self.writer(|writer| writer.term(cell)),
        };
        let cells = cells.iter().filter(|(_, cell)| *cell != Term::MISSING).map(show).collect_vec();
        let text = match (&place, table) {
            (None, "has_type") => format!("{}({})", cells[1], cells[0]),
            (None, "has_link" | "has_value") => format!("{}({}, {})", cells[1], cells[0], cells[2]),
            _ => format!("{table}({})", cells.join(", ")),
        };
        Cited { text, place: place.map(|place| place.to_string()) }
    }

    fn cite_axiom(&self, stated: &Stated) -> Cited {
        let text = self.writer(|writer| writer.axiom(&stated.axiom));
        Cited { text, place: Some(self.ontology.place(stated).to_string()) }
    }
}

/// A minimal part of `candidates` that suffices together with `kept`, given that all of them do.
fn minimal<T: Copy>(
    kept: &[T],
    candidates: &[T],
    suffices: &mut impl FnMut(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    if candidates.is_empty() || suffices(kept)? {
        return Ok(Vec::new());
    }
    if candidates.len() == 1 {
        return Ok(candidates.to_vec());
    }
    let (first, second) = candidates.split_at(candidates.len() / 2);
    let of_second = minimal(&[kept, first].concat(), second, suffices)?;
    let of_first = minimal(&[kept, &of_second].concat(), first, suffices)?;
    Ok([of_first, of_second].concat())
}
