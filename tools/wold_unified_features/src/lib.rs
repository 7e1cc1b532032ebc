//! Makes every build in the workspace resolve the same features for Bevy and the crates beneath it.
//!
//! Cargo chooses features for the packages that a command selects. Left alone,
//! `cargo test -p bevy_wold_sky` would choose fewer than `cargo test --workspace`, and compile Bevy
//! a second time. This crate has no code: its manifest asks for every feature that any package here
//! uses, and each crate that uses Bevy has it as a development dependency, through `wold_testkit`.
//! Games that depend on Wold never see it.
//!
//! `scripts/check-features` fails when the manifest lacks a feature, and names it.
