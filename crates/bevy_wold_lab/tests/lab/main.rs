//! The plant lab, worked with a pointer.

mod plant_lab;
