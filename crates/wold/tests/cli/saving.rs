//! Saves that fail or are interrupted, and files that are linked or read-only.
