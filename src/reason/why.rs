//! Why an axiom is entailed: a minimal set of axioms that entails it, and a proof from them.

use std::collections::BTreeSet;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Reasoner;
use super::listing::Extent;
use crate::datalog::{Facts, Inference, Plan, Program, Term, prove};
use crate::error::Result;
use crate::owl::iri::NOTHING;
use crate::owl::{Axiom, Kind, LeftOut, Question, Stated, class_term, facts_of, statement};

/// A proof from more axioms than this is given as it was found.
const MAX_MINIMISED: usize = 500;

#[derive(Clone, Debug, Default)]
pub struct Why {
    /// `None` for an inconsistency.
    pub conclusion: Option<Axiom>,
    /// Axioms that entail the conclusion.
    pub justification: Vec<Stated>,
    /// Whether each was shown to be needed. That takes a run for each, so it has a limit.
    pub minimal: bool,
    pub steps: Vec<ProofStep>,
    /// The same proof rule by rule, once for each goal of the conclusion, for a checker.
    pub inferences: Vec<Vec<Inference>>,
}

#[derive(Clone, Debug)]
pub struct ProofStep {
    pub conclusion: Axiom,
    /// Whether the conclusion is only supposed. If its class is in fact empty, it is under anything.
    pub supposed: bool,
    /// The positions of the premises in the justification, and among the earlier steps.
    pub axioms: BTreeSet<usize>,
    pub steps: BTreeSet<usize>,
}

/// Facts of which one must be derived.
struct Goal {
    given: Facts,
    /// A context and the classes that would each do. With none, the goal is an inconsistency.
    rows: Vec<[Term; 2]>,
    /// The class that is supposed to have a member, if the goal cannot be reached without.
    supposed: Option<Term>,
}

impl Goal {
    fn facts(&self) -> Vec<(&str, &[Term])> {
        let rows = self.rows.iter().map(|row| ("subsumer", &row[..]));
        rows.chain([("inconsistent", &[][..])]).collect()
    }

    fn input(&self, mut facts: Facts) -> Facts {
        facts.merge(&self.given);
        facts.insert("on_demand", &[]);
        self.supposed.iter().for_each(|&class| facts.insert("assumed", &[class]));
        facts
    }
}

