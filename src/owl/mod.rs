//! Ontologies: axioms, readers, writers, the normal form, and the account of what was left out.
