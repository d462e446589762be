//! The structure of OWL 2, as one table of constructors that readers and writers follow.
//!
//! An expression is a compound [`Term`], so it has the same name wherever it is written.
//! Properties, datatypes and named individuals are plain IRIs. A named class wraps its IRI, which
//! keeps it apart from an individual of the same name.

use smallvec::SmallVec;

use crate::datalog::{Term, Terms, Value};

/// What may stand in one position of a constructor, or what the constructor makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Axiom,
    Class,
    /// An object property or its inverse.
    Role,
    /// A role or a chain of roles.
    Chain,
    /// A data property.
    Attribute,
    Individual,
    Range,
    Literal,
    Count,
    Iri,
    /// The two bracketed lists of a key.
    Roles,
    Attributes,
    /// What a `Declaration` declares.
    Entity,
}

impl Sort {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Sort::Axiom => "an axiom",
            Sort::Class => "a class",
            Sort::Role | Sort::Chain | Sort::Roles => "an object property",
            Sort::Attribute | Sort::Attributes => "a data property",
            Sort::Individual => "an individual",
            Sort::Range => "a data range",
            Sort::Literal => "a literal",
            Sort::Count => "a count",
            Sort::Iri | Sort::Entity => "an IRI",
        }
    }
}

/// The arguments of a constructor: `required`, and then `further` up to `repeats` times.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub makes: Sort,
    required: &'static [Sort],
    further: &'static [Sort],
    repeats: usize,
}

impl Signature {
    /// The sort of the argument at `position`, if there can be one.
    pub fn sort(&self, position: usize) -> Option<Sort> {
        let Some(extra) = position.checked_sub(self.required.len()) else {
            return Some(self.required[position]);
        };
        (extra.checked_div(self.further.len())? < self.repeats)
            .then(|| self.further[extra % self.further.len()])
    }

    /// Whether `count` arguments leave nothing missing.
    pub fn is_complete(&self, count: usize) -> bool {
        let extra = count.checked_sub(self.required.len());
        extra.is_some_and(|extra| extra.is_multiple_of(self.further.len().max(1)))
    }
}

const ANY: usize = usize::MAX;

macro_rules! constructors {
    ($($makes:ident: $($name:ident($($required:ident)* $(, $repeats:tt of $($further:ident)+)?))+;)+) => {
        /// A constructor, named as in the functional syntax. An axiom whose kind is an entity,
        /// such as [`Kind::Class`], is a declaration.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($($name,)+)+ }

        impl Kind {
            pub(crate) const ALL: &[Kind] = &[$($(Kind::$name,)+)+];

            pub fn name(self) -> &'static str {
                match self { $($(Kind::$name => stringify!($name),)+)+ }
            }

            pub fn from_name(name: &str) -> Option<Kind> {
                match name { $($(stringify!($name) => Some(Kind::$name),)+)+ _ => None }
            }

            pub fn signature(self) -> &'static Signature {
                match self { $($(Kind::$name => &Signature {
                    makes: Sort::$makes,
                    required: &[$(Sort::$required),*],
                    further: &[$($(Sort::$further),+)?],
                    repeats: 0 $(| $repeats)?,
                },)+)+ }
            }
        }
    };
}

constructors! {
    Entity: Class(Class) ObjectProperty(Role) DataProperty(Attribute) NamedIndividual(Individual)
        Datatype(Iri) AnnotationProperty(Iri);
    Class: ObjectIntersectionOf(Class, ANY of Class) ObjectUnionOf(Class, ANY of Class)
        ObjectComplementOf(Class) ObjectOneOf(Individual, ANY of Individual)
        ObjectSomeValuesFrom(Role Class) ObjectAllValuesFrom(Role Class)
        ObjectHasValue(Role Individual) ObjectHasSelf(Role)
        ObjectMinCardinality(Count Role, 1 of Class) ObjectMaxCardinality(Count Role, 1 of Class)
        ObjectExactCardinality(Count Role, 1 of Class)
        DataSomeValuesFrom(Attribute Range) DataAllValuesFrom(Attribute Range)
        DataHasValue(Attribute Literal) DataMinCardinality(Count Attribute, 1 of Range)
        DataMaxCardinality(Count Attribute, 1 of Range)
        DataExactCardinality(Count Attribute, 1 of Range);
    Role: ObjectInverseOf(Role);
    Chain: ObjectPropertyChain(Role, ANY of Role);
    Roles: Roles(, ANY of Role);
    Attributes: Attributes(, ANY of Attribute);
    Range: DataIntersectionOf(Range, ANY of Range) DataUnionOf(Range, ANY of Range)
        DataComplementOf(Range) DataOneOf(Literal, ANY of Literal)
        DatatypeRestriction(Range Iri Literal, ANY of Iri Literal);
    Axiom: SubClassOf(Class Class) EquivalentClasses(Class, ANY of Class)
        DisjointClasses(Class, ANY of Class) DisjointUnion(Class Class, ANY of Class)
        SubObjectPropertyOf(Chain Role) EquivalentObjectProperties(Role, ANY of Role)
        DisjointObjectProperties(Role, ANY of Role) InverseObjectProperties(Role Role)
        ObjectPropertyDomain(Role Class) ObjectPropertyRange(Role Class)
        FunctionalObjectProperty(Role) InverseFunctionalObjectProperty(Role)
        ReflexiveObjectProperty(Role) IrreflexiveObjectProperty(Role)
        SymmetricObjectProperty(Role) AsymmetricObjectProperty(Role) TransitiveObjectProperty(Role)
        SubDataPropertyOf(Attribute Attribute) EquivalentDataProperties(Attribute, ANY of Attribute)
        DisjointDataProperties(Attribute, ANY of Attribute) DataPropertyDomain(Attribute Class)
        DataPropertyRange(Attribute Range) FunctionalDataProperty(Attribute)
        DatatypeDefinition(Iri Range) HasKey(Class Roles Attributes)
        SameIndividual(Individual, ANY of Individual)
        DifferentIndividuals(Individual, ANY of Individual) ClassAssertion(Class Individual)
        ObjectPropertyAssertion(Role Individual Individual)
        NegativeObjectPropertyAssertion(Role Individual Individual)
        DataPropertyAssertion(Attribute Individual Literal)
        NegativeDataPropertyAssertion(Attribute Individual Literal);
}

