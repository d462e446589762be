//! An ontology's hierarchy and types, kept current as axioms come and go.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reasoner;
use crate::datalog::{Changes, Engine, Facts, Live, Plan, Term};
use crate::error::{Error, ErrorKind, Result};
use crate::owl::iri::{NOTHING, THING};
use crate::owl::{self, Axiom, LeftOut, Ontology, Prefixes, class_iri};
use crate::source::{Change, Statement};

/// Pairs of IRIs, as `classify --all` and `realize --all` list them, in the order of the IRIs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PairChanges {
    pub added: Vec<[Term; 2]>,
    pub removed: Vec<[Term; 2]>,
}

pub struct LiveReasoner<'a> {
    reasoner: Reasoner<'a>,
    live: Live,
    axioms: FxHashSet<Axiom>,
    /// What the files held that became no axiom.
    unread: LeftOut,
    /// The axioms that are not used in full, each with the cause.
    partial: FxHashMap<Axiom, &'static str>,
    /// The gaps that the rules report: a cause and a property.
    gaps: FxHashSet<[Term; 2]>,
    /// What the dataflow puts over each class.
    over: FxHashMap<Term, FxHashSet<Term>>,
    /// The classes that nominals may put under more, each with what supposing a member adds.
    doubtful: FxHashMap<Term, Vec<Term>>,
}

impl<'a> Reasoner<'a> {
    /// Starts a dataflow on the ontology. Every pair that holds now is reported as added.
    pub fn watch(self) -> Result<(LiveReasoner<'a>, PairChanges)> {
        let mut program = self.rules.program(&["el.dl", "completeness.dl", "taxonomy.dl"])?;
        program.select_outputs(["subclass", "instance", "doubtful", "gap", "inconsistent"]);
        let axioms =
            self.ontology.axioms().iter().map(|stated| &stated.axiom).unique().collect_vec();
        let mut live = Live::start(&Plan::new(&program, self.terms)?);
        let derived =
            live.commit(&owl::facts_of(axioms.iter().copied(), self.terms), &Facts::default())?;
        if derived.added.len("inconsistent") > 0 {
            return Err(self.inconsistency()?);
        }
        let partial: FxHashMap<_, _> = self.partial(axioms.iter().copied()).collect();
        let mut unread = self.ontology.left_out().clone();
        partial.values().unique().for_each(|cause| unread.remove(cause));
        let mut watched = LiveReasoner {
            unread,
            partial,
            axioms: axioms.into_iter().cloned().collect(),
            reasoner: self.with_engine(Engine::Batch),
            live,
            gaps: FxHashSet::default(),
            over: FxHashMap::default(),
            doubtful: FxHashMap::default(),
        };
        let pairs = watched.take_in(&derived)?;
        Ok((watched, pairs))
    }

    fn partial<'x>(
        &self,
        axioms: impl Iterator<Item = &'x Axiom>,
    ) -> impl Iterator<Item = (Axiom, &'static str)> {
        axioms.filter_map(|axiom| axiom.facts(self.terms).1.map(|cause| (axiom.clone(), cause)))
    }
}

