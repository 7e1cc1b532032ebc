//! Wold's parsers as functions of any bytes, which may refuse them and must not panic or hang.
//!
//! `findings/PARSER/` keeps each input that once did. Its name starts with `refused` or `read`, for
//! what it must come to.

mod binary;
mod sealing;
mod text;

/// One parser, with the first things that are done with what it reads.
#[derive(Clone, Copy)]
pub struct Parser {
    /// What `./dev fuzz` calls it.
    pub name: &'static str,
    /// Good inputs to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Reads an input.
    pub read: fn(&[u8]) -> wold_core::Result<()>,
}

impl Parser {
    const ALL: [Self; 7] = [
        Self { name: "sectors", seeds: binary::sectors, read: binary::read_sector },
        Self { name: "baked", seeds: binary::baked, read: binary::read_baked },
        Self { name: "saves", seeds: binary::saves, read: binary::read_save },
        Self { name: "asc", seeds: text::grids, read: text::read_asc },
        Self { name: "hgt", seeds: text::hgt_names, read: text::read_hgt },
        Self { name: "grammars", seeds: text::grammars, read: text::read_grammar },
        Self { name: "cues", seeds: text::cues, read: text::read_cues },
    ];

    /// The parser of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|parser| parser.name == name)
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn every_seed_is_read() {
        for parser in Parser::ALL {
            let seeds = (parser.seeds)();
            assert!(!seeds.is_empty(), "{}", parser.name);
            for seed in seeds {
                assert_eq!((parser.read)(&seed), Ok(()), "{}", seed[..8].escape_ascii());
            }
        }
    }

    #[test]
    fn each_finding_comes_to_what_its_name_says() {
        let findings = sealing::files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("findings"));
        assert!(!findings.is_empty());
        for (path, input) in findings {
            let parser = Parser::named(path.parent().unwrap().to_str().unwrap()).unwrap();
            let outcome = (parser.read)(&input).map_or("refused", |()| "read");
            assert!(
                path.file_name().unwrap().to_str().unwrap().starts_with(outcome),
                "{path:?} is {outcome}"
            );
        }
    }
}
