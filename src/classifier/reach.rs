//! Which queries give the same answer on the whole model as on each border. See `rules/reach.dl`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::query::{Atom, Conjunction, Role, Test, Variable};
use crate::datalog::{Facts, Term, Terms};

/// A distance that is beyond every radius.
const FAR: usize = usize::MAX;
const PLACES: [&str; 2] = ["example", "other"];

/// Distances by predicate: from an individual of the tuple, and from any other.
type Distances = FxHashMap<Role, [Option<usize>; 2]>;

/// The default allows every query, as is right where each border has a model of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    radius: usize,
    needs: Distances,
    moves: Distances,
}

/// For each variable, the outermost layer that its rows can be in, and whether it is an answer.
pub struct Depths {
    arity: usize,
    layers: Vec<usize>,
}

impl Reach {
    /// Reads the outputs of `rules/reach.dl`.
    pub(super) fn read(facts: &Facts, radius: usize, terms: &Terms) -> Self {
        let distances = |forward: &str, back: &str| {
            let mut distances = Distances::default();
            for (relation, inverse) in [(forward, false), (back, true)] {
                for row in facts.rows(relation) {
                    let known = distances.entry(Role { property: row[0], inverse }).or_default();
                    let known = &mut known[usize::from(terms.show(row[1]) != PLACES[0])];
                    *known = row[2].as_index().max(*known);
                }
            }
            distances
        };
        Reach {
            radius,
            needs: distances("needs", "needs_back"),
            moves: distances("moves", "moves_back"),
        }
    }

    pub fn depths(&self, query: &Conjunction) -> Depths {
        let mut depths = Depths { arity: query.arity, layers: vec![FAR; query.variables()] };
        depths.layers[..query.arity].fill(0);
        for _ in query.arity..depths.layers.len() {
            for (atom, from) in
                query.atoms.iter().flat_map(|atom| atom.ends().map(|end| (atom, end)))
            {
                if let Some((role, to)) = atom.leaving(from) {
                    let layer =
                        depths.beyond(from, role, &self.moves).unwrap_or(depths.layers[from]);
                    depths.layers[to] = depths.layers[to].min(layer);
                }
            }
        }
        depths
    }

    /// Whether every fact that could match `atom` rests on rows within the border.
    pub fn allows(&self, depths: &Depths, atom: Atom) -> bool {
        let within = |variable: Variable, role| {
            variable < depths.layers.len()
                && depths
                    .beyond(variable, role, &self.needs)
                    .is_none_or(|layer| layer <= self.radius)
        };
        match atom {
            Atom::Test(variable, Test::LinkedTo(role, _)) => within(variable, role),
            Atom::Test(variable, test) => within(variable, Role::forward(test.predicate())),
            Atom::Link(from, property, to) => {
                let role = Role::forward(property);
                within(from, role) || within(to, role.reversed())
            }
        }
    }

    pub fn allows_all(&self, query: &Conjunction) -> bool {
        let depths = self.depths(query);
        query.atoms.iter().all(|&atom| self.allows(&depths, atom))
    }
}

impl Depths {
    fn beyond(&self, variable: Variable, role: Role, distances: &Distances) -> Option<usize> {
        let distance = distances.get(&role)?[usize::from(variable >= self.arity)]?;
        Some(self.layers[variable].saturating_add(distance))
    }
}

/// Measures the inputs of `rules/reach.dl` on the assertions and the rows that they rest on.
pub(super) struct Survey<'a> {
    neighbours: &'a Facts,
    examples: FxHashSet<Term>,
    far: usize,
    /// The longest distance for each relation, predicate and place.
    longest: FxHashMap<(&'static str, Term, usize), usize>,
}

impl<'a> Survey<'a> {
    pub fn new(neighbours: &'a Facts, examples: &[Term], radius: usize) -> Self {
        let examples = examples.iter().copied().collect();
        Survey { neighbours, examples, far: radius + 1, longest: FxHashMap::default() }
    }

    /// Notes an assertion that rests on `rows`, or on rows unknown.
    pub fn add(
        &mut self,
        subject: Term,
        predicate: Term,
        object: Option<Term>,
        rows: Option<&[Term]>,
    ) {
        self.look_from(subject, predicate, object, rows, ["needs", "moves"]);
        if let Some(object) = object {
            self.look_from(object, predicate, Some(subject), rows, ["needs_back", "moves_back"]);
        }
    }

    fn look_from(
        &mut self,
        individual: Term,
        predicate: Term,
        other: Option<Term>,
        rows: Option<&[Term]>,
        [needs, moves]: [&'static str; 2],
    ) {
        for place in usize::from(!self.examples.contains(&individual))..PLACES.len() {
            let layers = rows.map(|rows| self.layers(individual, place == 0, rows));
            let need = layers.as_ref().map_or(Some(FAR), |layers| layers.iter().copied().max());
            let step = other.map(|other| {
                let layered = rows.into_iter().flatten().zip(layers.iter().flatten());
                let holding =
                    layered.filter(|(row, _)| self.neighbours.contains("holds", &[**row, other]));
                holding.map(|(_, layer)| layer.saturating_add(1)).min().unwrap_or(FAR)
            });
            for (relation, distance) in [(needs, need), (moves, step)] {
                if let Some(distance) = distance {
                    let longest = self.longest.entry((relation, predicate, place)).or_default();
                    *longest = distance.min(self.far).max(*longest);
                }
            }
        }
    }

    /// The layer of each of `rows`, going out from `individual` through these rows alone.
    fn layers(
        &self,
        individual: Term,
        is_example: bool,
        rows: &[Term],
    ) -> smallvec::SmallVec<usize, 4> {
        let leads = |constant, row| self.neighbours.contains("leads", &[constant, row]);
        let first = |&row: &Term| match is_example {
            true => self.neighbours.contains("holds", &[row, individual]),
            false => leads(individual, row),
        };
        let mut layers: smallvec::SmallVec<_, _> =
            rows.iter().map(|row| if first(row) { 0 } else { FAR }).collect();
        for layer in 1..rows.len() {
            for (from, to) in itertools::iproduct!(0..rows.len(), 0..rows.len()) {
                if layers[from] == layer - 1
                    && layers[to] == FAR
                    && self
                        .neighbours
                        .with_prefix("holds", &[rows[from]])
                        .any(|held| leads(held[1], rows[to]))
                {
                    layers[to] = layer;
                }
            }
        }
        layers
    }

    pub fn into_facts(self, terms: &Terms) -> Facts {
        let mut facts = Facts::default();
        facts.insert("far", &[Term::index(self.far)]);
        for ((relation, predicate, place), distance) in self.longest {
            facts.insert(relation, &[predicate, terms.text(PLACES[place]), Term::index(distance)]);
        }
        facts
    }
}
