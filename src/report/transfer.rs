//! A transfer explanation, as text and JSON.
