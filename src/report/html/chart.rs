//! Bars and lines, as inline SVG. Labels that users wrote stay in HTML, where they can wrap.

use itertools::Itertools;
use maud::{Html, html};

use super::page::{percent, signed};

pub struct Bar {
    pub label: Html,
    pub value: f64,
    /// A bar that is not solid is drawn pale.
    pub is_solid: bool,
}

/// Correlations, left and right of zero. The band within `threshold` is shaded.
pub fn correlations(bars: &[Bar], threshold: f64) -> Html {
    let reach = bars.iter().map(|bar| bar.value.abs()).fold(2.0 * threshold.max(0.05), f64::max);
    let width = |value: f64| 49.0 * value.abs() / reach;
    let length = |length: f64| format!("{length:.2}%");
    html! {
        div.bars {
            span {} span.ends { span { "← goes with worse transfer" } span { "with better →" } } span {}
            @for Bar { label, value, is_solid } in bars {
                span { (label) }
                svg aria-hidden="true" {
                    rect.band x=(length(50.0 - width(threshold))) width=(length(2.0 * width(threshold))) height="100%" {}
                    rect.up[*value > 0.0].down[*value <= 0.0].pale[!is_solid]
                        x=(length(50.0 - width(value.min(0.0)))) width=(length(width(*value))) y="20%" height="60%" {}
                    line.axis x1="50%" x2="50%" y2="100%" {}
                }
                span.number { (signed(*value, 2)) }
            }
        }
    }
}

/// Shares of a whole, from 0 to 1.
pub fn shares(bars: &[Bar]) -> Html {
    html! {
        div.bars {
            @for Bar { label, value, is_solid } in bars {
                span { (label) }
                svg aria-hidden="true" {
                    rect.band width="100%" y="20%" height="60%" {}
                    rect.up.pale[!is_solid] width=(format!("{:.2}%", 100.0 * value)) y="20%" height="60%" {}
                }
                span.number { (percent(*value)) }
            }
        }
    }
}

pub struct Line {
    pub name: String,
    /// Positions among the ticks of the horizontal axis, with their values.
    pub points: Vec<(usize, f64)>,
}

/// An axis of round numbers that covers `values`.
fn ticks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let (low, high) = values.minmax().into_option().unwrap_or((0.0, 1.0));
    let steps = [0.01, 0.02, 0.05, 0.1, 0.2];
    let step = steps.into_iter().find(|step| (high - low) / step <= 5.0).unwrap_or(0.5);
    let first = (low / step + 1e-9).floor() as i32;
    let last = ((high / step - 1e-9).ceil() as i32).max(first + 1);
    (first..=last).map(|tick| f64::from(tick) * step).collect()
}

/// Lines over evenly spaced `columns`. The vertical axis includes `floor`, and `show` writes its values.
pub fn lines(
    lines: &[Line],
    columns: &[String],
    [across, upward]: [&str; 2],
    floor: f64,
    show: impl Fn(f64) -> String,
) -> Html {
    let [left, right, top, bottom] = [56.0, 420.0, 30.0, 210.0];
    let values = lines.iter().flat_map(|line| &line.points).map(|point| point.1);
    let ticks = ticks(values.chain([floor]));
    let (low, high) = (ticks[0], ticks[ticks.len() - 1]);
    let x = |at: usize| (left + (right - left) * (at as f64 + 0.5) / columns.len() as f64).round();
    let y = |value: f64| (bottom - (bottom - top) * (value - low) / (high - low)).round();
    let points =
        |line: &Line| line.points.iter().map(|&(at, v)| format!("{},{}", x(at), y(v))).join(" ");
    html! {
        svg.lines viewBox="0 0 430 256" role="img" aria-label={ (upward) " against " (across) } {
            text.title x="0" y="13" { (upward) }
            @for &tick in &ticks {
                line.grid x1=(left) x2=(right) y1=(y(tick)) y2=(y(tick)) {}
                text x=(left - 8.0) y=(y(tick) + 4.0) text-anchor="end" { (show(tick)) }
            }
            @for (at, column) in columns.iter().enumerate() {
                text x=(x(at)) y=(bottom + 20.0) text-anchor="middle" { (column) }
            }
            text.title x=((left + right) / 2.0) y="251" text-anchor="middle" { (across) }
            @for (number, line) in lines.iter().enumerate() {
                g class={ "series" (number) } {
                    polyline points=(points(line)) {}
                    @for &(at, value) in &line.points {
                        circle cx=(x(at)) cy=(y(value)) r="4" { title { (line.name) ": " (show(value)) } }
                    }
                }
            }
        }
        @if lines.len() > 1 {
            div.key { @for (number, line) in lines.iter().enumerate() { span class={ "series" (number) } { (line.name) } } }
        }
    }
}
