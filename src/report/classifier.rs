//! A classifier explanation, as text and JSON.
