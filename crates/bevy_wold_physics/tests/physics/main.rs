//! Bodies on streamed ground, objects and trunks.

mod agreement;
mod bodies;
mod trunks;
