//! Prints results as the rows of a Markdown table.

pub(crate) fn print_header() {
    println!("| What | Wold | Against | Ratio | Target |\n|---|---|---|---|---|");
}

/// Prints the row that names a part of the benchmarks, above that part's rows.
pub(crate) fn print_part(name: &str) {
    println!("| **`{name}`** | | | | |");
}

/// Prints a row whose ratio of our figure to theirs should be at most `target`.
pub(crate) fn compare(what: &str, unit: &str, [ours, theirs]: [f64; 2], target: f64) {
    let ratio = ours / theirs;
    let verdict = verdict(ratio <= target);
    println!(
        "| {what} | {ours:.2} {unit} | {theirs:.2} {unit} | {ratio:.3} | {target}: {verdict} |"
    );
}

/// Prints a row whose ratio of our figure to theirs should be at least `target`.
pub(crate) fn compare_rates(what: &str, unit: &str, [ours, theirs]: [f64; 2], target: f64) {
    let ratio = ours / theirs;
    let verdict = verdict(ratio >= target);
    println!(
        "| {what} | {ours:.2} {unit} | {theirs:.2} {unit} | {ratio:.1} | at least {target}: {verdict} |"
    );
}

/// Prints a row with nothing to compare.
pub(crate) fn report(what: &str, figure: &str) {
    println!("| {what} | {figure} | | | |");
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}

/// Some bytes, in MiB.
pub(crate) fn mebibytes(bytes: f64) -> f64 {
    bytes / 1_048_576.0
}

/// Some bytes, in MB.
pub(crate) fn megabytes(bytes: f64) -> f64 {
    bytes / 1e6
}
