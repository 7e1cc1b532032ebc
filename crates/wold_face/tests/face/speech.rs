//! Cue files, loudness, and the clock that speech follows.

use std::fmt::Write;

use super::*;

const TSV: &str = "0.00\tX\n0.05\tD\n0.27\tE\n0.43\tA\n0.60\tX\n";
const JSON: &str = r#"{
  "metadata": { "soundFile": "hi.wav", "duration": 0.60 },
  "mouthCues": [
    { "start": 0.00, "end": 0.05, "value": "X" },
    { "start": 0.05, "end": 0.27, "value": "D" },
    { "start": 0.27, "end": 0.43, "value": "E" },
    { "start": 0.43, "end": 0.60, "value": "A" }
  ]
}"#;

fn speaking(line: Arc<Speech>) -> Face {
    let mut face = plain_face("");
    face.speak(line);
    face
}

#[test]
fn every_form_of_the_same_cues_gives_the_same_speech() {
    let expected = speech(TSV);
    assert_eq!(expected.duration(), 0.6);
    let visemes = "# hi\n0 sil\n.05 aa\n\n0.27 viseme_oh\n0.43 PP\n0.6 sil";
    for form in [TSV, JSON, visemes, &TSV.replace('\t', ","), &TSV.to_lowercase()] {
        let windows = format!("\u{feff}{}", form.replace('\n', "\r\n"));
        let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [form.as_bytes(), windows.as_bytes(), &utf16] {
            let file = TextFile::decode(Path::new("a.tsv"), bytes).unwrap();
            assert_eq!(Speech::parse(&file).unwrap(), *expected, "{form}");
        }
    }
}

#[test]
fn e_means_what_the_other_shapes_in_its_file_imply() {
    for (cues, viseme) in [("0 E\n1 X", "viseme_O"), ("0 E\n1 sil", "viseme_E")] {
        let mut face = speaking(speech(cues));
        face.advance(0.5);
        assert_near(shape(&face, viseme), 1.0);
    }
}

#[test]
fn shapes_blend_and_a_gap_between_json_cues_is_silent() {
    let mut face = speaking(speech(&JSON.replace(r#""end": 0.43"#, r#""end": 0.33"#)));
    face.advance(0.27);
    assert_near(shape(&face, "viseme_aa"), 0.5);
    face.advance(0.11);
    let visemes = face.shapes().filter(|(name, _)| name.starts_with("viseme"));
    assert_near(visemes.map(|(_, weight)| weight).sum(), 0.0);
}

#[test]
fn bad_cues_get_a_message_that_names_the_cause() {
    for (cues, line, cause, help) in [
        ("0\tX\n50\tD\n270\tC\n430\tX", Some(2), "milliseconds", "divide every time by 1000"),
        (
            r#"{"mouthCues": [{"start": 0, "end": 80.5, "value": "D"}]}"#,
            Some(1),
            "milliseconds",
            "1000",
        ),
        ("0\tX\n0.5\tD\n0.2\tC", Some(3), "out of order: 0.2 s follows 0.5 s", "sort"),
        ("0\tX\n0.5\tQ", Some(2), "unknown mouth shape `Q`", "A to H"),
        ("0 sil\n0.2 aa\n0.5 zh", Some(3), "unknown mouth shape `zh`", "PP, FF"),
        (&JSON.replace("\"E\"", "\"Z\""), Some(6), "unknown mouth shape `Z`", "A to H"),
        (&JSON.replace("\"end\": 0.27", "\"end\": 0.01"), Some(5), "before it starts", "`end`"),
        ("0\tX\n0,5\tD", Some(2), "not a time", "decimal point"),
        ("time\tshape\n0\tX", Some(1), "not a time", "`0.25 A`"),
        ("0\tX\n#REF!\tD", Some(2), "not a time", "`# `"),
        ("-1\tX", Some(1), "the time is -1", "start of the sound"),
        ("NaN\tX", Some(1), "the time is NaN", "start of the sound"),
        ("{\"cues\": []}", Some(1), "missing key `mouthCues`", "mouthCues"),
        ("\n", None, "no cues", "`0.25 A`"),
    ] {
        assert_error(&Speech::parse(&text(cues)).unwrap_err(), line, cause, help);
    }
    assert_eq!(speech("0 X\n40 D\n40.2 X\n90 X").duration(), 90.0, "long pauses are no error");
}

#[test]
fn json_cut_off_at_any_byte_is_refused() {
    assert!((0..JSON.len()).all(|end| Speech::parse(&text(&JSON[..end])).is_err()));
}

#[test]
fn ten_minutes_of_speech_do_not_drift() {
    let mut cues = String::new();
    for cue in 0..=3000 {
        writeln!(cues, "{:.2}\t{}", f64::from(cue) * 0.2, ["D", "F"][cue as usize % 2]).unwrap();
    }
    // Halfway through a blend, 0.02 of weight is a millisecond.
    let is_on_a_cue = |face: &Face| (shape(face, "viseme_aa") - 0.5).abs() < 0.02;
    let mut face = speaking(speech(&cues));
    for _ in 0..600 * 60 {
        face.advance(1.0 / 60.0);
    }
    assert!(is_on_a_cue(&face));

    // Here the game's clock runs 2% slow against the sound's.
    let mut face = speaking(speech(&cues));
    for frame in 1..=600 * 60 {
        face.set_sound_time(f64::from(frame) / 60.0);
        face.advance(0.98 / 60.0);
    }
    assert!(is_on_a_cue(&face));
}

#[test]
fn speech_waits_for_a_paused_sound_and_follows_a_seek_without_a_jump() {
    let mut face = speaking(speech("0 D\n1 F\n2 C\n3 X"));
    for (heard, viseme) in [(0.5, "viseme_aa"), (2.5, "viseme_E"), (1.5, "viseme_U")] {
        for _ in 0..2000 {
            let before = weights(&face);
            face.set_sound_time(heard);
            face.advance(0.001);
            assert!(largest_gap(&before, &weights(&face)) < 0.03);
        }
        assert_near(shape(&face, viseme), 1.0);
    }
    for _ in 0..30 {
        face.set_sound_time(3.0);
        face.advance(1.0 / 30.0);
    }
    assert!(!face.is_speaking() && face.layers().speech == 0.0);
}

#[test]
fn loudness_opens_the_mouth_whatever_the_level_and_the_channels() {
    for (level, channels) in [(0.9, 1), (0.05, 2)] {
        // Half a second each of a tone, of silence and of the tone at half its level, all offset.
        let sample = |frame: usize| {
            0.05 + level * [1.0, 0.0, 0.5][frame / 4000] * libm::sinf(frame as f32 * 0.3)
        };
        let samples: Vec<f32> = (0..12_000 * channels).map(|at| sample(at / channels)).collect();
        let line = Speech::from_loudness(&samples, 8000, channels);
        assert_eq!(line.duration(), 1.5);
        let mut face = speaking(Arc::new(line));
        let [loud, silent, soft] = [0.25, 0.5, 0.5].map(|step| {
            face.advance(step);
            shape(&face, "viseme_aa")
        });
        assert!(
            loud > 0.7 && silent == 0.0 && (0.2..0.4).contains(&soft),
            "{loud} {silent} {soft}"
        );
    }
    for (samples, rate, channels) in [(&[][..], 8000, 1), (&[0.5], 0, 1), (&[0.5], 8000, 0)] {
        assert_eq!(Speech::from_loudness(samples, rate, channels).duration(), 0.0);
    }
}
