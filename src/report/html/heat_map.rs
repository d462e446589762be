//! Every transfer's gain as a heat map, and the evidence on the pair that the reader picks.
//!
//! All the sentences are written here. `pair.js` only fills in numbers, and hides what does not
//! bear on the pair.

use std::fmt::Write;

use itertools::Itertools;
use maud::{Html, html};
use serde_json::json;

use super::findings::{facts, standing};
use super::page::{Tone, badge, capitalised, percent, signed};
use crate::report::transfer::words;
use crate::transfer::evidence::statistics::mean;
use crate::transfer::evidence::{
    Bearing, Correlation, Evidence, Finding, Knowledge, Part, Rate, Rates, Scores, ordered_pairs,
};

/// The shades on each side of no gain.
const SHADES: i32 = 5;
/// The side of the map, and the room for its labels, in the units of its picture.
const SIDE: f64 = 600.0;
const MARGIN: f64 = 100.0;
const LABEL_LETTERS: usize = 14;
/// With more domains, names would be too small to read, so they show only under the pointer.
const MAX_LABELLED: usize = 50;
/// How many sets of domains the page knows a fact of, to say how a pair differs.
const MAX_FACTS: usize = 1_000;

/// The scored domains. Those with the best confirmed fact come first, so that it shows as a block,
/// and then those that gain most as a target.
pub struct Grid<'a> {
    pub names: Vec<&'a str>,
    grouped_by: Option<&'a Finding>,
    /// By source, then target.
    gains: Vec<Vec<Option<f64>>>,
}

impl<'a> Grid<'a> {
    pub fn new(scores: &'a Scores, evidence: &'a Evidence) -> Self {
        let grouped_by = evidence.narrators.first().filter(|best| best.correlation.confirmed);
        let is_outside =
            |d: &usize| grouped_by.map(|best| !best.domains.contains(&scores.names()[*d]));
        let all = 0..scores.names().len();
        let gain = |target| mean(all.clone().filter_map(|source| scores.get(source, target)));
        let gains = all.clone().map(|target| gain(target).unwrap_or(f64::MIN)).collect_vec();
        let order = all.sorted_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        let order = order.sorted_by_cached_key(is_outside).collect_vec();
        Grid {
            grouped_by,
            names: order.iter().map(|&domain| &*scores.names()[domain]).collect(),
            gains: order
                .iter()
                .map(|&s| order.iter().map(|&t| scores.get(s, t)).collect())
                .collect(),
        }
    }

    /// Each source that was tried on `target`, with its gain.
    pub fn sources(&self, target: usize) -> impl Iterator<Item = (usize, f64)> {
        self.gains.iter().enumerate().filter_map(move |(source, row)| Some((source, row[target]?)))
    }

    pub fn mean_from(&self, source: usize) -> Option<f64> {
        mean(self.gains[source].iter().flatten().copied())
    }

    pub fn mean_into(&self, target: usize) -> Option<f64> {
        mean(self.sources(target).map(|(_, gain)| gain))
    }

    fn cells(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        ordered_pairs(self.names.len()).filter_map(|(s, t)| Some((s, t, self.gains[s][t]?)))
    }

    /// The gain that gets the darkest shade. A few outliers must not wash out the rest.
    fn reach(&self) -> f64 {
        let sizes = self.cells().map(|(.., gain)| gain.abs()).sorted_unstable_by(f64::total_cmp);
        let sizes = sizes.as_slice();
        let largest = [sizes.get(sizes.len() * 98 / 100), sizes.last()];
        largest.into_iter().flatten().copied().find(|&size| size > 0.0).unwrap_or(1.0)
    }

    fn picture(&self) -> Html {
        let (count, reach) = (self.names.len(), self.reach());
        let shade = |gain: f64| (gain / reach * f64::from(SHADES)).round() as i32;
        // One path for each shade keeps the page light with tens of thousands of cells.
        let mut paths = vec![String::new(); 2 * SHADES as usize + 1];
        for (source, target, gain) in self.cells() {
            let path = &mut paths[(shade(gain).clamp(-SHADES, SHADES) + SHADES) as usize];
            let _ = write!(path, "M{target} {source}.5h1");
        }
        let labelled = if count <= MAX_LABELLED { &self.names[..] } else { &[] };
        let margin = if labelled.is_empty() { 0.0 } else { MARGIN };
        let cell = SIDE / count as f64;
        let middle = |at: usize| format!("{:.1}", cell * (at as f64 + 0.5));
        let short = |name: &str| match name.char_indices().nth(LABEL_LETTERS) {
            Some((cut, _)) => format!("{}…", &name[..cut]),
            None => name.to_owned(),
        };
        let (corner, side) = (-margin - 24.0, SIDE + margin + 26.0);
        html! {
            svg #map viewBox=(format!("{corner} {corner} {side} {side}")) role="img"
                aria-label="The gain of each transfer, by source and target" {
                text.title x=(SIDE / 2.0) y=(corner + 14.0) text-anchor="middle" { "Target: the domain that receives the model" }
                text.title transform="rotate(-90)" x=(-SIDE / 2.0) y=(corner + 14.0) text-anchor="middle" { "Source: the domain that it comes from" }
                g font-size=(cell.min(12.0).floor()) dominant-baseline="middle" {
                    @for (at, name) in labelled.iter().enumerate() {
                        text x="-5" y=(middle(at)) text-anchor="end" { (short(name)) }
                        text transform="rotate(-90)" x="5" y=(middle(at)) { (short(name)) }
                    }
                }
                g transform={ "scale(" (cell) ")" } {
                    rect #cells width=(count) height=(count) { title {} }
                    @for (shade, path) in paths.iter().enumerate() { path class={ "shade" (shade) } d=(path) {} }
                    rect #picked width="1" height="1" x="-9999" {}
                }
            }
            div.scale {
                span { "hurts: " (signed(-reach, 4)) }
                @for shade in 0..paths.len() { i class={ "shade" (shade) } {} }
                span { "helps: " (signed(reach, 4)) }
            }
        }
    }

