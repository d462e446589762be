//! Splitting a mapping into what holds everywhere and what holds within each sample.

use std::collections::BTreeSet;

use crate::datalog::Program;
use crate::datalog::ast::{Name, Span};
use crate::error::{Error, Result};
use crate::source::helpers::Helpers;
use crate::source::names::PredicateKind;
use crate::source::scopes::Scope;
use crate::source::syntax::atoms;

/// The part of a mapping that fires within each sample.
#[derive(Clone, Debug)]
pub struct Samples {
    /// The relation with one row for each sample. Its first column is the sample's id.
    pub relation: String,
    pub columns: Vec<String>,
    /// Reads outputs of the base program, with any subset of `relation`. Outputs `has_type`,
    /// `has_link` and `has_value`, each with the sample's id in front.
    pub program: Program,
}

pub fn check_declared(source: &Program, sample: &str) -> Result<()> {
    let declared = || source.declarations.iter().filter(|declared| !declared.columns.is_empty());
    if declared().any(|declared| declared.name.text == sample) {
        return Ok(());
    }
    Err(Error::input(format!("the mapping does not declare the sample relation `{sample}`"))
        .help(format!("name its columns, the id first: `.decl {sample}(id: any, ...)`"))
        .suggest(sample, declared().map(|declared| &declared.name.text)))
}

/// Moves the rules that depend on `sample` out of `base`.
pub fn split(base: &mut Program, sample: &str, helpers: &Helpers) -> Result<Samples> {
    let columns = helpers.columns(sample).unwrap_or_default().to_vec();
    let scope = Scope::new(&base.rules, (sample, columns.len()), &[], |head| helpers.has(head));
    let mut heads = base.rules.iter().filter(|rule| scope.is_read_by(rule)).flat_map(|r| &r.heads);
    if let Some(head) = heads.find(|head| head.relation.text == sample) {
        return Err(head.relation.span.error("the list of samples cannot depend on itself"));
    }
    let (once, each) = scope.split(std::mem::take(&mut base.rules));
    let outer = each.iter().flat_map(|rule| atoms(&rule.body)).filter(|atom| !scope.has(atom));
    let shared: BTreeSet<_> =
        outer.map(|atom| atom.relation.text.as_str()).chain([sample]).collect();
    let inputs = shared.into_iter().map(|name| Name::new(name, &Span::default())).collect();
    let mut program = Program { rules: each, inputs, ..base.clone() };
    scope.widen(&mut program, &PredicateKind::ALL.map(PredicateKind::asserted));
    base.rules = once;
    base.outputs.extend(program.inputs.iter().cloned());
    Ok(Samples { relation: sample.to_owned(), columns, program })
}
