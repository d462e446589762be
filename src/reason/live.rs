//! An ontology's hierarchy and types, kept current as axioms come and go.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reasoner;
use super::account::Account;
use super::doubts::{Doubts, Over};
use crate::datalog::{Changes, Engine, Facts, Live, Plan, Term};
use crate::error::{Error, ErrorKind, Result};
use crate::owl::iri::{NOTHING, THING};
use crate::owl::{self, Axiom, LeftOut, Ontology, class_iri};
use crate::source::{Change, net_axioms};

/// Pairs of IRIs, as `classify --all` and `realize --all` list them, in the order of the IRIs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PairChanges {
    pub added: Vec<[Term; 2]>,
    pub removed: Vec<[Term; 2]>,
}

pub struct LiveReasoner<'a> {
    reasoner: Reasoner<'a>,
    live: Live,
    /// Each with its number in the order of arrival.
    axioms: FxHashMap<Axiom, usize>,
    arrivals: usize,
    account: Account,
    doubts: Doubts,
    /// What the dataflow puts over each class, and what supposing a member adds.
    over: Over,
    further: Over,
    thing: Term,
    nothing: Term,
}

impl<'a> Reasoner<'a> {
    /// Starts a dataflow on the ontology. Every pair that holds now is reported as added.
    pub fn watch(self) -> Result<(LiveReasoner<'a>, PairChanges)> {
        let mut program = self.rules.program(&["el.dl", "completeness.dl", "taxonomy.dl"])?;
        program.select_outputs(["subclass", "instance", "doubtful", "gap", "inconsistent"]);
        let Reasoner { ontology, terms, .. } = self;
        let mut axioms = FxHashMap::default();
        for (number, stated) in ontology.axioms().iter().enumerate() {
            axioms.entry(stated.axiom.clone()).or_insert(number);
        }
        let mut live = Live::start(&Plan::new(&program, terms)?);
        // Inputs are counted, so an axiom that is stated twice must give its facts once.
        let added = owl::facts_of(axioms.keys(), terms);
        let input = Changes { added, removed: Facts::default() };
        let derived = live.commit(&input.added, &input.removed)?;
        if derived.added.len("inconsistent") > 0 {
            return Err(self.inconsistency()?);
        }
        let mut unread = ontology.left_out().clone();
        let partial = axioms.keys().filter(|_| !ontology.left_out().is_empty());
        let partial =
            partial.filter_map(|axiom| Some((axiom.facts(terms).1?, axiom))).collect_vec();
        partial.iter().for_each(|(cause, _)| unread.remove(cause));
        let mut account = Account::new(unread);
        partial
            .iter()
            .for_each(|(cause, axiom)| account.note(true, cause, ontology.describe(axiom)));
        let mut watched = LiveReasoner {
            live,
            axioms,
            arrivals: ontology.axioms().len(),
            account,
            doubts: Doubts::default(),
            over: Over::default(),
            further: Over::default(),
            thing: self.class(THING),
            nothing: self.class(NOTHING),
            reasoner: self.with_engine(Engine::Batch),
        };
        let pairs = watched.take_in(input, &derived)?;
        Ok((watched, pairs))
    }
}

