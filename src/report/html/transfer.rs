//! The page of a transfer explanation.

use itertools::Itertools;
use maud::{Html, html};

use super::heat_map::{Grid, heat_map};
use super::page::{count, counted, page, percent, section, signed, table, tiles};
use super::{figures, findings, study as parts};
use crate::error::Result;
use crate::project::transfer::{Grounds, Study, Summary};
use crate::report::transfer::{TransferExplanation, words};
use crate::transfer::evidence::{Knowledge, Overview, Scores, Test};

/// How many entailments a page proves. Each takes some tens of runs of the rules.
const MAX_PROOFS: usize = 16;

/// What a project adds to the scores and the evidence.
struct Project {
    summary: Summary,
    target: String,
    grounds: Vec<Grounds>,
    imports: Html,
}

/// The page of a project, as it stands now.
pub fn study(study: &Study, scores: &Scores, explanation: &TransferExplanation) -> Result<String> {
    let evidence = &explanation.evidence;
    let listed = [&evidence.narrators, &evidence.contexts].map(|all| findings::described(all));
    let listed = listed.into_iter().flatten().sorted_by_key(|one| !one.correlation.confirmed);
    let asked =
        listed.flat_map(|one| one.entailments.iter().map(|text| (&**text, &*one.domains[0])));
    let asked = asked.unique_by(|(text, _)| *text).take(MAX_PROOFS).collect_vec();
    let summary = study.summary();
    let imports = parts::imports(&summary, |iri| study.name_in_words(iri));
    let project = Project {
        summary,
        target: study.target_in_words(),
        grounds: study.grounds(&asked)?,
        imports,
    };
    Ok(render(&study.knowledge(), scores, explanation, Some(project)))
}

/// The page for entailments and scores that the user supplied.
pub fn scores(knowledge: &Knowledge, scores: &Scores, explanation: &TransferExplanation) -> String {
    render(knowledge, scores, explanation, None)
}

fn render(
    knowledge: &Knowledge,
    scores: &Scores,
    explanation: &TransferExplanation,
    project: Option<Project>,
) -> String {
    let (evidence, grid, project) =
        (&explanation.evidence, Grid::new(scores, &explanation.evidence), project.as_ref());
    let summary = project.map(|project| &project.summary);
    let proved = project.iter().flat_map(|one| &one.grounds).map(|one| &*one.text).collect_vec();
    let domains = counted(evidence.overview.domains, "domain");
    let mut subtitle = match project {
        Some(Project { target, .. }) => {
            format!("A model predicts whether {target}, in each of {domains}. ")
        }
        None => format!("These are your own results, for {domains}. "),
    };
    if !knowledge.keys.is_empty() {
        subtitle += &format!("A domain is named by {}. ", knowledge.keys.join(", "));
    }
    subtitle +=
        "A transfer starts the model of one domain, the target, from that of another, the source.";
    let findings =
        html! { (in_short(explanation, summary)) (findings::all(evidence, knowledge, &proved)) };
    let proofs = project.filter(|project| !project.grounds.is_empty());
    let imports = project.filter(|project| !project.summary.imports.is_empty());
    page(
        "Why does the model transfer?",
        &subtitle,
        [
            section("findings", "In short", findings),
            section("transfers", "Every transfer", heat_map(&grid, knowledge, evidence)),
            section("charts", "The evidence", figures::all(evidence, knowledge)),
            proofs.and_then(|one| {
                section("proofs", "Why the facts hold", parts::proofs(&one.grounds))
            }),
            imports.and_then(|one| section("imports", "Imported knowledge", one.imports.clone())),
            section("domains", "The domains", domain_table(&grid, explanation, summary)),
            section("left-out", "What was left out", left_out(explanation, summary)),
            section("terms", "How to read this", glossary(explanation)),
        ],
    )
}

fn in_short(
    TransferExplanation { training, evidence }: &TransferExplanation,
    summary: Option<&Summary>,
) -> Html {
    let Overview { transfers, positive, mean_fti, target_share, source_share, .. } =
        evidence.overview;
    let [tested, confirmed] = findings::totals(evidence);
    let is_papers = evidence.settings.test == Test::Paper;
    let mut figures = vec![
        (
            percent(positive as f64 / transfers as f64),
            format!("of {} helped", counted(transfers, "transfer")),
        ),
        (signed(mean_fti, 4), "is the mean gain over training alone".to_owned()),
        (
            count(confirmed),
            format!(
                "of {} possible reasons {}",
                count(tested),
                if is_papers { "passed" } else { "confirmed" }
            ),
        ),
    ];
    figures.extend(training.iter().map(|training| {
        (
            format!("{:.2}", training.local),
            "is the model's own score: 0.5 is guessing, 1 is perfect".to_owned(),
        )
    }));
    html! {
        p.lead {
            "Starting from another domain's model helped in " (count(positive)) " of " (counted(transfers, "transfer")) ". "
            @if confirmed == 0 {
                b { "No fact about the domains is confirmed as a reason." }
                " Of " (count(tested)) " that were tested, none stands out from chance. That does not prove that none matters."
            } @else {
                b { "Some facts about the domains go with how well it works." }
                " They are links, and do not prove a cause."
            }
        }
        (tiles(figures))
        p {
            "The target alone accounts for " (percent(target_share))
            " of the differences in gain, and the source alone for " (percent(source_share)) "."
            @if let Some(noise) = training.as_ref().and_then(|training| training.fti_noise) {
                " Chance in training moves one gain by about " (format!("{noise:.4}")) "."
            }
        }
        @if training.as_ref().is_some_and(words::is_mostly_noise) {
            p.warning { "Most of the differences between transfers are the noise of training, which can hide real evidence. More " code { "seeds" } " would reduce it." }
        }
        @if is_papers {
            p.warning { "This run uses the paper's test. It treats transfers as independent, which they are not, so it also passes many meaningless facts." }
        }
        @if summary.is_some_and(|summary| !summary.complete) {
            p.warning { "Some of the ontology " a href="#left-out" { "was left out" } ", so facts may be missing." }
        }
    }
}

