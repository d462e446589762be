//! The proof of any derived fact, rule by rule.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::Workload;
use crate::datalog::ast::{Atom, Expr, ExprKind, Literal, NamedRule, Rule};
use crate::datalog::{Engine, Inference, Plan, Term, Value, prove};
use crate::error::{Error, Result};
use crate::owl::{class_iri, iri};

#[derive(Debug, Serialize)]
pub struct FactProof {
    /// As it was asked.
    pub asked: String,
    pub derived: bool,
    /// How many facts match what was asked. The proof is of the first.
    pub matches: usize,
    /// Each step's premises come before it.
    pub proof: Vec<Step>,
}

#[derive(Debug, Serialize)]
pub struct Step {
    pub fact: String,
    /// None for an input fact.
    #[serde(flatten)]
    pub rule: Option<NamedRule>,
    /// Steps, counted from 1.
    pub premises: Vec<usize>,
    /// What the rule also needs: that no fact matches these.
    pub absent: Vec<String>,
    /// The atoms that its aggregates, or `latest`, range over.
    pub aggregated: Vec<String>,
}

/// A shortest proof of `asked`, which is written as `relation(a, "b", 3)`. `_` matches any value.
pub fn why(workload: &Workload, asked: &str, engine: Engine) -> Result<FactProof> {
    let Workload { program, terms, facts, .. } = workload;
    let (relation, wanted) = split(asked)?;
    let declared = program.declaration(relation)?;
    if declared.columns.len() != wanted.len() {
        let message =
            format!("`{relation}` has {} columns, not {}", declared.columns.len(), wanted.len());
        return Err(Error::input(message).help(format!("it is declared as `{declared}`")));
    }
    let mut only = program.clone();
    only.select_outputs([relation]);
    let derived = Plan::new(&only, terms)?.run(facts, engine)?;
    let mut known = FxHashMap::default();
    let matching = derived.rows(relation).filter(|row| {
        row.iter().zip(&wanted).enumerate().all(|(column, (&term, text))| {
            *text == "_" || *known.entry((column, term)).or_insert_with(|| workload.is(term, text))
        })
    });
    let matching = matching.collect_vec();
    let first = matching.iter().min_by(|a, b| terms.compare_rows(a, b));
    let proof = first.map(|row| prove(program, terms, facts, &[(relation, row)], engine));
    let proof = proof.transpose()?.flatten().unwrap_or_default();
    Ok(FactProof {
        asked: asked.trim().to_owned(),
        derived: first.is_some(),
        matches: matching.len(),
        proof: proof.iter().map(|inference| workload.step(inference, &proof)).collect(),
    })
}

/// A relation and its arguments. These may be class expressions, so the rule parser cannot help.
fn split(fact: &str) -> Result<(&str, Vec<&str>)> {
    let parts = fact.trim().trim_end_matches('.').strip_suffix(')').and_then(|f| f.split_once('('));
    let (relation, inner) = parts.ok_or_else(|| {
        Error::input(format!("`{fact}` is not a fact")).help("write it as `path(\"a\", 3)`")
    })?;
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let mut is_separator = |character| {
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            '(' | '<' if !is_quoted => depth += 1,
            ')' | '>' if !is_quoted => depth -= 1,
            ',' => return !is_quoted && depth == 0,
            _ => {}
        }
        false
    };
    let arguments = inner.split(&mut is_separator).map(str::trim);
    Ok((relation.trim(), arguments.filter(|_| !inner.trim().is_empty()).collect()))
}

impl Workload {
    /// Whether `text` is a way to write `term`: as it is shown, bare, or as an IRI.
    fn is(&self, term: Term, text: &str) -> bool {
        let named = self.vocabulary.as_ref().and_then(|_| class_iri(&self.terms, term));
        let prefixes = self.vocabulary.as_ref().map_or(&self.program.prefixes, |v| v.prefixes());
        let is_written = match self.terms.value(named.unwrap_or(term)) {
            Value::Integer(n) => text.parse().map_or(text.parse() == Ok(n as f64), |m: i64| m == n),
            Value::Float(x) => text.parse() == Ok(x),
            Value::Text(bare) => text == bare,
            Value::Iri(full) => {
                let expanded = text.split_once(':').and_then(|(prefix, local)| {
                    Some(full.strip_prefix(iri::namespace(prefixes, prefix)?)? == local)
                });
                expanded == Some(true) || text.trim_matches(['<', '>']) == full
            }
            _ => false,
        };
        is_written || self.show(term) == text
    }

    fn step(&self, inference: &Inference, proof: &[Inference]) -> Step {
        let rule = inference.rule.map(|position| &self.program.rules[position]);
        let values = rule.map(|rule| bindings(rule, inference, proof)).unwrap_or_default();
        let atom = |atom: &Atom| {
            let values = atom.values().map(|value| self.value(value, &values));
            format!("{}({})", atom.relation.text, values.format(", "))
        };
        let (mut absent, mut aggregated) = (Vec::new(), Vec::new());
        for literal in rule.iter().flat_map(|rule| &rule.body) {
            match literal {
                Literal::Not(negated) => absent.push(atom(negated)),
                Literal::Aggregate { body, .. } | Literal::Latest { body, .. } => {
                    aggregated.extend(positive(body).map(atom));
                }
                _ => {}
            }
        }
        Step {
            fact: self.fact(&inference.relation, &inference.row),
            rule: rule.map(|rule| rule.span.named_rule()),
            premises: inference.premises.iter().map(|at| at + 1).collect(),
            absent,
            aggregated,
        }
    }

    fn value(&self, value: &Expr, values: &BTreeMap<&str, Term>) -> String {
        match &value.kind {
            ExprKind::Variable(name) => values.get(&**name).map_or(name.clone(), |t| self.show(*t)),
            ExprKind::Wildcard => "_".to_owned(),
            ExprKind::Integer(n) => n.to_string(),
            ExprKind::Float(x) => x.to_string(),
            ExprKind::Text(text) => format!("{text:?}"),
            ExprKind::Prefixed(prefix, local) => format!("{prefix}:{local}"),
            // The rule is shown too, and has the expression.
            _ => "…".to_owned(),
        }
    }
}

fn positive(body: &[Literal]) -> impl Iterator<Item = &Atom> {
    body.iter()
        .filter_map(|literal| if let Literal::Atom(atom) = literal { Some(atom) } else { None })
}

/// The values that the premises, and a sole head, give the rule's variables.
fn bindings<'a>(rule: &'a Rule, step: &Inference, proof: &[Inference]) -> BTreeMap<&'a str, Term> {
    let premises = positive(&rule.body).zip(step.premises.iter().map(|&at| &proof[at]));
    let head = rule.heads.iter().exactly_one().ok().map(|head| (head, step));
    let cells = premises.chain(head).flat_map(|(atom, fact)| atom.values().zip(&fact.row));
    cells
        .filter_map(|(value, term)| match &value.kind {
            ExprKind::Variable(name) => Some((name.as_str(), *term)),
            _ => None,
        })
        .collect()
}
