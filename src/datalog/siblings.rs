//! Closing many sibling worlds that are much alike, as one.
//!
//! Each fact is held once, with the set of the worlds that have it. A rule gives its head the worlds
//! that its two changing premises share. So a fact that many worlds have is derived once, and no
//! fact crosses between worlds.
//!
//! The executor does the joins: one round of all the rules is a plan of its own, in which a fact
//! carries the place of its set as a further column.

use std::borrow::Cow;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::clause::{Clause, Clauses, Pattern, Relation, RelationId, Slot, Step};
use super::limits::Allowance;
use super::{Engine, Facts, Plan, Table, Term, Terms, WorldSet};
use crate::error::Result;

/// A join tries facts of different worlds in vain, and that grows as the square of their number.
/// Once a relation that is joined with a changing one has more facts than this, the worlds are cut
/// into bands, and only facts of one band meet.
const MAX_PAIRED: usize = 512;
const BAND: usize = 128;

/// The innermost level of some [`Worlds`](super::Worlds), planned for worlds that share most facts.
#[derive(Clone, Debug)]
pub struct Siblings {
    round: Plan,
    relations: Vec<Changing>,
}

/// A relation that the worlds change, and its three parts in a round.
#[derive(Clone, Debug)]
struct Changing {
    name: String,
    arity: usize,
    /// Whether some rule joins it with a changing relation.
    is_paired: bool,
    /// Input: the facts that gained worlds in the last round, with their places.
    recent: String,
    /// Input: all its facts, with their places.
    all: String,
    /// Output: each fact derived, with the places of its first and last changing premise.
    found: String,
}

/// The children of one parent world, as facts are added to them.
pub struct Family<'a> {
    siblings: &'a Siblings,
    /// The parent's own world columns.
    ancestors: &'a [Term],
    /// The parent's facts, and the inputs of the next round.
    facts: Facts,
    /// For each relation, the place of each fact's set, and the facts that have just gained worlds.
    /// A fact has its band where it would have its world.
    places: Vec<FxHashMap<SmallVec<Term, 6>, usize>>,
    recent: Vec<Table>,
    sets: Vec<WorldSet>,
    is_banded: bool,
}

impl Siblings {
    /// `changes` says which relations are the innermost level's.
    pub(super) fn new(
        worlds: &Clauses,
        changes: impl Fn(RelationId) -> bool,
        terms: &Terms,
    ) -> Siblings {
        let given =
            |relation: &Relation| Relation { is_input: true, is_output: false, ..relation.clone() };
        let mut round = Clauses::default();
        round.relations.extend(worlds.relations.iter().map(given));
        let clauses = || worlds.clauses.iter().filter(|clause| changes(clause.head.relation));
        let changing = |clause: &Clause| {
            let read = clause.steps.iter().filter_map(Step::pattern);
            read.filter(|pattern| changes(pattern.relation)).cloned().collect_vec()
        };
        let pairs = clauses().map(changing).filter(|premises| premises.len() == 2);
        let paired = pairs.flatten().map(|pattern| pattern.relation).collect_vec();
        let (mut relations, mut parts) = (Vec::new(), FxHashMap::default());
        for (id, Relation { name, arity, .. }) in worlds.relations.iter().enumerate() {
            if changes(id) {
                let [recent, all, found] =
                    ["recent", "all", "found"].map(|part| format!("{name} {part}"));
                let mut part = |name: &str, places: usize| {
                    round.add(Relation {
                        name: name.to_owned(),
                        arity: arity + places,
                        is_input: places == 1,
                        is_output: places == 2,
                        ..Relation::default()
                    })
                };
                parts.insert(id, [part(&recent, 1), part(&all, 1), part(&found, 2)]);
                let (name, arity, is_paired) = (name.clone(), *arity, paired.contains(&id));
                relations.push(Changing { name, arity, is_paired, recent, all, found });
            }
        }

        for clause in clauses() {
            let part = |pattern: &Pattern, part: usize, places: &[Slot]| Pattern {
                relation: parts[&pattern.relation][part],
                slots: [&pattern.slots, places].concat(),
            };
            let places = [0, 1].map(|step| Slot::Variable(clause.variable_count() + step));
            let changing = changing(clause);
            // Either premise may be the recent one.
            for order in changing.iter().permutations(changing.len()) {
                let premises = order.iter().enumerate();
                let premises = premises.map(|(at, p)| Step::Join(part(p, at, &places[at..=at])));
                let steps = premises.chain(clause.steps[order.len()..].iter().cloned()).collect();
                let head = part(&clause.head, 2, &[places[0], places[order.len() - 1]]);
                round.clauses.push(Clause { head, steps, ..clause.clone() });
            }
        }
        Siblings { round: Plan::of_clauses(round, terms), relations }
    }

    /// The children, empty so far, of the world `ancestors` in the closed `parent`.
    pub fn under<'a>(&'a self, parent: &Facts, ancestors: &'a [Term]) -> Family<'a> {
        Family {
            siblings: self,
            ancestors,
            facts: parent.clone(),
            places: vec![FxHashMap::default(); self.relations.len()],
            recent: self.relations.iter().map(|relation| Table::new(relation.arity + 1)).collect(),
            sets: Vec::new(),
            is_banded: false,
        }
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.relations.iter().position(|relation| relation.name == name)
    }
}