impl Reasoner<'_> {
    /// `None` if the axiom cannot be derived. In an inconsistent ontology the proof may be of that.
    pub fn why(&self, axiom: &Axiom) -> Result<Option<Why>> {
        let nothing = self.class(NOTHING);
        let goals = Question::new(axiom, std::slice::from_ref(axiom), self.terms).map(|question| {
            let goal = |&[subject, class]: &[Term; 2]| {
                let rows = vec![[subject, class], [subject, nothing]];
                Goal { given: question.facts.clone(), rows, supposed: None }
            };
            question.goals.iter().map(goal).collect()
        });
        let proved = goals.map_or(Ok(None), |goals| self.explain(goals))?;
        let stated = || {
            let stated = self.ontology.axioms().iter().find(|stated| stated.axiom == *axiom)?;
            Some(Why { justification: vec![stated.clone()], minimal: true, ..Why::default() })
        };
        Ok(proved.or_else(stated).map(|why| Why { conclusion: Some(axiom.clone()), ..why }))
    }

    /// `None` if no contradiction can be derived.
    pub fn why_inconsistent(&self) -> Result<Option<Why>> {
        self.explain(vec![Goal { given: Facts::default(), rows: Vec::new(), supposed: None }])
    }

    /// Explains the root causes of unsatisfiability, and lists the other unsatisfiable classes:
    /// those that are told to be under an unsatisfiable class, or to have a successor in one.
    pub fn why_unsatisfiable(&self) -> Result<(Vec<Why>, Vec<Term>, LeftOut)> {
        let nothing = self.class(NOTHING);
        let listing = self.classify(Extent::Direct)?;
        let empty =
            listing.triples.iter().filter(|triple| class_term(self.terms, triple[2]) == nothing);
        let empty = empty.map(|triple| class_term(self.terms, triple[0])).collect_vec();
        let mut leaning = petgraph::Graph::<Term, ()>::new();
        let nodes: FxHashMap<_, _> =
            empty.iter().map(|&class| (class, leaning.add_node(class))).collect();
        let facts = self.ontology.facts();
        let told = facts.rows("told").map(|row| [row[0], row[1]]);
        for [class, other] in told.chain(facts.rows("told_link").map(|row| [row[0], row[2]])) {
            leaning.extend_with_edges(nodes.get(&class).copied().zip(nodes.get(&other).copied()));
        }
        // In a cycle, any class may be the one at fault.
        let cycles = petgraph::algo::condensation(leaning, true);
        let roots: BTreeSet<_> =
            cycles.externals(petgraph::Outgoing).flat_map(|cycle| &cycles[cycle]).collect();
        let (roots, derived): (Vec<_>, _) = empty.iter().partition(|class| roots.contains(class));
        let whys =
            roots.iter().map(|&root| self.why(&Axiom::new(Kind::SubClassOf, &[root, nothing])));
        Ok((whys.flatten_ok().try_collect()?, derived, listing.left_out))
    }

    fn explain(&self, mut goals: Vec<Goal>) -> Result<Option<Why>> {
        let mut program = self.rules.program(&["el.dl"])?;
        program.select_outputs(["subsumer", "inconsistent"]);
        let plan = Plan::new(&program, self.terms)?;
        let all = self
            .ontology
            .axioms()
            .iter()
            .filter(|stated| !stated.axiom.is_declaration())
            .collect_vec();
        let mut suspects = BTreeSet::new();
        for goal in &mut goals {
            let mut proof = self.prove(&program, goal, self.ontology.facts())?;
            if let (None, Some(&[subject, _])) = (&proof, goal.rows.first()) {
                goal.supposed = Some(subject);
                proof = self.prove(&program, goal, self.ontology.facts())?;
            }
            let Some(proof) = proof else { return Ok(None) };
            suspects.extend(self.sources(&proof, goal, &all).into_values());
        }
        let facts =
            |axioms: &[&Stated]| facts_of(axioms.iter().map(|stated| &stated.axiom), self.terms);
        let suffice = |axioms: &[&Stated]| {
            let facts = facts(axioms);
            goals.iter().try_fold(true, |so_far, goal| -> Result<bool> {
                let reached = |out: Facts| {
                    goal.facts().iter().any(|(relation, row)| out.contains(relation, row))
                };
                Ok(so_far && reached(plan.run(&goal.input(facts.clone()), self.engine)?))
            })
        };
        let suspects = suspects.into_iter().map(|position| all[position]).collect_vec();
        let (justification, minimal) = match suffice(&suspects)? {
            true if suspects.len() > MAX_MINIMISED => (suspects, false),
            true => (minimise(&mut Vec::new(), &suspects, true, &suffice)?, true),
            // A proof does not show what was absent, and with fewer axioms more is.
            false => (minimise(&mut Vec::new(), &all, true, &suffice)?, true),
        };
        let mut why = Why { minimal, ..Why::default() };
        for goal in &goals {
            let proof = self.prove(&program, goal, &facts(&justification))?.unwrap_or_default();
            self.retell(&proof, &self.sources(&proof, goal, &justification), &mut why.steps);
            why.inferences.push(proof);
        }
        Ok(Some(Why { justification: justification.into_iter().cloned().collect(), ..why }))
    }

    fn prove(
        &self,
        program: &Program,
        goal: &Goal,
        facts: &Facts,
    ) -> Result<Option<Vec<Inference>>> {
        prove(program, self.terms, &goal.input(facts.clone()), &goal.facts(), self.engine)
    }

    /// For each input fact of a proof that needs an axiom, the position of one that gives it.
    fn sources(
        &self,
        proof: &[Inference],
        goal: &Goal,
        axioms: &[&Stated],
    ) -> FxHashMap<usize, usize> {
        let given = goal.input(facts_of([], self.terms));
        let leaves = proof
            .iter()
            .enumerate()
            .filter(|(_, leaf)| leaf.rule.is_none() && !given.contains(&leaf.relation, &leaf.row));
        let leaves: FxHashMap<_, _> =
            leaves.map(|(at, leaf)| ((&*leaf.relation, &leaf.row[..]), at)).collect();
        let supplies = |(position, stated): (usize, &&Stated)| {
            let facts = stated.axiom.facts(self.terms).0;
            let rows = facts
                .tables()
                .flat_map(|(relation, _)| facts.rows(relation).map(move |row| (relation, row)));
            let supplied = rows.filter_map(|fact| leaves.get(&fact).copied()).collect_vec();
            (!supplied.is_empty()).then_some((position, supplied))
        };
        let mut suppliers: Vec<_> = axioms.par_iter().enumerate().filter_map(supplies).collect();
        // The axiom that supplies most comes last, and wins.
        suppliers
            .sort_by_key(|(position, supplied)| (supplied.len(), std::cmp::Reverse(*position)));
        suppliers
            .into_iter()
            .flat_map(|(position, supplied)| supplied.into_iter().map(move |leaf| (leaf, position)))
            .collect()
    }

    /// Adds the inferences that can be said in OWL. Each inherits the premises of those that cannot.
    fn retell(
        &self,
        proof: &[Inference],
        sources: &FxHashMap<usize, usize>,
        steps: &mut Vec<ProofStep>,
    ) {
        let earlier = steps.iter().map(|step| (step.conclusion.clone(), step.supposed));
        let mut told: FxHashMap<_, _> = earlier.zip(0..).collect();
        let mut grounds: Vec<(BTreeSet<usize>, BTreeSet<usize>)> = Vec::new();
        for (at, inference) in proof.iter().enumerate() {
            let mut axioms: BTreeSet<_> = sources.get(&at).copied().into_iter().collect();
            let mut earlier = BTreeSet::new();
            for &premise in
                inference.premises.iter().filter(|&&p| !is_bookkeeping(&proof[p].relation))
            {
                axioms.extend(&grounds[premise].0);
                earlier.extend(&grounds[premise].1);
            }
            let supposed = inference.relation == "assumed";
            let conclusion = statement(self.terms, &inference.relation, &inference.row);
            if let Some(conclusion) = conclusion {
                let position = *told.entry((conclusion.clone(), supposed)).or_insert(steps.len());
                let step = ProofStep { conclusion, supposed, axioms, steps: earlier };
                (axioms, earlier) = (BTreeSet::new(), BTreeSet::from([position]));
                steps.extend((position == steps.len()).then_some(step));
            }
            grounds.push((axioms, earlier));
        }
    }
}

/// These relations only say where it is worth looking. A conclusion is true without them.
fn is_bookkeeping(relation: &str) -> bool {
    let steering =
        ["needed", "enters", "matters", "filler", "role", "popularity", "everything", "read"];
    steering.contains(&relation) || ["individual", "opens", "begins"].contains(&relation)
}

/// Junker's QuickXplain: a minimal part of `candidates` that suffices together with `kept`.
fn minimise<T: Copy>(
    kept: &mut Vec<T>,
    candidates: &[T],
    kept_grew: bool,
    suffice: &impl Fn(&[T]) -> Result<bool>,
) -> Result<Vec<T>> {
    if kept_grew && suffice(kept)? {
        return Ok(Vec::new());
    }
    if candidates.len() <= 1 {
        return Ok(candidates.to_vec());
    }
    let (front, back) = candidates.split_at(candidates.len() / 2);
    let mut beside = |more: &[T], candidates| {
        kept.extend(more);
        let found = minimise(kept, candidates, !more.is_empty(), suffice);
        kept.truncate(kept.len() - more.len());
        found
    };
    let of_back = beside(front, back)?;
    Ok([beside(&of_back, front)?, of_back].concat())
}
