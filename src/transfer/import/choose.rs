//! Taking, for each individual in turn, the best candidate that passes the check.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::check::{Assertion, Checker};
use super::decision::{Candidate, Decision, Imported, Outcome, Rejection};
use super::wanted::{Search, Wanted};
use crate::datalog::{Facts, Term, Terms, Value};
use crate::error::Result;
use crate::owl;
use crate::source::PredicateKind;

/// What being of the matched class adds to a candidate's similarity of names.
const CLASS_BONUS: f64 = 0.25;

/// Candidates whose scores are this close cannot be told apart.
const TIE_MARGIN: f64 = 0.02;

/// An individual, and the entity that it is taken to be.
type Pick = (Term, Term);

/// An individual's candidates, best first, and what has been found out about them.
struct Case {
    individual: Term,
    entities: Vec<Term>,
    decision: Decision,
}

impl Case {
    fn new(wanted: &Wanted, offers: &Facts, terms: &Terms) -> Case {
        let (individual, pinned) = (wanted.individual, matches!(wanted.search, Search::Pin(_)));
        let candidate = |entity: Term| {
            let names = offers.with_prefix("candidate_name", &[individual, entity]);
            let names = names.map(|row| terms.show(row[2]).into_owned()).sorted();
            let best = (names.map(|name| (wanted.similarity(&name), name)))
                .reduce(|best, next| if next.0 > best.0 { next } else { best });
            let similarity = best.as_ref().and_then(|&(similarity, _)| similarity);
            let is_typed = |class| offers.contains("offered_type", &[entity, entity, class]);
            let bonus = if wanted.class.is_some_and(is_typed) { CLASS_BONUS } else { 0.0 };
            let is_unlike = !pinned && similarity.is_some_and(|s| s < wanted.min_similarity);
            Candidate {
                entity: terms.show(entity).into_owned(),
                name: best.map(|(_, name)| name),
                score: similarity.unwrap_or(0.0) + bonus,
                rejection: is_unlike.then(|| Rejection::because("its name is too different")),
            }
        };
        let found = offers.with_prefix("candidate", &[individual]).map(|row| row[1]);
        let (entities, candidates) = (found.map(|entity| (entity, candidate(entity))))
            .sorted_by(|(_, a), (_, b)| b.score.total_cmp(&a.score).then(a.entity.cmp(&b.entity)))
            .unzip();
        let decision = Decision {
            individual: terms.show(individual).into_owned(),
            outcome: Outcome::Unmatched,
            entity: None,
            pinned,
            candidates,
        };
        Case { individual, entities, decision }
    }

    /// The best candidates that are not rejected: one, or several that tie.
    fn leaders(&self) -> Vec<usize> {
        let candidates = &self.decision.candidates;
        let open = candidates.iter().positions(|c| c.rejection.is_none()).collect_vec();
        let ties = |&at: &usize| candidates[open[0]].score - candidates[at].score <= TIE_MARGIN;
        open.iter().copied().take_while(ties).collect()
    }

    fn pick(&self, at: usize) -> Pick {
        (self.individual, self.entities[at])
    }
}

struct Chooser<'a> {
    offers: &'a Facts,
    checker: &'a Checker,
    accepted: Vec<Pick>,
    failed: Vec<Failed>,
}

/// A pick that failed the check.
struct Failed {
    pick: Pick,
    /// How many picks had been accepted.
    after: usize,
    reason: String,
    needed: Vec<Assertion>,
}

/// The checks that were made, from which a rejection can be proved when a report asks.
pub struct Trials {
    accepted: Vec<Pick>,
    failed: Vec<Failed>,
}

/// What a candidate's rejection rests on, beside the ontology and the tables.
pub struct Fault {
    pub individual: Term,
    pub entity: Term,
    /// The candidate's facts that are needed, and those of the earlier matches.
    pub offered: Vec<Assertion>,
    pub earlier: Vec<Assertion>,
    /// The entailments on which a constraint fired, or `None` for a contradiction.
    pub denied: Option<Vec<Assertion>>,
}

impl Trials {
    pub fn faults(&self, offers: &Facts, checker: &Checker) -> impl Iterator<Item = Result<Fault>> {
        self.failed.iter().map(|&Failed { pick, after, ref reason, ref needed }| {
            let ((individual, entity), accepted) = (pick, &self.accepted[..after]);
            let earlier = offered(offers, accepted, &local_names(&[accepted, &[pick]].concat()));
            let denied = checker.denied(&[&earlier[..], needed].concat(), individual, reason)?;
            Ok(Fault { individual, entity, offered: needed.clone(), earlier, denied })
        })
    }
}

/// Matches each of `wanted`, in order. `offers` has the outputs of `import.dl`.
pub fn choose(wanted: &[Wanted], offers: &Facts, checker: &Checker) -> Result<(Imported, Trials)> {
    let mut cases = wanted.iter().map(|one| Case::new(one, offers, checker.terms())).collect_vec();
    let mut chooser = Chooser { offers, checker, accepted: Vec::new(), failed: Vec::new() };
    chooser.settle_all(&mut cases)?;
    let local = local_names(&chooser.accepted);
    let facts_of = |&pick @ (individual, _): &Pick| {
        let mut facts = Facts::default();
        for (kind, row) in offered(offers, &[pick], &local) {
            facts.insert(kind.asserted(), &row);
        }
        (individual, facts)
    };
    let imported = Imported {
        facts: chooser.accepted.iter().map(facts_of).collect(),
        decisions: cases.into_iter().map(|case| case.decision).collect(),
    };
    Ok((imported, Trials { accepted: chooser.accepted, failed: chooser.failed }))
}

