//! The parsers of files that people and other programs write.

use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use wold_core::{IoContext, Result, TextFile};
use wold_elevation::{Canvas, Mosaic, ReadOptions};
use wold_face::{Face, Rules, Speech};
use wold_flora::{Grammar, Space};

fn to_inputs(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
}

pub(crate) fn asc_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4e6\ncellsize 2\nNODATA_value -9999\n1 2 3\n4 -9999 6.5\n",
        "\u{feff}NCOLS 2\r\nNROWS 2\r\nXLLCENTER 7.5\r\nYLLCENTER 46.25\r\nDX 0.001\r\nDY 0.002\r\n1\t2 3 nan\r\n",
    ])
}

pub(crate) fn hgt_seeds() -> Vec<Vec<u8>> {
    to_inputs(&["N46E007\n\x01\x02\x01\x03", "s12w077.SRTMGL3\n\0\x10"])
}

/// The examples in the manual's page on L-systems.
pub(crate) fn grammar_seeds() -> Vec<Vec<u8>> {
    let manual = include_str!("../../../docs/l-systems.md").replace('\r', "");
    let code_blocks = manual.split("```").skip(1).step_by(2);
    let examples = code_blocks.filter_map(|block| block.strip_prefix("text\n"));
    examples.map(|text| text.as_bytes().to_vec()).collect()
}

pub(crate) fn cue_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        "0.00\tX\n0.05\tD\n0.27\tA\n0.40\tX\n",
        "# visemes\r\n0, sil\r\n0.1 PP\r\n0.2 aa\r\n0.5 sil\r\n",
        r#"{ "mouthCues": [{ "start": 0.05, "end": 0.27, "value": "D" }, { "start": 0.27, "end": 0.4, "value": "A" }] }"#,
    ])
}

/// Imports an elevation file of `length` bytes that starts with `bytes`.
///
/// Of a large grid, only the extent is worked out, since resampling it would slow the fuzzer down.
fn import(name: &str, bytes: &[u8], length: u64) -> Result<()> {
    const MAX_PAINTED_SAMPLES: usize = 1 << 14;

    let folder = tempfile::tempdir().expect("there is a scratch folder");
    let file = folder.path().join(name);
    fs::write(&file, bytes).in_file(&file)?;
    let opened = fs::File::options().write(true).open(&file).in_file(&file)?;
    opened.set_len(length).in_file(&file)?;
    drop(opened);

    let mosaic = Mosaic::open(&[file], &ReadOptions::default())?;
    let frame = mosaic.place(None)?;
    if frame.grid.samples.area() <= MAX_PAINTED_SAMPLES {
        let canvas = Canvas::new(frame.grid.samples, folder.path())?;
        mosaic.paint(&frame, &canvas, &|_, _, _| {})?;
        canvas.fill_holes()?;
    }
    Ok(())
}

/// Imports an input as an Esri ASCII grid.
pub(crate) fn read_asc(input: &[u8]) -> Result<()> {
    import("fuzzed.asc", input, input.len() as u64)
}

/// Imports an SRTM tile. An input is the file's name, which says where it lies, a newline, and its first samples.
pub(crate) fn read_hgt(input: &[u8]) -> Result<()> {
    /// The length of a three-arc-second tile: 1201² samples of two bytes.
    const TILE_BYTES: u64 = 2 * 1201 * 1201;
    /// The length of the smallest square: 2² samples.
    const MIN_SQUARE_BYTES: usize = 8;

    let end = input.iter().position(|&byte| byte == b'\n').unwrap_or(input.len());
    let name = String::from_utf8_lossy(&input[..end]).replace(['/', '\\', ':'], "") + ".hgt";
    let samples = input.get(end + 1..).unwrap_or_default();
    // Too few samples for a square are padded to a whole tile.
    let length = if samples.len() < MIN_SQUARE_BYTES { TILE_BYTES } else { samples.len() as u64 };
    import(&name, samples, length)
}

/// Parses an input as an L-system, and derives and draws it in 2D and in 3D.
pub(crate) fn read_grammar(input: &[u8]) -> Result<()> {
    // More steps only make the same word longer, up to the limit that its own tests reach.
    let grammar = Grammar::parse(Path::new("fuzzed.lsys"), input)?.with_steps(3);
    for space in [Space::Flat, Space::Solid] {
        let word = grammar.derive(1, space)?;
        word.to_string();
        word.draw()?.bounds();
    }
    Ok(())
}

/// Parses an input as a cue file, and has a face speak it.
pub(crate) fn read_cues(input: &[u8]) -> Result<()> {
    static RULES: LazyLock<Arc<Rules>> = LazyLock::new(Arc::default);
    let speech = Speech::parse(&TextFile::decode(Path::new("fuzzed.tsv"), input)?)?;
    // Twenty steps cross a line of up to eight seconds, and run on past its end.
    let step = speech.duration().min(8.0) as f32 / 16.0;
    let mut face = Face::new(RULES.clone(), 1);
    face.speak(speech.into());
    for _ in 0..20 {
        face.advance(step);
        assert!(face.shapes().all(|(_, weight)| (0.0..=1.0).contains(&weight)));
    }
    Ok(())
}
