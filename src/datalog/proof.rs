//! Proofs of derived facts.
//!
//! The program is run with one more rule for each of its own, which records every way in which that
//! rule fired, and with rules that keep the firings that lead to a goal. The proof with the fewest steps is then picked from the record, cheapest fact first,
//! so no fact ever supports itself. Only a rule's positive atoms count as its premises.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::ast::{Atom, Declaration, Expr, ExprKind, Literal, Name, Rule, Span, Type};
use super::{Engine, Facts, Plan, Program, Term, Terms};
use crate::error::Result;

/// One fact of a proof. Its premises come before it.
#[derive(Clone, Debug)]
pub struct Inference {
    pub relation: String,
    pub row: Vec<Term>,
    /// The position of the rule in the program, or `None` for an input fact.
    pub rule: Option<usize>,
    /// The position in the proof of the fact for each positive atom of the rule.
    pub premises: Vec<usize>,
}

/// A proof that ends in whichever of the `goals` has the shortest, or `None` if none is derived.
pub fn prove<'a>(
    program: &'a Program,
    terms: &Terms,
    input: &Facts,
    goals: &[(&'a str, &[Term])],
    engine: Engine,
) -> Result<Option<Vec<Inference>>> {
    let mut recording = program.clone();
    recording.select_outputs(goals.iter().map(|(relation, _)| *relation).unique());
    let needed = needed(program, goals);
    let rules = program.rules.iter().enumerate();
    let rules = rules
        .filter(|(_, rule)| rule.heads.iter().any(|head| needed.contains(&&*head.relation.text)));
    for declaration in program.declarations.iter().filter(|d| needed.contains(&&*d.name.text)) {
        let name = useful(&declaration.name.text);
        recording.declare(name.clone(), declaration.columns.len());
        recording.outputs.push(name);
    }
    for (relation, row) in goals {
        let span = Span::default();
        let head = Atom::new(
            useful(relation),
            row.iter().map(|&term| Expr::new(ExprKind::Term(term), &span)),
        );
        recording.rules.push(Rule { heads: vec![head], body: Vec::new(), span });
    }
    let rules = rules.map(|(position, rule)| {
        let heads = rule.heads.iter().filter(|head| needed.contains(&&*head.relation.text));
        Record::new(position, rule, heads, &mut recording)
    });
    let records = rules.collect_vec();
    let output = Plan::new(&recording, terms)?.run(input, engine)?;
    if !goals.iter().any(|(relation, row)| output.contains(relation, row)) {
        return Ok(None);
    }
    let mut graph = Graph::default();
    for relation in
        program.inputs.iter().map(|name| &*name.text).filter(|name| needed.contains(name))
    {
        let rows = output.rows(&useful(relation).text).filter(|row| input.contains(relation, row));
        for row in rows.sorted_by(|a, b| terms.compare_rows(a, b)) {
            let fact = graph.node(relation, row.into());
            graph.add(fact, Reason::Input, SmallVec::new());
        }
    }
    for record in &records {
        // Ties between proofs go to the earlier firing, so their order must not be chance.
        for row in output.rows(&record.name).sorted_by(|a, b| terms.compare_rows(a, b)) {
            let mut node = |(relation, columns): &Shape<'a>| {
                let row =
                    columns.iter().map(|column| column.map_or(Term::MISSING, |column| row[column]));
                graph.node(
                    needed.iter().find(|name| *name == relation).unwrap_or(&""),
                    row.collect(),
                )
            };
            let premises: SmallVec<_, _> = record.premises.iter().map(&mut node).collect();
            for head in record.heads.iter().map(&mut node).collect_vec() {
                graph.add(head, Reason::Rule(record.rule), premises.clone());
            }
        }
    }
    graph.match_wildcards(records.iter().flat_map(|record| &record.premises));
    let goals =
        goals.iter().filter_map(|&(relation, row)| graph.numbers.get(&(relation, row.into())));
    Ok(graph.shortest(&goals.copied().collect_vec()))
}

fn positive(rule: &Rule) -> impl Iterator<Item = &Atom> {
    rule.body.iter().filter_map(|literal| match literal {
        Literal::Atom(atom) => Some(atom),
        _ => None,
    })
}

