//! The facts of each kind of axiom.

use itertools::Itertools;

use super::Normaliser;
use crate::datalog::Term;
use crate::owl::datatype::Range;
use crate::owl::read::MAX_DEPTH;
use crate::owl::syntax::{Kind, Node, Sort, class_iri, expression};

impl Normaliser<'_> {
    pub(super) fn axiom(&mut self, kind: Kind, arguments: &[Term]) {
        use Kind::*;
        match (kind, arguments) {
            (Class, &[class]) => self.fact("class", &[class]),
            (NamedIndividual, &[individual]) => self.fact("declared", &[individual]),
            (ObjectProperty | DataProperty | Datatype | AnnotationProperty, _) => {}

            (SubClassOf, &[sub, sup]) => self.subclass(sub, sup),
            (EquivalentClasses, [first, others @ ..]) => {
                for &other in others {
                    self.subclass(*first, other);
                    self.subclass(other, *first);
                }
            }
            (DisjointClasses, classes) => self.disjoint(classes),
            (DisjointUnion, [whole, parts @ ..]) => {
                self.disjoint(parts);
                self.axiom(EquivalentClasses, &[*whole, self.build(ObjectUnionOf, parts)]);
            }

            (SubObjectPropertyOf, &[sub, sup]) => match expression(self.terms, sub) {
                Some((ObjectPropertyChain, chain)) => self.subrole(&chain, sup),
                _ => self.subrole(&[sub], sup),
            },
            (TransitiveObjectProperty, &[role]) => self.subrole(&[role, role], role),
            (EquivalentObjectProperties | EquivalentDataProperties, properties) => {
                let inclusion = match kind {
                    EquivalentObjectProperties => SubObjectPropertyOf,
                    _ => SubDataPropertyOf,
                };
                for (&sub, &sup) in properties.iter().circular_tuple_windows() {
                    self.axiom(inclusion, &[sub, sup]);
                }
            }
            (ObjectPropertyDomain | ObjectPropertyRange, &[role, class])
                if role == self.top_role =>
            {
                self.subclass(self.thing, class);
            }
            (ObjectPropertyDomain | ObjectPropertyRange, &[role, class]) => {
                let relation =
                    if kind == ObjectPropertyDomain { "told_domain" } else { "told_range" };
                let row = [self.role(role), self.on_right(class)];
                self.fact(relation, &row);
            }
            (ReflexiveObjectProperty, &[role]) => {
                self.subclass(self.thing, self.build(ObjectHasSelf, &[role]));
            }
            (IrreflexiveObjectProperty, &[role]) => {
                self.subclass(self.build(ObjectHasSelf, &[role]), self.nothing);
            }

            (SubDataPropertyOf, &[_, sup]) if sup == self.top_attribute => {}
            (SubDataPropertyOf, &[sub, sup]) => {
                let row = [self.attribute(sub), sup];
                self.fact("told_subattribute", &row);
            }
            (DataPropertyDomain, &[attribute, class]) => {
                let row = [self.attribute(attribute), self.on_right(class)];
                self.fact("told_data_domain", &row);
            }
            (DataPropertyRange, &[attribute, range]) => match Range::reduce(self.terms, range) {
                Ok(Range::Everything) => {}
                Ok(Range::Empty) => self.axiom(DataPropertyDomain, &[attribute, self.nothing]),
                Ok(reduced) => {
                    let row = [self.attribute(attribute), self.range(range, reduced)];
                    self.fact("told_data_range", &row);
                }
                Err(construct) => self.leave_out(construct),
            },
            (FunctionalDataProperty, &[attribute]) => {
                let row = [self.attribute(attribute)];
                self.fact("functional", &row);
            }
            (HasKey, &[class, roles, attributes]) => self.key(class, roles, attributes),

            (ClassAssertion, &[class, individual]) => {
                let row = [individual, self.on_right(class)];
                self.fact("has_type", &row);
            }
            (ObjectPropertyAssertion, &[role, subject, object]) => {
                match expression(self.terms, role) {
                    Some((_, inverted)) => self.axiom(kind, &[inverted[0], object, subject]),
                    None => self.fact("has_link", &[subject, role, object]),
                }
            }
            (DataPropertyAssertion, &[attribute, subject, value]) => {
                let row = [subject, attribute, self.value(value)];
                self.fact("has_value", &row);
            }
            (
                NegativeObjectPropertyAssertion | NegativeDataPropertyAssertion,
                &[property, x, y],
            ) => {
                let has = if kind == NegativeDataPropertyAssertion {
                    DataHasValue
                } else {
                    ObjectHasValue
                };
                self.disjoint(&[self.build(ObjectOneOf, &[x]), self.build(has, &[property, y])]);
            }
            (SameIndividual, [first, others @ ..]) => {
                others.iter().for_each(|&other| self.fact("same", &[*first, other]));
            }
            (DifferentIndividuals, individuals) => {
                let nominal = |&individual| self.build(ObjectOneOf, &[individual]);
                self.disjoint(&individuals.iter().map(nominal).collect_vec());
            }
            _ => {
                self.leave_out(kind.name());
                self.mention(kind, arguments);
            }
        }
    }

    fn subclass(&mut self, sub: Term, sup: Term) {
        // With a name on the right, the left side needs no name of its own.
        if class_iri(self.terms, sup).is_some() {
            self.fact("class", &[sup]);
            self.recognise(sub, sup);
        } else {
            let sub = self.on_left(sub);
            self.imply(sub, sup);
        }
    }

    fn disjoint(&mut self, classes: &[Term]) {
        if classes.len() == 2 {
            return self.recognise(self.build(Kind::ObjectIntersectionOf, classes), self.nothing);
        }
        let group = self.build(Kind::DisjointClasses, classes);
        for (position, &class) in classes.iter().enumerate() {
            let row = [self.on_left(class), group, Term::index(position)];
            self.fact("disjoint", &row);
        }
    }

    /// A longer chain is composed from the left, with a name for each of its beginnings.
    fn subrole(&mut self, chain: &[Term], sup: Term) {
        if sup == self.top_role {
            return;
        }
        if chain.len() > MAX_DEPTH {
            return self.leave_out("a property chain longer than the limit on nesting");
        }
        let sup = self.role(sup);
        let mut so_far = self.role(chain[0]);
        if chain.len() == 1 {
            self.fact("told_subrole", &[so_far, sup]);
        }
        if chain == [self.top_role] {
            self.fact("told_self", &[self.thing, sup]);
        }
        for (position, &next) in chain.iter().enumerate().skip(1) {
            let result = match position + 1 == chain.len() {
                true => sup,
                false => self.build(Kind::ObjectPropertyChain, &[so_far, next]),
            };
            let row = [so_far, self.role(next), result];
            self.fact("chain", &row);
            so_far = result;
        }
    }

    /// A key becomes a list of the properties to compare, which ends in `owl:Thing`.
    fn key(&mut self, class: Term, roles: Term, attributes: Term) {
        let list = |list| expression(self.terms, list).map(|(_, items)| items).unwrap_or_default();
        let (roles, attributes) = (list(roles), list(attributes));
        let mut rest = self.thing;
        for (position, &property) in roles.iter().chain(&attributes).enumerate() {
            let property =
                if position < roles.len() { self.role(property) } else { self.attribute(property) };
            let list = Node::Fresh.of(self.terms, property, rest);
            self.fact("key_part", &[list, property, rest]);
            rest = list;
        }
        if rest == self.thing {
            return self.leave_out("a key with no property");
        }
        let row = [self.on_left(class), rest];
        self.fact("key", &row);
    }

    /// Records the classes and individuals within a construct that is left out.
    pub(super) fn mention(&mut self, kind: Kind, arguments: &[Term]) {
        crate::owl::Axiom::new(kind, arguments).walk(self.terms, &mut |sort, name| match sort {
            Sort::Class => self.fact("class", &[name]),
            Sort::Individual => self.fact("declared", &[name]),
            _ => {}
        });
    }
}
