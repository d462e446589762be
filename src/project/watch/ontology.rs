//! Watching the hierarchy and the types of plain ontology files.

use std::path::PathBuf;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};

use super::{History, Watched};
use crate::datalog::{Term, Terms};
use crate::error::Result;
use crate::owl::{LeftOut, Ontology, Prefixes};
use crate::reason::{LiveReasoner, PairChanges, Reasoner};
use crate::rules::Rules;
use crate::source::Change;

self_cell::self_cell!(
    struct Reasoning {
        owner: Ontology,
        #[covariant]
        dependent: LiveReasoner,
    }
);

pub struct WatchedOntology {
    reasoning: Reasoning,
    pairs: FxHashSet<[Term; 2]>,
    rule_files: Vec<PathBuf>,
}

/// The pairs of a class and a superclass, or of an individual and a class, that came and went.
#[derive(Default)]
pub struct Pairs {
    pub changes: PairChanges,
    /// What to name them by. There is no need of it if there are none.
    pub names: Option<(Terms, Prefixes)>,
}

impl WatchedOntology {
    /// What opens the `files` for a [`Watch`](super::Watch).
    pub fn opener(files: Vec<PathBuf>, rules: Rules) -> impl FnMut(&History) -> Result<Self> {
        // One dictionary for every reading, so that their pairs can be compared.
        let terms = Terms::new();
        move |history| {
            let (rules, mut pairs) = (rules.reread()?, FxHashSet::default());
            let rule_files = rules.paths();
            let reasoning = Reasoning::try_new(Ontology::load(&files, &terms)?, |ontology| {
                let (live, first) = Reasoner::new(ontology).with_rules(rules).watch()?;
                pairs.extend(first.added);
                Ok(live)
            })?;
            let prefixes = reasoning.borrow_owner().prefixes().clone();
            let mut watched = WatchedOntology { reasoning, pairs, rule_files };
            history.replay((&prefixes, &terms), |commit| watched.apply(commit))?;
            Ok(watched)
        }
    }

    fn named(&self, changes: PairChanges) -> Pairs {
        let (prefixes, terms) = self.names();
        Pairs { changes, names: Some((terms.clone(), prefixes.clone())) }
    }
}

impl Watched for WatchedOntology {
    type Difference = Pairs;

    fn names(&self) -> (&Prefixes, &Terms) {
        let ontology = self.reasoning.borrow_owner();
        (ontology.prefixes(), ontology.terms())
    }

    fn apply(&mut self, commit: &[Change]) -> Result<Pairs> {
        let changes = self.reasoning.with_dependent_mut(|_, live| live.apply(commit))?;
        changes.removed.iter().for_each(|pair| _ = self.pairs.remove(pair));
        self.pairs.extend(&changes.added);
        Ok(self.named(changes))
    }

    fn since(&self, before: Option<&Self>) -> Pairs {
        let (none, terms) = (FxHashSet::default(), self.names().1);
        let before = before.map_or(&none, |before| &before.pairs);
        let [added, removed] =
            [(&self.pairs, before), (before, &self.pairs)].map(|(one, other)| {
                let mut pairs = one.difference(other).copied().collect_vec();
                rayon::slice::ParallelSliceMut::par_sort_unstable_by(&mut pairs[..], |a, b| {
                    terms.compare_rows(a, b)
                });
                pairs
            });
        self.named(PairChanges { added, removed })
    }

    fn files(&self) -> Vec<PathBuf> {
        [self.reasoning.borrow_owner().files(), &self.rule_files].concat()
    }

    fn left_out(&self) -> LeftOut {
        self.reasoning.borrow_dependent().left_out()
    }
}

impl Pairs {
    /// The pairs that came and those that went, as IRIs.
    pub fn iris(&self) -> [Vec<[std::borrow::Cow<'_, str>; 2]>; 2] {
        let PairChanges { added, removed } = &self.changes;
        let Some((terms, _)) = &self.names else { return Default::default() };
        [added, removed].map(|pairs| pairs.iter().map(|pair| pair.map(|x| terms.show(x))).collect())
    }
}

impl Serialize for Pairs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(["added", "removed"].into_iter().zip(self.iris()))
    }
}
