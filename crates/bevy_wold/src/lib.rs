//! Streams and draws Wold worlds in Bevy
