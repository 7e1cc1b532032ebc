//! The sky and the sea, in pictures.

mod sun_and_sea;
