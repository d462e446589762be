//! Tests the candidates of each kind, and describes the best.

use std::cell::OnceCell;
use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;

use super::clustering::Clusters;
use super::domain_set::DomainSet;
use super::factors::factors;
use super::gamma::Table;
use super::matrix::{Matrix, Transfer};
use super::permutation::Chance;
use super::search::{Candidate, Contexts, Narrators};
use super::statistics::t_test;
use super::{
    Bearing, Claim, Correlation, Count, Entailment, Evidence, Factor, Finding, KeyCheck, Kind,
    Knowledge, PairEvidence, PairFinding, Part, Rates, Reading, Scores, Settings, Spread, Test,
};
use crate::error::{Error, Result};

/// The most contexts that a result holds, however many are asked for or confirmed.
const MAX_LISTED: usize = 10_000;

/// How many narrators, and how many contexts, are kept for each domain as a source.
const BEARING: usize = 3;

/// Finds the general factors, particular narrators and core contexts behind the `scores`.
pub fn find(knowledge: &Knowledge, scores: &Scores, settings: &Settings) -> Result<Evidence> {
    let analysis = Analysis::new(knowledge, scores, settings)?;
    let narrators = analysis.test(&analysis.narrators.candidates, &[]);
    let (contexts, exhaustive) = analysis.test_contexts()?;
    let factors = factors(&analysis.matrix, settings);

    let mut claims = Vec::from_iter(factors.iter().map(|factor| Claim {
        kind: Kind::Factor { name: factor.name, part: factor.part },
        phrases: Vec::new(),
        correlation: factor.correlation,
    }));
    for tested in [&narrators[..], &contexts[..contexts.len().min(MAX_LISTED)]] {
        let kept = count(tested).confirmed.max(analysis.top());
        claims.extend(tested.iter().take(kept).flat_map(|tested| analysis.claims(tested)));
    }
    let (factors, factors_by_part) = factors.into_iter().partition(|one| one.part == Part::Both);
    let list = |tested| analysis.list(tested, |_| true).into_iter().map(|(one, _)| one).collect();
    let sized =
        narrators.iter().chain(&contexts).map(|t| (t.candidate.parts.len(), &t.correlation));
    Ok(Evidence {
        overview: analysis.matrix.overview(),
        factors,
        factors_by_part,
        narrators: list(&narrators),
        contexts: list(&contexts),
        narrator_count: count(&narrators),
        context_count: count(&contexts),
        exhaustive,
        settings: settings.clone(),
        claims,
        spread: Spread::by_size(sized, settings),
        bearing: [analysis.bearing(&narrators), analysis.bearing(&contexts)].concat(),
    })
}

/// The evidence, found over all the `scores`, that bears on the transfer from `source` to `target`.
pub fn explain_pair(
    knowledge: &Knowledge,
    scores: &Scores,
    settings: &Settings,
    source: &str,
    target: &str,
) -> Result<PairEvidence> {
    let (from, to) = (knowledge.position(source)?, knowledge.position(target)?);
    if from == to {
        return Err(Error::input(format!("`{source}` is both the source and the target")));
    }
    let analysis = Analysis::new(knowledge, scores, settings)?;
    let matrix = &analysis.matrix;
    let holds = |name: &[&Entailment], domain| name.iter().all(|one| one.domains.contains(&domain));
    let list = |tested: &[Tested]| {
        let listed = analysis.list(tested, |name| holds(name, from)).into_iter();
        Vec::from_iter(listed.map(|(evidence, name)| PairFinding {
            embedding: holds(&name, to).into(),
            favourable: holds(&name, to) == (evidence.correlation.gamma > 0.0),
            evidence,
        }))
    };
    let rates = Rates::new(knowledge, Part::Both);
    let place = |evidence: Factor| {
        let embedding = rates.get(evidence.name, from, to)?;
        let favourable = (embedding - evidence.mean) * evidence.correlation.gamma > 0.0;
        Some(PairFinding { evidence, embedding, favourable })
    };
    let factors = factors(matrix, settings).into_iter().filter(|one| one.part == Part::Both);
    let mean_fti = |from_source: bool| {
        let at = |domain: usize| matrix.positions[domain];
        matrix.mean_where(|t| at(t.target) == to && (at(t.source) == from) == from_source)
    };
    let (contexts, exhaustive) = analysis.test_contexts()?;
    Ok(PairEvidence {
        source: source.into(),
        target: target.into(),
        fti: mean_fti(true),
        fti_from_others: mean_fti(false),
        factors: factors.filter_map(place).collect(),
        narrators: list(&analysis.test(&analysis.narrators.candidates, &[])),
        contexts: list(&contexts),
        exhaustive,
        settings: settings.clone(),
    })
}

/// A candidate whose γ is defined.
struct Tested {
    candidate: Candidate,
    correlation: Correlation,
    strength: f64,
    /// The strongest narrator of a context, if the others add nothing to its γ.
    carried_by: Option<u32>,
    keys: Vec<KeyCheck>,
}

