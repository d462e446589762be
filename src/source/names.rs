//! What the names in a user's rules stand for: prefixes, and the ontology's classes and properties.

use super::syntax::located;
use crate::datalog::ast::{Atom, Expr, ExprKind, Piece};
use crate::datalog::{Program, Term, Terms};
use crate::error::{Error, Result};
use crate::owl::{self, Entity, Prefixes, Vocabulary};

const PREDICATES: [Entity; 3] = [Entity::Class, Entity::ObjectProperty, Entity::DataProperty];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PredicateKind {
    Class,
    /// An object property.
    Link,
    /// A data property.
    Value,
}

impl PredicateKind {
    pub const ALL: [PredicateKind; 3] = [Self::Class, Self::Link, Self::Value];

    /// The relation that asserts it. The predicate is the second column.
    pub fn asserted(self) -> &'static str {
        ["has_type", "has_link", "has_value"][self as usize]
    }

    /// The relation that holds it once it is entailed. The predicate is the second column.
    pub fn entailed(self) -> &'static str {
        ["instance", "related", "valued"][self as usize]
    }

    /// How many arguments it takes.
    pub fn arity(self) -> usize {
        if self == Self::Class { 1 } else { 2 }
    }

    /// The columns of its relations that hold individuals.
    pub fn individuals(self) -> &'static [usize] {
        if self == Self::Link { &[0, 2] } else { &[0] }
    }

    pub(super) fn of_asserted(relation: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.asserted() == relation)
    }

    fn description(self) -> &'static str {
        ["a class", "an object property", "a data property"][self as usize]
    }
}

/// An assertion with gaps, such as `delay(d, _)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    pub kind: PredicateKind,
    /// The property's IRI, or the class term.
    pub predicate: Term,
    /// `None` stands for `_`.
    pub arguments: Vec<Option<Term>>,
}

impl Pattern {
    /// Whether a row of its kind's relation, such as `[x, p, v]`, fits.
    pub fn matches(&self, row: &[Term]) -> bool {
        let values = row.iter().take(1).chain(row.iter().skip(2));
        row.len() == self.arguments.len() + 1
            && row[1] == self.predicate
            && values.zip(&self.arguments).all(|(&value, wanted)| wanted.is_none_or(|w| w == value))
    }
}

/// An ontology's vocabulary, with the prefixes in force.
#[derive(Clone, Debug)]
pub struct Names<'a> {
    vocabulary: &'a Vocabulary,
    prefixes: Prefixes,
    terms: Terms,
}

/// Whether `name` has neither a prefix nor angle brackets.
pub(super) fn is_bare(name: &str) -> bool {
    !name.contains([':', '<'])
}

impl<'a> Names<'a> {
    /// `prefixes` replace the ontology's of the same names. If neither has a default prefix, it is
    /// the namespace of the ontology's first class or property.
    pub fn new(vocabulary: &'a Vocabulary, prefixes: &Prefixes, terms: &Terms) -> Self {
        let first = PREDICATES.iter().flat_map(|&kind| vocabulary.entities(kind)).next();
        let default = first
            .map(|&iri| terms.show(iri))
            .map(|iri| (String::new(), iri[..iri.len() - owl::local_name(&iri).len()].to_owned()));
        let standard =
            owl::iri::STANDARD_PREFIXES.map(|(name, iri)| (name.to_owned(), iri.to_owned()));
        let fallback = standard.into_iter().chain(default).collect();
        let names = Names { vocabulary, prefixes: fallback, terms: terms.clone() };
        names.with_prefixes(vocabulary.prefixes()).with_prefixes(prefixes)
    }

    /// These names, with `more` prefixes in place of any of the same names.
    pub fn with_prefixes(&self, more: &Prefixes) -> Self {
        let mut names = self.clone();
        names.prefixes.extend(more.clone());
        names
    }

