//! Matching with an external knowledge base.

mod changes;
mod dbpedia;
mod matching;
mod support;
