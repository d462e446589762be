//! An axiom as a question: which contexts must have which classes for it to be entailed.

use itertools::Itertools;

use super::iri;
use super::normal::Normaliser;
use super::read::MAX_DEPTH;
use super::syntax::{Axiom, Kind, Node, Sort, class_term, expression};
use crate::datalog::{Facts, Term, Terms};

/// The most classes or individuals that are tested pair by pair.
const MAX_PAIRED: usize = 1000;

#[derive(Clone, Debug)]
pub struct Question {
    /// The axiom is entailed if each context, a class or an individual, has its class.
    pub goals: Vec<[Term; 2]>,
    /// What to add to the ontology's facts. It says nothing new about the ontology's own names.
    pub facts: Facts,
    /// Whether the axiom is not entailed if a goal is not reached.
    pub exact: bool,
}

impl Question {
    /// `None` if no goals express the axiom. Blank nodes in it stand for some individuals that
    /// satisfy all the axioms `beside` it too.
    pub fn new(axiom: &Axiom, beside: &[Axiom], terms: &Terms) -> Option<Self> {
        let [thing, nothing] =
            [iri::THING, iri::NOTHING].map(|name| class_term(terms, terms.iri(name)));
        let mut asker = Asker { terms, normaliser: Normaliser::new(terms), thing, nothing };
        let goals = match blanks(axiom, terms).is_empty() {
            true => asker.goals(axiom)?,
            false => vec![asker.rolled_up(axiom, beside)?],
        };
        let goals = goals.into_iter().flat_map(|goal| asker.split(goal)).collect_vec();
        let left_out = goals
            .iter()
            .filter_map(|&[subject, class]| asker.normaliser.ask(subject, class))
            .count();
        Some(Question { goals, facts: asker.normaliser.facts(), exact: left_out == 0 })
    }
}

fn blanks(axiom: &Axiom, terms: &Terms) -> Vec<Term> {
    let mut blanks = Vec::new();
    axiom.walk(terms, &mut |sort, name| {
        blanks.extend(
            (sort == Sort::Individual && Node::Blank.parts(terms, name).is_some()).then_some(name),
        );
    });
    blanks
}

struct Asker<'a> {
    terms: &'a Terms,
    normaliser: Normaliser<'a>,
    thing: Term,
    nothing: Term,
}

