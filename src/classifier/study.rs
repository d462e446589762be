//! One explanation, from labels to result.

use std::time::Duration;

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::borders::{Border, Borders, Scene, too_big};
use super::exceptions::{self, Exception};
use super::knowledge::Knowledge;
use super::labels::{Directory, Labels};
use super::model::Examples;
use super::query::Query;
use super::score::Fit;
use super::search::{self, Goal, Improvement, Limits, Stop};
use super::sheet::{LabelFiles, LabelSheet};
use super::theory::individuals;
use super::why::{Inquiry, Why};
use super::written::{MAX_ATOMS, QueryReader};
use super::{checks, matching};
use crate::datalog::Term;
use crate::error::{Error, ErrorKind, Result};
use crate::owl::LeftOut;
use crate::progress::Progress;

const MAX_RADIUS: usize = 64;
const MAX_DISJUNCTS: usize = 32;

/// What to explain, and how.
#[derive(Clone, Debug)]
pub struct Study {
    pub labels: LabelFiles,
    pub border: Border,
    pub radius: usize,
    /// Borders that come to more assertions than this are not copied.
    pub max_border_facts: usize,
    pub goal: Goal,
    pub limits: Limits,
    /// The names of classes and properties that the query may not use.
    pub exclude: Vec<String>,
    /// The share of the examples that the search does not see.
    pub holdout: Option<f64>,
    pub seed: u64,
    /// A query to score in place of a search: where it was written, and its text.
    pub query: Option<(String, String)>,
    /// The examples whose matches to trace. The individuals of a tuple are separated by spaces.
    pub why: Vec<String>,
    /// Whether to look up the rows of the examples that the query gets wrong.
    pub exceptions: bool,
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub query: String,
    pub sentence: String,
    pub rule: String,
    pub sparql: String,
    pub score: f64,
    pub fit: Fit,
    pub held_out: Option<Fit>,
    /// None if the query was given.
    pub search: Option<SearchSummary>,
    /// All the examples that the query matches, held out or not.
    pub matched: Vec<String>,
    pub false_positives: Vec<String>,
    pub false_negatives: Vec<String>,
    /// The first few of both, if the study asks for them.
    pub exceptions: Vec<Exception>,
    pub why: Vec<Why>,
    /// Whether the query surely matches all the examples that are its certain answers.
    pub complete: bool,
    pub left_out: LeftOut,
    pub warnings: Vec<String>,
    /// Whether each border was closed alone, or all shared the whole model.
    pub borders_copied: bool,
}

#[derive(Clone, Debug)]
pub struct SearchSummary {
    pub stop: Stop,
    pub nodes: u64,
    /// When the ontology had been read and when the search began, counted as the improvements are.
    pub read: Duration,
    pub began: Duration,
    pub improvements: Vec<Improvement>,
    /// The most faithful query seen of each size, up to the size of the result.
    pub trade_off: Vec<(String, Fit)>,
    /// The same queries as sentences.
    pub sentences: Vec<String>,
}

impl Study {
    /// The defaults.
    pub fn new(labels: LabelFiles) -> Self {
        let (border, goal, limits, exclude, holdout, seed, query, why) = Default::default();
        let (radius, max_border_facts) = (2, 1_000_000);
        Study {
            labels,
            border,
            radius,
            max_border_facts,
            goal,
            limits,
            exclude,
            holdout,
            seed,
            query,
            why,
            exceptions: false,
        }
    }

    /// Refuses settings that are out of range.
    pub fn check(&self) -> Result<()> {
        for (name, value, range) in [
            ("radius", self.radius, 0..=MAX_RADIUS),
            ("max-atoms", self.goal.max_atoms, 1..=MAX_ATOMS),
            ("max-disjuncts", self.goal.max_disjuncts, 1..=MAX_DISJUNCTS),
        ] {
            if !range.contains(&value) {
                let (least, most) = range.into_inner();
                return Err(Error::input(format!(
                    "`{name}` must be from {least} to {most}, not {value}"
                )));
            }
        }
        match self.holdout {
            Some(share) if !(share > 0.0 && share < 1.0) => {
                Err(Error::input(format!("`holdout` must be between 0 and 1, not {share}")))
            }
            _ => Ok(()),
        }
    }

