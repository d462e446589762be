//! Taxonomy, types, entailment and justifications.
