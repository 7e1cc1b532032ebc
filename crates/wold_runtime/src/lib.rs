//! Streams a baked Wold world under memory budgets, with no engine and no I/O.

mod loads;
pub mod objects;
pub mod stamps;
pub mod terrain;
pub mod vegetation;
