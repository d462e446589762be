//! The class hierarchy, the types of individuals and the relations between them.

use rayon::prelude::*;

use super::hanging::Hanging;
use super::hierarchy::{Hierarchy, Order};
use super::{Closure, Reasoner};
use crate::datalog::{Facts, Term};
use crate::error::{Error, Result};
use crate::owl::iri::{NOTHING, OWL, RDF, RDFS, THING};
use crate::owl::{LeftOut, class_iri};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// Only the most specific classes, and the equivalent ones.
    Direct,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Classes,
    Types,
    Relations,
}

/// Entailed statements, none of which is about `owl:Thing`.
#[derive(Clone, Debug)]
pub struct Listing {
    pub topic: Topic,
    /// Triples of IRIs, in IRI order. Between classes the predicate is `rdfs:subClassOf`, or
    /// `owl:equivalentClass` both ways. An unsatisfiable class is under `owl:Nothing` alone.
    pub triples: Vec<[Term; 3]>,
    /// The classes that were placed, or the classes or properties that the triples use.
    pub vocabulary: Vec<Term>,
    /// The classes equivalent to `owl:Thing`, if the topic is classes.
    pub universal: Vec<Term>,
    pub left_out: LeftOut,
}

fn pairs<'a>(facts: &'a Facts, relation: &'a str) -> impl Iterator<Item = [Term; 2]> {
    facts.rows(relation).map(|row| [row[0], row[1]])
}

impl Reasoner<'_> {
    /// Which named class is under which.
    pub fn classify(&self, extent: Extent) -> Result<Listing> {
        let input = self.ontology.facts();
        let (thing, nothing) = (self.class(THING), self.class(NOTHING));
        let classes = input.rows("class").map(|row| row[0]).filter(|&class| class != thing);
        let order = Order::new(self.terms, classes.chain([nothing]));
        let close = |files: &[&str]| -> Result<_> {
            let closure =
                self.close(input, files, &["subclass", "universal", "doubtful", "hangs"])?;
            let hanging = Hanging::new(order.group(&order, pairs(&closure.facts, "hangs")));
            Ok(hanging.map(|hanging| (closure, hanging)))
        };
        let shortcut =
            if extent == Extent::Direct { close(&["taxonomy.dl", "trees.dl"])? } else { None };
        let (Closure { facts, left_out }, hanging) = match shortcut {
            Some(closed) => closed,
            None => close(&["taxonomy.dl"])?
                .ok_or_else(|| Error::input("the rules hang classes in a cycle"))?,
        };
        let doubtful = facts.rows("doubtful").map(|row| row[0]).filter(|&class| {
            class_iri(self.terms, class).is_some() && ![thing, nothing].contains(&class)
        });
        let further = self.suppose(input, &doubtful.collect::<Vec<_>>())?;
        let mut over = order.group(&order, pairs(&facts, "subclass").chain(further));
        let bottom = order.number(nothing).expect("it was added");
        for classes in over.iter_mut().filter(|classes| classes.binary_search(&bottom).is_ok()) {
            *classes = vec![bottom];
        }
        let hierarchy = Hierarchy(over);
        let direct = (extent == Extent::Direct).then(|| hanging.direct(&hierarchy, bottom));
        let under = self.terms.iri(&format!("{RDFS}subClassOf"));
        let equivalent = self.terms.iri(&format!("{OWL}equivalentClass"));
        let height = |class: u32| hierarchy.0[class as usize].len();
        let triples =
            triples(&order, &order, direct.as_ref().unwrap_or(&hierarchy.0), |class, over| {
                if height(class) == height(over) && hierarchy.is_under(over, class) {
                    equivalent
                } else {
                    under
                }
            });
        let mut vocabulary = order.iris;
        vocabulary.remove(bottom as usize);
        let universal = Order::new(self.terms, facts.rows("universal").map(|row| row[0])).iris;
        Ok(Listing { topic: Topic::Classes, triples, vocabulary, universal, left_out })
    }

    /// The named classes of each named individual.
    pub fn realize(&self, extent: Extent) -> Result<Listing> {
        let Closure { facts, left_out } = match extent {
            Extent::All => self.close(&self.on_demand(), &[], &["instance"])?,
            Extent::Direct => {
                self.close(&self.on_demand(), &["types.dl"], &["instance", "subtype"])?
            }
        };
        let individuals = Order::new(self.terms, facts.rows("instance").map(|row| row[0]));
        let classes = Order::new(self.terms, facts.rows("instance").map(|row| row[1]));
        let mut types = individuals.group(&classes, pairs(&facts, "instance"));
        if extent == Extent::Direct {
            // A class with an instance gains nothing from being supposed to have one.
            types =
                Hierarchy(classes.group(&classes, pairs(&facts, "subtype"))).lowest(&types, false);
        }
        let is_a = self.terms.iri(&format!("{RDF}type"));
        let triples = triples(&individuals, &classes, &types, |_, _| is_a);
        Ok(Listing {
            topic: Topic::Types,
            triples,
            vocabulary: classes.iris,
            universal: Vec::new(),
            left_out,
        })
    }

    /// The object properties that hold between named individuals.
    pub fn relations(&self) -> Result<Listing> {
        let Closure { facts, left_out } = self.close(&self.on_demand(), &[], &["related"])?;
        let top = self.terms.iri(crate::owl::iri::TOP_OBJECT_PROPERTY);
        let related = || facts.rows("related").filter(|row| row[1] != top);
        let order = Order::new(self.terms, related().flatten().copied());
        let mut triples: Vec<_> = related().map(|row| [row[0], row[1], row[2]]).collect();
        triples.par_sort_unstable_by_key(|triple| triple.map(|name| order.number(name)));
        let vocabulary = Order::new(self.terms, related().map(|row| row[1])).iris;
        Ok(Listing {
            topic: Topic::Relations,
            triples,
            vocabulary,
            universal: Vec::new(),
            left_out,
        })
    }
}

fn triples(
    subjects: &Order,
    objects: &Order,
    groups: &[Vec<u32>],
    predicate: impl Fn(u32, u32) -> Term,
) -> Vec<[Term; 3]> {
    let pairs = (0..).zip(groups).flat_map(|(from, group)| group.iter().map(move |&to| (from, to)));
    pairs
        .map(|(from, to)| {
            [subjects.iris[from as usize], predicate(from, to), objects.iris[to as usize]]
        })
        .collect()
}
