//! The `wold` command line, as a library with which a game builds its own.
//!
//! The stock program bakes Wold's own kinds of content. A game that adds a kind gives its
//! [bake step](wold_bake::BakeStep) to a [`CommandLine`], and uses that program in place of `wold`:
//!
//! ```no_run
//! # use wold_bake::{BakeContext, BakeStep};
//! # struct AmbienceStep;
//! # impl BakeStep for AmbienceStep {
//! #     fn section(&self) -> &str { "ambience" }
//! #     fn bake(&self, _: &mut BakeContext) -> wold_core::Result<Option<wold_format::Section>> { Ok(None) }
//! # }
//! fn main() -> std::process::ExitCode {
//!     wold::CommandLine::default().with_bake_step(AmbienceStep).run()
//! }
//! ```
//!
//! Every command then knows the step: `bake` and its `--watch`, `check`, `pack`, the editor, and
//! those that bake a world in order to read it. With the `gui` feature, `CommandLine::with_editor`
//! adds a game's plugins to the editor.
//!
//! A shipped game uses `bevy_wold` and a server uses `wold_baked`. Neither links this crate.

mod args;
mod command_line;
mod commands;
#[cfg(feature = "gui")]
pub mod gui;
mod on_demand;
mod open;
mod output;
mod progress;
mod switches;
mod target;
mod values;

pub use command_line::CommandLine;
