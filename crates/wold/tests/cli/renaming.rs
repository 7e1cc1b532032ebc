//! Renaming and tuning keep the edits that refer to a thing.
