//! Three-way merging: combines what two people have made of one file.
//!
//! Every merge here is a pure function of three [`Versions`] and some [`Choices`]. It reads no
//! file, and knows nothing of git. A place that both sides changed in different ways is an
//! [`Overlap`]. The first side stays there, until the caller merges again with a [`Choice`] for it.
//!
//! | Kind of file | Merged by |
//! |---|---|
//! | TOML | [`merge_toml`]: tables are matched by id or name, and merged field by field |
//! | Other text | [`merge_lines`], as git does |
//! | Grids of samples, such as heights | [`SampleMerge`], sample by sample |
//! | Anything else | [`merge_whole`]: one side's file stays |
//!
//! [`align_moves`] prepares several TOML files for merging, so that an edit follows a table that
//! the other side has moved to another file. [`diff_tables`] says in words how two versions differ,
//! and [`MarkedText`] reads git's conflict markers.
//!
//! `wold_source::versions` picks the right merge for each of a world's files.
//!
//! ```
//! use wold_merge::{Choices, Versions, merge_lines};
//!
//! let texts = Versions { base: "a\nb\nc\n", first: "A\nb\nc\n", second: "a\nb\nC\n" };
//! let merged = merge_lines(texts.map(|text| Some(text.as_bytes())), &Choices::new()).unwrap();
//! assert_eq!(merged.bytes.unwrap(), b"A\nb\nC\n");
//! assert!(merged.overlaps.is_empty());
//! ```

mod lines;
mod markers;
mod overlap;
mod samples;
mod tables;
mod versions;

pub use lines::{is_plain_text, merge_lines};
pub use markers::MarkedText;
pub use overlap::{Area, Choice, Choices, Merged, Overlap, merge_whole};
pub use samples::SampleMerge;
pub use tables::{
    Aligned, LayerVersions, TableChange, TomlFormat, align_moves, diff_tables, merge_toml,
};
pub use versions::{Side, Version, Versions};