fn count(tested: &[Tested]) -> Count {
    let confirmed = tested.iter().filter(|tested| tested.correlation.confirmed).count();
    Count { tested: tested.len(), confirmed }
}

/// The entailments that a finding is shown by.
type Name<'a> = Vec<&'a Entailment>;

struct Analysis<'a> {
    settings: &'a Settings,
    matrix: Matrix<'a>,
    table: Table<1>,
    chance: Chance,
    narrators: Narrators,
    narrator_gammas: Vec<Option<f64>>,
}

impl<'a> Analysis<'a> {
    fn new(knowledge: &'a Knowledge, scores: &Scores, settings: &'a Settings) -> Result<Self> {
        settings.validate()?;
        let matrix = Matrix::new(knowledge, scores)?;
        let (table, chance) = (Table::observed(&matrix), Chance::new(&matrix, settings));
        let (narrators, scratch) = (Narrators::new(&matrix), &mut Vec::new());
        let gamma = |narrator: &Candidate| Some(table.gamma(&narrator.set, scratch)?.0);
        let narrator_gammas = narrators.candidates.iter().map(gamma).collect();
        Ok(Analysis { settings, matrix, table, chance, narrators, narrator_gammas })
    }

    fn top(&self) -> usize {
        if self.settings.top == 0 { usize::MAX } else { self.settings.top }
    }

    fn test_contexts(&self) -> Result<(Vec<Tested>, bool)> {
        let Analysis { settings, narrators: Narrators { candidates: narrators, .. }, .. } = self;
        let scratch = &mut Vec::new();
        let mut significant = |set: &DomainSet| {
            let gamma = self.table.gamma(set, scratch);
            gamma.is_some_and(|(gamma, transfers)| t_test(gamma, transfers) <= settings.alpha)
        };
        let early_stop = settings.early_stop.then_some(&mut significant as _);
        let found = Contexts::search(narrators, settings, early_stop)?;
        // EarlyStop chooses by the scores, so chance must get a try at what it skipped as well.
        let skipped = match settings.early_stop && settings.test == Test::Permutation {
            true => Contexts::search(narrators, settings, None)?.candidates,
            false => Vec::new(),
        };
        Ok((self.test(&found.candidates, &skipped), found.exhaustive))
    }

    /// Tests the `candidates` as one family with the `rivals`, and puts the best first.
    fn test(&self, candidates: &[Candidate], rivals: &[Candidate]) -> Vec<Tested> {
        let Analysis { settings, matrix, table, chance, .. } = self;
        let family = || candidates.iter().chain(rivals);
        let strongest = (settings.test == Test::Permutation).then(|| {
            chance.strongest(matrix, settings, &family().map(|one| &one.set).collect_vec())
        });
        let test = |scratch: &mut Vec<usize>, candidate: &Candidate| {
            let (gamma, transfers) = table.gamma(&candidate.set, scratch)?;
            let size = candidate.set.len();
            let (strength, p_family) = match &strongest {
                Some(strongest) => {
                    let strength = chance.strength(gamma * gamma, size);
                    (strength, Some(strongest.p(strength)))
                }
                None => (gamma.abs(), None),
            };
            let p = chance.p(gamma, size);
            let correlation = Correlation::new(settings, gamma, transfers, p, p_family);
            let carried_by = self.carrying_part(candidate, gamma);
            Some(Tested {
                candidate: candidate.clone(),
                correlation,
                strength,
                carried_by,
                keys: Vec::new(),
            })
        };
        let mut tested: Vec<_> = candidates.par_iter().map_init(Vec::new, test).flatten().collect();

        if settings.test == Test::Permutation {
            for clusters in Clusters::all(matrix, &self.narrators.candidates) {
                let null = OnceCell::new();
                for tested in tested.iter_mut().filter(|tested| tested.correlation.confirmed) {
                    let Some(split) = clusters.split(&tested.candidate) else { continue };
                    let null =
                        null.get_or_init(|| clusters.strongest(table, chance, settings, family()));
                    let p = null.p(tested.strength);
                    let (key, values) = (clusters.key.into(), clusters.names(&split.determined));
                    let (whole, passed) =
                        (split.determined == tested.candidate.set, p <= settings.alpha);
                    tested.keys.push(KeyCheck { key, values, whole, p, passed });
                }
            }
        }
        for tested in &mut tested {
            tested.correlation.confirmed &= tested.keys.iter().all(|key| key.passed);
        }
        // Strengths are not negative, so their bits are in their order.
        tested.par_sort_by_key(|one| {
            let standing = match one.correlation.confirmed {
                true => (true, one.carried_by.is_none()),
                false => (false, !one.keys.is_empty()),
            };
            Reverse((standing, one.strength.to_bits()))
        });
        tested
    }

    fn carrying_part(&self, context: &Candidate, gamma: f64) -> Option<u32> {
        let ratio = |&part: &u32| Some((part, self.narrator_gammas[part as usize]? / gamma));
        let (part, ratio) =
            context.parts.iter().filter_map(ratio).max_by(|a, b| a.1.total_cmp(&b.1))?;
        (context.parts.len() > 1 && ratio >= 1.0).then_some(part)
    }

