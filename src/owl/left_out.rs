//! The account of what the reasoner could not use in full.

use std::fmt;

use serde::Serialize;

use crate::error::Place;

/// Axioms, triples and imports that were left out, wholly or in part, by their cause.
///
/// Whatever is derived without them still holds. What is not derived might.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub struct LeftOut(Vec<Cause>);

#[derive(Clone, Debug, Serialize)]
struct Cause {
    cause: String,
    count: usize,
    /// The first case, and where it is.
    example: String,
    place: Option<String>,
}

impl LeftOut {
    /// Counts one case. `example` is asked for only if the cause is new.
    pub fn add(&mut self, cause: &str, example: impl FnOnce() -> (String, Option<Place>)) {
        self.add_cases(cause, 1, example);
    }

    pub fn add_cases(
        &mut self,
        cause: &str,
        count: usize,
        example: impl FnOnce() -> (String, Option<Place>),
    ) {
        match self.0.binary_search_by(|known| known.cause.as_str().cmp(cause)) {
            Ok(known) => self.0[known].count += count,
            Err(position) => {
                let (mut example, place) = example();
                if let Some((cut, _)) = example.char_indices().nth(300) {
                    example.replace_range(cut.., "…");
                }
                let place = place.map(|place| place.to_string());
                self.0.insert(position, Cause { cause: cause.to_owned(), count, example, place });
            }
        }
    }

    /// Takes out a cause that other rules do handle.
    pub fn remove(&mut self, cause: &str) {
        self.0.retain(|known| known.cause != cause);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|cause| cause.count).sum()
    }

    /// Each cause with its number of cases.
    pub fn causes(&self) -> impl Iterator<Item = (&str, usize)> {
        self.0.iter().map(|cause| (cause.cause.as_str(), cause.count))
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("Nothing was left out.");
        }
        write!(f, "Left out, wholly or in part, so answers may be missing:")?;
        for Cause { cause, count, example, place } in &self.0 {
            write!(f, "\n  {count} × {cause}, such as {example}")?;
            place.iter().try_for_each(|place| write!(f, " ({place})"))?;
        }
        Ok(())
    }
}
