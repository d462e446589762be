//! Names and axioms in plain English, for readers who know no OWL.

use itertools::Itertools;

use super::iri::{self, local_name};
use super::literal::text_and_language;
use super::syntax::{Axiom, Kind, Node, Sort, class_iri, expression};
use super::{Vocabulary, Writer};
use crate::datalog::{Term, Value};

/// `has first name` for `hasFirstName` and `has_first_name`.
fn words(name: &str) -> String {
    let mut words = String::new();
    let padded = [' '].into_iter().chain(name.chars()).chain([' ']);
    for (before, letter, after) in padded.tuple_windows() {
        if letter.is_uppercase() && before.is_lowercase() {
            words.push(' ');
        }
        match letter {
            '_' => words.push(' '),
            _ if after.is_lowercase() => words.extend(letter.to_lowercase()),
            _ => words.push(letter),
        }
    }
    words
}

/// `an airport` for `airport`.
pub fn with_article(noun: &str) -> String {
    let is_vowel = noun.starts_with(['a', 'e', 'i', 'o', 'A', 'E', 'I', 'O']);
    format!("{} {noun}", if is_vowel { "an" } else { "a" })
}

impl Vocabulary {
    /// The label of a class or a property, or else its name as words.
    pub fn predicate_in_words(&self, predicate: Term) -> String {
        self.label(predicate).map_or_else(|| words(&self.short_name(predicate)), str::to_owned)
    }

    /// The label of an individual, or else its local name. A value is shown without its datatype.
    pub fn name_in_words(&self, name: Term) -> String {
        let terms = self.terms();
        let typed = || Node::Literal.parts(terms, name).or_else(|| Node::Opaque.parts(terms, name));
        match terms.value(name) {
            _ if let Some(label) = self.label(name) => label.to_owned(),
            Value::Iri(iri) => percent_encoding::percent_decode_str(local_name(iri))
                .decode_utf8_lossy()
                .replace('_', " "),
            _ if let Some((text, _)) = text_and_language(terms, name) => text.to_owned(),
            _ if let Some((text, _)) = typed() => terms.show(text).into_owned(),
            Value::Compound(..) => "something unnamed".to_owned(),
            _ => terms.show(name).into_owned(),
        }
    }

    /// The axiom as a clause. One that is rare in a proof stays in functional syntax, with labels.
    pub fn axiom_in_words(&self, axiom: &Axiom) -> String {
        use Kind::*;
        let (name, class) = (|x| self.name_in_words(x), |class| self.class_in_words(class));
        let role = |role| self.role_in_words(role);
        match (axiom.kind, &axiom.arguments[..]) {
            (ClassAssertion, &[c, x]) => format!("{} {}", name(x), class(c)),
            (ObjectPropertyAssertion, &[r, x, y]) => format!("{} {} {}", name(x), role(r), name(y)),
            (DataPropertyAssertion, &[p, x, v]) => {
                format!("{} {} {}", name(x), self.attribute_in_words(p), name(v))
            }
            (SameIndividual, all) => all.iter().map(|&x| name(x)).join(" is "),
            (SubClassOf, &[sub, sup]) => format!("if X {}, then X {}", class(sub), class(sup)),
            (EquivalentClasses, &[a, b]) => {
                format!("X {} exactly when X {}", class(a), class(b))
            }
            (DisjointClasses, &[a, b]) => {
                format!("if X {}, it is false that X {}", class(a), class(b))
            }
            (DisjointClasses, all) => {
                format!(
                    "at most one of these holds: X {}",
                    all.iter().map(|&c| class(c)).join(", X ")
                )
            }
            (ObjectPropertyDomain, &[r, c]) => format!("if X {} Y, then X {}", role(r), class(c)),
            (ObjectPropertyRange, &[r, c]) => format!("if X {} Y, then Y {}", role(r), class(c)),
            (DataPropertyDomain, &[p, c]) => {
                format!("if X {}, then X {}", self.attribute_in_words(p), class(c))
            }
            (TransitiveObjectProperty, &[r]) => self.chain_in_words(&[r, r], r),
            (SubObjectPropertyOf, &[sub, sup]) => match expression(self.terms(), sub) {
                Some((ObjectPropertyChain, chain)) => self.chain_in_words(&chain, sup),
                _ => self.chain_in_words(&[sub], sup),
            },
            _ => self.writer(|writer| writer.axiom(axiom)),
        }
    }