impl LiveReasoner<'_> {
    /// What is not used in full, as things stand.
    pub fn left_out(&self) -> LeftOut {
        let Reasoner { ontology, terms, .. } = &self.reasoner;
        let axioms =
            self.partial.iter().map(|(axiom, cause)| ((*cause).into(), ontology.describe(axiom)));
        let gaps = self.gaps.iter().map(|[cause, name]| (terms.show(*cause), ontology.show(*name)));
        let mut left_out = self.unread.clone();
        for (cause, example) in axioms.chain(gaps).sorted() {
            left_out.add(&cause, || (example, None));
        }
        left_out
    }

    /// Applies all of `commit`, or none of it if it is wrong or makes the ontology inconsistent.
    pub fn apply(&mut self, commit: &[Change]) -> Result<PairChanges> {
        let terms = self.reasoner.terms;
        let mut holds = FxHashMap::<Axiom, bool>::default();
        for Change { is_added, statement, place } in commit {
            let refuse = |message| Error::input(message).at(place.clone());
            let axiom = match statement {
                Statement::Axiom(axiom) => axiom.clone(),
                Statement::Triple(triple) => Axiom::of_triple(*triple, terms).ok_or_else(|| {
                    refuse(
                        "this triple is no axiom by itself; write the axiom in functional syntax",
                    )
                })?,
            };
            if !is_added
                && !holds.get(&axiom).copied().unwrap_or_else(|| self.axioms.contains(&axiom))
            {
                return Err(refuse("the ontology has no such axiom to withdraw"));
            }
            holds.insert(axiom, *is_added);
        }
        holds.retain(|axiom, holds| *holds != self.axioms.contains(axiom));
        let [new, old] = [true, false].map(|wanted| {
            holds.iter().filter(move |(_, is)| **is == wanted).map(|(axiom, _)| axiom)
        });

        let [added, removed] =
            [new.clone(), old.clone()].map(|axioms| owl::facts_of(axioms, terms));
        let derived = self.live.commit(&added, &removed)?;
        if derived.added.len("inconsistent") > 0 {
            self.live.commit(&removed, &added)?;
            let kept = self.axioms.iter().filter(|axiom| !holds.contains_key(axiom));
            return Err(self.inconsistency(kept.chain(new))?);
        }
        self.partial.extend(self.reasoner.partial(new.clone()));
        for axiom in old {
            self.axioms.remove(axiom);
            self.partial.remove(axiom);
        }
        self.axioms.extend(new.cloned());
        self.take_in(&derived)
    }

    fn take_in(&mut self, Changes { added, removed }: &Changes) -> Result<PairChanges> {
        let terms = self.reasoner.terms;
        removed.rows("gap").for_each(|row| _ = self.gaps.remove(&[row[0], row[1]]));
        self.gaps.extend(added.rows("gap").map(|row| [row[0], row[1]]));
        let first = |relation| added.rows(relation).chain(removed.rows(relation)).map(|row| row[0]);
        let classes =
            first("subclass").chain(first("doubtful")).chain(self.doubtful.keys().copied());
        let classes = classes.filter(|class| self.is_ordinary(*class)).unique().collect_vec();
        let before = classes.iter().map(|class| self.listed_over(*class)).collect_vec();

        for row in removed.rows("subclass") {
            let over = self.over.entry(row[0]).or_default();
            if over.remove(&row[1]) && over.is_empty() {
                self.over.remove(&row[0]);
            }
        }
        added
            .rows("subclass")
            .for_each(|row| _ = self.over.entry(row[0]).or_default().insert(row[1]));
        removed.rows("doubtful").for_each(|row| _ = self.doubtful.remove(&row[0]));
        let doubtful =
            added.rows("doubtful").map(|row| row[0]).filter(|class| self.is_ordinary(*class));
        let doubtful = doubtful.chain(self.doubtful.keys().copied()).collect_vec();
        if !doubtful.is_empty() {
            let further = self.reasoner.suppose(&owl::facts_of(&self.axioms, terms), &doubtful)?;
            self.doubtful = doubtful.into_iter().map(|class| (class, Vec::new())).collect();
            further
                .into_iter()
                .for_each(|[class, over]| self.doubtful.entry(class).or_default().push(over));
        }

        let types = |facts: &Facts| facts.rows("instance").map(|row| [row[0], row[1]]).collect();
        let mut pairs = PairChanges { added: types(added), removed: types(removed) };
        for (class, before) in classes.into_iter().zip(before) {
            let after = self.listed_over(class);
            pairs.added.extend(after.difference(&before).map(|over| [class, *over]));
            pairs.removed.extend(before.difference(&after).map(|over| [class, *over]));
        }
        for pairs in [&mut pairs.added, &mut pairs.removed] {
            pairs
                .iter_mut()
                .flatten()
                .for_each(|name| *name = class_iri(terms, *name).unwrap_or(*name));
            pairs.sort_unstable_by(|a, b| terms.compare_rows(a, b));
        }
        Ok(pairs)
    }

    fn is_ordinary(&self, class: Term) -> bool {
        let terms = self.reasoner.terms;
        class_iri(terms, class).is_some_and(|iri| ![THING, NOTHING].contains(&&*terms.show(iri)))
    }

    fn listed_over(&self, class: Term) -> FxHashSet<Term> {
        let mut over = self.over.get(&class).cloned().unwrap_or_default();
        if let Some(further) = self.doubtful.get(&class) {
            let nothing = self.reasoner.class(NOTHING);
            if further.contains(&nothing) || over.contains(&nothing) {
                return [nothing].into_iter().collect();
            }
            over.extend(further.iter().filter(|&&other| other != class && self.is_ordinary(other)));
        }
        over
    }

    /// The refusal of a commit after which the ontology would have these `axioms`.
    fn inconsistency<'x>(&self, axioms: impl Iterator<Item = &'x Axiom>) -> Result<Error> {
        let Reasoner { ontology, terms, rules, .. } = &self.reasoner;
        let text = axioms.map(|axiom| axiom.show(terms, &Prefixes::new())).sorted().join("\n");
        let refused = Ontology::parse("the commit", &format!("Ontology(\n{text}\n)"), terms)?;
        let why = Reasoner::new(&refused).with_rules(rules.clone()).why_inconsistent()?;
        let clash = why
            .iter()
            .flat_map(|why| &why.justification)
            .map(|stated| ontology.describe(&stated.axiom))
            .join(", ");
        Ok(Error::new(
            ErrorKind::Inconsistent,
            format!("these axioms would contradict each other: {clash}"),
        ))
    }
}
