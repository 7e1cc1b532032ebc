//! Turns a character's state into blendshape weights, with no engine.
