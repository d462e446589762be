//! The closures of all domains, kept current as external knowledge comes and goes.

use std::sync::Arc;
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

/// A domain with its closed samples.
pub struct Member {
    pub domain: Domain,
    pub seen: Arc<Observations>,
    world: Term,
    own: Arc<Own>,
    /// The external knowledge in its world, and its samples' tally with all external knowledge.
    external: Facts,
    tally: Arc<Tally>,
}

/// A domain's samples before any external knowledge.
#[derive(Default)]
struct Own {
    chunks: Vec<Chunk>,
    tally: Arc<Tally>,
    closure: FxHashSet<Entailment>,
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
    closer: Arc<Closer>,
    members: Vec<Member>,
    min_support: f64,
    /// The worlds of the base and the domains. Samples are closed in chunks, and only tallied.
    worlds: Maintained,
    /// What the base and the domains are given without external knowledge.
    base: Facts,
    keys: Facts,
    /// The external knowledge of all domains.
    shared: Facts,
    pub times: Times,
}

impl Closures {
    /// Closes every sample of `domains`.
    pub fn new(
        closer: Closer,
        local: &Local,
        domains: Vec<Domain>,
        min_support: f64,
        engine: Engine,
        progress: Progress,
    ) -> Result<Self> {
        let mut closures =
            Closures::of_domains(closer.into(), local, domains, min_support, engine)?;
        closures.observe(&local.mapping, &[], progress)?;
        Ok(closures)
    }

    /// The closures of changed tables, with no external knowledge yet. A domain whose samples are
    /// as they were is not closed again.
    pub fn renewed(&self, local: &Local, domains: Vec<Domain>, engine: Engine) -> Result<Self> {
        let (closer, min_support) = (self.closer.clone(), self.min_support);
        let mut closures = Closures::of_domains(closer, local, domains, min_support, engine)?;
        let earlier = if self.base == local.base { &self.members[..] } else { &[] };
        closures.observe(&local.mapping, earlier, Progress::default())?;
        Ok(closures)
    }

    fn of_domains(
        closer: Arc<Closer>,
        Local { base, placeholders, .. }: &Local,
        domains: Vec<Domain>,
        min_support: f64,
        engine: Engine,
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
        let (base, keys) = (base.clone(), Worlds::as_inputs(1, &keys));
        let mut inputs = base.clone();
        inputs.merge(&keys);
        let worlds = Maintained::new(closer.worlds.plan_through(1), inputs, engine)?;
        let member = |(at, domain)| {
            let (seen, own, external, tally) = Default::default();
            Member { domain, world: Term::index(at), seen, own, external, tally }
        };
        let members = domains.into_iter().enumerate().map(member).collect();
        let (shared, times) = Default::default();
        let closures = Closures { closer, members, min_support, worlds, base, keys, shared, times };
        closures.check_consistent()?;
        Ok(closures)
    }

