//! The closures of all domains, kept current as external knowledge comes and goes.

use std::time::{Duration, Instant};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assertions::{Chunk, SampleMapping};
use super::closer::{Closer, Observations, Within};
use super::domains::Domain;
use super::encoding::Closed;
use super::evidence::Origin;
use super::tally::{Entailment, Samples, Tally};
use crate::datalog::{Changes, Engine, Facts, Maintained, Term, Value, Worlds};
use crate::error::{Error, ErrorKind, Result};
use crate::progress::{Progress, Stage};
use crate::source::Pattern;

/// A domain with its closed samples.
pub struct Member {
    pub domain: Domain,
    pub seen: Observations,
    world: Term,
    chunks: Vec<Chunk>,
    tally: Tally,
    /// Its closure before any external knowledge.
    local: FxHashSet<Entailment>,
}

/// How long the samples took, before any import.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    /// To map, close, label and tally them.
    pub whole: Duration,
    /// Within that, the mapping's rules, summed over the threads.
    pub mapping: Duration,
}

/// What a study knows without external knowledge.
pub struct Local {
    /// The ontology, and the assertions that hold for every sample.
    pub base: Facts,
    pub mapping: SampleMapping,
    /// The names that are equal to each domain's keys.
    pub placeholders: Vec<Term>,
}

pub struct Closures {
    closer: Closer,
    members: Vec<Member>,
    min_support: f64,
    /// The worlds of the base and the domains. Samples are closed in chunks, and only tallied.
    worlds: Maintained,
    /// What those worlds are given without external knowledge.
    local: Facts,
    pub times: Times,
}

impl Closures {
    /// Closes every sample of `domains`.
    pub fn new(
        closer: Closer,
        Local { base, mapping, placeholders }: &Local,
        domains: Vec<Domain>,
        min_support: f64,
        engine: Engine,
        progress: Progress,
    ) -> Result<Self> {
        let mut keys = Facts::default();
        for (world, domain) in
            domains.iter().enumerate().map(|(at, domain)| (Term::index(at), domain))
        {
            for (&placeholder, &key) in placeholders.iter().zip(&domain.keys) {
                keys.insert("same", &[world, placeholder, key]);
                keys.insert("named", &[world, placeholder]);
                keys.insert("named", &[world, key]);
            }
        }
        let mut local = base.clone();
        local.merge(&Worlds::as_inputs(1, &keys));
        let worlds = Maintained::new(closer.worlds.plan_through(1), local.clone(), engine)?;
        let member = |(at, domain)| Member {
            domain,
            seen: Observations::default(),
            world: Term::index(at),
            chunks: Vec::new(),
            tally: Tally::default(),
            local: FxHashSet::default(),
        };
        let members = domains.into_iter().enumerate().map(member).collect();
        let mut closures =
            Closures { closer, members, min_support, worlds, local, times: Times::default() };
        closures.check_consistent()?;
        let started = Instant::now();
        let mapping = closures.observe(mapping, progress)?;
        closures.times = Times { whole: started.elapsed(), mapping };
        Ok(closures)
    }

    fn observe(&mut self, mapping: &SampleMapping, progress: Progress) -> Result<Duration> {
        let Closures { closer, members, worlds, min_support, .. } = self;
        let closed = worlds.outputs();
        let stage =
            progress.stage("Closing samples", members.iter().map(|m| m.domain.rows.len()).sum());
        let observe = |member: &mut Member| {
            let time;
            (member.chunks, time) = mapping.chunks(&member.domain)?;
            (member.tally, member.seen) = closer.observe(member.within(closed))?;
            member.local = member.closure(closed, *min_support).collect();
            stage.advance(member.domain.rows.len());
            Ok(time)
        };
        let times = super::in_order(members.par_iter_mut().map(observe))?;
        let known: usize = members.iter().map(|member| member.seen.known.len()).sum();
        stage.finish(format_args!("{known} with a known outcome, in {} domains", members.len()));
        Ok(times.into_iter().sum())
    }

