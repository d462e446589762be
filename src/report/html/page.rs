//! The frame of a page, and the parts that both kinds of page have.

use itertools::Itertools;
use maud::{DOCTYPE, Html, html};

use crate::owl::LeftOut;

/// Forbids the browser to load anything, whatever the page holds.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

pub struct Section {
    pub id: &'static str,
    pub title: &'static str,
    pub body: Html,
}

pub fn section(id: &'static str, title: &'static str, body: Html) -> Option<Section> {
    Some(Section { id, title, body })
}

pub fn page(
    title: &str,
    subtitle: &str,
    sections: impl IntoIterator<Item = Option<Section>>,
) -> String {
    let sections = sections.into_iter().flatten().collect_vec();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (Html::from_already_escaped_const(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { (title) }
                    p { (subtitle) }
                    nav { @for Section { id, title, .. } in &sections { a href={ "#" (id) } { (title) } } }
                }
                main {
                    @for Section { id, title, body } in &sections {
                        section id=(id) { h2 { (title) } (body) }
                    }
                }
                footer { "Written by Surnia " (env!("CARGO_PKG_VERSION")) ". This page loads nothing from the network." }
            }
        }
    };
    page.into_string()
}

/// How far a statement can be trusted. It sets the colour of a badge, beside the words.
#[derive(Clone, Copy)]
pub enum Tone {
    Sure,
    Doubtful,
    Neutral,
}

pub fn badge(tone: Tone, text: &str) -> Html {
    html! { span class={ "badge " (["sure", "doubtful", "neutral"][tone as usize]) } { (text) } }
}

/// Large figures, each with what it means.
pub fn tiles(tiles: impl IntoIterator<Item = (String, String)>) -> Html {
    html! { div.tiles { @for (figure, meaning) in tiles { div { b { (figure) } span { (meaning) } } } } }
}

pub fn table(headings: &[&str], rows: Html) -> Html {
    html! {
        div.scroll { table {
            thead { tr { @for heading in headings { th { (heading) } } } }
            tbody { (rows) }
        } }
    }
}

/// The axioms that could not be used, as an item of a list.
pub fn left_out(left_out: &LeftOut) -> Html {
    html! {
        @if left_out.is_empty() {
            li { "Every axiom of the ontology was used in full." }
        } @else {
            li {
                "Some of the ontology could not be used. What is shown holds, but more might follow from the rest."
                pre { (left_out) }
            }
        }
    }
}

/// `12,345`.
pub fn count(count: usize) -> String {
    let digits = count.to_string().chars().collect_vec();
    digits.rchunks(3).rev().map(String::from_iter).join(",")
}

/// `1 domain`, `8,372 transfers`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// A share, with a decimal where rounding would make it all or nothing.
pub fn percent(share: f64) -> String {
    match 100.0 * share {
        percent if percent > 0.0 && percent < 0.1 => "under 0.1%".to_owned(),
        percent if percent > 99.9 && percent < 100.0 => "over 99.9%".to_owned(),
        percent if (0.1..1.0).contains(&percent.min(100.0 - percent + 1e-9)) => {
            format!("{percent:.1}%")
        }
        percent => format!("{percent:.0}%"),
    }
}

/// With its sign, and a real minus.
pub fn signed(value: f64, decimals: usize) -> String {
    format!("{value:+.decimals$}").replace('-', "−")
}

pub fn capitalised(clause: &str) -> String {
    let mut letters = clause.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}
