//! Amounts of memory as text.

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

/// So many bytes in B, KiB or MiB, whichever suits.
pub(crate) fn format_bytes(bytes: u64) -> String {
    match bytes {
        0..KIB => format!("{bytes} B"),
        KIB..MIB => format!("{:.1} KiB", bytes as f64 / KIB as f64),
        _ => format!("{:.1} MiB", bytes as f64 / MIB as f64),
    }
}