fn local_names(picks: &[Pick]) -> FxHashMap<Term, Term> {
    picks.iter().map(|&(individual, entity)| (entity, individual)).collect()
}

impl Chooser<'_> {
    /// Most first choices pass, and if they pass together, they would have passed in turn. So a
    /// run of cases takes one check, and only a run that fails is halved.
    fn settle_all(&mut self, cases: &mut [Case]) -> Result<()> {
        if cases.len() <= 1 || !self.checker.is_monotone() {
            return cases.iter_mut().try_for_each(|case| self.settle(case));
        }
        let leaders = cases.iter().map(Case::leaders).collect_vec();
        let picks = (cases.iter().zip(&leaders))
            .flat_map(|(case, leaders)| leaders.iter().map(|&at| case.pick(at)))
            .collect_vec();
        let is_clear = leaders.iter().all(|leaders| leaders.len() <= 1)
            && self.accepted.iter().chain(&picks).map(|&(_, entity)| entity).all_unique();
        if is_clear && self.fault(&picks)?.is_none() {
            for (case, leaders) in cases.iter_mut().zip(leaders) {
                leaders.into_iter().for_each(|at| self.accept(case, at));
            }
            return Ok(());
        }
        let (first, second) = cases.split_at_mut(cases.len() / 2);
        self.settle_all(first)?;
        self.settle_all(second)
    }

    fn settle(&mut self, case: &mut Case) -> Result<()> {
        let mut passed = Vec::new();
        loop {
            let leaders = case.leaders();
            // Two that pass make a tie, however many more there are.
            let Some(&at) = leaders.iter().find(|at| !passed.contains(*at)) else { break };
            match self.rejection(case.pick(at))? {
                None => passed.push(at),
                rejection => case.decision.candidates[at].rejection = rejection,
            }
            if passed.len() > 1 {
                case.decision.outcome = Outcome::Tied;
                return Ok(());
            }
        }
        passed.into_iter().for_each(|at| self.accept(case, at));
        Ok(())
    }

    fn accept(&mut self, case: &mut Case, at: usize) {
        self.accepted.push(case.pick(at));
        case.decision.outcome = Outcome::Matched;
        case.decision.entity = Some(case.decision.candidates[at].entity.clone());
    }

    /// Why `picks` cannot join those that are accepted, if they cannot.
    fn fault(&self, picks: &[Pick]) -> Result<Option<String>> {
        let all = [&self.accepted, picks].concat();
        let individuals = picks.iter().map(|&(individual, _)| individual).collect_vec();
        self.checker.fault(&offered(self.offers, &all, &local_names(&all)), &individuals)
    }

    /// The fault of `pick`, with a minimal set of the facts that it offers which has that fault.
    fn rejection(&mut self, pick @ (individual, entity): Pick) -> Result<Option<Rejection>> {
        let terms = self.checker.terms();
        if let Some(&(other, _)) = self.accepted.iter().find(|&&(_, taken)| taken == entity) {
            let reason = format!("it is matched with <{}> already", terms.show(other));
            return Ok(Some(Rejection::because(reason)));
        }
        let Some(reason) = self.fault(&[pick])? else { return Ok(None) };
        let local = local_names(&[&self.accepted[..], &[pick]].concat());
        let before = offered(self.offers, &self.accepted, &local);
        let mut needed = offered(self.offers, &[pick], &local);
        needed.sort_by(|(_, a), (_, b)| terms.compare_rows(a, b));
        // Drops ever shorter runs of facts, for as long as the fault remains.
        let mut run = needed.len().next_power_of_two();
        while run > 0 {
            for start in (0..needed.len()).step_by(run).rev() {
                let rest = [&needed[..start], &needed[needed.len().min(start + run)..]].concat();
                let fault = self.checker.fault(&[&before[..], &rest].concat(), &[individual])?;
                if fault.as_ref() == Some(&reason) {
                    needed = rest;
                }
            }
            run /= 2;
        }
        let facts = needed.iter().map(|(_, row)| show_assertion(row, terms)).collect();
        let rejection = Rejection { facts, ..Rejection::because(&reason) };
        self.failed.push(Failed { pick, after: self.accepted.len(), reason, needed });
        Ok(Some(rejection))
    }
}

/// What the entities of `picks` offer, with each matched entity under its `local` name.
fn offered(offers: &Facts, picks: &[Pick], local: &FxHashMap<Term, Term>) -> Vec<Assertion> {
    let mut assertions = Vec::new();
    let relations = ["offered_type", "offered_link", "offered_value"];
    for &(_, entity) in picks {
        for (kind, relation) in PredicateKind::ALL.into_iter().zip(relations) {
            for offered in offers.with_prefix(relation, &[entity]) {
                let mut row = offered[1..].to_vec();
                for &at in kind.individuals() {
                    row[at] = local.get(&row[at]).copied().unwrap_or(row[at]);
                }
                assertions.push((kind, row));
            }
        }
    }
    assertions
}

/// `locatedIn(LAX, California)`
fn show_assertion(row: &[Term], terms: &Terms) -> String {
    let name = |&term: &Term| {
        let term = owl::class_iri(terms, term).unwrap_or(term);
        match terms.value(term) {
            Value::Iri(iri) => owl::local_name(iri).to_owned(),
            _ => terms.show(term).into_owned(),
        }
    };
    format!("{}({})", name(&row[1]), row[..1].iter().chain(&row[2..]).map(name).join(", "))
}
