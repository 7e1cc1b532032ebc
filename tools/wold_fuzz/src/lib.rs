//! Wold's parsers as functions of any bytes, which may refuse them and must not panic or hang.
//!
//! `./dev fuzz` runs each [`Parser`] under libFuzzer. `findings/PARSER/` keeps each input that once
//! caused a panic or a hang, and the tests replay them. A finding's name starts with `refused` or
//! `read`, for the outcome that it must have.

mod binary;
mod files;
mod input;
mod layers;
mod maps;
mod models;
mod rasters;
mod requests;
mod text;

/// One parser, with the first things that are done with what it reads.
#[derive(Clone, Copy)]
pub struct Parser {
    /// The name by which `./dev fuzz` and `findings/` know the parser.
    pub name: &'static str,
    /// Makes valid inputs for the fuzzer to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Parses an input, and uses the result.
    pub read: fn(&[u8]) -> wold_core::Result<()>,
}

impl Parser {
    const ALL: [Self; 18] = [
        Self { name: "sectors", seeds: binary::sector_seeds, read: binary::read_sector },
        Self { name: "baked", seeds: binary::baked_seeds, read: binary::read_baked },
        Self { name: "saves", seeds: binary::save_seeds, read: binary::read_save },
        Self { name: "asc", seeds: rasters::asc_seeds, read: rasters::read_asc },
        Self { name: "hgt", seeds: rasters::hgt_seeds, read: rasters::read_hgt },
        Self { name: "tiff", seeds: rasters::tiff_seeds, read: rasters::read_tiff },
        Self { name: "xyz", seeds: rasters::xyz_seeds, read: rasters::read_xyz },
        Self { name: "hdr", seeds: rasters::hdr_seeds, read: rasters::read_hdr },
        Self { name: "prj", seeds: rasters::prj_seeds, read: rasters::read_prj },
        Self { name: "aux_xml", seeds: rasters::aux_seeds, read: rasters::read_aux },
        Self { name: "osm", seeds: maps::osm_seeds, read: maps::read_osm },
        Self { name: "geojson", seeds: maps::geojson_seeds, read: maps::read_geojson },
        Self { name: "gltf", seeds: models::gltf_seeds, read: models::read_gltf },
        Self { name: "grammars", seeds: text::grammar_seeds, read: text::read_grammar },
        Self { name: "cues", seeds: text::cue_seeds, read: text::read_cues },
        Self { name: "layers", seeds: layers::layer_seeds, read: layers::read_layer },
        Self { name: "merges", seeds: layers::merge_seeds, read: layers::read_merge },
        Self { name: "requests", seeds: requests::request_seeds, read: requests::read_request },
    ];

    /// The parser that is called `name`.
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
    fn each_finding_has_the_outcome_in_its_name() {
        let findings = files::read_tree(&Path::new(env!("CARGO_MANIFEST_DIR")).join("findings"));
        assert!(!findings.is_empty());
        for (path, input) in findings {
            let parser = Parser::named(path.parent().unwrap().to_str().unwrap()).unwrap();
            let outcome = (parser.read)(&input).map_or("refused", |()| "read");
            let name = path.file_name().unwrap().to_str().unwrap();
            assert!(name.starts_with(outcome), "{path:?} is {outcome}");
        }
    }
}
