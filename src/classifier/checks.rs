//! What is worth knowing about the labels and the mapping before a search.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::labels::Labels;
use super::model::{Examples, Model};
use super::rows::Rows;
use super::theory::ASSERTIONS;
use super::wording::Wording;
use crate::datalog::ast::ExprKind;
use crate::datalog::{Facts, Term};

/// With fewer examples of either label, a property can split them by chance.
const MIN_EXAMPLES_FOR_LEAK: usize = 10;

pub fn unmatched_labels(labels: &Labels) -> Option<String> {
    let (key, place) = labels.unmatched.first()?;
    let count = labels.unmatched.len();
    Some(format!(
        "{count} label(s) match no individual and are not counted, such as `{key}` ({place})"
    ))
}

/// The heads of the mapping whose class or property has no assertion at all.
pub fn empty_mappings(rows: &Rows, assertions: &Facts, wording: Wording) -> Vec<String> {
    let asserted = ASSERTIONS.iter().flat_map(|(relation, _)| assertions.rows(relation));
    let mut known: FxHashSet<Term> = asserted.map(|assertion| assertion[1]).collect();
    let heads = rows.program.rules.iter().flat_map(|rule| &rule.heads);
    let heads = heads.filter(|head| ASSERTIONS.iter().any(|(name, _)| *name == head.relation.text));
    let empty = heads.filter_map(|head| {
        let ExprKind::Term(predicate) = head.values().nth(1)?.kind else { return None };
        let place = head.relation.span.place().filter(|_| known.insert(predicate))?;
        Some(format!(
            "the mapping yields nothing for `{}` ({place})",
            wording.name_of_predicate(predicate)
        ))
    });
    empty.collect()
}

/// The data properties whose values on the examples themselves determine the label.
pub fn leaks(
    model: &Model,
    examples: &Examples,
    excluded: &FxHashSet<Term>,
    wording: Wording,
) -> Vec<String> {
    let (positives, count) = (examples.positives, examples.count());
    if examples.arity > 1 || positives.min(count - positives) < MIN_EXAMPLES_FOR_LEAK {
        return Vec::new();
    }
    let labels: FxHashMap<_, bool> = examples
        .nodes
        .iter()
        .enumerate()
        .map(|(example, &node)| (node, example < positives))
        .collect();
    let gives_away = |&property: &Term| {
        let values = model.values(property).iter();
        let values =
            values.filter_map(|(value, node)| Some((*value, *labels.get(node)?))).collect_vec();
        let groups = values.chunk_by(|a, b| a.0 == b.0).collect_vec();
        let is_pure = groups.iter().all(|group| group.iter().map(|(_, label)| label).all_equal());
        let is_threshold = !model.numbers(property).is_empty()
            && groups.iter().map(|group| group[0].1).dedup().count() == 2;
        values.len() == count && is_pure && (is_threshold || groups.len() * 5 <= count)
    };
    let properties =
        model.data_properties().into_iter().filter(|property| !excluded.contains(property));
    let warning = |name| {
        format!(
            "`{name}` alone gives the label away; if it is the outcome, pass `--exclude {name}`"
        )
    };
    properties
        .filter(gives_away)
        .map(|property| warning(wording.name_of_predicate(property)))
        .collect()
}
