//! Plants that grow from DNA, in pictures.

mod plants;
