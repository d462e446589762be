//! How the evidence changed, in words.

use std::fmt::{self, Display, Formatter};

use super::words::{self, bullet, paragraph};
use crate::transfer::evidence::{Change, Claim, Difference, Kind};

/// How many changes of each sort the text names.
const SHOWN: usize = 8;

impl Display for Difference {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        if self.is_empty() {
            return paragraph(f, "The evidence is unchanged.");
        }
        let [mut gained, mut lost, mut entered, mut left, mut moved] = [const { Vec::new() }; 5];
        for claim in &self.added {
            match claim.correlation.confirmed {
                true => gained.push(finding(claim)),
                false => {
                    entered.push(format!("{} {}", name(claim), words::numbers(&claim.correlation)))
                }
            }
        }
        for claim in &self.removed {
            if claim.correlation.confirmed { &mut lost } else { &mut left }.push(name(claim));
        }
        for Change { after, before } in &self.changed {
            let (was, now) = (before.gamma, after.correlation.gamma);
            match (before.confirmed, after.correlation.confirmed) {
                (false, true) => gained.push(finding(after)),
                (true, false) => lost.push(name(after)),
                (_, confirmed) => moved.push(format!(
                    "{}: γ from {was:+.3} to {now:+.3}, still {}",
                    name(after),
                    if confirmed { "confirmed" } else { "unconfirmed" }
                )),
            }
        }
        let groups = [
            ("Now confirmed:", gained),
            ("No longer confirmed:", lost),
            ("Now among the strongest, but unconfirmed:", entered),
            ("No longer among the strongest unconfirmed:", left),
            ("Changed in strength:", moved),
        ];
        for (title, lines) in groups.iter().filter(|(_, lines)| !lines.is_empty()) {
            paragraph(f, title)?;
            lines.iter().take(SHOWN).try_for_each(|line| bullet(f, line))?;
            if lines.len() > SHOWN {
                bullet(f, format!("and {} more", lines.len() - SHOWN))?;
            }
        }
        Ok(())
    }
}

fn name(claim: &Claim) -> String {
    match claim.kind {
        Kind::Factor { name, part } => words::factor(name, part),
        Kind::Narrator { .. } | Kind::Context { .. } => words::facts(&claim.phrases),
    }
}

fn finding(claim: &Claim) -> String {
    match claim.kind {
        Kind::Factor { name, part } => words::factor_link(name, part, &claim.correlation),
        _ => words::sharing_link(&claim.phrases, &claim.correlation),
    }
}