impl Family<'_> {
    /// Adds rows of an input relation to their worlds. What follows waits for [`Family::close`].
    pub fn add<'r>(&mut self, input: &str, rows: impl Iterator<Item = (&'r [Term], WorldSet)>) {
        let name = super::worlds::input_name(input, self.ancestors.len() + 1);
        let Some(relation) = self.siblings.position(&name) else { return };
        let mut fact = [self.ancestors, &[Term::ZERO]].concat();
        for (row, worlds) in rows {
            fact.splice(self.ancestors.len() + 1.., row.iter().copied());
            self.mark_in_bands(relation, &mut fact, worlds);
        }
    }

    /// Derives all that follows from what has been added.
    pub fn close(&mut self) -> Result<()> {
        let Siblings { round, relations } = self.siblings;
        let allowance = Allowance::new(Instant::now(), true);
        for number in 0.. {
            let mut sizes = relations.iter().zip(&self.places);
            if !self.is_banded && sizes.any(|(r, facts)| r.is_paired && facts.len() > MAX_PAIRED) {
                self.cut_into_bands();
            }
            let Some(inputs) = self.next_inputs() else { break };
            let found = round.run(&inputs, Engine::Batch)?;
            allowance.check_round(number).map_err(|cause| round.fault(&found, &cause))?;
            for (at, Changing { arity, found: name, .. }) in relations.iter().enumerate() {
                for (fact, premises) in &found.rows(name).chunk_by(|row| &row[..*arity]) {
                    let mut worlds = WorldSet::default();
                    premises.for_each(|row| _ = worlds.absorb(&self.shared(&row[*arity..])));
                    self.mark(at, fact, worlds);
                }
            }
        }
        Ok(())
    }

    /// The rows of `relation` that the parent lacks, with their worlds. A row may come more than
    /// once, each time with later worlds.
    pub fn rows(&self, relation: &str) -> impl Iterator<Item = (&[Term], &WorldSet)> + use<'_> {
        let level = self.ancestors.len() + 1;
        let twin = self.siblings.position(&super::worlds::twin_name(relation, level));
        let rows = twin.map(|at| self.facts.rows(&self.siblings.relations[at].all));
        let rows = rows.into_iter().flatten().filter_map(<[Term]>::split_last);
        rows.map(move |(place, fact)| (&fact[level..], self.set(*place)))
    }

    /// What the next round reads, unless no fact has gained a world.
    fn next_inputs(&mut self) -> Option<Facts> {
        let mut inputs = Facts::default();
        for (relation, table) in self.siblings.relations.iter().zip(&mut self.recent) {
            if !table.is_empty() {
                let recent = std::mem::replace(table, Table::new(table.arity()));
                self.facts.table_mut(&relation.all, recent.arity()).extend(&recent);
                inputs.set(&relation.recent, recent);
            }
        }
        (!inputs.is_empty()).then(|| {
            inputs.merge(&self.facts);
            inputs
        })
    }

    fn set(&self, place: Term) -> &WorldSet {
        &self.sets[place.as_index().expect("a place is an index")]
    }

    /// The worlds that have both premises, which may be one.
    fn shared(&self, places: &[Term]) -> Cow<'_, WorldSet> {
        match places[0] == places[1] {
            true => Cow::Borrowed(self.set(places[0])),
            false => Cow::Owned(self.set(places[0]).among(self.set(places[1]))),
        }
    }

    fn cut_into_bands(&mut self) {
        let mut whole = std::mem::take(&mut self.sets);
        self.is_banded = true;
        for (at, relation) in self.siblings.relations.iter().enumerate() {
            self.facts.remove(&relation.all);
            self.recent[at] = Table::new(relation.arity + 1);
            for (mut fact, place) in std::mem::take(&mut self.places[at]) {
                self.mark_in_bands(at, &mut fact, std::mem::take(&mut whole[place]));
            }
        }
    }

    fn mark_in_bands(&mut self, relation: usize, fact: &mut [Term], worlds: WorldSet) {
        if !self.is_banded {
            return self.mark(relation, fact, worlds);
        }
        for (band, worlds) in worlds.bands(BAND) {
            fact[self.ancestors.len()] = Term::index(band);
            self.mark(relation, fact, worlds);
        }
    }

    fn mark(&mut self, relation: usize, fact: &[Term], worlds: WorldSet) {
        let mut row = SmallVec::<Term, 6>::from(fact);
        let place = match self.places[relation].get(fact) {
            Some(&place) if self.sets[place].absorb(&worlds) => place,
            None if !worlds.is_empty() => {
                self.places[relation].insert(row.clone(), self.sets.len());
                self.sets.push(worlds);
                self.sets.len() - 1
            }
            _ => return,
        };
        row.push(Term::index(place));
        self.recent[relation].push(&row);
    }
}

impl Plan {
    /// The error for a round past a limit, at a rule that may have `found` some of its facts.
    fn fault(&self, found: &Facts, cause: &str) -> crate::Error {
        let clauses = self.0.strata.iter().flat_map(|stratum| &stratum.clauses);
        let is_busy = |clause: &Clause| found.len(&self.0.relations[clause.head.relation].name) > 0;
        let busiest = clauses.max_by_key(|clause| (is_busy(clause), clause.computes_values()));
        busiest.map(|clause| clause.span.clone()).unwrap_or_default().fault(cause)
    }
}
