//! What a commit did to a classifier's explanation, as text and JSON.

use std::collections::HashSet;
use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};
use serde_json::json;

use super::classifier::{fidelity, headline, listed, with};
use super::transfer::words::bullet;
use crate::classifier::Explanation;
use crate::project::watch::ClassifierChanges;

impl ClassifierChanges {
    /// What `part` has only after the commit, and what only before.
    fn difference(&self, part: impl Fn(&Explanation) -> &[String]) -> [Vec<String>; 2] {
        let [before, after] =
            [&self.before, &self.after].map(|one| one.as_deref().map_or(&[][..], &part));
        [(after, before), (before, after)].map(|(one, other)| {
            let other: HashSet<_> = other.iter().collect();
            one.iter().filter(|text| !other.contains(text)).cloned().collect()
        })
    }
}

impl Serialize for ClassifierChanges {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [added, removed] = self.difference(|one| std::slice::from_ref(&one.query));
        let [matched, unmatched] = self.difference(|one| &one.matched);
        let changes = json!({
            "added": added,
            "removed": removed,
            "matched": matched,
            "unmatched": unmatched,
            "searched": self.work.searched,
        });
        with(changes, self.after.as_deref().map(headline).unwrap_or_default()).serialize(serializer)
    }
}

impl Display for ClassifierChanges {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Some(after) = &self.after else { return Ok(()) };
        let mut lines = Vec::new();
        let before = self.before.as_deref();
        if before.is_none_or(|before| before.query != after.query) {
            lines.push(format!("A new best query: {}", after.query));
            lines.push(after.sentence.clone());
        }
        if before.is_none_or(|before| before.fit != after.fit) || !lines.is_empty() {
            let was =
                before.map(|before| format!(", from {:.3}", before.score)).unwrap_or_default();
            lines.push(format!("Score {:.3}{was}. It {}", after.score, fidelity(&after.fit)));
        }
        let [matched, unmatched] = self.difference(|one| &one.matched);
        lines.extend(listed("Now matched", &matched));
        lines.extend(listed("No longer matched", &unmatched));
        let [warnings, _] = self.difference(|one| &one.warnings);
        lines.extend(warnings.iter().map(|warning| format!("Warning: {warning}")));
        if lines.is_empty() {
            lines.push("The explanation is the same.".to_owned());
        }
        lines.into_iter().try_for_each(|line| bullet(f, line))
    }
}
