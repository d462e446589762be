//! A query in four forms: short text, a sentence, a rule that can be read back, and SPARQL.

use std::ops::Bound;

use itertools::Itertools;

use super::query::{Atom, Conjunction, Query, Test, Variable};
use crate::datalog::{Term, Terms, Value};
use crate::owl::{self, Entity, Vocabulary};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Text,
    Sentence,
    Rule,
    Sparql,
}

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub terms: &'a Terms,
    pub vocabulary: &'a Vocabulary,
}

/// The names of the answer variables.
pub fn answer_names(arity: usize) -> Vec<String> {
    (0..arity).map(|variable| variable_name(variable, arity)).collect()
}

fn variable_name(variable: Variable, arity: usize) -> String {
    match variable.checked_sub(arity) {
        None if arity == 1 => "x".to_owned(),
        None => format!("x{}", variable + 1),
        Some(other @ 0..4) => ["y", "z", "u", "w"][other].to_owned(),
        Some(other) => format!("y{other}"),
    }
}

/// The comparisons that a pair of bounds makes: the sign, the same in words, and the limit.
fn comparisons(low: Bound<Term>, high: Bound<Term>) -> Vec<(&'static str, &'static str, Term)> {
    let sides =
        [(low, [(">=", "at least"), (">", "above")]), (high, [("<=", "at most"), ("<", "below")])];
    let comparison = |(bound, [closed, open]): (_, [(_, _); 2])| match bound {
        Bound::Included(limit) => Some((closed.0, closed.1, limit)),
        Bound::Excluded(limit) => Some((open.0, open.1, limit)),
        Bound::Unbounded => None,
    };
    sides.into_iter().filter_map(comparison).collect()
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

impl Wording<'_> {
    pub fn text(&self, query: &Query) -> String {
        self.bodies(query, Form::Text, ", ").join(" ; ")
    }

    pub fn sentence(&self, query: &Query) -> String {
        format!("Yes when {}.", self.bodies(query, Form::Sentence, ", and ").join("; or when "))
    }

    pub fn rule(&self, query: &Query, arity: usize) -> String {
        let head = format!("positive({})", answer_names(arity).join(", "));
        let rule = |body: String| match body.as_str() {
            "true" => format!("{head}."),
            _ => format!("{head} :- {body}."),
        };
        self.bodies(query, Form::Rule, ", ").into_iter().map(rule).join("\n")
    }

    pub fn sparql(&self, query: &Query, arity: usize) -> String {
        let groups = self.bodies(query, Form::Sparql, " ").join(" }\n  UNION\n  { ");
        format!(
            "SELECT DISTINCT ?{} WHERE {{\n  {{ {groups} }}\n}}",
            answer_names(arity).join(" ?")
        )
    }

    /// The atoms of `conjunction`, with `names` in place of its variables.
    pub fn instance(&self, conjunction: &Conjunction, names: &[String]) -> String {
        self.atoms(conjunction, Form::Text, names).join(", ")
    }

    pub fn name(&self, term: Term) -> String {
        self.constant(term, Form::Text)
    }

    pub fn turtle(&self, term: Term) -> String {
        self.constant(term, Form::Sparql)
    }

    pub fn name_of_predicate(&self, predicate: Term) -> String {
        self.predicate(predicate, Form::Text)
    }

    fn bodies(&self, query: &Query, form: Form, and: &str) -> Vec<String> {
        let sigil = if form == Form::Sparql { "?" } else { "" };
        let body = |conjunction: &Conjunction| {
            let name = |variable| format!("{sigil}{}", variable_name(variable, conjunction.arity));
            let names = (0..conjunction.variables()).map(name).collect_vec();
            let mut atoms = self.atoms(conjunction, form, &names);
            if form == Form::Sparql {
                let is_used =
                    |v: &Variable| conjunction.atoms.iter().any(|atom| atom.ends().contains(v));
                let free = (0..conjunction.arity).filter(|variable| !is_used(variable));
                atoms.extend(free.map(|free| format!("{} a <{}> .", names[free], owl::iri::THING)));
            }
            match form {
                Form::Sentence if atoms.is_empty() => "given any example".to_owned(),
                _ if atoms.is_empty() => "true".to_owned(),
                _ => atoms.join(and),
            }
        };
        query.disjuncts.iter().map(body).collect()
    }

    fn atoms(&self, conjunction: &Conjunction, form: Form, names: &[String]) -> Vec<String> {
        let mut values = 0;
        let mut fresh_value = || {
            values += 1;
            let sigil = if form == Form::Sparql { "?" } else { "" };
            if values == 1 { format!("{sigil}v") } else { format!("{sigil}v{values}") }
        };
        // Each variable's tests follow the link that brings it in.
        let order = |atom: &&Atom| {
            let [from, to] = atom.ends();
            (
                from.max(to),
                matches!(atom, Atom::Test(..)),
                !matches!(atom, Atom::Test(_, Test::Class(_))),
            )
        };
        let word = |&atom: &Atom| match atom {
            Atom::Link(from, property, to) => self.link(&names[from], property, &names[to], form),
            Atom::Test(variable, test) => self.test(&names[variable], test, form, &mut fresh_value),
        };
        conjunction.atoms.iter().sorted_by_key(order).map(word).collect()
    }

    fn link(&self, subject: &str, property: Term, object: &str, form: Form) -> String {
        let property = self.predicate(property, form);
        match form {
            Form::Text | Form::Rule => format!("{property}({subject}, {object})"),
            Form::Sentence => format!("{subject} {property} {object}"),
            Form::Sparql => format!("{subject} {property} {object} ."),
        }
    }

    fn test(
        &self,
        subject: &str,
        test: Test,
        form: Form,
        fresh: &mut impl FnMut() -> String,
    ) -> String {
        let predicate = self.predicate(test.predicate(), form);
        let attribute = predicate.strip_prefix("has ").unwrap_or(&predicate);
        let link = |object: &str| self.link(subject, test.predicate(), object, form);
        match (test, form) {
            (Test::Class(_), Form::Text | Form::Rule) => format!("{predicate}({subject})"),
            (Test::Class(_), Form::Sparql) => format!("{subject} a {predicate} ."),
            (Test::Class(_), Form::Sentence) => {
                format!("{subject} is {}", owl::with_article(&predicate))
            }
            (Test::LinkedTo(role, name), _) if role.inverse => {
                self.link(&self.constant(name, form), role.property, subject, form)
            }
            (Test::Equals(_, value), Form::Sentence) => {
                format!("{subject} has {attribute} {}", self.constant(value, form))
            }
            (Test::LinkedTo(_, constant) | Test::Equals(_, constant), _) => {
                link(&self.constant(constant, form))
            }
            (Test::HasValue(_), Form::Sentence) => format!("{subject} has some {attribute}"),
            (Test::HasValue(_), Form::Sparql) => link(&fresh()),
            (Test::HasValue(_), _) => link("_"),
            (Test::Within(_, low, high), _) => {
                let value = fresh();
                let mut limits = comparisons(low, high).into_iter().map(|(sign, words, limit)| {
                    let limit = self.constant(limit, form);
                    match form {
                        Form::Sentence => format!("{words} {limit}"),
                        _ => format!("{value} {sign} {limit}"),
                    }
                });
                match form {
                    Form::Sentence => format!("{subject} has {attribute} {}", limits.join(" and ")),
                    Form::Sparql => format!("{} FILTER({})", link(&value), limits.join(" && ")),
                    _ => format!("{}, {}", link(&value), limits.join(", ")),
                }
            }
        }
    }

    fn predicate(&self, predicate: Term, form: Form) -> String {
        let iri = owl::class_iri(self.terms, predicate).unwrap_or(predicate);
        let short = self.vocabulary.short_name(iri);
        let kinds = [Entity::Class, Entity::ObjectProperty, Entity::DataProperty];
        let is_known = || kinds.iter().any(|&kind| self.vocabulary.contains(kind, iri));
        match form {
            Form::Text => short,
            Form::Sentence => self.vocabulary.predicate_in_words(iri),
            Form::Rule if is_identifier(&short) && is_known() => short,
            Form::Rule | Form::Sparql => self.constant(iri, form),
        }
    }

    fn constant(&self, constant: Term, form: Form) -> String {
        match (self.terms.value(constant), form) {
            (Value::Iri(iri), Form::Sparql) => format!("<{iri}>"),
            (Value::Iri(iri), Form::Rule) => {
                let short = owl::iri::abbreviate(self.vocabulary.prefixes(), iri);
                let is_readable =
                    short.split_once(':').is_some_and(|(_, local)| is_identifier(local));
                if is_readable { short } else { format!("<{iri}>") }
            }
            (Value::Iri(_), Form::Sentence)
                if let Some(label) = self.vocabulary.label(constant) =>
            {
                label.to_owned()
            }
            // A bare number would not say which kind of thing it numbers.
            (Value::Iri(iri), _) if !owl::local_name(iri).starts_with(char::is_alphabetic) => {
                owl::iri::abbreviate(self.vocabulary.prefixes(), iri)
            }
            (Value::Iri(_), _) => self.vocabulary.short_name(constant),
            (Value::Text(text), _) => oxrdf::Literal::new_simple_literal(text).to_string(),
            (Value::Compound(..), Form::Sparql) => {
                let name = |iri| format!("<{}>", self.terms.show(iri));
                owl::Writer { terms: self.terms, name: &name }.term(constant)
            }
            (Value::Compound(_, text, _), _) => self.constant(text, form),
            _ => self.terms.show(constant).into_owned(),
        }
    }
}
