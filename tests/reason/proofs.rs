//! A proof checker that shares no code with the engine: it matches each step against its rule's text.

use std::collections::HashMap;

use surnia::datalog::ast::{Atom, Comparison, Expr, ExprKind, Function, Literal, Program, Test};
use surnia::datalog::{Facts, Inference, PAIR, Term, Terms, Value};
use surnia::owl::{Ontology, Question, facts_of};
use surnia::reason::{Answer, Reasoner};
use surnia::rules::Rules;

use crate::{ask, ontology};

struct Match<'a> {
    program: &'a Program,
    terms: &'a Terms,
    bound: HashMap<&'a str, Term>,
}

impl<'a> Match<'a> {
    fn value(&self, expr: &Expr) -> Option<Term> {
        match &expr.kind {
            ExprKind::Variable(name) => self.bound.get(name.as_str()).copied(),
            ExprKind::Integer(n) => Some(self.terms.integer(*n)),
            ExprKind::Text(text) => Some(self.terms.text(text)),
            ExprKind::Prefixed(prefix, local) => {
                Some(self.terms.iri(&format!("{}{local}", self.program.prefixes[prefix])))
            }
            ExprKind::Call(Function::Pair, parts) => {
                Some(self.terms.compound(PAIR, self.value(&parts[0])?, self.value(&parts[1])?))
            }
            ExprKind::Wildcard => None,
            other => panic!("the checker does not know {other:?}"),
        }
    }

    fn unify(&mut self, atom: &'a Atom, fact: &Inference) -> bool {
        atom.relation.text == fact.relation
            && atom.values().zip(&fact.row).all(|(expr, &term)| match &expr.kind {
                ExprKind::Variable(name) => *self.bound.entry(name).or_insert(term) == term,
                _ => self.value(expr).is_none_or(|value| value == term),
            })
    }

    /// Negated atoms and counts are taken on trust.
    fn passes(&self, literal: &Literal) -> bool {
        let value = |expr| self.terms.value(self.value(expr).unwrap());
        match literal {
            // The parser gives a count a variable of its own.
            Literal::Compare(Comparison::Equal, _, count) if self.value(count).is_none() => true,
            Literal::Compare(comparison, a, b) => match comparison {
                Comparison::Equal => value(a) == value(b),
                Comparison::NotEqual => value(a) != value(b),
                Comparison::Less => value(a).number() < value(b).number(),
                Comparison::LessOrEqual => value(a).number() <= value(b).number(),
                Comparison::Greater => value(a).number() > value(b).number(),
                Comparison::GreaterOrEqual => value(a).number() >= value(b).number(),
            },
            Literal::Test { test, arguments, holds, .. } => {
                let found = match (test, value(&arguments[0])) {
                    (Test::Number, value) => value.number().is_some(),
                    (Test::Match, Value::Text(pattern)) => {
                        regex::Regex::new(&format!("^(?:{pattern})$"))
                            .unwrap()
                            .is_match(&self.terms.show(self.value(&arguments[1]).unwrap()))
                    }
                    (Test::Integer, Value::Integer(_))
                    | (Test::Text, Value::Text(_))
                    | (Test::Iri, Value::Iri(_)) => true,
                    _ => false,
                };
                found == *holds
            }
            _ => true,
        }
    }
}

fn replays(proof: &[Inference], input: &Facts, terms: &Terms) -> bool {
    let program = Rules::default().program(&["el.dl"]).unwrap();
    proof.iter().enumerate().all(|(position, step)| {
        let Some(rule) = step.rule.map(|rule| &program.rules[rule]) else {
            return input.contains(&step.relation, &step.row);
        };
        let atoms = rule.body.iter().filter_map(|literal| {
            if let Literal::Atom(atom) = literal { Some(atom) } else { None }
        });
        rule.heads.iter().any(|head| {
            let mut found = Match { program: &program, terms, bound: HashMap::new() };
            atoms.clone().count() == step.premises.len()
                && atoms
                    .clone()
                    .zip(&step.premises)
                    .all(|(atom, &at)| at < position && found.unify(atom, &proof[at]))
                && found.unify(head, step)
                && rule.body.iter().all(|literal| found.passes(literal))
        })
    })
}

/// The axiom has a proof that replays from its justification, and no axiom of that is spare.
#[track_caller]
pub fn check(ontology: &Ontology, text: &str) {
    let (terms, axiom) = (ontology.terms(), ontology.parse_axiom(text).unwrap());
    let why = Reasoner::new(ontology).why(&axiom).unwrap().expect(text);
    let question = Question::new(&axiom, &[], terms).unwrap();
    assert_eq!(why.inferences.len(), question.goals.len(), "{text}");
    for (proof, goal) in why.inferences.iter().zip(&question.goals) {
        let mut input = facts_of(why.justification.iter().map(|stated| &stated.axiom), terms);
        input.merge(&question.facts);
        input.insert("on_demand", &[]);
        input.insert("assumed", &goal[..1]);
        assert!(replays(proof, &input, terms), "{text}");
        let last = proof.last().unwrap();
        let is_empty = |row: &[Term]| row[0] == goal[0] && input.contains("bottom", &row[1..]);
        assert!(
            last.relation == "inconsistent" || last.row == goal || is_empty(&last.row),
            "{text}"
        );
    }
    let shown: Vec<_> = why
        .justification
        .iter()
        .map(|stated| stated.axiom.show(terms, ontology.prefixes()))
        .collect();
    assert_eq!(ask(&crate::ontology(&shown.join("\n")), text), Answer::Entailed, "{text}");
    for spare in 0..shown.len() {
        let rest = [&shown[..spare], &shown[spare + 1..]].concat().join("\n");
        assert_ne!(
            ask(&crate::ontology(&rest), text),
            Answer::Entailed,
            "{text} without {}",
            shown[spare]
        );
    }
}

const DEFINED: &str = "SubClassOf(:N ObjectSomeValuesFrom(:p :S)) SubClassOf(:N :Other)
    EquivalentClasses(:P ObjectIntersectionOf(:N ObjectSomeValuesFrom(:p :S)))";

#[test]
fn a_definition_and_its_premise_justify_a_subsumption() {
    let ontology = ontology(DEFINED);
    let why = Reasoner::new(&ontology)
        .why(&ontology.parse_axiom("SubClassOf(:N :P)").unwrap())
        .unwrap()
        .unwrap();
    assert_eq!(
        why.justification.iter().map(|stated| ontology.place(stated).line).collect::<Vec<_>>(),
        [Some(3), Some(4)]
    );
    assert_eq!(Some(&why.steps.last().unwrap().conclusion), why.conclusion.as_ref());
    check(&ontology, "SubClassOf(:N :P)");
}

#[test]
fn the_checker_rejects_any_altered_step() {
    let ontology = ontology(DEFINED);
    let (terms, axiom) = (ontology.terms(), ontology.parse_axiom("SubClassOf(:N :P)").unwrap());
    let proof = Reasoner::new(&ontology).why(&axiom).unwrap().unwrap().inferences.remove(0);
    let mut input = Question::new(&axiom, &[], terms).unwrap().facts;
    input.merge(ontology.facts());
    input.insert("on_demand", &[]);
    assert!(replays(&proof, &input, terms));
    for position in (0..proof.len()).filter(|&position| !proof[position].row.is_empty()) {
        let mut altered = proof.clone();
        altered[position].row[0] = terms.iri("urn:other");
        assert!(!replays(&altered, &input, terms), "{:?}", proof[position]);
    }
}