impl LiveReasoner<'_> {
    /// What is not used in full, as things stand.
    pub fn left_out(&self) -> LeftOut {
        self.account.left_out()
    }

    /// Applies all of `commit`, or none of it if it is wrong or makes the ontology inconsistent.
    pub fn apply(&mut self, commit: &[Change]) -> Result<PairChanges> {
        let Reasoner { ontology, terms, .. } = self.reasoner;
        let changed = net_axioms(commit, terms, |axiom| self.axioms.contains_key(axiom))?;
        let that_hold =
            |wanted| changed.iter().filter(move |(_, is)| *is == wanted).map(|(axiom, _)| axiom);

        let [added, removed] = [true, false].map(|holds| owl::facts_of(that_hold(holds), terms));
        let derived = self.live.commit(&added, &removed)?;
        if derived.added.len("inconsistent") > 0 {
            self.live.commit(&removed, &added)?;
            let withdrawn: FxHashSet<_> = that_hold(false).collect();
            let kept = self.axioms.iter().filter(|(axiom, _)| !withdrawn.contains(axiom));
            let kept = kept.sorted_unstable_by_key(|(_, number)| **number).map(|(axiom, _)| axiom);
            return Err(self.inconsistency(kept.chain(that_hold(true)))?);
        }
        for &(ref axiom, holds) in &changed {
            if let Some(cause) = axiom.facts(terms).1 {
                self.account.note(holds, cause, ontology.describe(axiom));
            }
            self.arrivals += 1;
            match holds {
                true => self.axioms.insert(axiom.clone(), self.arrivals),
                false => self.axioms.remove(axiom),
            };
        }
        self.take_in(Changes { added, removed }, &derived)
    }

    fn take_in(&mut self, input: Changes, derived: &Changes) -> Result<PairChanges> {
        let Reasoner { ontology, terms, .. } = self.reasoner;
        let both = [&derived.added, &derived.removed];
        for (facts, is_added) in both.into_iter().zip([true, false]) {
            for gap in facts.rows("gap") {
                self.account.note(is_added, &terms.show(gap[0]), ontology.show(gap[1]));
            }
        }
        let doubtful = both.map(|facts| {
            facts.rows("doubtful").map(|row| row[0]).filter(|&c| self.is_ordinary(c)).collect()
        });
        let whole = || owl::facts_of(self.axioms.keys(), terms);
        let mut further = self.doubts.update(&self.reasoner, input, doubtful, whole)?;
        for pairs in &mut further {
            pairs.retain(|&[class, over]| {
                over == self.nothing || over != class && self.is_ordinary(over)
            });
        }
        let pairs = |relation| {
            both.map(|facts| facts.rows(relation).map(|row| [row[0], row[1]]).collect_vec())
        };
        let over = pairs("subclass");

        // A class's other pairs are hidden while it is under ⊥.
        let changed = || over.iter().chain(&further).flatten().copied();
        let hidden = changed().filter(|[_, over]| *over == self.nothing).flat_map(|[class, _]| {
            self.over.of(class).chain(self.further.of(class)).map(move |over| [class, over])
        });
        let mut touched = changed().chain(hidden).collect_vec();
        touched.sort_unstable();
        touched.dedup();
        let before = touched.iter().map(|&pair| self.is_listed(pair)).collect_vec();
        self.over.update(&over);
        self.further.update(&further);

        let [added, removed] = pairs("instance");
        let mut pairs = PairChanges { added, removed };
        for (pair, before) in touched.into_iter().zip(before) {
            match (before, self.is_listed(pair)) {
                (false, true) => pairs.added.push(pair),
                (true, false) => pairs.removed.push(pair),
                _ => {}
            }
        }
        [&mut pairs.added, &mut pairs.removed].into_iter().for_each(|pairs| self.as_listed(pairs));
        Ok(pairs)
    }

    fn is_ordinary(&self, class: Term) -> bool {
        class != self.thing
            && class != self.nothing
            && class_iri(self.reasoner.terms, class).is_some()
    }

    /// An unsatisfiable class is listed under ⊥ alone.
    fn is_listed(&self, [class, over]: [Term; 2]) -> bool {
        let has = |over| self.over.has([class, over]) || self.further.has([class, over]);
        class != self.thing && has(over) && (over == self.nothing || !has(self.nothing))
    }

    /// Turns the pairs into IRIs, in order. Each name is compared as text only among the names.
    fn as_listed(&self, pairs: &mut [[Term; 2]]) {
        let terms = self.reasoner.terms;
        let names: FxHashSet<Term> = pairs.iter().flatten().copied().collect();
        let names = names.into_iter().map(|name| (class_iri(terms, name).unwrap_or(name), name));
        let names = names.sorted_unstable_by(|(a, _), (b, _)| terms.compare(*a, *b));
        // A class and an individual may share an IRI.
        let (mut iris, mut numbers) = (Vec::new(), FxHashMap::default());
        for (iri, name) in names {
            iris.extend((iris.last() != Some(&iri)).then_some(iri));
            numbers.insert(name, Term::index(iris.len() - 1));
        }
        pairs.iter_mut().flatten().for_each(|name| *name = numbers[name]);
        pairs.sort_unstable();
        pairs
            .iter_mut()
            .flatten()
            .for_each(|number| *number = iris[number.as_index().unwrap_or(0)]);
    }

    /// The refusal of a commit after which the ontology would have these `axioms`.
    fn inconsistency<'x>(&self, axioms: impl Iterator<Item = &'x Axiom>) -> Result<Error> {
        let Reasoner { ontology, terms, rules, .. } = &self.reasoner;
        let refused = Ontology::of_axioms("the commit", axioms.cloned(), terms);
        let why = Reasoner::new(&refused).with_rules(rules.clone()).why_inconsistent()?;
        let clash = why
            .iter()
            .flat_map(|why| &why.justification)
            .map(|stated| ontology.describe(&stated.axiom))
            .sorted()
            .join(", ");
        Ok(Error::new(
            ErrorKind::Inconsistent,
            format!("these axioms would contradict each other: {clash}"),
        ))
    }
}
