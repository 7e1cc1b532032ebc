//! Benchmarks Wold beside its peers
