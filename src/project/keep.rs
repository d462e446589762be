//! Where state is kept between runs.

use std::path::{Path, PathBuf};

/// Where a project keeps its state.
#[derive(Clone, Debug, Default)]
pub enum Keep {
    /// In `.surnia`, beside the project file.
    #[default]
    BesideProject,
    In(PathBuf),
    Nothing,
}

impl Keep {
    /// The folder, for a project file in `project_folder`.
    pub fn folder(&self, project_folder: &Path) -> Option<PathBuf> {
        match self {
            Keep::BesideProject => Some(project_folder.join(".surnia")),
            Keep::In(folder) => Some(folder.clone()),
            Keep::Nothing => None,
        }
    }
}