    fn observe(
        &mut self,
        mapping: &SampleMapping,
        earlier: &[Member],
        progress: Progress,
    ) -> Result<()> {
        let Closures { closer, members, worlds, min_support, .. } = self;
        let (closed, started) = (worlds.outputs(), Instant::now());
        let stage =
            progress.stage("Closing samples", members.iter().map(|m| m.domain.rows.len()).sum());
        let observe = |member: &mut Member| {
            let (chunks, time) = mapping.chunks(&member.domain)?;
            let is_same =
                |old: &&Member| old.domain.keys == member.domain.keys && old.own.chunks == chunks;
            if let Some(old) = earlier.iter().find(is_same) {
                (member.seen, member.own) = (old.seen.clone(), old.own.clone());
                member.tally = old.own.tally.clone();
            } else {
                let within = Within { chunks: &chunks, ..member.within(closed) };
                let (tally, seen) = closer.observe(within)?;
                (member.tally, member.seen) = (tally.into(), seen.into());
                let closure = member.closure(closed, *min_support).collect();
                member.own = Own { chunks, tally: member.tally.clone(), closure }.into();
            }
            stage.advance(member.domain.rows.len());
            Ok(time)
        };
        let mapping = super::in_order(members.par_iter_mut().map(observe))?.into_iter().sum();
        let known: usize = members.iter().map(|member| member.seen.known.len()).sum();
        stage.finish(format_args!("{known} with a known outcome, in {} domains", members.len()));
        self.times = Times { whole: started.elapsed(), mapping };
        Ok(())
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
                Some(_) if entailment.is_asserted(&self.base) => Origin::Asserted,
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
    ///
    /// The closures that these were [renewed](Closures::renewed) from spare the work that is the same.
    pub fn set_external(
        &mut self,
        shared: &Facts,
        own: &[Facts],
        earlier: Option<&Closures>,
        progress: Progress,
    ) -> Result<usize> {
        let mut in_worlds = Facts::default();
        for (member, facts) in self.members.iter().zip(own) {
            in_worlds.merge_within(member.world, facts);
        }
        let mut inputs = self.base.clone();
        inputs.merge(&self.keys);
        inputs.merge(shared);
        inputs.merge(&Worlds::as_inputs(1, &in_worlds));
        let (old_inputs, old_closed) =
            (self.worlds.inputs().clone(), self.worlds.outputs().clone());
        let given = Changes::between(&old_inputs, &inputs);
        let derived = self.worlds.set(inputs)?;

        let mut touched = self.touched(&given, &derived, &old_closed);
        let (mut count, mut inherited) = (0, Vec::new());
        for (member, touched, own) in itertools::izip!(&self.members, &mut touched, own) {
            let members = earlier.iter().flat_map(|earlier| &earlier.members);
            let old = { members }.find(|old| Arc::ptr_eq(&old.own, &member.own));
            let is_same = |old: &&Member| {
                old.external == *own && earlier.is_some_and(|e| e.shared == *shared)
            };
            let tally = old.filter(is_same).map(|old| old.tally.clone());
            if tally.is_some() {
                touched.clear();
            }
            count +=
                if earlier.is_some() && old.is_none() { &member.seen.known } else { &*touched }
                    .len();
            inherited.push(tally);
        }
        let stage = progress.stage("Closing samples with external knowledge", count);
        let tallies = match self.check_consistent().and_then(|()| self.tally(&touched, &stage)) {
            Ok(tallies) => tallies,
            Err(error) => {
                self.worlds.set(old_inputs)?;
                return Err(error);
            }
        };
        let all = (&mut self.members, own, inherited, touched, tallies).into_par_iter();
        all.for_each(|(member, own, inherited, touched, tally)| {
            member.external = own.clone();
            if let Some(tally) = inherited {
                member.tally = tally;
            } else if touched.len() == member.seen.known.len() {
                member.tally = tally.into();
            } else if !touched.is_empty() {
                let (forgotten, all) = (member.mask(&touched), Arc::make_mut(&mut member.tally));
                all.forget(&forgotten);
                all.absorb(tally);
            }
        });
        self.shared = shared.clone();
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
        Within { closed, world: self.world, domain: &self.domain, chunks: &self.own.chunks }
    }

    fn closure(&self, closed: &Facts, min_support: f64) -> impl Iterator<Item = Entailment> {
        let least = min_support * self.seen.known.len() as f64;
        let all = self.tally.entailments(closed, self.world, &self.seen.known).into_iter();
        all.filter(move |(_, samples)| samples.len() as f64 >= least)
            .map(|(entailment, _)| entailment)
    }

    /// Whether its closure had `entailment` before any external knowledge.
    pub fn has_locally(&self, entailment: &Entailment) -> bool {
        self.own.closure.contains(entailment)
    }

    fn mask(&self, samples: &Samples) -> Vec<bool> {
        let mut mask = vec![false; self.domain.rows.len()];
        samples.iter().for_each(|&sample| mask[sample as usize] = true);
        mask
    }
}