    pub fn run(&self, knowledge: &Knowledge, progress: Progress) -> Result<Explanation> {
        self.run_on(&LabelSheet::read(&self.labels, &knowledge.theory.terms)?, knowledge, progress)
    }

    /// As [`Study::run`], with these labels in place of what its files hold now.
    pub fn run_on(
        &self,
        labels: &LabelSheet,
        knowledge: &Knowledge,
        progress: Progress,
    ) -> Result<Explanation> {
        self.check()?;
        let Knowledge { ontology, theory, rows, assertions, .. } = knowledge;
        let names = &knowledge.names();
        let (terms, wording) = (&theory.terms, knowledge.wording());
        let stage = progress.stage("borders", 1);
        let borders = Borders::new(theory, rows, self.border, self.radius)?;
        let mut known = individuals(assertions, &theory.axioms);
        known.extend(borders.individuals());
        let directory = Directory::new(known, wording.vocabulary.prefixes(), terms);
        let labels = Labels::new(labels, &directory)?;
        let arity = labels.arity();
        let mut goal = self.goal.clone();
        for name in &self.exclude {
            goal.excluded.insert(names.predicate(name)?.1);
        }
        let reader = QueryReader { names, terms, arity, assertions };
        let given = self.query.as_ref().map(|(file, text)| reader.read(file, text)).transpose()?;
        let asked = self.why.iter().map(|key| find_tuple(key, arity, &directory));
        let asked: Vec<Vec<Term>> = asked.collect::<Result<_>>()?;
        let (training, held_out) = self.split(&labels)?;

        let lengths = given.iter().flat_map(|query| &query.disjuncts).map(|part| part.atoms.len());
        let atoms = lengths.max().unwrap_or(goal.max_atoms);
        let tuples = labels.tuples.iter().map(Vec::as_slice).collect_vec();
        let Scene { model, nodes, reach } =
            borders.scene(assertions, &tuples, atoms, self.max_border_facts)?;
        let (borders_copied, reach) = (reach.is_none(), reach.unwrap_or_default());
        let sharing =
            if borders_copied { "each with its own model" } else { "sharing the whole model" };
        stage.finish(format_args!(
            "{} examples over {} rows, {sharing}",
            tuples.len(),
            rows.count()
        ));

        let all = Examples { arity, positives: labels.positives, nodes };
        let seen = all.subset(&training);
        let mut warnings = Vec::from_iter(checks::unmatched_labels(&labels));
        warnings.extend(checks::empty_mappings(rows, assertions, wording));
        warnings.extend(checks::leaks(&model, &seen, &goal.excluded, wording));
        warnings.iter().for_each(|warning| progress.note(format_args!("warning: {warning}")));

        let (query, search) = match given {
            Some(query) if query.disjuncts.iter().all(|part| reach.allows_all(part)) => {
                (query, None)
            }
            Some(_) => return Err(too_big("the query might look beyond a border")),
            None => {
                let (stage, began) = (progress.stage("search", 1), self.limits.started.elapsed());
                let outcome = theory.memory.search(&model, &seen, &reach, &goal, &self.limits);
                stage.finish(format_args!("{} queries scored", outcome.nodes));
                let best = outcome.best.ok_or_else(|| {
                    Error::new(
                        ErrorKind::Limit,
                        "no query that was tried suits the mode and has a score",
                    )
                    .help("allow more atoms or time, or check that the score never divides by 0")
                })?;
                let shorter =
                    outcome.trade_off.iter().filter(|found| found.fit.atoms <= best.fit.atoms);
                let sentences = shorter.clone().map(|one| wording.sentence(&one.query)).collect();
                let trade_off =
                    shorter.map(|found| (wording.text(&found.query), found.fit)).collect();
                let search::Outcome { stop, nodes, improvements, .. } = outcome;
                let read = knowledge.began.saturating_duration_since(self.limits.started);
                (
                    best.query,
                    Some(SearchSummary {
                        stop,
                        nodes,
                        read,
                        began,
                        improvements,
                        trade_off,
                        sentences,
                    }),
                )
            }
        };

        let fit_on = |examples: &Examples| {
            search::fit(examples, &matching::coverage(&model, examples, &query), &query)
        };
        let (fit, matched) = (fit_on(&seen), matching::coverage(&model, &all, &query));
        let show = |example: usize| tuples[example].iter().map(|&x| terms.show(x)).join(" ");
        let inquiry = |tuple| Inquiry { ontology, theory, rows, borders: &borders, wording, tuple };
        let false_positives = || matched.ones().filter(|&e| e >= all.positives);
        let false_negatives = || matched.zeroes().take_while(|&e| e < all.positives);
        let mut exceptions = Vec::new();
        if self.exceptions {
            let (tuple, known) = (|example: usize| tuples[example], (&borders, rows, wording));
            exceptions = exceptions::describe(false_positives().map(tuple), false, known)?;
            exceptions.extend(exceptions::describe(false_negatives().map(tuple), true, known)?);
        }
        Ok(Explanation {
            query: wording.text(&query),
            sentence: wording.sentence(&query),
            rule: wording.rule(&query, arity),
            sparql: wording.sparql(&query, arity),
            score: goal.score.of(&fit),
            fit,
            held_out: self.holdout.map(|_| fit_on(&all.subset(&held_out))),
            search,
            matched: matched.ones().map(show).collect(),
            false_positives: false_positives().map(show).collect(),
            false_negatives: false_negatives().map(show).collect(),
            exceptions,
            why: asked.iter().map(|tuple| inquiry(tuple).why(&query)).collect::<Result<_>>()?,
            complete: is_complete(knowledge, &query),
            left_out: theory.left_out.clone(),
            warnings,
            borders_copied,
        })
    }