/// The relations whose facts can be part of a proof.
fn needed<'a>(program: &'a Program, goals: &[(&'a str, &[Term])]) -> Vec<&'a str> {
    let mut needed = goals.iter().map(|(relation, _)| *relation).collect_vec();
    let mut next = 0;
    while let Some(&relation) = needed.get(next) {
        let rules = program
            .rules
            .iter()
            .filter(|rule| rule.heads.iter().any(|h| h.relation.text == relation));
        for atom in rules.flat_map(positive) {
            if !needed.contains(&&*atom.relation.text) {
                needed.push(&atom.relation.text);
            }
        }
        next += 1;
    }
    needed
}

/// An atom's relation, and the column of the record for each argument but a wildcard.
type Shape<'a> = (&'a str, Vec<Option<usize>>);

/// The relation that records the firings of one rule.
struct Record<'a> {
    rule: usize,
    name: String,
    heads: Vec<Shape<'a>>,
    premises: Vec<Shape<'a>>,
}

impl<'a> Record<'a> {
    fn new(
        position: usize,
        rule: &'a Rule,
        heads: impl Iterator<Item = &'a Atom>,
        program: &mut Program,
    ) -> Self {
        // A column keeps its type, since that decides what `/` and `to_number` mean.
        let mut columns: Vec<(&Expr, Type)> = Vec::new();
        let mut shape = |atom: &'a Atom| -> Shape<'a> {
            let declared = program.declaration(&atom.relation.text).ok();
            let mut column = |at: usize, value: &'a Expr| {
                let kind = declared.and_then(|d| d.columns.get(at)).map_or(Type::Any, |c| c.1);
                let known =
                    columns.iter().position(|(other, _)| match (&other.kind, &value.kind) {
                        (ExprKind::Variable(a), ExprKind::Variable(b)) => a == b,
                        _ => false,
                    });
                known.unwrap_or_else(|| {
                    columns.push((value, kind));
                    columns.len() - 1
                })
            };
            let values = atom.values().enumerate().map(|(at, value)| {
                (!matches!(value.kind, ExprKind::Wildcard)).then(|| column(at, value))
            });
            (&atom.relation.text, values.collect())
        };
        let premises = positive(rule).map(&mut shape).collect();
        let heads = heads.map(&mut shape).collect();
        let fired = Name::new(format!("fired#{position}"), &rule.span);
        let width = columns.len();
        let head = Atom::new(fired.clone(), columns.iter().map(|(value, _)| (*value).clone()));
        let columns = columns.into_iter().map(|(_, kind)| (String::new(), kind)).collect();
        program.declarations.push(Declaration { name: fired.clone(), columns });
        program.rules.push(Rule { heads: vec![head], ..rule.clone() });
        let record = Record { rule: position, name: format!("kept#{position}"), heads, premises };
        record.keep_useful(fired, width, program);
        record
    }

    /// A firing is kept if a head of it is useful, and then its premises are useful.
    fn keep_useful(&self, fired: Name, width: usize, program: &mut Program) {
        let span = fired.span.clone();
        let atom = |relation: Name, columns: &[Option<usize>]| {
            let numbers = (width..).zip(columns).map(|(fresh, column)| column.unwrap_or(fresh));
            Atom::new(relation, numbers.map(|number| Expr::variable(format!("c{number}"), &span)))
        };
        let all = (0..width).map(Some).collect_vec();
        let (fired, kept) = (atom(fired, &all), atom(Name::new(&self.name, &span), &all));
        program.declare(kept.relation.clone(), width);
        program.outputs.push(kept.relation.clone());
        let mut add = |head, body: [Atom; 2]| {
            let body = body.map(Literal::Atom).into();
            program.rules.push(Rule { heads: vec![head], body, span: span.clone() });
        };
        for (relation, columns) in &self.heads {
            add(kept.clone(), [atom(useful(relation), columns), fired.clone()]);
        }
        for (relation, columns) in &self.premises {
            add(
                atom(useful(relation), columns),
                [kept.clone(), atom(Name::new(*relation, &span), columns)],
            );
        }
    }
}

/// The relation for those facts of `relation` that a proof of a goal could use.
fn useful(relation: &str) -> Name {
    Name::new(format!("useful#{relation}"), &Span::default())
}

#[derive(Clone, Copy)]
enum Reason {
    Input,
    Rule(usize),
    /// An atom with wildcards holds because of one fact that matches it.
    Match,
}

