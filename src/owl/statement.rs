//! The way back from the facts of `rules/el.dl` to OWL.

use super::syntax::{Axiom, Kind, Node, Sort, class_term, expression};
use super::write::Writer;
use super::{Vocabulary, iri};
use crate::datalog::{PAIR, Term, Terms, Value, describe};

pub(super) fn is_individual(terms: &Terms, context: Term) -> bool {
    matches!(terms.value(context), Value::Iri(_)) || Node::Blank.parts(terms, context).is_some()
}

/// Whether only the rules or the normal form know the term.
fn is_made_up(terms: &Terms, term: Term) -> bool {
    match terms.value(term) {
        Value::Compound(kind, only, _) if kind == Kind::ObjectOneOf as u8 => {
            is_made_up(terms, only)
        }
        Value::Compound(kind, ..) => kind == PAIR || kind == Node::Fresh as u8,
        _ => false,
    }
}

/// The class that a context stands for.
pub(super) fn as_class(terms: &Terms, context: Term) -> Term {
    use Kind::*;
    match Node::Witness.parts(terms, context) {
        Some((role, filler)) => {
            let thing = class_term(terms, terms.iri(iri::THING));
            let reached =
                ObjectSomeValuesFrom.of(terms, &[ObjectInverseOf.of(terms, &[role]), thing]);
            ObjectIntersectionOf.of(terms, &[filler, reached])
        }
        None if is_individual(terms, context) => ObjectOneOf.of(terms, &[context]),
        None => context,
    }
}

/// Any term of a derived fact, with short names.
pub fn show_derived(terms: &Terms, vocabulary: &Vocabulary, term: Term) -> String {
    let show = |term| show_derived(terms, vocabulary, term);
    match terms.value(term) {
        Value::Compound(kind, a, b) if kind == PAIR => format!("pair({}, {})", show(a), show(b)),
        Value::Compound(..) => {
            let term = if is_individual(terms, term) { term } else { as_class(terms, term) };
            Writer { terms, name: &|name| vocabulary.short_name(name) }.term(term)
        }
        Value::Iri(_) => vocabulary.short_name(term),
        _ => describe(terms, term),
    }
}

/// What a derived fact says, if an axiom can say it and it is more than that a class is itself.
pub fn statement(terms: &Terms, relation: &str, row: &[Term]) -> Option<Axiom> {
    use Kind::*;
    if row.iter().any(|&term| is_made_up(terms, term)) {
        return None;
    }
    let [thing, nothing] =
        [iri::THING, iri::NOTHING].map(|name| class_term(terms, terms.iri(name)));
    let class = |context| as_class(terms, context);
    let is_a = |context, class| match is_individual(terms, context) {
        true => Axiom::new(ClassAssertion, &[class, context]),
        false => Axiom::new(SubClassOf, &[as_class(terms, context), class]),
    };
    // The beginning of a long chain is a role only to the rules.
    let some = |mut role, context| {
        let mut filler = class(context);
        while let Some((ObjectPropertyChain, parts)) = expression(terms, role) {
            (role, filler) = (parts[0], ObjectSomeValuesFrom.of(terms, &[parts[1], filler]));
        }
        ObjectSomeValuesFrom.of(terms, &[role, filler])
    };
    let is_range = |datum| {
        matches!(terms.value(datum), Value::Iri(_))
            || expression(terms, datum).is_some_and(|(kind, _)| kind.fits(Sort::Range))
    };
    let individuals = |x, y| is_individual(terms, x) && is_individual(terms, y);
    let is_simple = |role| expression(terms, role).is_none();
    Some(match (relation, row) {
        ("subsumer", &[x, c]) if class(x) == class(c) => return None,
        ("propagates", &[y, r, e]) if some(r, y) == e => return None,
        ("subsumer", &[x, c]) => is_a(x, class(c)),
        ("link" | "trail", &[x, r, y]) if individuals(x, y) && is_simple(r) => {
            Axiom::new(ObjectPropertyAssertion, &[r, x, y])
        }
        ("link" | "trail", &[x, r, y]) => is_a(x, some(r, y)),
        ("propagates", &[y, r, e]) => Axiom::new(SubClassOf, &[some(r, y), class(e)]),
        ("continues", &[y, r, t, z]) => Axiom::new(SubClassOf, &[some(r, y), some(t, z)]),
        ("within", &[x, y]) if individuals(x, y) => Axiom::new(SameIndividual, &[x, y]),
        ("within", &[x, y]) => is_a(x, class(y)),
        ("loop", &[x, r]) => is_a(x, ObjectHasSelf.of(terms, &[r])),
        ("datum", &[x, p, d]) if is_range(d) => is_a(x, DataSomeValuesFrom.of(terms, &[p, d])),
        ("datum", &[x, p, v]) => is_a(x, DataHasValue.of(terms, &[p, v])),
        ("assumed", &[c]) => is_a(thing, some(terms.iri(iri::TOP_OBJECT_PROPERTY), c)),
        ("inconsistent", _) => is_a(thing, nothing),
        _ => return None,
    })
}