    pub fn prefixes(&self) -> &Prefixes {
        &self.prefixes
    }

    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn vocabulary(&self) -> &'a Vocabulary {
        self.vocabulary
    }

    /// The IRI for `prefix:local`, `<iri>`, a full IRI, or a bare name under the default prefix.
    pub fn iri(&self, name: &str) -> Result<String> {
        if let Some(iri) = name.strip_prefix('<').and_then(|rest| rest.strip_suffix('>')) {
            return Ok(self.expand(iri).unwrap_or_else(|| iri.to_owned()));
        }
        let (prefix, local) = name.split_once(':').unwrap_or(("", name));
        match self.prefixes.get(prefix) {
            _ if local.starts_with("//") => Ok(name.to_owned()),
            Some(namespace) => Ok(format!("{namespace}{local}")),
            None => Err(Error::input(format!("the prefix `{prefix}:` is not declared"))
                .help(format!("declare it with `.prefix {prefix}: <...>`, or under [prefixes]"))
                .suggest(prefix, self.prefixes.keys().filter(|known| !known.is_empty()))),
        }
    }

    /// As [`Names::iri`], as a term.
    pub fn individual(&self, name: &str) -> Result<Term> {
        Ok(self.terms.iri(&self.iri(name)?))
    }

    /// The class term or the property that `name` stands for. A bare name is a local name.
    pub fn predicate(&self, name: &str) -> Result<(PredicateKind, Term)> {
        self.find(name, &PredicateKind::ALL)?.ok_or_else(|| {
            Error::input(format!("the ontology has no class or property `{name}`"))
                .suggest(owl::local_name(name.trim_end_matches('>')), self.local_names())
        })
    }

    /// As [`Names::predicate`], where only one kind will do.
    pub fn predicate_as(&self, kind: PredicateKind, name: &str) -> Result<Term> {
        if let Some((_, predicate)) = self.find(name, &[kind])? {
            return Ok(predicate);
        }
        let (found, needed) = (self.predicate(name)?.0.description(), kind.description());
        Err(Error::input(format!("`{name}` is {found}, but {needed} is needed here")))
    }

    /// Parses one atom, such as `Delayed(d)`. Bare arguments are names under the default prefix.
    pub fn atom(&self, text: &str) -> Result<Pattern> {
        let fault = |cause: &str| Error::input(format!("cannot read the atom `{text}`: {cause}"));
        let program = Program::parse("atom", &format!("{}.", text.trim().trim_end_matches('.')))
            .map_err(|error| fault(error.message()))?;
        let mut atom = match &program.rules[..] {
            [rule] if rule.heads.len() == 1 && rule.body.is_empty() => rule.heads[0].clone(),
            _ => return Err(fault("write just one, such as `Delayed(d)`")),
        };
        // The caller knows where the text came from.
        atom.relation.span = Default::default();
        let (kind, predicate) = self.predicate_of(&atom)?;
        let argument = |(position, value): (usize, &Expr)| {
            let is_value = kind == PredicateKind::Value && position == 1;
            Ok(Some(match (&value.kind, is_value) {
                (ExprKind::Wildcard, _) => return Ok(None),
                (ExprKind::Variable(name), false) => self.individual(name)?,
                (ExprKind::Prefixed(p, local), false) => {
                    self.individual(&format!("{p}:{local}"))?
                }
                (ExprKind::Template(pieces), false) => match &pieces[..] {
                    [Piece::Text(iri)] => self.individual(&format!("<{iri}>"))?,
                    _ => return Err(fault("it cannot have a template")),
                },
                (ExprKind::Integer(n), true) => self.terms.integer(*n),
                (ExprKind::Float(x), true) => self.terms.float(*x),
                (ExprKind::Text(text), true) => self.terms.text(text),
                (_, true) => return Err(fault("a value is a number, a text in quotes or `_`")),
                (_, false) => return Err(fault("an individual is a name or `_`")),
            }))
        };
        let arguments = atom.values().enumerate().map(argument).collect::<Result<_>>()?;
        Ok(Pattern { kind, predicate, arguments })
    }

    /// `text` with its prefix replaced, if it starts with a known one.
    pub(super) fn expand(&self, text: &str) -> Option<String> {
        let (prefix, local) = text.split_once(':').filter(|(_, rest)| !rest.starts_with("//"))?;
        Some(format!("{}{local}", self.prefixes.get(prefix)?))
    }

    pub(super) fn has_predicate(&self, name: &str) -> bool {
        !matches!(self.find(name, &PredicateKind::ALL), Ok(None))
    }

    pub(super) fn local_names(&self) -> impl Iterator<Item = &str> {
        self.vocabulary.local_names(&PREDICATES)
    }

    /// The predicate of `atom`. The number of arguments tells a class from a property of its name.
    pub(super) fn predicate_of(&self, atom: &Atom) -> Result<(PredicateKind, Term)> {
        let (name, span, given) = (&atom.relation.text, &atom.relation.span, atom.arguments.len());
        if atom.arguments.iter().any(|argument| argument.column.is_some()) {
            return Err(span.error(format!("`{name}` has no named columns")));
        }
        let fitting: Vec<_> =
            PredicateKind::ALL.into_iter().filter(|k| k.arity() == given).collect();
        if let Some(found) = located(self.find(name, &fitting), span)? {
            return Ok(found);
        }
        let (kind, _) = located(self.predicate(name), span)?;
        let (what, arity) = (kind.description(), kind.arity());
        Err(span
            .error(format!("`{name}` is {what}, whose number of arguments is {arity}, not {given}"))
            .help("a helper relation of the same name needs a `.decl`"))
    }

    /// The kind of `atom`, and its arguments with the predicate as the second.
    pub(super) fn assertion(&self, atom: &Atom) -> Result<(PredicateKind, Vec<Expr>)> {
        let (kind, predicate) = self.predicate_of(atom)?;
        let mut values: Vec<_> = atom.values().cloned().collect();
        values.insert(1, Expr::new(ExprKind::Term(predicate), &atom.relation.span));
        Ok((kind, values))
    }

    fn find(&self, name: &str, kinds: &[PredicateKind]) -> Result<Option<(PredicateKind, Term)>> {
        let entities: Vec<_> = kinds.iter().map(|&kind| PREDICATES[kind as usize]).collect();
        let found = if is_bare(name) {
            self.vocabulary.lookup(name, &entities)?
        } else {
            let iri = self.individual(name)?;
            entities.into_iter().find(|&e| self.vocabulary.contains(e, iri)).map(|e| (e, iri))
        };
        Ok(found.map(|(entity, iri)| match entity {
            Entity::Class => (PredicateKind::Class, owl::class_term(&self.terms, iri)),
            Entity::ObjectProperty => (PredicateKind::Link, iri),
            _ => (PredicateKind::Value, iri),
        }))
    }
}
