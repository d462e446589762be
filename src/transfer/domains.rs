//! The samples of a study, grouped into domains and split at one time.

use itertools::Itertools;

use crate::datalog::{Table, Term, Terms, Value};
use crate::error::{Error, Result};
use crate::owl;

/// Which columns of the sample relation mean what.
pub struct Columns {
    pub keys: Vec<usize>,
    pub time: usize,
}

#[derive(Clone, Debug)]
pub struct Domain {
    /// Its keys, as in `DL-JFK-LAX`.
    pub name: String,
    pub keys: Vec<Term>,
    /// Its rows of the sample relation, in order of time. A sample is a position here.
    pub rows: Vec<Vec<Term>>,
    /// How many of them come before the cut.
    pub training: usize,
    /// False for a target whose sources are to be ranked, but which no model is trained on.
    pub is_trained: bool,
}

/// A key as a reader knows it.
pub fn key_name(key: Term, terms: &Terms) -> String {
    match terms.value(key) {
        Value::Iri(iri) => {
            percent_encoding::percent_decode_str(owl::local_name(iri)).decode_utf8_lossy().into()
        }
        _ => terms.show(key).into(),
    }
}

/// Every domain, those with the most training samples first. Nothing depends on the test part.
pub fn group(
    samples: &Table,
    columns: &Columns,
    test_from: Term,
    terms: &Terms,
) -> Result<Vec<Domain>> {
    // The id names the sample's world, so two rows with one id would be mixed into one sample.
    let repeated =
        samples.rows().tuple_windows().filter(|(a, b)| a[0] == b[0]).map(|(row, _)| row[0]);
    if let Some(id) = repeated.min_by(|a, b| terms.compare(*a, *b)) {
        return Err(Error::input(format!("two samples have the id {}", terms.show(id)))
            .help("the first column of the sample relation must identify the sample"));
    }
    let times = samples.rows().map(|row| row[columns.time]);
    if let Some(time) = times
        .filter(|time| terms.value(*time).number().is_none())
        .min_by(|a, b| terms.compare(*a, *b))
    {
        return Err(Error::input(format!(
            "a sample has the time `{}`, which is no number",
            terms.show(time)
        ))
        .help("in the mapping, `time(text)` turns a date into seconds"));
    }

    let keys_of = |row: &&[Term]| columns.keys.iter().map(|&column| row[column]).collect_vec();
    let domain = |(keys, mut rows): (Vec<Term>, Vec<&[Term]>)| {
        rows.sort_by(|a, b| terms.compare_rows(&[a[columns.time], a[0]], &[b[columns.time], b[0]]));
        Domain {
            name: keys.iter().map(|key| key_name(*key, terms)).join("-"),
            keys,
            is_trained: true,
            training: rows
                .partition_point(|row| terms.compare(row[columns.time], test_from).is_lt()),
            rows: rows.into_iter().map(<[Term]>::to_vec).collect(),
        }
    };
    let mut domains =
        samples.rows().into_group_map_by(keys_of).into_iter().map(domain).collect_vec();
    domains.sort_by(|a, b| {
        b.training.cmp(&a.training).then_with(|| terms.compare_rows(&a.keys, &b.keys))
    });

    let ambiguous = domains.iter().map(|domain| domain.name.clone()).duplicates().collect_vec();
    for domain in domains.iter_mut().filter(|domain| ambiguous.contains(&domain.name)) {
        domain.name = domain.keys.iter().map(|key| terms.show(*key)).join(" ");
    }
    Ok(domains)
}
