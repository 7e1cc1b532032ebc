//! The Wold command line: import, bake and view open worlds