/// The compounds that are no constructor of OWL.
#[derive(Clone, Copy)]
pub(crate) enum Node {
    /// The second and later arguments of a constructor with more than two.
    Rest = 100,
    /// A blank node: its label and its file.
    Blank,
    /// A literal that is neither a number nor a string: its canonical text and its datatype.
    Literal,
    /// A literal whose value is unknown: its text as written and its datatype.
    Opaque,
    /// The successor that an existential restriction promises: the role and the filler.
    Witness,
    /// A name that the normal form or a test makes up, and that no ontology can use.
    Fresh,
}

impl Node {
    pub(crate) fn of(self, terms: &Terms, first: Term, second: Term) -> Term {
        terms.compound(self as u8, first, second)
    }

    pub(crate) fn parts(self, terms: &Terms, term: Term) -> Option<(Term, Term)> {
        match terms.value(term) {
            Value::Compound(kind, first, second) if kind == self as u8 => Some((first, second)),
            _ => None,
        }
    }
}

pub type Arguments = SmallVec<Term, 4>;

impl Kind {
    /// The expression with this constructor.
    pub fn of(self, terms: &Terms, arguments: &[Term]) -> Term {
        let (first, rest) = arguments.split_first().unwrap_or((&Term::MISSING, &[]));
        let rest = rest.iter().copied().rev().reduce(|rest, next| Node::Rest.of(terms, next, rest));
        terms.compound(self as u8, *first, rest.unwrap_or(Term::MISSING))
    }

    /// Whether what the constructor makes may stand where `sort` is expected.
    pub(super) fn fits(self, sort: Sort) -> bool {
        let makes = self.signature().makes;
        makes == sort || (makes, sort) == (Sort::Role, Sort::Chain)
    }

    /// Pairs each of the constructor's arguments with its sort.
    pub fn sorted(self, arguments: &[Term]) -> impl Iterator<Item = (Sort, Term)> {
        (0..)
            .map_while(move |position| self.signature().sort(position))
            .zip(arguments.iter().copied())
    }
}

/// Takes an expression apart: the inverse of [`Kind::of`]. A named class is a [`Kind::Class`].
pub fn expression(terms: &Terms, term: Term) -> Option<(Kind, Arguments)> {
    let Value::Compound(kind, first, mut rest) = terms.value(term) else { return None };
    let kind = *Kind::ALL.get(usize::from(kind))?;
    let mut arguments = Arguments::new();
    arguments.push(first);
    while let Some((next, later)) = Node::Rest.parts(terms, rest) {
        arguments.push(next);
        rest = later;
    }
    arguments.push(rest);
    while arguments.last() == Some(&Term::MISSING) {
        arguments.pop();
    }
    Some((kind, arguments))
}

/// The term that stands in facts for the class with this IRI.
pub fn class_term(terms: &Terms, iri: Term) -> Term {
    Kind::Class.of(terms, &[iri])
}

/// The IRI of a named class: the inverse of [`class_term`].
pub fn class_iri(terms: &Terms, class: Term) -> Option<Term> {
    match terms.value(class) {
        Value::Compound(kind, iri, _) if kind == Kind::Class as u8 => Some(iri),
        _ => None,
    }
}

/// A logical axiom or a declaration, without its annotations.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Axiom {
    pub kind: Kind,
    pub arguments: Arguments,
}

impl Axiom {
    /// The arguments must fit the constructor's signature.
    pub fn new(kind: Kind, arguments: &[Term]) -> Self {
        Axiom { kind, arguments: Arguments::from(arguments) }
    }

    pub fn is_declaration(&self) -> bool {
        self.kind.signature().makes == Sort::Entity
    }

    /// Calls `visit` on each name, blank node and literal in the axiom. A class comes as its term.
    pub fn walk(&self, terms: &Terms, visit: &mut impl FnMut(Sort, Term)) {
        walk(terms, self.kind, &self.arguments, visit);
    }
}

fn walk(terms: &Terms, kind: Kind, arguments: &[Term], visit: &mut impl FnMut(Sort, Term)) {
    for (sort, argument) in kind.sorted(arguments) {
        match expression(terms, argument) {
            None | Some((Kind::Class, _)) => visit(sort, argument),
            Some((kind, inner)) => walk(terms, kind, &inner, visit),
        }
    }
}
