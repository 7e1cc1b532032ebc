//! Fuzzes the parser that `WOLD_FUZZ` names, after seeding the folder in `WOLD_CORPUS`. `./dev fuzz` runs it.
#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use wold_fuzz::Parser;

static PARSER: LazyLock<Parser> = LazyLock::new(|| {
    Parser::named(&env::var("WOLD_FUZZ").unwrap_or_default()).expect("WOLD_FUZZ names a parser")
});

/// Writes the parser's seeds into the corpus folder.
fn write_seeds() {
    let corpus = env::var_os("WOLD_CORPUS").expect("WOLD_CORPUS names a folder");
    for (index, seed) in (PARSER.seeds)().iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{index}")), seed)
            .expect("the corpus is writable");
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| drop((PARSER.read)(input)));