fn domain_table(grid: &Grid, explanation: &TransferExplanation, summary: Option<&Summary>) -> Html {
    let gain =
        |gain: Option<f64>| html! { td.number { @if let Some(gain) = gain { (signed(gain, 4)) } } };
    let mut headings = vec![
        "Domain",
        "Mean gain as a target",
        "Mean gain as a source",
        "Best source tried",
        "Its gain",
    ];
    headings.extend(summary.iter().flat_map(|_| ["Samples", "Of them positive"]));
    headings.extend(explanation.training.iter().map(|_| "Own score"));
    let row = |(at, name): (usize, &&str)| {
        let best = grid.sources(at).max_by(|a, b| a.1.total_cmp(&b.1));
        let counts =
            summary.and_then(|summary| summary.domains.iter().find(|one| one.name == *name));
        let mut trained = explanation.training.iter().flat_map(|training| &training.domains);
        html! {
            tr {
                td { (name) } (gain(grid.mean_into(at))) (gain(grid.mean_from(at)))
                td { @if let Some((source, _)) = best { (grid.names[source]) } } (gain(best.map(|best| best.1)))
                @if let Some(counts) = counts {
                    td.number { (count(counts.samples)) }
                    td.number { (percent(counts.positive as f64 / counts.samples as f64)) }
                }
                @if let Some(trained) = trained.find(|one| one.name == *name) { td.number { (format!("{:.2}", trained.local)) } }
            }
        }
    };
    html! {
        p { "The best source is picked in hindsight, so its gain is partly luck." }
        div.long { (table(&headings, html! { @for domain in grid.names.iter().enumerate() { (row(domain)) } })) }
    }
}

fn left_out(
    TransferExplanation { training, evidence }: &TransferExplanation,
    summary: Option<&Summary>,
) -> Html {
    let Overview { domains, transfers, .. } = evidence.overview;
    let untried = domains * (domains - 1) - transfers;
    html! {
        ul {
            @match summary {
                Some(summary) => (parts::left_out(summary)),
                None => li { "The files say nothing of the domains' sizes or of how they cluster, so neither is allowed for." },
            }
            @if untried > 0 { li { "There is no score for " (counted(untried, "pair")) " of domains." } }
            @if !evidence.exhaustive { li { "All pairs of facts were tried, but not all longer combinations." } }
            @if evidence.settings.max_context == 1 { li { "Combinations of facts were not tried." } }
            @if training.as_ref().is_some_and(|training| training.fti_noise.is_none()) {
                li { "Each model was trained once, so the noise of training is unknown." }
            }
            li { "A fact that holds in every domain, or in only one, cannot be tested. Facts that always come together are tested, and shown, as one." }
        }
    }
}

fn glossary(TransferExplanation { training, evidence }: &TransferExplanation) -> Html {
    let settings = &evidence.settings;
    html! {
        dl {
            dt { "Gain" }
            dd {
                "How much better the target's model does when it starts from the source's than when it starts from nothing. "
                "Experts call it the feature transferability index, FTI."
                @if training.is_some() { " It is on the scale of the model's score (AUC), so +0.01 takes a score of 0.70 to 0.71." }
            }
            dt { "Fact" }
            dd { "Something that is true of a domain, whether it is written in the data or follows from it: an entailment." }
            dt { "Link" }
            dd { "How closely something goes with the gain, from −1 to +1: the correlation γ. At 0 there is no connection." }
            dt { "Shuffling" }
            dd { "The results are dealt out to the domains at random, many times over. Any link that appears then is pure chance." }
            dt { "Confirmed" }
            dd {
                "The link is at least " (settings.epsilon) " from 0, and "
                @match settings.test {
                    Test::Permutation => { "at most " (percent(settings.alpha)) " of the shuffles give anything of its kind a link as strong." }
                    Test::Paper => { "the paper's t-test gives a p of at most " (settings.alpha) "." }
                }
            }
        }
    }
}
