//! Training results on disk, each named by a hash of everything that it depends on.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use super::DomainData;
use crate::error::{Error, Result};
use crate::files;

/// Raise this whenever the files' layout changes, or the same inputs would give other numbers.
const FORMAT: u32 = 1;

/// A hash of the `parts`, which keeps their boundaries.
pub fn digest(parts: &[&[u8]]) -> [u8; 32] {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hash.finalize().into()
}

/// [`digest`], as a name.
pub fn key(parts: &[&[u8]]) -> String {
    digest(parts)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn domain_key(DomainData { name, train, test }: &DomainData) -> String {
    key(&[
        name.as_bytes(),
        bytemuck::cast_slice(&train.values),
        bytemuck::cast_slice(&train.labels),
        bytemuck::cast_slice(&test.values),
        bytemuck::cast_slice(&test.labels),
    ])
}

/// With no folder, it holds nothing.
pub struct Store(Option<PathBuf>);

impl Store {
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let folder = folder.map(|folder| folder.join(format!("transfers-v{FORMAT}")));
        if let Some(folder) = &folder {
            std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))?;
        }
        Ok(Store(folder))
    }

    /// A damaged entry counts as absent, since it can be computed again.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_slice(&files::read_bytes(&self.path(key)?).ok()?).ok()
    }

    pub fn put(&self, key: &str, value: &impl Serialize) -> Result<()> {
        let Some(path) = self.path(key) else { return Ok(()) };
        let json = serde_json::to_vec(value).map_err(|cause| Error::io(&path, cause))?;
        files::write_whole(&path, &json)
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(format!("{key}.json")))
    }
}
