//! The editor in a real window.
