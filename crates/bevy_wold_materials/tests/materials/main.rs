//! Cook-Torrance, glass and material files, in pictures.

mod glass;
mod highlights;
mod slots;