impl Asker<'_> {
    fn goals(&mut self, axiom: &Axiom) -> Option<Vec<[Term; 2]>> {
        use Kind::*;
        let (terms, thing, nothing) = (self.terms, self.thing, self.nothing);
        let both = |a, b| ObjectIntersectionOf.of(terms, &[a, b]);
        let one = |individual| ObjectOneOf.of(terms, &[individual]);
        let some = |role, class| ObjectSomeValuesFrom.of(terms, &[role, class]);
        let any_value =
            |attribute| DataSomeValuesFrom.of(terms, &[attribute, terms.iri(iri::LITERAL)]);
        // What holds of a class or a value that the ontology never mentions holds of any.
        let unknown = Node::Fresh.of(terms, terms.text("X"), Term::MISSING);
        let anything = class_term(terms, unknown);
        let has_unknown = |attribute| DataHasValue.of(terms, &[attribute, unknown]);
        let through = |roles: &[Term]| roles.iter().rfold(anything, |rest, &role| some(role, rest));
        let mut under = |attribute, number| {
            let narrower = Node::Fresh.of(terms, attribute, Term::index(number));
            self.normaliser.add(&Axiom::new(SubDataPropertyOf, &[narrower, attribute]));
            narrower
        };
        let cycle = || axiom.arguments.iter().copied().circular_tuple_windows::<(_, _)>();
        let pairs = || axiom.arguments.iter().copied().array_combinations::<2>();
        Some(match (axiom.kind, &axiom.arguments[..]) {
            _ if axiom.is_declaration() => Vec::new(),
            (DisjointClasses | DifferentIndividuals, all) if all.len() > MAX_PAIRED => return None,
            (SubClassOf, &[sub, sup]) => vec![[sub, sup]],
            (EquivalentClasses, _) => cycle().map(Into::into).collect(),
            (DisjointClasses, _) => pairs().map(|[a, b]| [both(a, b), nothing]).collect(),
            (SubObjectPropertyOf, &[sub, sup]) => match expression(terms, sub) {
                Some((ObjectPropertyChain, chain)) if chain.len() > MAX_DEPTH => return None,
                Some((ObjectPropertyChain, chain)) => vec![[through(&chain), through(&[sup])]],
                _ => vec![[through(&[sub]), through(&[sup])]],
            },
            (EquivalentObjectProperties, _) => {
                cycle().map(|(r, s)| [through(&[r]), through(&[s])]).collect()
            }
            (TransitiveObjectProperty, &[role]) => vec![[through(&[role, role]), through(&[role])]],
            (ObjectPropertyDomain, &[role, class]) => vec![[some(role, thing), class]],
            (ObjectPropertyRange, &[role, class]) => {
                vec![[through(&[role]), some(role, both(anything, class))]]
            }
            (ReflexiveObjectProperty, &[role]) => vec![[thing, ObjectHasSelf.of(terms, &[role])]],
            (IrreflexiveObjectProperty, &[role]) => {
                vec![[ObjectHasSelf.of(terms, &[role]), nothing]]
            }
            (SubDataPropertyOf, &[p, q]) => {
                vec![[both(has_unknown(p), any_value(p)), has_unknown(q)]]
            }
            (EquivalentDataProperties, _) => {
                cycle().map(|(p, q)| [both(has_unknown(p), any_value(p)), has_unknown(q)]).collect()
            }
            (DataPropertyDomain, &[attribute, class]) => vec![[any_value(attribute), class]],
            (DataPropertyRange, &[attribute, range]) => {
                let narrower = under(attribute, 0);
                vec![[any_value(narrower), DataSomeValuesFrom.of(terms, &[narrower, range])]]
            }
            (FunctionalDataProperty, &[attribute]) => {
                let (first, second) = (under(attribute, 0), under(attribute, 1));
                vec![[both(has_unknown(first), any_value(second)), has_unknown(second)]]
            }
            (ClassAssertion, &[class, x]) => vec![[x, class]],
            (ObjectPropertyAssertion, &[role, x, y]) => vec![[x, some(role, one(y))]],
            (DataPropertyAssertion, &[p, x, v]) => vec![[x, DataHasValue.of(terms, &[p, v])]],
            (NegativeObjectPropertyAssertion, &[role, x, y]) => {
                vec![[both(one(x), some(role, one(y))), nothing]]
            }
            (NegativeDataPropertyAssertion, &[p, x, v]) => {
                vec![[both(one(x), DataHasValue.of(terms, &[p, v])), nothing]]
            }
            (SameIndividual, [first, others @ ..]) => {
                others.iter().map(|&x| [x, one(*first)]).collect()
            }
            (DifferentIndividuals, _) => {
                pairs().map(|[x, y]| [both(one(x), one(y)), nothing]).collect()
            }
            _ => return None,
        })
    }

    /// Turns each complement that the goal asks for into a class that must be empty.
    fn split(&self, [subject, class]: [Term; 2]) -> Vec<[Term; 2]> {
        let is_complement = |&part: &Term| {
            matches!(expression(self.terms, part), Some((Kind::ObjectComplementOf, _)))
        };
        match expression(self.terms, class) {
            Some((Kind::ObjectIntersectionOf, parts)) if parts.iter().any(is_complement) => {
                parts.iter().flat_map(|&part| self.split([subject, part])).collect()
            }
            Some((Kind::ObjectComplementOf, other)) => {
                let subject = super::statement::as_class(self.terms, subject);
                vec![[
                    Kind::ObjectIntersectionOf.of(self.terms, &[subject, other[0]]),
                    self.nothing,
                ]]
            }
            _ => self.cases(subject).into_iter().map(|case| [case, class]).collect(),
        }
    }

    /// Classes whose union is `class`.
    fn cases(&self, class: Term) -> Vec<Term> {
        use Kind::*;
        match expression(self.terms, class) {
            Some((ObjectUnionOf, parts)) => {
                parts.iter().flat_map(|&part| self.cases(part)).collect()
            }
            Some((ObjectOneOf, members)) => {
                members.iter().map(|&x| ObjectOneOf.of(self.terms, &[x])).collect()
            }
            Some((ObjectSomeValuesFrom, parts)) => {
                let fillers = self.cases(parts[1]).into_iter();
                fillers
                    .map(|filler| ObjectSomeValuesFrom.of(self.terms, &[parts[0], filler]))
                    .collect()
            }
            _ => vec![class],
        }
    }

    /// The goal for the whole tree of blank nodes that `axiom` is part of. `None` if it is no tree.
    fn rolled_up(&self, axiom: &Axiom, beside: &[Axiom]) -> Option<[Term; 2]> {
        let is_blank = |node| Node::Blank.parts(self.terms, node).is_some();
        let mut root = *axiom.arguments.iter().rfind(|&&node| is_blank(node))?;
        for _ in 0..MAX_DEPTH {
            let links = beside.iter().filter(|other| other.kind == Kind::ObjectPropertyAssertion);
            let (role, parent) =
                match links.filter(|link| link.arguments[2] == root).at_most_one().ok()? {
                    Some(link) => (link.arguments[0], link.arguments[1]),
                    None => (self.terms.iri(iri::TOP_OBJECT_PROPERTY), self.thing),
                };
            if !is_blank(parent) {
                let tree = self.tree(root, beside, 0)?;
                return Some([parent, Kind::ObjectSomeValuesFrom.of(self.terms, &[role, tree])]);
            }
            root = parent;
        }
        None
    }

    /// The class of whatever can stand for the blank node `node`.
    fn tree(&self, node: Term, beside: &[Axiom], depth: usize) -> Option<Term> {
        use Kind::*;
        let (mut parts, mut parents) = (vec![self.thing], 0);
        for axiom in beside.iter().filter(|_| depth < MAX_DEPTH / 2) {
            let blanks = blanks(axiom, self.terms);
            match (axiom.kind, &axiom.arguments[..]) {
                _ if !blanks.contains(&node) => {}
                (ClassAssertion, &[class, x]) if blanks == [x] => parts.push(class),
                (DataPropertyAssertion, &[p, _, v]) => {
                    parts.push(DataHasValue.of(self.terms, &[p, v]))
                }
                (ObjectPropertyAssertion, &[_, x, y]) if y == node && x != node => parents += 1,
                (ObjectPropertyAssertion, &[role, _, y]) if y != node => {
                    parts.push(match blanks.len() {
                        1 => ObjectHasValue.of(self.terms, &[role, y]),
                        _ => ObjectSomeValuesFrom
                            .of(self.terms, &[role, self.tree(y, beside, depth + 1)?]),
                    })
                }
                _ => return None,
            }
        }
        (parents <= 1 && depth < MAX_DEPTH / 2).then(|| ObjectIntersectionOf.of(self.terms, &parts))
    }
}
