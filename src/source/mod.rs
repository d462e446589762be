//! Tables and mappings, turned into facts.
