//! Random ontologies against the textbook EL rules, which store every link and skip nothing.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use surnia::datalog::Engine;
use surnia::reason::{Extent, Reasoner};

use crate::{lines, ontology};

/// Nodes below this are classes, and the rest individuals.
const CLASSES: usize = 7;
const NODES: usize = 11;
const ROLES: usize = 4;

#[derive(Clone, Copy)]
enum Axiom {
    Under(usize, usize),
    Both(usize, usize, usize),
    Has(usize, usize, usize),
    Having(usize, usize, usize),
    Subrole(usize, usize),
    Chain(usize, usize, usize),
}
use Axiom::*;

impl Axiom {
    fn random(random: &mut impl RngExt) -> Axiom {
        let [a, b, c] = [(); 3].map(|()| random.random_range(0..CLASSES));
        let [r, s, t] = [(); 3].map(|()| random.random_range(0..ROLES));
        let [x, y] = [(); 2].map(|()| random.random_range(CLASSES..NODES));
        let kinds = [
            Under(a, b),
            Under(x, a),
            Both(a, b, c),
            Has(a, r, b),
            Has(a, r, b),
            Has(x, r, y),
            Has(x, r, y),
            Having(r, a, b),
            Subrole(r, s),
            Chain(r, s, t),
            Chain(r, s, r),
        ];
        kinds[random.random_range(0..kinds.len())]
    }

    fn text(&self) -> String {
        match *self {
            Under(x, a) if x >= CLASSES => format!("ClassAssertion(:n{a} :n{x})"),
            Under(a, b) => format!("SubClassOf(:n{a} :n{b})"),
            Both(a, b, c) => format!("SubClassOf(ObjectIntersectionOf(:n{a} :n{b}) :n{c})"),
            Has(x, r, y) if x >= CLASSES => format!("ObjectPropertyAssertion(:r{r} :n{x} :n{y})"),
            Has(a, r, b) => format!("SubClassOf(:n{a} ObjectSomeValuesFrom(:r{r} :n{b}))"),
            Having(r, a, b) => format!("SubClassOf(ObjectSomeValuesFrom(:r{r} :n{a}) :n{b})"),
            Subrole(r, s) => format!("SubObjectPropertyOf(:r{r} :r{s})"),
            Chain(r, s, t) => {
                format!("SubObjectPropertyOf(ObjectPropertyChain(:r{r} :r{s}) :r{t})")
            }
        }
    }
}

/// The subsumptions, the types and the relations.
fn textbook(axioms: &[Axiom]) -> [BTreeSet<String>; 3] {
    let mut under: BTreeSet<_> = (0..NODES).map(|x| (x, x)).collect();
    let mut links = BTreeSet::new();
    loop {
        let before = under.len() + links.len();
        for (&axiom, x, y) in iproduct!(axioms, 0..NODES, 0..NODES) {
            let is = |x, class| under.contains(&(x, class));
            match axiom {
                Under(a, b) if is(x, a) => under.extend([(x, b)]),
                Both(a, b, c) if is(x, a) && is(x, b) => under.extend([(x, c)]),
                Has(a, r, b) if is(x, a) => links.extend([(x, r, b)]),
                Having(r, a, b) if links.contains(&(x, r, y)) && is(y, a) => under.extend([(x, b)]),
                Subrole(r, s) if links.contains(&(x, r, y)) => links.extend([(x, s, y)]),
                Chain(r, s, t) if links.contains(&(x, r, y)) => {
                    links.extend(
                        (0..NODES)
                            .filter(|&z| links.contains(&(y, s, z)))
                            .map(|z| (x, t, z))
                            .collect_vec(),
                    );
                }
                _ => {}
            }
        }
        if under.len() + links.len() == before {
            let pairs = |of_classes| {
                under
                    .iter()
                    .filter(|&&(x, c)| x != c && (x < CLASSES) == of_classes)
                    .map(|(x, c)| format!("n{x} n{c}"))
                    .collect()
            };
            let named = links.iter().filter(|link| link.2 >= CLASSES);
            return [
                pairs(true),
                pairs(false),
                named.map(|(x, r, y)| format!("n{x} r{r} n{y}")).collect(),
            ];
        }
    }
}

#[test]
fn the_rules_agree_with_the_textbook() {
    for seed in 0..300 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let axioms =
            (0..random.random_range(10..30)).map(|_| Axiom::random(&mut random)).collect_vec();
        let text = axioms.iter().map(Axiom::text).join("\n");
        let ontology = ontology(&text);
        let reasoner = Reasoner::new(&ontology).with_engine(if seed % 30 == 0 {
            Engine::Live
        } else {
            Engine::Batch
        });
        let found =
            [reasoner.classify(Extent::All), reasoner.realize(Extent::All), reasoner.relations()];
        let expected = textbook(&axioms);
        assert_eq!(found.map(|listing| lines(&ontology, &listing.unwrap())), expected, "{text}");
        if let Some((sub, sup)) =
            expected[0].last().filter(|_| seed % 10 == 0).and_then(|pair| pair.split_once(' '))
        {
            crate::proofs::check(&ontology, &format!("SubClassOf(:{sub} :{sup})"));
        }
    }
}

#[test]
fn the_direct_hierarchy_is_the_reduction_of_the_whole() {
    for seed in 0..500 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut axioms = (0..random.random_range(0..[8, 3][seed as usize % 2]))
            .map(|_| Axiom::random(&mut random).text())
            .collect_vec();
        for class in 3..16 {
            let other = random.random_range(0..16);
            axioms.push(match random.random_range(0..40) {
                0 => format!("SubClassOf(:n{other} owl:Nothing)"),
                1 => format!("SubClassOf(owl:Thing :n{other})"),
                2 => format!("SubClassOf(:n{other} owl:Thing)"),
                3..8 => format!("SubClassOf(:n{other} :n{class})"),
                _ => format!("SubClassOf(:n{class} :n{})", other % class),
            });
        }
        // Several parents, some of them over others.
        for _ in 0..seed % 4 * 6 {
            let class = random.random_range(3..16);
            axioms.push(format!("SubClassOf(:n{class} :n{})", random.random_range(0..class)));
        }
        let ontology = ontology(&axioms.join("\n"));
        let reasoner = Reasoner::new(&ontology);
        let Ok(all) = reasoner.classify(Extent::All) else { continue };
        let all: Vec<_> = all.triples.iter().map(|triple| [triple[0], triple[2]]).collect();
        let is_strict = |a, b| all.contains(&[a, b]) && !all.contains(&[b, a]);
        let is_direct =
            |&[a, c]: &[_; 2]| !all.iter().any(|&[_, b]| is_strict(a, b) && is_strict(b, c));
        let direct = reasoner.classify(Extent::Direct).unwrap().triples;
        let direct = direct.iter().map(|triple| [triple[0], triple[2]]).collect_vec();
        assert_eq!(direct, all.iter().copied().filter(is_direct).collect_vec(), "{axioms:?}");
    }
}