    pub fn target(&self) -> &Pattern {
        &self.closer.target
    }

    pub fn members(&self) -> &[Member] {
        &self.members
    }

    pub fn trained(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.domain.is_trained)
    }

    /// Leaves domains out of the study.
    pub fn retain(&mut self, keep: impl FnMut(&mut Member) -> bool) {
        self.members.retain_mut(keep);
    }

    /// Every entailment of any sample of `member`, with the samples that have it.
    pub fn entailments<'a>(&self, member: &'a Member) -> Vec<(Entailment, &'a Samples)> {
        member.tally.entailments(self.worlds.outputs(), member.world, &member.seen.known)
    }

    /// Each entailment of any domain's closure, with where it comes from and the members that have it.
    pub fn by_entailment(&self) -> Vec<(Entailment, Origin, Vec<usize>)> {
        let (closed, min_support) = (self.worlds.outputs(), self.min_support);
        let closure = |member: &Member| member.closure(closed, min_support).collect_vec();
        let closures: Vec<_> = self.members.par_iter().map(closure).collect();
        let mut having = FxHashMap::<Entailment, Vec<usize>>::default();
        for (member, closure) in closures.into_iter().enumerate() {
            closure
                .into_iter()
                .for_each(|entailment| having.entry(entailment).or_default().push(member));
        }
        let with_origin = |(entailment, members): (Entailment, Vec<usize>)| {
            let mut local = members
                .iter()
                .map(|&at| &self.members[at])
                .filter(|m| m.has_locally(&entailment))
                .peekable();
            let origin = match local.peek().copied() {
                None => Origin::Imported,
                Some(_) if entailment.is_asserted(&self.local) => Origin::Asserted,
                Some(_) if local.any(|member| member.seen.asserted.contains(&entailment)) => {
                    Origin::Asserted
                }
                Some(_) => Origin::Inferred,
            };
            (entailment, origin, members)
        };
        having.into_iter().map(with_origin).collect()
    }

    /// Makes the external knowledge `shared` by all domains, plus each member's `own`, in place of
    /// any before. Gives the number of samples closed again. After an error nothing has changed.
    pub fn set_external(
        &mut self,
        shared: &Facts,
        own: &[Facts],
        progress: Progress,
    ) -> Result<usize> {
        let mut in_worlds = Facts::default();
        for (member, facts) in self.members.iter().zip(own) {
            in_worlds.merge_within(member.world, facts);
        }
        let mut inputs = self.local.clone();
        inputs.merge(shared);
        inputs.merge(&Worlds::as_inputs(1, &in_worlds));
        let (old_inputs, old_closed) =
            (self.worlds.inputs().clone(), self.worlds.outputs().clone());
        let given = Changes::between(&old_inputs, &inputs);
        let derived = self.worlds.set(inputs)?;

        let touched = self.touched(&given, &derived, &old_closed);
        let count = touched.iter().map(Vec::len).sum();
        let stage = progress.stage("Closing samples with external knowledge", count);
        let tallies = match self.check_consistent().and_then(|()| self.tally(&touched, &stage)) {
            Ok(tallies) => tallies,
            Err(error) => {
                self.worlds.set(old_inputs)?;
                return Err(error);
            }
        };
        self.members.par_iter_mut().zip(touched).zip(tallies).for_each(
            |((member, touched), tally)| {
                if !touched.is_empty() {
                    member.tally.forget(&member.mask(&touched));
                    member.tally.absorb(tally);
                }
            },
        );
        stage.finish(format_args!("{count} reach it"));
        Ok(count)
    }

    fn tally(&self, samples: &[Samples], stage: &Stage) -> Result<Vec<Tally>> {
        let (closer, closed) = (&self.closer, self.worlds.outputs());
        let tally = |(member, samples): (&Member, &Samples)| {
            closer.tally(member.within(closed), samples).inspect(|_| stage.advance(samples.len()))
        };
        super::in_order(self.members.par_iter().zip(samples).map(tally))
    }

    /// For each member, the samples whose closure the changes may alter: see rules/samples.dl.
    fn touched(&self, given: &Changes, derived: &Changes, before: &Facts) -> Vec<Samples> {
        let acts_at_a_distance = before.len("distant") + self.worlds.outputs().len("distant") > 0;
        // By world, where none is the base: the individuals that changed, where none is all.
        let mut changed = FxHashSet::<(Option<Term>, Option<Term>)>::default();
        let tables = given.added.tables().chain(given.removed.tables());
        for (relation, table) in tables.filter(|(relation, _)| self.worlds.reads(relation)) {
            let (name, level) = Worlds::of_input(relation);
            let is_assertion = ["has_type", "has_link", "has_value", "declared"].contains(&name)
                && !acts_at_a_distance;
            changed.extend(table.rows().map(|row| {
                let subject = row.get(level).filter(|x| {
                    is_assertion && matches!(self.worlds.terms().value(**x), Value::Iri(_))
                });
                (row[..level].first().copied(), subject.copied())
            }));
        }
        for facts in [&derived.added, &derived.removed] {
            changed.extend(facts.rows("subsumer").map(|row| (None, Some(row[0]))));
            changed.extend(facts.rows("subsumer@1").map(|row| (Some(row[0]), Some(row[1]))));
        }
        let touched = |member: &Member| {
            let mut touched = vec![false; member.domain.rows.len()];
            for (_, individual) in
                changed.iter().filter(|(world, _)| world.is_none_or(|world| world == member.world))
            {
                match individual.filter(|x| !before.contains("reached@1", &[member.world, *x])) {
                    Some(x) => member
                        .tally
                        .reached
                        .get(&x)
                        .into_iter()
                        .flatten()
                        .for_each(|&s| touched[s as usize] = true),
                    None => return member.seen.known.clone(),
                }
            }
            member.seen.known.iter().copied().filter(|&sample| touched[sample as usize]).collect()
        };
        self.members.iter().map(touched).collect()
    }

    fn check_consistent(&self) -> Result<()> {
        let closed = self.worlds.outputs();
        let is_inconsistent = |member: &&Member| closed.contains("inconsistent@1", &[member.world]);
        let message = match self.members.iter().find(is_inconsistent) {
            _ if closed.len("inconsistent") > 0 => "the facts contradict the ontology".to_owned(),
            Some(member) => {
                format!("the facts of the domain {} contradict the ontology", member.domain.name)
            }
            None => return Ok(()),
        };
        Err(Error::new(ErrorKind::Inconsistent, message))
    }
}

impl Member {
    /// Its samples, to encode. External knowledge must not have been set yet.
    pub fn closed(&self) -> Closed<'_> {
        Closed { tally: &self.tally, seen: &self.seen, training: self.domain.training }
    }

    fn within<'a>(&'a self, closed: &'a Facts) -> Within<'a> {
        Within { closed, world: self.world, domain: &self.domain, chunks: &self.chunks }
    }

    fn closure(&self, closed: &Facts, min_support: f64) -> impl Iterator<Item = Entailment> {
        let least = min_support * self.seen.known.len() as f64;
        let all = self.tally.entailments(closed, self.world, &self.seen.known).into_iter();
        all.filter(move |(_, samples)| samples.len() as f64 >= least)
            .map(|(entailment, _)| entailment)
    }

    /// Whether its closure had `entailment` before any external knowledge.
    pub fn has_locally(&self, entailment: &Entailment) -> bool {
        self.local.contains(entailment)
    }

    fn mask(&self, samples: &Samples) -> Vec<bool> {
        let mut mask = vec![false; self.domain.rows.len()];
        samples.iter().for_each(|&sample| mask[sample as usize] = true);
        mask
    }
}
