//! Closing samples, a chunk at a time, in nested worlds.
//!
//! The base is the ontology with the mapping's assertions. Within it each domain is a world, and
//! within that each sample. Features are read before a sample's outcome is added to its world, so
//! the outcome cannot reach them, and the label after.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assertions::{Assertions, Chunk};
use super::domains::Domain;
use super::tally::{Entailment, Samples, Tally};
use crate::datalog::{Facts, Family, Siblings, Term, Terms, WorldSet, Worlds};
use crate::error::{Error, ErrorKind, Result};
use crate::rules::Rules;
use crate::source::{Pattern, PredicateKind};

pub struct Closer {
    pub worlds: Worlds,
    samples: Siblings,
    terms: Terms,
    target: Pattern,
}

/// What only the closing without external knowledge reads.
#[derive(Clone, Debug, Default)]
pub struct Observations {
    /// The samples whose outcome is known.
    pub known: Samples,
    /// Those that entail the target.
    pub positive: Samples,
    /// The first that entails it even without its outcome, so that its features hold its label.
    pub leaking: Option<u32>,
    /// By subject and data property: the values, each with the samples that have it.
    pub numbers: FxHashMap<(Term, Term), Vec<(f64, WorldSet)>>,
    pub asserted: FxHashSet<Entailment>,
}

/// A domain's samples, and the closed base and domains that they lie in.
#[derive(Clone, Copy)]
pub struct Within<'a> {
    pub closed: &'a Facts,
    pub world: Term,
    pub domain: &'a Domain,
    pub chunks: &'a [Chunk],
}

impl Closer {
    pub fn new(rules: &Rules, terms: &Terms, target: Pattern) -> Result<Self> {
        let mut program = rules.program(&["el.dl", "samples.dl"])?;
        program.select_outputs([
            "instance",
            "related",
            "inconsistent",
            "reached",
            "distant",
            "subsumer",
        ]);
        let levels: [&[&str]; 2] = [
            &["has_type", "has_link", "has_value", "same", "named"],
            &["has_type", "has_link", "has_value", "named"],
        ];
        let worlds = Worlds::new(&program, terms, &levels)?;
        Ok(Closer { samples: worlds.siblings(), worlds, terms: terms.clone(), target })
    }

    /// Closes all of a domain's samples, and then their outcomes.
    pub fn observe(&self, within: Within) -> Result<(Tally, Observations)> {
        let ancestors = [within.world];
        let close = |chunk: &Chunk| {
            let mut family = self.open(chunk, WorldSet::clone, within, &ancestors)?;
            let tally = read_tally(&family, within);
            let leaking = self.with_target(&family, chunk, within).first().copied();
            self.close(&mut family, &chunk.outcome, WorldSet::clone, within.domain)?;
            Ok((tally, leaking, self.with_target(&family, chunk, within)))
        };
        let (mut tally, mut seen) = (Tally::default(), Observations::default());
        let closed = super::in_order(within.chunks.par_iter().map(close))?;
        for (chunk, (more, leaking, positive)) in within.chunks.iter().zip(closed) {
            tally.absorb(more);
            seen.leaking = seen.leaking.or(leaking);
            seen.positive.extend(positive);
            self.read_assertions(chunk, &mut seen);
        }
        Ok((tally, seen))
    }

    /// Closes `samples` again, after a change to the base or to their domain.
    pub fn tally(&self, within: Within, samples: &[u32]) -> Result<Tally> {
        let ancestors = [within.world];
        let wanted: WorldSet = samples.iter().map(|&sample| sample as usize).collect();
        let close = |chunk: &Chunk| {
            Ok(read_tally(&self.open(chunk, |all| all.among(&wanted), within, &ancestors)?, within))
        };
        let mut tally = Tally::default();
        let chunks = if samples.is_empty() { &[] } else { within.chunks };
        super::in_order(chunks.par_iter().map(close))?.into_iter().for_each(|t| tally.absorb(t));
        Ok(tally)
    }

