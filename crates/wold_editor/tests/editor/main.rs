//! The editor's open world, as the game's own renderer shows it.

mod unsaved_edits;
