//! The facts of class expressions. One on the left of an inclusion is built up from its parts, and
//! one on the right is taken apart.

use super::Normaliser;
use crate::datalog::Term;
use crate::owl::datatype::{self, Datatype, Family, Range, TEXT_PATTERNS};
use crate::owl::iri::LITERAL;
use crate::owl::syntax::{Arguments, Kind, Node, class_iri, expression};

impl Normaliser<'_> {
    /// Makes the rules derive `class` for whatever satisfies it, and returns it.
    pub(super) fn on_left(&mut self, class: Term) -> Term {
        if self.is_unnamed(class) {
            self.recognise(class, class);
        }
        class
    }

    /// Makes the rules derive the parts of `class` for whatever has it, and returns it.
    pub(super) fn on_right(&mut self, class: Term) -> Term {
        if self.is_unnamed(class) {
            self.imply(class, class);
        }
        class
    }

    /// Records whether `class` is a name or an expression.
    fn is_unnamed(&mut self, class: Term) -> bool {
        let unnamed = class_iri(self.terms, class).is_none();
        self.fact(if unnamed { "unnamed" } else { "class" }, &[class]);
        unnamed
    }

    /// Whatever satisfies the expression `class` is a `result`.
    pub(super) fn recognise(&mut self, class: Term, result: Term) {
        use Kind::*;
        let (kind, arguments) = self.simplified(class);
        match (kind, &arguments[..]) {
            // Halving keeps the nesting of the names shallow.
            (ObjectIntersectionOf, parts) if parts.len() > 32 => {
                let halves = <[_; 2]>::from(parts.split_at(parts.len() / 2));
                let halves = halves.map(|half| self.build(ObjectIntersectionOf, half));
                self.recognise(self.build(ObjectIntersectionOf, &halves), result);
            }
            (ObjectIntersectionOf, [first, middle @ .., last]) => {
                let mut so_far = self.on_left(*first);
                for &next in middle {
                    let both = self.build(ObjectIntersectionOf, &[so_far, next]);
                    let row = [so_far, self.on_left(next), both];
                    self.fact("conjunction", &row);
                    self.fact("unnamed", &[both]);
                    so_far = both;
                }
                let row = [so_far, self.on_left(*last), result];
                self.fact("conjunction", &row);
            }
            (ObjectIntersectionOf | ObjectUnionOf, &[only]) => self.recognise(only, result),
            (ObjectUnionOf, parts) => {
                parts.iter().for_each(|&part| self.recognise(part, result));
                self.as_name(class, [class, result]);
            }
            (ObjectOneOf, individuals) => {
                individuals
                    .iter()
                    .for_each(|&individual| self.fact("listed", &[individual, result]));
                if individuals.len() > 1 {
                    self.as_name(class, [class, result]);
                }
            }
            (ObjectSomeValuesFrom, &[role, filler]) if role == self.top_role => {
                self.recognise_anywhere(filler, result);
            }
            (ObjectSomeValuesFrom, &[role, filler]) if filler == self.thing => {
                let row = [self.role(role), result];
                self.fact("told_domain", &row);
            }
            (ObjectSomeValuesFrom, &[role, filler]) => {
                let row = [self.role(role), self.on_left(filler), result];
                self.fact("some_on_left", &row);
            }
            (ObjectHasSelf, &[role]) => {
                let row = [self.role(role), result];
                self.fact("self_on_left", &row);
            }
            (DataSomeValuesFrom, &[attribute, range]) => match Range::reduce(self.terms, range) {
                Ok(Range::Empty) => {}
                Ok(_) if attribute == self.top_attribute => self.recognise(self.thing, result),
                Ok(Range::Everything) => self.fact("told_data_domain", &[attribute, result]),
                Ok(reduced) => {
                    let row = [attribute, self.range(range, reduced), result];
                    self.fact("data_on_left", &row);
                }
                Err(construct) => self.pass_over(class, construct, [class, result]),
            },
            (Class, _) => {
                let named = self.build(Class, &arguments);
                self.fact("class", &[named]);
                self.fact("told", &[named, result]);
            }
            _ => self.pass_over(class, kind.name(), [class, result]),
        }
    }

    /// Whatever is a `subject` satisfies the expression `class`.
    pub(super) fn imply(&mut self, subject: Term, class: Term) {
        use Kind::*;
        let (kind, arguments) = self.simplified(class);
        match (kind, &arguments[..]) {
            (ObjectIntersectionOf, parts) | (ObjectUnionOf, parts @ [_]) => {
                parts.iter().for_each(|&part| self.imply(subject, part));
            }
            (ObjectComplementOf, &[other]) => {
                let row = [subject, self.on_left(other), self.nothing];
                self.fact("conjunction", &row);
                self.as_name(class, [subject, class]);
            }
            (ObjectOneOf, &[individual]) => {
                self.fact("told_individual", &[subject, individual]);
                if subject == class {
                    self.fact("listed", &[individual, class]);
                }
            }
            (ObjectSomeValuesFrom, &[role, filler]) => {
                let role = if role == self.top_role { role } else { self.role(role) };
                let witness = Node::Witness.of(self.terms, role, filler);
                let row = [subject, role, self.on_right(filler), witness];
                self.fact("told_link", &row);
            }
            (ObjectHasSelf, &[role]) => {
                let row = [subject, self.role(role)];
                self.fact("told_self", &row);
            }
            (DataSomeValuesFrom, &[attribute, range]) => match Range::reduce(self.terms, range) {
                Ok(Range::Empty) => self.fact("told", &[subject, self.nothing]),
                Ok(reduced) => {
                    if matches!(reduced, Range::Datatype(datatype) if !datatype.in_el) {
                        self.leave_out("an unnamed value in a data range outside OWL 2 EL");
                    }
                    let row = [subject, attribute, self.range(range, reduced)];
                    self.fact("told_datum", &row);
                }
                Err(construct) => self.pass_over(class, construct, [subject, class]),
            },
            (Class, _) => {
                let named = self.build(Class, &arguments);
                self.fact("class", &[named]);
                self.fact("told", &[subject, named]);
            }
            _ => self.pass_over(class, kind.name(), [subject, class]),
        }
    }

    /// Takes a class apart, with the abbreviations of an existential restriction spelled out.
    fn simplified(&self, class: Term) -> (Kind, Arguments) {
        use Kind::*;
        let (kind, arguments) = expression(self.terms, class).expect("a class is a compound");
        let one = Term::index(1);
        let (kind, simpler) = match (kind, &arguments[..]) {
            (ObjectHasValue, &[role, individual]) => {
                (ObjectSomeValuesFrom, [role, self.build(ObjectOneOf, &[individual])])
            }
            (DataHasValue, &[attribute, value]) => {
                (DataSomeValuesFrom, [attribute, self.build(DataOneOf, &[value])])
            }
            (ObjectMinCardinality, [count, role, filler @ ..]) if *count == one => {
                (ObjectSomeValuesFrom, [*role, *filler.first().unwrap_or(&self.thing)])
            }
            (DataMinCardinality, [count, attribute, range @ ..]) if *count == one => {
                let range = range.first().copied().unwrap_or_else(|| self.terms.iri(LITERAL));
                (DataSomeValuesFrom, [*attribute, range])
            }
            (ObjectHasSelf, &[role]) if role == self.top_role => {
                return self.simplified(self.thing);
            }
            _ => return (kind, arguments),
        };
        (kind, Arguments::from(&simpler[..]))
    }

    fn pass_over(&mut self, class: Term, construct: &'static str, told: [Term; 2]) {
        self.leave_out(construct);
        self.mention(Kind::Class, &[class]);
        self.as_name(class, told);
    }

    /// Keeps an expression outside EL as if it were a name, within the inclusion `told`.
    fn as_name(&mut self, class: Term, told: [Term; 2]) {
        self.fact("unnamed", &[class]);
        self.fact("told", &told);
    }

    /// If there is any `filler`, everything is a `result`. One made-up individual carries the news:
    /// everything links to it, and each `filler` marks it.
    fn recognise_anywhere(&mut self, filler: Term, result: Term) {
        use Kind::*;
        let hub = Node::Fresh.of(self.terms, self.top_role, self.top_role);
        let mark = Node::Fresh.of(self.terms, hub, filler);
        let marked = Node::Fresh.of(self.terms, hub, mark);
        let (filler, plain) = (self.on_left(filler), self.build(ObjectOneOf, &[hub]));
        for (subject, target) in [(self.thing, plain), (filler, marked)] {
            self.fact("told_link", &[subject, self.top_role, target, target]);
            self.fact("told_individual", &[target, hub]);
            self.fact("unnamed", &[target]);
        }
        self.fact("told", &[marked, mark]);
        self.fact("unnamed", &[mark]);
        self.fact("some_on_left", &[self.top_role, mark, result]);
    }

    /// Checks a role in a position where the rules take it for an ordinary name.
    pub(super) fn role(&mut self, role: Term) -> Term {
        if role == self.top_role {
            self.leave_out("owl:topObjectProperty in a chain, in a key or under another property");
        } else if expression(self.terms, role).is_some() {
            self.leave_out(Kind::ObjectInverseOf.name());
        }
        role
    }

    pub(super) fn attribute(&mut self, attribute: Term) -> Term {
        if attribute == self.top_attribute {
            self.leave_out("an axiom that restricts owl:topDataProperty");
        }
        attribute
    }

    /// Describes a literal that the rules' built-in tests know nothing of.
    pub(super) fn value(&mut self, value: Term) -> Term {
        if let Some(Datatype { family, rank, .. }) = datatype::of_literal(self.terms, value) {
            self.fact("literal", &[value, self.family(family), Term::index(rank)]);
        } else if Node::Opaque.parts(self.terms, value).is_some() {
            self.leave_out("a literal that is ill-formed, too precise or of an unknown datatype");
        }
        value
    }

    /// Describes the data range `range`, and returns what stands for it.
    pub(super) fn range(&mut self, range: Term, reduced: Range) -> Term {
        let Datatype { family, rank, low, high, in_el } = match reduced {
            Range::Value(value) => return self.value(value),
            Range::Datatype(datatype) => datatype,
            Range::Everything | Range::Empty => return self.terms.iri(LITERAL),
        };
        let [low, high] = [low, high].map(|bound| self.terms.float(bound));
        self.fact("datatype", &[range, self.family(family), Term::index(rank), low, high]);
        if family == Family::Text {
            self.fact("pattern", &[range, self.terms.text(TEXT_PATTERNS[rank])]);
        }
        if !in_el {
            self.fact("beyond_el", &[range]);
        }
        range
    }

    fn family(&self, family: Family) -> Term {
        self.terms.text(&format!("{family:?}"))
    }
}
