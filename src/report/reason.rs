//! The results of reasoning, as text and JSON.
