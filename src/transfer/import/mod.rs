//! Matching individuals with an external knowledge base, and importing what is consistent.
