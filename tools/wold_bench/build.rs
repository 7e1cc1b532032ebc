//! Lets the peer's meshoptimizer be linked beside ours.

fn main() {
    // Neither copy runs in this program: it bakes by starting `wold`.
    if std::env::var_os("CARGO_FEATURE_PEERS").is_some() {
        println!("cargo::rustc-link-arg=-Wl,--allow-multiple-definition");
    }
}
