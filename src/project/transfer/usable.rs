//! Whether the closed samples can be learned from.

use super::{Dropped, Options};
use crate::datalog::Terms;
use crate::error::{Error, Result};
use crate::project::ProjectFile;
use crate::transfer::closures::{Closures, Member};
use crate::transfer::settings::Settings;

pub fn refuse_leak(closures: &Closures, file: &ProjectFile, terms: &Terms) -> Result<()> {
    let leaking = |member: &Member| Some(member.domain.rows[member.seen.leaking? as usize][0]);
    let Some(id) = closures.members().iter().find_map(leaking) else { return Ok(()) };
    Err(Error::input(format!(
        "the sample {} entails the target without its outcome",
        terms.show(id)
    ))
    .at(file.place(&["transfer", "outcome"]))
    .help("list under `outcome` every assertion that is not known when the prediction is made"))
}

pub fn drop_small_domains(
    closures: &mut Closures,
    file: &ProjectFile,
    settings: &Settings,
    options: &Options,
) -> Result<Vec<Dropped>> {
    let mut dropped = Vec::new();
    closures.retain(|member| {
        let closed = member.closed();
        let parts = [
            ("training", &closed.training_rows(settings.features.max_rows)[..]),
            ("test", closed.test_rows()),
        ]
        .map(|(part, rows)| {
            let positive = rows.iter().filter(|&&row| closed.is_positive(row)).count();
            let is_short = positive.min(rows.len() - positive) < settings.domains.min_cases;
            is_short
                .then(|| format!("{positive} of its {} {part} samples are positive", rows.len()))
        });
        let reason = parts.into_iter().flatten().next().filter(|_| member.domain.is_trained);
        member.domain.is_trained &= reason.is_none();
        dropped.extend(reason.map(|reason| Dropped { name: member.domain.name.clone(), reason }));
        member.domain.is_trained || options.target.as_ref() == Some(&member.domain.name)
    });
    if closures.trained().count() < 2 {
        let least = settings.domains.min_cases;
        let error = Error::input(format!(
            "fewer than two domains have {least} training and {least} test cases of each class"
        ));
        let example = dropped.first().map(|Dropped { name, reason }| {
            format!("for {name}, {reason}; check `target` and `split`")
        });
        return Err(example
            .into_iter()
            .fold(error, Error::help)
            .at(file.place(&["transfer", "domain"])));
    }
    Ok(dropped)
}