    fn first_name(&self, narrator: u32) -> &'a Entailment {
        &self.matrix.knowledge.entailments[self.narrators.entailments[narrator as usize][0]]
    }

    /// Each of a narrator's entailments, or the one name of a context.
    fn names(&self, candidate: &Candidate) -> Vec<Name<'a>> {
        let name = |&position: &usize| vec![&self.matrix.knowledge.entailments[position]];
        match &candidate.parts[..] {
            &[part] => self.narrators.entailments[part as usize].iter().map(name).collect(),
            parts => vec![parts.iter().map(|&part| self.first_name(part)).collect()],
        }
    }

    fn claims(&self, tested: &Tested) -> Vec<Claim> {
        let claim = |name: Name| {
            let entailments = name.iter().map(|one| one.text.clone()).sorted().collect();
            Claim {
                kind: match name.len() {
                    1 => Kind::Narrator { entailments },
                    _ => Kind::Context { entailments },
                },
                phrases: name.iter().map(|one| one.phrase.clone()).collect(),
                correlation: tested.correlation,
            }
        };
        self.names(&tested.candidate).into_iter().map(claim).collect()
    }

    /// Those of `tested` that are among the best few that some domain has.
    fn bearing(&self, tested: &[Tested]) -> Vec<Bearing> {
        let all = 0..self.matrix.domains();
        let (mut kept, mut counts) = (Vec::new(), vec![0; all.end]);
        let mut wanting = DomainSet::new(all.end, all.clone());
        for Tested { candidate, correlation, .. } in tested {
            if candidate.set.intersection(&wanting).len() > 0 {
                let members = all.clone().filter(|&d| candidate.set.contains(d)).collect_vec();
                members.iter().for_each(|&domain| counts[domain] += 1);
                wanting = DomainSet::new(all.end, all.clone().filter(|&d| counts[d] < BEARING));
                let phrases = candidate.parts.iter().map(|&part| &self.first_name(part).phrase);
                kept.push(Bearing {
                    phrases: phrases.cloned().collect(),
                    correlation: *correlation,
                    domains: members.iter().map(|&d| self.matrix.positions[d]).collect(),
                });
            }
        }
        kept
    }

    /// Describes the best of `tested` that have a `wanted` name.
    fn list(
        &self,
        tested: &[Tested],
        wanted: impl Fn(&[&Entailment]) -> bool,
    ) -> Vec<(Finding, Name<'a>)> {
        let are_contexts = tested.first().is_some_and(|tested| tested.candidate.parts.len() > 1);
        let named = tested.iter().filter_map(|tested| {
            let mut names = self.names(&tested.candidate);
            names.retain(|name| wanted(name));
            (!names.is_empty()).then_some((tested, names))
        });
        let limit = if are_contexts { self.top().min(MAX_LISTED) } else { self.top() };
        let describe = |(tested, mut names): (&Tested, Vec<Name<'a>>)| {
            let mut unnamed = self.describe(tested);
            if self.settings.top > 0 {
                unnamed.alike = names.drain(1..).map(|name| name[0].text.clone()).collect();
            }
            names.into_iter().map(move |name| {
                let mut finding = unnamed.clone();
                (finding.entailments, finding.phrases, finding.origins) = name
                    .iter()
                    .map(|one| (one.text.clone(), one.phrase.clone(), one.origin))
                    .collect();
                (finding, name)
            })
        };
        named.take(limit).collect_vec().into_par_iter().flat_map_iter(describe).collect()
    }

    /// All of a finding but its name.
    fn describe(&self, tested: &Tested) -> Finding {
        let Tested { candidate: Candidate { set, .. }, correlation, .. } = tested;
        let matrix = &self.matrix;
        let mean = |source: bool, target: bool| {
            matrix.mean_where(|t| {
                (set.contains(t.source), set.contains(t.target)) == (source, target)
            })
        };
        let [fti_shared, fti_unshared] = [true, false].map(|to| mean(true, to).unwrap_or(0.0));
        // If the gap is the same from sources that lack the evidence, sharing it adds nothing.
        let from_others = mean(false, true).zip(mean(false, false)).map(|(to, past)| to - past);
        let embedding =
            |t: &Transfer| set.contains(t.source).then(|| set.contains(t.target).into());
        let domains = (0..matrix.domains()).filter(|&domain| set.contains(domain));
        Finding {
            entailments: Vec::new(),
            phrases: Vec::new(),
            origins: Vec::new(),
            correlation: *correlation,
            domains: domains.map(|domain| matrix.domain(domain).name.clone()).collect(),
            alike: Vec::new(),
            carried_by: tested.carried_by.map(|part| self.first_name(part).text.clone()),
            fti_shared,
            fti_unshared,
            reading: from_others.and_then(|gap| Reading::new(gap, fti_shared - fti_unshared)),
            tracks_size: correlation.gamma.abs() >= self.settings.epsilon
                && matrix.tracks_size(correlation.gamma, embedding),
            keys: tested.keys.clone(),
        }
    }
}
