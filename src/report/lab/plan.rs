//! A plan as text, and as a graph for Graphviz.

use std::fmt::{self, Display, Formatter, Write};

use itertools::Itertools;

use crate::datalog::outline::{Action, Move, Outline};

impl Display for Outline {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "Inputs: {}\nOutputs: {}", self.inputs.join(", "), self.outputs.join(", "))?;
        for (number, stratum) in (1..).zip(&self.strata) {
            let kind = if stratum.recursive { ", recursive" } else { "" };
            writeln!(f, "\nStratum {number}{kind}: {}", stratum.relations.join(", "))?;
            for join in &stratum.joins {
                writeln!(f, "  {}  by {} ({})", join.head, join.rule.rule, join.rule.place)?;
                join.steps.iter().try_for_each(|step| writeln!(f, "    {step}"))?;
            }
        }
        writeln!(f, "\nIndexes:{}", if self.indexes.is_empty() { " none" } else { "" })?;
        for (relation, keys) in &self.indexes {
            let keys = keys.iter().map(|key| format!("({})", key.join(", ")));
            writeln!(f, "  {relation} by {}", keys.format(", "))?;
        }
        Ok(())
    }
}

impl Display for Move {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let action = match self.action {
            Action::Scan => "scan",
            Action::ScanNew => "scan new",
            Action::Join => "join",
            Action::Product => "product",
            Action::Absent => "absent",
            Action::Test => "test",
            Action::Compute => "compute",
            Action::Latest => "latest",
            Action::Aggregate => "aggregate",
        };
        write!(f, "{action:9} {}", self.text)?;
        if self.key.is_empty() { Ok(()) } else { write!(f, " on {}", self.key.join(", ")) }
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

/// Relations in their strata, with an edge from each to those that it feeds, labelled with the rule
/// and the key. An edge that needs its relation complete is dashed.
pub fn dot(outline: &Outline) -> String {
    let mut text = "digraph plan {\n  rankdir=LR;\n  node [shape=box];\n".to_owned();
    let node = |name: &String| {
        let keys = outline.indexes.get(name).into_iter().flatten();
        let label = keys.fold(name.clone(), |label, key| format!("{label}\nby {}", key.join(", ")));
        let shape = if outline.inputs.contains(name) { ", shape=cylinder" } else { "" };
        let border = if outline.outputs.contains(name) { ", peripheries=2" } else { "" };
        format!("{} [label={}{shape}{border}];", quoted(name), quoted(&label))
    };
    outline.inputs.iter().for_each(|name| _ = writeln!(text, "  {}", node(name)));
    for (number, stratum) in (1..).zip(&outline.strata) {
        let kind = if stratum.recursive { ", recursive" } else { "" };
        let _ =
            writeln!(text, "  subgraph cluster_{number} {{\n    label=\"Stratum {number}{kind}\";");
        stratum.relations.iter().for_each(|name| _ = writeln!(text, "    {}", node(name)));
        text += "  }\n";
    }
    let joins = outline.strata.iter().flat_map(|stratum| &stratum.joins);
    let edges = joins.flat_map(|join| {
        join.steps.iter().filter_map(move |step| {
            let on = if step.key.is_empty() { "" } else { " on " };
            let label = quoted(&format!("{}{on}{}", join.rule.rule, step.key.join(", ")));
            let waits = [Action::Absent, Action::Aggregate, Action::Latest].contains(&step.action);
            let style = if waits { ", style=dashed" } else { "" };
            let (from, to) = (quoted(step.relation.as_ref()?), quoted(&join.relation));
            Some(format!("  {from} -> {to} [label={label}{style}];\n"))
        })
    });
    text.extend(edges.unique());
    text + "}\n"
}
