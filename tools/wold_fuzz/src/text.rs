//! The parsers of grammars and cues.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use wold_core::{Result, TextFile};
use wold_face::{Face, Rules, Speech};
use wold_flora::{Grammar, Space};

pub(crate) fn to_inputs(texts: &[&str]) -> Vec<Vec<u8>> {
    texts.iter().map(|text| text.as_bytes().to_vec()).collect()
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