    /// The `wanted` samples of a chunk, closed without their outcomes.
    fn open<'a>(
        &'a self,
        chunk: &Chunk,
        wanted: impl Fn(&WorldSet) -> WorldSet,
        within: Within,
        ancestors: &'a [Term],
    ) -> Result<Family<'a>> {
        let (mut family, named) =
            (self.samples.under(within.closed, ancestors), chunk.features.subjects());
        family.add("named", named.iter().map(|(x, all)| (std::slice::from_ref(x), wanted(all))));
        self.close(&mut family, &chunk.features, wanted, within.domain)?;
        Ok(family)
    }

    fn close(
        &self,
        family: &mut Family,
        assertions: &Assertions,
        wanted: impl Fn(&WorldSet) -> WorldSet,
        domain: &Domain,
    ) -> Result<()> {
        for kind in PredicateKind::ALL {
            family.add(kind.asserted(), assertions.of(kind).map(|(row, all)| (row, wanted(all))));
        }
        family.close()?;
        let mut contradicting = family.rows("inconsistent").flat_map(|(_, all)| all.iter());
        let Some(sample) = contradicting.next() else { return Ok(()) };
        let id = self.terms.show(domain.rows[sample][0]);
        let message = format!("the sample {id} of {} contradicts the ontology", domain.name);
        Err(Error::new(ErrorKind::Inconsistent, message))
    }

    /// The samples that entail the target so far.
    fn with_target(&self, family: &Family, chunk: &Chunk, within: Within) -> Samples {
        let (relation, subject) = (self.target.kind.entailed(), self.target.arguments[0]);
        let of_domain = [Some(within.world), subject].into_iter().flatten().collect::<Vec<_>>();
        let of_domain = within.closed.with_prefix(&format!("{relation}@1"), &of_domain);
        let mut inherited = within
            .closed
            .with_prefix(relation, subject.as_slice())
            .chain(of_domain.map(|r| &r[1..]));
        let is_inherited = inherited.any(|row| self.target.matches(row));
        let mut own = WorldSet::default();
        let matching = family.rows(relation).filter(|(row, _)| self.target.matches(row));
        matching.for_each(|(_, samples)| _ = own.absorb(samples));
        chunk.known.iter().copied().filter(|&s| is_inherited || own.contains(s as usize)).collect()
    }

    fn read_assertions(&self, chunk: &Chunk, seen: &mut Observations) {
        let [types, links, values] = PredicateKind::ALL.map(|kind| chunk.features.of(kind));
        seen.known.extend(&chunk.known);
        seen.asserted.extend(types.chain(links).map(|(row, _)| Entailment::of_row(row)));
        for (row, samples) in values {
            if let Some(number) = self.terms.value(row[2]).number() {
                seen.numbers.entry((row[0], row[1])).or_default().push((number, samples.clone()));
            }
        }
    }
}

fn read_tally(family: &Family, Within { closed, world, .. }: Within) -> Tally {
    let append = |list: &mut Samples, set: &WorldSet| set.iter().for_each(|s| list.push(s as u32));
    let mut tally = Tally::default();
    let mut reaching = FxHashMap::<Term, WorldSet>::default();
    for (row, samples) in family.rows("reached") {
        append(tally.reached.entry(row[0]).or_default(), samples);
        reaching.entry(row[0]).or_default().absorb(samples);
    }
    let always: FxHashSet<Term> =
        closed.with_prefix("reached@1", &[world]).map(|row| row[1]).collect();
    for (row, all) in family.rows("instance").chain(family.rows("related")) {
        let reached = match always.contains(&row[0]) {
            true => Some(all.clone()),
            false => reaching.get(&row[0]).map(|reaching| all.among(reaching)),
        };
        if let Some(samples) = reached.filter(|samples| !samples.is_empty()) {
            append(tally.entailed.entry(Entailment::of_row(row)).or_default(), &samples);
        }
    }
    tally
}
