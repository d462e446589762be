//! What experiments with rules need of a study.

use super::Study;
use crate::datalog::{Facts, Term, Terms};
use crate::error::{Error, Result};
use crate::owl::{Ontology, Vocabulary};

impl Study {
    /// What `el.dl` is given for one sample: its ontology, and all that its domain imported.
    pub fn sample_facts(&self, domain: Option<&str>, position: usize) -> Result<Facts> {
        let names = self.closures.members().iter().map(|member| &*member.domain.name);
        let wanted = domain.or(names.clone().next()).unwrap_or_default();
        let Some(member) = names.clone().position(|name| name == wanted) else {
            return Err(Error::input(format!("the study has no domain `{wanted}`"))
                .help("`surnia check` lists the domains")
                .suggest(wanted, names));
        };
        let text = self.sample_ontology(wanted, position)?;
        let mut facts =
            Ontology::parse("the sample", &text, self.ontology.terms())?.facts().clone();
        facts.merge(&self.local.base);
        facts.merge(&self.external.of_each(&self.roots)[member]);
        Ok(facts)
    }

    pub fn words(&self) -> (&Terms, &Vocabulary) {
        (self.ontology.terms(), &self.vocabulary)
    }

    /// The individuals that the domains are about.
    pub fn keys(&self) -> impl Iterator<Item = Term> {
        self.closures.members().iter().flat_map(|member| member.domain.keys.iter().copied())
    }

    /// The entailments of all samples together.
    pub fn sample_entailments(&self) -> usize {
        let all = self.closures.members().iter().flat_map(|m| self.closures.entailments(m));
        all.map(|(_, samples)| samples.len()).sum()
    }
}
