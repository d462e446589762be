//! Finding the local file of an imported ontology. Nothing is ever fetched.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::xml::{self, Step};
use crate::error::Result;

/// The file that `catalog-v001.xml` beside the importer names, or else the file beside the
/// importer that is called like the end of the IRI.
pub fn locate(importer: &Path, iri: &str) -> Result<Option<PathBuf>> {
    let folder = importer.parent().unwrap_or(Path::new(""));
    let local = |uri: &str| {
        let path = uri.strip_prefix("file://").or(uri.strip_prefix("file:")).unwrap_or(uri);
        folder.join(&*percent_decode_str(path).decode_utf8_lossy())
    };
    let mut candidates = Vec::new();
    let catalog = folder.join("catalog-v001.xml");
    if catalog.is_file() {
        xml::walk(&catalog, &super::read_text(&catalog)?, |step, _, _| {
            if let Step::Open(entry) = step
                && entry.get("name") == Some(iri)
            {
                candidates.extend(entry.get("uri").map(local));
            }
            Ok(())
        })?;
    }
    if let Some(path) = iri.strip_prefix("file:") {
        candidates.extend([local(iri), local(path.trim_start_matches('/'))]);
    }
    let name = iri.trim_end_matches(['/', '#']).rsplit('/').next().unwrap_or(iri);
    for extension in ["", ".owl", ".ofn", ".ttl", ".rdf", ".owx", ".obo"] {
        candidates.extend(["", ".gz"].map(|gzip| local(&format!("{name}{extension}{gzip}"))));
    }
    Ok(candidates.into_iter().find(|path| path.is_file()))
}