type Key<'a> = (&'a str, SmallVec<Term, 4>);

struct Firing {
    fact: usize,
    reason: Reason,
    premises: SmallVec<usize, 2>,
}

/// Facts and firings. An atom with wildcards is a fact too, with the missing value for each.
#[derive(Default)]
struct Graph<'a> {
    facts: Vec<Key<'a>>,
    numbers: FxHashMap<Key<'a>, usize>,
    firings: Vec<Firing>,
}

impl<'a> Graph<'a> {
    fn node(&mut self, relation: &'a str, row: SmallVec<Term, 4>) -> usize {
        *self.numbers.entry((relation, row)).or_insert_with_key(|key| {
            self.facts.push(key.clone());
            self.facts.len() - 1
        })
    }

    fn add(&mut self, fact: usize, reason: Reason, premises: SmallVec<usize, 2>) {
        self.firings.push(Firing { fact, reason, premises });
    }

    fn match_wildcards<'b>(&mut self, atoms: impl Iterator<Item = &'b Shape<'b>>) {
        let masks = atoms.filter(|(_, columns)| columns.contains(&None));
        let masks = masks.map(|(relation, columns)| {
            (*relation, columns.iter().map(Option::is_some).collect_vec())
        });
        let masks = masks.unique().into_group_map();
        for (fact, (relation, row)) in self.facts.iter().enumerate() {
            for mask in
                masks.get(relation).into_iter().flatten().filter(|_| !row.contains(&Term::MISSING))
            {
                let masked = row
                    .iter()
                    .zip(mask)
                    .map(|(&term, &kept)| if kept { term } else { Term::MISSING });
                if let Some(&pattern) = self.numbers.get(&(*relation, masked.collect())) {
                    self.firings.push(Firing {
                        fact: pattern,
                        reason: Reason::Match,
                        premises: [fact][..].into(),
                    });
                }
            }
        }
    }

    /// Knuth's generalisation of Dijkstra's algorithm.
    fn shortest(&self, goals: &[usize]) -> Option<Vec<Inference>> {
        let mut users = vec![SmallVec::<usize, 2>::new(); self.facts.len()];
        let mut waiting = Vec::new();
        let mut ready = BinaryHeap::new();
        for (number, firing) in self.firings.iter().enumerate() {
            firing.premises.iter().for_each(|&premise| users[premise].push(number));
            waiting.push((firing.premises.len(), 1_u64));
            ready.extend(firing.premises.is_empty().then_some(Reverse((1, number))));
        }
        let mut best = vec![None; self.facts.len()];
        let mut settled = Vec::new();
        while let Some(Reverse((cost, number))) = ready.pop() {
            let firing = &self.firings[number];
            if best[firing.fact].is_some() {
                continue;
            }
            best[firing.fact] = Some(firing);
            settled.push(firing);
            if goals.contains(&firing.fact) {
                return Some(self.proof(&settled));
            }
            for &user in &users[firing.fact] {
                let (missing, total) = &mut waiting[user];
                (*missing, *total) = (*missing - 1, total.saturating_add(cost));
                ready.extend((*missing == 0).then_some(Reverse((*total, user))));
            }
        }
        None
    }

    /// The part of the settled firings that the last one rests on.
    fn proof(&self, settled: &[&Firing]) -> Vec<Inference> {
        let mut used = vec![false; self.facts.len()];
        for (back, firing) in settled.iter().rev().enumerate() {
            used[firing.fact] |= back == 0;
            if used[firing.fact] {
                firing.premises.iter().for_each(|&premise| used[premise] = true);
            }
        }
        let (mut proof, mut positions) = (Vec::new(), FxHashMap::default());
        for firing in settled.iter().filter(|firing| used[firing.fact]) {
            let premises = firing.premises.iter().map(|premise| positions[premise]).collect_vec();
            let rule = match firing.reason {
                Reason::Input => None,
                Reason::Rule(rule) => Some(rule),
                Reason::Match => {
                    positions.insert(firing.fact, premises[0]);
                    continue;
                }
            };
            positions.insert(firing.fact, proof.len());
            let (relation, row) = &self.facts[firing.fact];
            proof.push(Inference {
                relation: (*relation).to_owned(),
                row: row.to_vec(),
                rule,
                premises,
            });
        }
        proof
    }
}
