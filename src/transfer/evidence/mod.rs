//! General factors, particular narrators and core contexts, with their statistics.