    /// Where each domain is in the knowledge, which the scores have been checked against.
    fn positions(&self, knowledge: &Knowledge) -> Vec<usize> {
        self.names.iter().map(|name| knowledge.position(name).unwrap_or(0)).collect()
    }
}

/// A digit for each domain of the grid: 1 if it is among `domains`.
fn members(positions: &[usize], domains: &[usize]) -> String {
    let domains: rustc_hash::FxHashSet<_> = domains.iter().collect();
    positions.iter().map(|position| if domains.contains(position) { '1' } else { '0' }).collect()
}

/// What `pair.js` reads.
fn data(grid: &Grid, knowledge: &Knowledge, positions: &[usize]) -> String {
    let rates = Rates::new(knowledge, Part::Both);
    let by_pair = |rate| {
        let percent = |s, t| rates.get(rate, s, t).map(|share| (100.0 * share).round() as u8);
        positions
            .iter()
            .map(|&s| positions.iter().map(|&t| percent(s, t)).collect_vec())
            .collect_vec()
    };
    let rounded = |gain: &Option<f64>| gain.map(|gain| (gain * 1e6).round() / 1e6);
    let gains = grid.gains.iter().map(|row| row.iter().map(rounded).collect_vec());
    let telling =
        knowledge.entailments.iter().filter(|one| one.domains.len() < knowledge.domains.len());
    let facts = telling.unique_by(|one| &one.domains).take(MAX_FACTS);
    json!({
        "gains": gains.collect_vec(),
        "rates": Rate::ALL.map(by_pair),
        "facts": facts.map(|one| [one.phrase.clone(), members(positions, &one.domains)]).collect_vec(),
    })
    .to_string()
}

/// What confirmed evidence says of a pair where it is `present`, or above its average.
fn verdict(correlation: &Correlation, present: bool) -> Html {
    html! {
        @if !correlation.confirmed { (standing(correlation)) }
        @else if present == (correlation.gamma > 0.0) { (badge(Tone::Sure, "For it")) }
        @else { (badge(Tone::Doubtful, "Against it")) }
    }
}

pub fn heat_map(grid: &Grid, knowledge: &Knowledge, evidence: &Evidence) -> Html {
    let positions = grid.positions(knowledge);
    let best = grid.cells().max_by(|a, b| a.2.total_cmp(&b.2)).unwrap_or_default();
    let choice = |id, chosen| {
        html! {
            select id=(id) { @for (at, name) in grid.names.iter().enumerate() { option selected[at == chosen] { (name) } } }
        }
    };
    let bearing = evidence.bearing.iter().sorted_by_key(|one| !one.correlation.confirmed);
    html! {
        p {
            "Each square is one transfer: blue if it helped, and orange if it hurt. Click one to see its evidence. "
            @match grid.grouped_by {
                Some(best) => { "The first " (best.domains.len()) " domains are those where " (facts(&best.phrases)) ". " }
                None => { "The domains that gain most as a target come first. " }
            }
            "Stripes from top to bottom mean that the target matters more than the source."
        }
        div.explorer {
            div { (grid.picture()) }
            aside #pair data-study=(data(grid, knowledge, &positions)) aria-live="polite" {
                div.choose { label { "From " (choice("source", best.0)) } label { "to " (choice("target", best.1)) } }
                noscript { "The evidence on one pair needs JavaScript." }
                div #answer hidden {
                    p.lead {
                        span #helped { "It helped" } span #hurt { "It did not help" }
                        span #tried { ": the gain is " b #gain {} "." } span #untried { "It was not tried." }
                    }
                    p #rivals { "Other sources give this target " b #others {} " on average." }
                    h4 { "Evidence" }
                    ul #evidence {
                        @for Bearing { phrases, correlation, domains } in bearing {
                            li data-members=(members(&positions, domains)) {
                                span.present { (verdict(correlation, true)) "Both have " }
                                span.absent { (verdict(correlation, false)) "Only the source has " }
                                (facts(phrases)) " " small { "link " (signed(correlation.gamma, 2)) }
                            }
                        }
                        @for factor in &evidence.factors {
                            li data-rate=(factor.name as usize) data-mean=(100.0 * factor.mean) {
                                span.present { (verdict(&factor.correlation, true)) }
                                span.absent { (verdict(&factor.correlation, false)) }
                                (capitalised(&words::factor(factor.name, factor.part))) " is " b {}
                                ", against " (percent(factor.mean)) " on average."
                            }
                        }
                    }
                    @for (id, title) in [("11", "In both"), ("10", "Only in the source"), ("01", "Only in the target")] {
                        details data-holders=(id) { summary { (title) } ul {} }
                    }
                }
            }
        }
        script { (Html::from_already_escaped_const(include_str!("pair.js"))) }
    }
}
