//! The normal form: from one axiom to the input facts of `rules/el.dl`, which says what each means.
//!
//! The facts depend on nothing but the axiom, so a live run can add and withdraw axioms one by
//! one. An expression that the rules cannot take apart stays in them as if it were a class name.
//! That is sound, and keeps the rest of its axiom in force.

mod axioms;
mod classes;

use super::iri;
use super::syntax::{Axiom, Kind, class_term};
use crate::datalog::{Facts, Table, Term, Terms};

/// Turns axioms into facts.
pub(super) struct Normaliser<'a> {
    terms: &'a Terms,
    /// Found by the address of the name, which is much faster than by its text.
    tables: Vec<(&'static str, Table)>,
    /// The first construct of the current axiom that was not used in full.
    left_out: Option<&'static str>,
    thing: Term,
    nothing: Term,
    top_role: Term,
    top_attribute: Term,
}

impl<'a> Normaliser<'a> {
    pub fn new(terms: &'a Terms) -> Self {
        let mut normaliser = Normaliser {
            terms,
            tables: Vec::new(),
            left_out: None,
            thing: class_term(terms, terms.iri(iri::THING)),
            nothing: class_term(terms, terms.iri(iri::NOTHING)),
            top_role: terms.iri(iri::TOP_OBJECT_PROPERTY),
            top_attribute: terms.iri(iri::TOP_DATA_PROPERTY),
        };
        normaliser.fact("top", &[normaliser.thing]);
        normaliser.fact("bottom", &[normaliser.nothing]);
        normaliser
    }

    /// Adds the facts of `axiom`, and names the construct that was left out, if any was.
    pub fn add(&mut self, axiom: &Axiom) -> Option<&'static str> {
        self.axiom(axiom.kind, &axiom.arguments);
        self.left_out.take()
    }

    /// Adds what it takes to derive that the context `subject` has `class`, if it does.
    pub fn ask(&mut self, subject: Term, class: Term) -> Option<&'static str> {
        if super::statement::is_individual(self.terms, subject) {
            self.fact("declared", &[subject]);
        } else {
            self.on_right(subject);
            self.fact("asked", &[subject]);
        }
        self.on_left(class);
        self.fact("wanted", &[class]);
        self.left_out.take()
    }

    pub fn facts(self) -> Facts {
        let mut facts = Facts::default();
        for (relation, table) in self.tables {
            match facts.table(relation) {
                Some(_) => facts.table_mut(relation, table.arity()).extend(&table),
                None => facts.set(relation, table),
            }
        }
        facts
    }

    fn fact(&mut self, relation: &'static str, row: &[Term]) {
        let known = self.tables.iter().position(|(name, _)| std::ptr::eq(*name, relation));
        let position = known.unwrap_or_else(|| {
            self.tables.push((relation, Table::new(row.len())));
            self.tables.len() - 1
        });
        self.tables[position].1.push(row);
    }

    fn leave_out(&mut self, construct: &'static str) {
        self.left_out.get_or_insert(construct);
    }

    fn build(&self, kind: Kind, arguments: &[Term]) -> Term {
        kind.of(self.terms, arguments)
    }
}

impl Axiom {
    /// The axiom's facts, and the construct that was left out of them, if any was.
    pub fn facts(&self, terms: &Terms) -> (Facts, Option<&'static str>) {
        let mut normaliser = Normaliser::new(terms);
        let left_out = normaliser.add(self);
        (normaliser.facts(), left_out)
    }
}

/// The input of `rules/el.dl` for an ontology of just these axioms.
pub fn facts_of<'a>(axioms: impl IntoIterator<Item = &'a Axiom>, terms: &Terms) -> Facts {
    let mut normaliser = Normaliser::new(terms);
    for axiom in axioms {
        normaliser.add(axiom);
    }
    normaliser.facts()
}
