//! The answers about one pair and one target, as text.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::words::{self, bullet, paragraph, percent};
use crate::transfer::evidence::{
    Comparison, Finding, PairEvidence, PairFinding, RankedSource, Ranking, Validation,
};

impl Display for PairEvidence {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "Transfer from {} to {}", self.source, self.target)?;
        let outcome = match self.fti {
            Some(fti) if fti > 0.0 => format!("It helped: the gain (FTI) is {fti:+.4}."),
            Some(fti) => format!("It did not help: the gain (FTI) is {fti:+.4}."),
            None => "It has not been tried.".into(),
        };
        let others =
            self.fti_from_others.map(|fti| format!(" Other sources give {fti:+.4} on average."));
        paragraph(f, outcome + &others.unwrap_or_default())?;

        let factors = self.factors.iter().map(|PairFinding { evidence, embedding, favourable }| {
            let here = format!(
                "{} here, against {} on average",
                percent(*embedding),
                percent(evidence.mean)
            );
            let text = match evidence.correlation.confirmed {
                true => format!("{}\nThat share is {here}.", words::confirmed_factor(evidence)),
                false => {
                    let name = words::factor(evidence.name, evidence.part);
                    format!("{name} {}: {here}", words::numbers(&evidence.correlation))
                }
            };
            (evidence.correlation.confirmed.then_some(*favourable), text)
        });
        let facts = self.narrators.iter().chain(&self.contexts).map(|found| {
            (found.evidence.correlation.confirmed.then_some(found.favourable), pair_finding(found))
        });
        let groups = factors.chain(facts).into_group_map();
        if groups.keys().all(Option::is_none) {
            paragraph(f, "No confirmed evidence bears on it.")?;
        }
        let titles = [(Some(true), "For it"), (Some(false), "Against it"), (None, "Unconfirmed")];
        for (verdict, title) in titles {
            if let Some(texts) = groups.get(&verdict) {
                writeln!(f, "\n{title}")?;
                texts.iter().try_for_each(|text| bullet(f, text))?;
            }
        }
        writeln!(f, "\nHow to read this")?;
        paragraph(f, words::legend(&self.settings))
    }
}

fn pair_finding(found: &PairFinding<Finding>) -> String {
    let holders = if found.embedding > 0.0 { "both have" } else { "only the source has" };
    match found.evidence.correlation.confirmed {
        true => format!("{}\nHere {holders} this.", words::confirmed_finding(&found.evidence)),
        false => format!("{holders} {}", words::unconfirmed_finding(&found.evidence)),
    }
}

impl Display for Ranking {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "Sources for {}, the most promising first", self.target)?;
        paragraph(
            f,
            "The order uses no result on this target. \"Expected\" is the gain (FTI) over the \
             average source, judged by shared facts, size, and results with other targets.",
        )?;
        let width = self.sources.iter().map(|one| one.source.chars().count()).fold(6, usize::max);
        let mut row = |[source, expected, shared, measured]: [&str; 4]| {
            writeln!(f, "  {source:width$}  {expected:>8}  {shared:>12}  {measured:>13}")
        };
        row(["Source", "Expected", "Shared facts", "Measured gain"])?;
        for RankedSource { source, advantage, shared, fti, .. } in &self.sources {
            let measured = fti.map_or("not tried".into(), |fti| format!("{fti:+.4}"));
            let shared = shared.map_or("-".into(), percent);
            row([source, &format!("{advantage:+.4}"), &shared, &measured])?;
        }
        self.validation.iter().try_for_each(|validation| write!(f, "\n{validation}"))
    }
}

impl Display for Validation {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Validation { targets, ranked_first, best, .. } = self;
        writeln!(f, "How far the ranking of sources can be trusted")?;
        paragraph(
            f,
            format!(
                "With each of {targets} targets left out in turn, the source ranked first gained \
                 {ranked_first:+.4} on average. The best source, in hindsight, gained {best:+.4}."
            ),
        )?;
        let largest = self.largest.iter().map(|largest| ("The largest source", largest));
        for (rival, comparison) in largest.chain([("A source picked at random", &self.average)]) {
            let Comparison { fti, wins, losses, error } = comparison;
            let lead = ranked_first - fti;
            let verdict = match (lead.abs() > 2.0 * error, lead > 0.0) {
                (false, _) => "too close to call",
                (true, true) => "in the ranking's favour",
                (true, false) => "against the ranking",
            };
            bullet(
                f,
                format!(
                    "{rival} gained {fti:+.4}. The ranking did better for {wins} targets and worse \
                     for {losses}. The difference, {lead:+.4} ± {error:.4}, is {verdict}."
                ),
            )?;
        }
        Ok(())
    }
}
