//! What a project keeps between runs: its pinned inputs, and the models' scores.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Place, Result};
use crate::files;
use crate::project::Keep;
use crate::transfer::encoding::Input;
use crate::transfer::learning::content_key;

const FORMAT: u32 = 1;

pub struct State {
    folder: PathBuf,
}

#[derive(Deserialize)]
struct Version {
    format: u32,
}

#[derive(Serialize, Deserialize)]
struct Pinned {
    format: u32,
    inputs: Vec<Input>,
}

impl State {
    pub fn open(keep: &Keep, project_folder: &Path) -> Result<Option<State>> {
        let Some(folder) = keep.folder(project_folder) else { return Ok(None) };
        std::fs::create_dir_all(&folder).map_err(|cause| {
            Error::io(&folder, format!("the project's state cannot be kept here: {cause}"))
                .help("name another folder with `--state DIR`, or keep none with `--no-state`")
        })?;
        Ok(Some(State { folder }))
    }

    /// The folder for trained results, which are stored by their content.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The file of the inputs that are pinned for a study with this `definition`.
    pub fn pin(&self, definition: &[String]) -> Pin {
        let name = content_key(&definition.iter().map(String::as_bytes).collect::<Vec<_>>());
        Pin(self.folder.join(format!("inputs-{name}.json")))
    }
}

pub struct Pin(pub PathBuf);

impl Pin {
    pub fn read(&self) -> Result<Option<Vec<Input>>> {
        if !self.0.exists() {
            return Ok(None);
        }
        let text = files::read_text(&self.0)?;
        let damaged = |cause: serde_json::Error| {
            Error::input(format!("the pinned inputs are damaged: {cause}"))
                .at(Place::line(&self.0, cause.line()))
                .help("`--repin` chooses them again")
        };
        match serde_json::from_str::<Version>(&text).map_err(damaged)?.format {
            FORMAT => Ok(Some(serde_json::from_str::<Pinned>(&text).map_err(damaged)?.inputs)),
            other => {
                Err(Error::io(&self.0, format!("format {other} needs a later release of Surnia")))
            }
        }
    }

    pub fn write(&self, inputs: &[Input]) -> Result<()> {
        let text =
            serde_json::to_string_pretty(&Pinned { format: FORMAT, inputs: inputs.to_vec() });
        files::write_whole(&self.0, text.map_err(|cause| Error::io(&self.0, cause))?.as_bytes())
    }
}
