//! Plants that grow from DNA, in pictures.

mod drawing;
mod reloading;
mod studio;
mod wind;
