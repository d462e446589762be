//! Unions of conjunctive queries.
//!
//! The first `arity` variables are the answer variables. Every other variable is linked to one of
//! them, directly or not. A comparison of a property's value with constants is one atom.

use std::hash::BuildHasher;
use std::ops::Bound;

use rustc_hash::FxBuildHasher;

use crate::datalog::Term;

pub type Variable = usize;

/// An object property, read forwards or backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Role {
    pub property: Term,
    pub inverse: bool,
}

impl Role {
    pub fn forward(property: Term) -> Self {
        Role { property, inverse: false }
    }

    pub fn reversed(self) -> Self {
        Role { inverse: !self.inverse, ..self }
    }
}

/// Something that is true or false of one individual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Class(Term),
    /// It is linked to this named individual.
    LinkedTo(Role, Term),
    /// It has some value of this data property.
    HasValue(Term),
    Equals(Term, Term),
    /// It has a number within these bounds as a value of this data property.
    Within(Term, Bound<Term>, Bound<Term>),
}

impl Test {
    /// The class or the property.
    pub fn predicate(self) -> Term {
        match self {
            Test::LinkedTo(role, _) => role.property,
            Test::Class(predicate)
            | Test::HasValue(predicate)
            | Test::Equals(predicate, _)
            | Test::Within(predicate, ..) => predicate,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Test(Variable, Test),
    /// Subject, property and object.
    Link(Variable, Term, Variable),
}

impl Atom {
    pub fn link(from: Variable, role: Role, to: Variable) -> Self {
        let (subject, object) = if role.inverse { (to, from) } else { (from, to) };
        Atom::Link(subject, role.property, object)
    }

    /// If this links `variable`, the role as seen from there and the other end.
    pub fn leaving(self, variable: Variable) -> Option<(Role, Variable)> {
        match self {
            Atom::Link(from, property, to) if from == variable => {
                Some((Role::forward(property), to))
            }
            Atom::Link(from, property, to) if to == variable => {
                Some((Role::forward(property).reversed(), from))
            }
            _ => None,
        }
    }

    /// The variables at its two ends, which are the same for a test.
    pub fn ends(self) -> [Variable; 2] {
        match self {
            Atom::Test(variable, _) => [variable; 2],
            Atom::Link(from, _, to) => [from, to],
        }
    }

    pub fn renamed(self, rename: impl Fn(Variable) -> Variable) -> Self {
        match self {
            Atom::Test(variable, test) => Atom::Test(rename(variable), test),
            Atom::Link(from, property, to) => Atom::Link(rename(from), property, rename(to)),
        }
    }

    /// Whether it names an individual or a value, and so could serve to list examples.
    pub fn has_constant(self) -> bool {
        matches!(self, Atom::Test(_, Test::LinkedTo(..) | Test::Equals(..)))
    }
}

/// A conjunctive query. With no atoms it matches everything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Conjunction {
    pub arity: usize,
    pub atoms: Vec<Atom>,
}

impl Conjunction {
    pub fn everything(arity: usize) -> Self {
        Conjunction { arity, atoms: Vec::new() }
    }

    pub fn variables(&self) -> usize {
        let used = self.atoms.iter().flat_map(|atom| atom.ends());
        used.map(|variable| variable + 1).fold(self.arity, usize::max)
    }

    pub fn with(&self, atom: Atom) -> Self {
        Conjunction { arity: self.arity, atoms: [&self.atoms[..], &[atom]].concat() }
    }

    /// Whether it is a tree whose links all point away from the answer variables, like an EL class.
    pub fn is_tree(&self) -> bool {
        let mut parents = vec![0; self.variables()];
        for atom in &self.atoms {
            match *atom {
                Atom::Link(_, _, object) => parents[object] += 1,
                Atom::Test(_, Test::LinkedTo(role, _)) if role.inverse => return false,
                Atom::Test(..) => {}
            }
        }
        parents.iter().enumerate().all(|(variable, &n)| n == usize::from(variable >= self.arity))
    }

    /// The same query with its atoms and variables in a standard order, to spot repeats.
    ///
    /// Equal keys mean equal queries. The converse fails only for some symmetric cycles.
    pub fn key(&self) -> Vec<Atom> {
        let variables = self.variables();
        let mut colours: Vec<usize> = (0..variables).map(|v| v.min(self.arity)).collect();
        for _ in self.arity..variables {
            let mut refined = colours.clone();
            for atom in &self.atoms {
                let coloured = atom.renamed(|variable| colours[variable]);
                for (end, variable) in atom.ends().into_iter().enumerate() {
                    let hash = std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new()
                        .hash_one((end, coloured));
                    refined[variable] = refined[variable].wrapping_add(hash as usize);
                }
            }
            colours = refined;
        }
        let mut order: Vec<Variable> = (0..variables).collect();
        order[self.arity..].sort_by_key(|&variable| colours[variable]);
        let mut renaming = vec![0; variables];
        order.into_iter().enumerate().for_each(|(new, old)| renaming[old] = new);
        let mut atoms: Vec<Atom> =
            self.atoms.iter().map(|atom| atom.renamed(|variable| renaming[variable])).collect();
        atoms.sort_unstable_by_key(|atom| FxBuildHasher.hash_one(atom));
        atoms
    }
}

/// A union of conjunctive queries of one arity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    pub disjuncts: Vec<Conjunction>,
}

impl Query {
    pub fn atoms(&self) -> usize {
        self.disjuncts.iter().map(|disjunct| disjunct.atoms.len()).sum()
    }
}
