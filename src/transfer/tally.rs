//! What is kept of a domain's closed samples: which of them have each entailment.

use rustc_hash::FxHashMap;

use crate::datalog::{Facts, Term};

/// A class assertion, or a role assertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Entailment {
    pub subject: Term,
    pub predicate: Term,
    pub object: Option<Term>,
}

impl Entailment {
    /// From a row of `instance` or `has_type`, or of `related` or `has_link`.
    pub fn of_row(row: &[Term]) -> Self {
        Entailment { subject: row[0], predicate: row[1], object: row.get(2).copied() }
    }

    /// Whether the assertions `facts` state it.
    pub fn is_asserted(&self, facts: &Facts) -> bool {
        match self.object {
            Some(object) => facts.contains("has_link", &[self.subject, self.predicate, object]),
            None => facts.contains("has_type", &[self.subject, self.predicate]),
        }
    }
}

/// Samples, by their positions in their domain, ascending.
pub type Samples = Vec<u32>;

/// Only samples with a known outcome are tallied.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The individuals that samples reach, beyond those that their domain does.
    pub reached: FxHashMap<Term, Samples>,
    /// The entailments that samples have, beyond those that their domain has.
    pub entailed: FxHashMap<Entailment, Samples>,
}

impl Tally {
    /// Adds the tally of other samples.
    pub fn absorb(&mut self, other: Tally) {
        fn merge<K: std::hash::Hash + Eq>(
            into: &mut FxHashMap<K, Samples>,
            from: FxHashMap<K, Samples>,
        ) {
            for (key, more) in from {
                let samples = into.entry(key).or_default();
                if samples.is_empty() {
                    *samples = more;
                    continue;
                }
                let is_later = samples.last() < more.first();
                samples.extend(more);
                if !is_later {
                    samples.sort();
                }
            }
        }
        merge(&mut self.reached, other.reached);
        merge(&mut self.entailed, other.entailed);
    }

    /// Takes out the samples for which `forgotten` is true.
    pub fn forget(&mut self, forgotten: &[bool]) {
        let keep = |samples: &mut Samples| {
            samples.retain(|sample| !forgotten[*sample as usize]);
            !samples.is_empty()
        };
        self.reached.retain(|_, samples| keep(samples));
        self.entailed.retain(|_, samples| keep(samples));
    }

    /// Every entailment of the `all` samples of `domain`, with the samples that have it. What holds
    /// of an individual in the `closed` base or domain holds for each sample that reaches it.
    pub fn entailments<'a>(
        &'a self,
        closed: &Facts,
        domain: Term,
        all: &'a Samples,
    ) -> Vec<(Entailment, &'a Samples)> {
        let always = closed.with_prefix("reached@1", &[domain]).map(|row| (row[1], all));
        let mut found: Vec<_> =
            self.entailed.iter().map(|(entailment, samples)| (*entailment, samples)).collect();
        for (subject, samples) in
            always.chain(self.reached.iter().map(|(x, samples)| (*x, samples)))
        {
            for (base, own) in [("instance", "instance@1"), ("related", "related@1")] {
                let own = closed.with_prefix(own, &[domain, subject]).map(|row| &row[1..]);
                let rows = closed.with_prefix(base, &[subject]).chain(own);
                found.extend(rows.map(|row| (Entailment::of_row(row), samples)));
            }
        }
        found
    }
}
