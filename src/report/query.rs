//! Certain answers, as SPARQL TSV and JSON.

use itertools::Itertools;
use serde_json::json;

use crate::classifier::Answers;

fn verdict(answers: &Answers) -> &'static str {
    match (answers.rows.is_empty(), answers.complete) {
        (false, _) => "true",
        (true, true) => "false",
        (true, false) => "unknown",
    }
}

pub fn tsv(answers: &Answers) -> String {
    let Some(variables) = &answers.variables else { return format!("{}\n", verdict(answers)) };
    let header = variables.iter().map(|name| format!("?{name}")).collect_vec();
    [&header].into_iter().chain(&answers.rows).map(|row| row.join("\t") + "\n").collect()
}

pub fn json(answers: &Answers) -> String {
    let Answers { variables, rows, complete, left_out, warnings } = answers;
    let mut result = json!({ "complete": complete, "left_out": left_out, "warnings": warnings });
    match variables {
        Some(variables) => (result["variables"], result["rows"]) = (json!(variables), json!(rows)),
        None => result["verdict"] = verdict(answers).into(),
    }
    format!("{result}\n")
}