    /// What a member of the class is or does: "is a place", "goes to something that is a hub".
    fn class_in_words(&self, class: Term) -> String {
        use Kind::*;
        let terms = self.terms();
        let is_thing = |class| class_iri(terms, class).is_some_and(|c| terms.show(c) == iri::THING);
        let all =
            |parts: &[Term], between| parts.iter().map(|&c| self.class_in_words(c)).join(between);
        let (kind, parts) = expression(terms, class).unwrap_or((Class, Default::default()));
        match (kind, &parts[..]) {
            (Class, _) if is_thing(class) => "exists".to_owned(),
            (Class, _) => format!("is {}", with_article(&self.predicate_in_words(class))),
            (ObjectIntersectionOf, parts) => all(parts, " and "),
            (ObjectOneOf, &[x]) => format!("is {}", self.name_in_words(x)),
            (ObjectSomeValuesFrom, &[r, c]) if is_thing(c) => {
                format!("{} something", self.role_in_words(r))
            }
            (ObjectSomeValuesFrom, &[r, c]) => match self.class_in_words(c) {
                noun if class_iri(terms, c).is_some() => {
                    format!("{}{}", self.role_in_words(r), noun.trim_start_matches("is"))
                }
                clause => format!("{} something (that {clause})", self.role_in_words(r)),
            },
            (ObjectHasValue, &[r, x]) => {
                format!("{} {}", self.role_in_words(r), self.name_in_words(x))
            }
            (ObjectHasSelf, &[r]) => format!("{} itself", self.role_in_words(r)),
            (DataHasValue, &[p, v]) => {
                format!("{} {}", self.attribute_in_words(p), self.name_in_words(v))
            }
            (DataSomeValuesFrom, &[p, range]) => {
                format!("{} {}", self.attribute_in_words(p), self.range_in_words(range))
            }
            _ => format!("is in {}", self.writer(|writer| writer.term(class))),
        }
    }

    fn range_in_words(&self, range: Term) -> String {
        match expression(self.terms(), range) {
            None => format!("of the type {}", self.name_in_words(range)),
            Some((Kind::DataOneOf, values)) => {
                values.iter().map(|&value| self.name_in_words(value)).join(" or ")
            }
            Some((Kind::DatatypeRestriction, parts)) => {
                let limit = |(&facet, &value): (&Term, &Term)| {
                    let facet = self.name_in_words(facet);
                    let comparison = match &*facet {
                        "minInclusive" => "at least",
                        "minExclusive" => "above",
                        "maxInclusive" => "at most",
                        "maxExclusive" => "below",
                        other => other,
                    };
                    format!("{comparison} {}", self.name_in_words(value))
                };
                parts[1..].iter().tuples().map(limit).join(" and ")
            }
            Some(_) => format!("in {}", self.writer(|writer| writer.term(range))),
        }
    }

    fn attribute_in_words(&self, attribute: Term) -> String {
        let name = self.predicate_in_words(attribute);
        format!("has {}", name.strip_prefix("has ").unwrap_or(&name))
    }

    fn role_in_words(&self, role: Term) -> String {
        match expression(self.terms(), role) {
            Some((kind, _)) if kind.signature().makes == Sort::Role => {
                self.writer(|writer| writer.term(role))
            }
            _ => self.predicate_in_words(role),
        }
    }

    fn chain_in_words(&self, chain: &[Term], implied: Term) -> String {
        let variable =
            |at: usize| ["X", "Y", "Z"].get(at).map_or(format!("X{at}"), |v| (*v).into());
        let link = |(at, &role): (usize, &Term)| {
            format!("{} {} {}", variable(at), self.role_in_words(role), variable(at + 1))
        };
        let links = chain.iter().enumerate().map(link).join(" and ");
        format!("if {links}, then X {} {}", self.role_in_words(implied), variable(chain.len()))
    }

    fn writer(&self, write: impl FnOnce(Writer) -> String) -> String {
        write(Writer {
            terms: self.terms(),
            name: &|name| format!("'{}'", self.name_in_words(name)),
        })
    }
}
