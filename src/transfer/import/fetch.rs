//! Fetching from endpoints just the part of a base that the import can reach.

use itertools::Itertools;
use oxrdf::{Literal, NamedNode};
use rustc_hash::FxHashSet;

use super::knowledge::Knowledge;
use super::wanted::{Search, Wanted};
use crate::datalog::{Term, Terms, Value};
use crate::error::{Error, Result};
use crate::source::Endpoint;

/// Finds the candidates, and then describes whatever they reach until nothing is new.
pub fn fetch(endpoints: &[Endpoint], wanted: &[Wanted], knowledge: &mut Knowledge) -> Result<()> {
    let terms = knowledge.terms().clone();
    let sought = wanted.iter().filter_map(|one| sought(one, &terms)).into_group_map();
    for (property, values) in sought.into_iter().sorted_by(|a, b| terms.compare(a.0, b.0)) {
        let (property, values) = (named_node(&terms.show(property))?, values.concat());
        for endpoint in endpoints {
            endpoint.having(&property, &values)?.into_iter().for_each(|t| knowledge.keep(t, ""));
        }
    }
    let properties = knowledge.properties().sorted().map(named_node).collect::<Result<Vec<_>>>()?;
    let pins = wanted.iter().filter_map(|one| match one.search {
        Search::Pin(entity) => entity,
        _ => None,
    });
    let (mut reached, mut described) = (FxHashSet::from_iter(pins), FxHashSet::default());
    loop {
        reached.extend(knowledge.derive()?.rows("reaches").map(|row| row[1]));
        // An alignment may look at the far end of a triple before it makes a link of it.
        let ends = knowledge.triples().filter(|t| reached.contains(&t[0])).map(|t| t[2]);
        let new = reached.iter().copied().chain(ends).filter(|&node| described.insert(node));
        // What is no valid IRI cannot be written in a query.
        let iris = new.filter_map(|node| match terms.value(node) {
            Value::Iri(iri) => NamedNode::new(iri).ok(),
            _ => None,
        });
        let subjects = iris.sorted().collect_vec();
        if subjects.is_empty() {
            return Ok(());
        }
        for endpoint in endpoints {
            endpoint.about(&subjects, &properties)?.into_iter().for_each(|t| knowledge.keep(t, ""));
        }
    }
}

/// The property and the literals that find candidates. An endpoint can look up exact names only.
fn sought(wanted: &Wanted, terms: &Terms) -> Option<(Term, Vec<Literal>)> {
    let (property, values) = match &wanted.search {
        Search::Key(property, values) => (*property, values.clone()),
        Search::Name => (wanted.name_property?, wanted.names().collect()),
        Search::Pin(_) => return None,
    };
    let spellings = |value| match terms.value(value) {
        Value::Integer(n) => vec![Literal::from(n)],
        Value::Text(text) => {
            vec![Literal::from(text), Literal::new_language_tagged_literal_unchecked(text, "en")]
        }
        _ => vec![],
    };
    let values = values.into_iter().sorted_by(|&a, &b| terms.compare(a, b));
    Some((property, values.flat_map(spellings).collect()))
}

fn named_node(iri: &str) -> Result<NamedNode> {
    NamedNode::new(iri).map_err(|cause| Error::input(format!("<{iri}> is no valid IRI: {cause}")))
}