    /// The positions of the examples to search on, and of those held out, with both labels in each.
    fn split(&self, labels: &Labels) -> Result<(Vec<usize>, Vec<usize>)> {
        let Some(share) = self.holdout else {
            return Ok(((0..labels.tuples.len()).collect(), Vec::new()));
        };
        let mut random = rand::rngs::ChaCha8Rng::seed_from_u64(self.seed);
        let (mut training, mut held_out) = (Vec::new(), Vec::new());
        for group in [0..labels.positives, labels.positives..labels.tuples.len()] {
            let mut group = group.collect_vec();
            if group.len() < 2 {
                return Err(Error::input("holding examples out needs at least two of each label"));
            }
            group.shuffle(&mut random);
            let count = ((group.len() as f64 * share).round() as usize).clamp(1, group.len() - 1);
            held_out.extend(group.drain(..count).sorted());
            training.extend(group.into_iter().sorted());
        }
        Ok((training, held_out))
    }
}

fn is_complete(knowledge: &Knowledge, query: &Query) -> bool {
    let theory = &knowledge.theory;
    theory.left_out.is_empty()
        && (theory.is_exact_beyond_trees() || query.disjuncts.iter().all(|part| part.is_tree()))
}

fn find_tuple(keys: &str, arity: usize, directory: &Directory) -> Result<Vec<Term>> {
    let parts = if arity == 1 { vec![keys] } else { keys.split_whitespace().collect() };
    if parts.len() != arity {
        return Err(Error::input(format!(
            "`{keys}` should be {arity} individuals, with spaces between"
        )));
    }
    let find = |key| {
        directory.find(key)?.ok_or_else(|| Error::input(format!("`{key}` names no individual")))
    };
    parts.into_iter().map(find).collect()
}
