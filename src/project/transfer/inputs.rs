//! Choosing the network's inputs, or taking those that are pinned.

use itertools::Itertools;

use super::Options;
use super::state::State;
use crate::datalog::Terms;
use crate::error::{Error, Result};
use crate::files;
use crate::project::ProjectFile;
use crate::transfer::closures::{Closures, Member};
use crate::transfer::encoding::{self, Input};
use crate::transfer::settings::Settings;

/// The inputs stay pinned while the data change, so that new rows retrain only their own domain.
/// A change to what the study means chooses them again.
pub fn choose(
    file: &ProjectFile,
    settings: &Settings,
    closures: &Closures,
    state: Option<&State>,
    options: &Options,
    terms: &Terms,
) -> Result<Vec<Input>> {
    let pin =
        state.map(|state| Ok(state.pin(&definition(file, settings, options)?))).transpose()?;
    if let Some(pin) = pin.as_ref().filter(|_| !options.repin)
        && let Some(inputs) = pin.read()?
    {
        options.progress.note(format_args!(
            "Inputs: {} as pinned in {}",
            inputs.len(),
            pin.0.display()
        ));
        return Ok(inputs);
    }

    let stage = options.progress.stage("Inputs", 1);
    let inputs = encoding::choose(
        &closures.trained().map(Member::closed).collect_vec(),
        settings.features,
        terms,
    );
    if inputs.is_empty() {
        return Err(Error::input(
            "the training samples have no known outcome, or nothing that varies between them",
        )
        .at(file.place(&["transfer", "sample"]))
        .help(
            "check `outcome` and `split`, and that rules of the mapping read the sample relation",
        ));
    }
    pin.map(|pin| pin.write(&inputs)).transpose()?;
    stage.finish(format_args!("{} chosen on the training samples", inputs.len()));
    Ok(inputs)
}

/// Everything that the study means, as texts to name its pin by.
fn definition(file: &ProjectFile, settings: &Settings, options: &Options) -> Result<Vec<String>> {
    let Settings { sample, domain, time, target, outcome, split, domains, features, .. } = settings;
    let (data, test_from) = (
        file.data.as_ref().and_then(|data| data.file_name()?.to_str()),
        split.test_from.to_string(),
    );
    let meaning = serde_json::json!([
        data,
        file.prefixes,
        sample,
        domain,
        time,
        target,
        outcome,
        test_from,
        domains.largest,
        features
    ]);
    let mut definition = vec![meaning.to_string()];
    for path in file.ontology.iter().chain(&file.mapping) {
        definition.push(String::from_utf8_lossy(&files::read_bytes(path)?).into_owned());
    }
    definition.extend(options.rules.edited().map(|file| file.text.clone()));
    Ok(definition)
}
