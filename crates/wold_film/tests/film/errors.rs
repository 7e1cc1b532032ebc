//! Each error names its file, and says what to do.

use std::fs;
use std::path::Path;

use wold_core::ErrorKind;
use wold_film::{Film, Result, convert, convert_with};

use crate::clips::*;

/// Asserts that `result` is an error in `file` whose cause and help contain the given words.
#[track_caller]
fn assert_error(result: Result<Vec<u8>>, file: &Path, cause: &str, help: &str) {
    let Err(error) = result else { panic!("{} was accepted", file.display()) };
    assert!(
        error.file == file && error.cause.contains(cause) && error.help.contains(help),
        "{error}"
    );
}

/// An ffmpeg that admits to only one encoder, or to several with plus signs between them.
#[cfg(unix)]
pub fn ffmpeg_with_only(encoder: &str, beside: &Clip) -> std::path::PathBuf {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/film/one-encoder.sh");
    let links =
        ["ffmpeg", "ffprobe"].map(|name| beside.folder.path().join(format!("{name}-{encoder}")));
    for link in &links {
        std::os::unix::fs::symlink(script, link).unwrap();
    }
    let [ffmpeg, _ffprobe] = links;
    ffmpeg
}

#[test]
fn a_missing_ffmpeg_says_how_to_get_one() {
    let clip = Clip::new("a.mp4", &numbers("10", 0.2));
    let result = convert_with(&clip.file, &clip.folder.path().join("absent-ffmpeg"));
    assert_error(result, &clip.file, "absent-ffmpeg", "WOLD_FFMPEG");
}

#[cfg(unix)]
#[test]
fn a_missing_encoder_is_named() {
    let clip = Clip::new("a.mp4", &format!("{} {}", numbers("10", 0.2), beeps(0.2)));
    for (only, missing) in [("libvorbis", "no AV1 encoder"), ("libsvtav1", "no Vorbis encoder")] {
        let result = convert_with(&clip.file, &ffmpeg_with_only(only, &clip));
        assert_error(result, &clip.file, missing, "full build of ffmpeg");
    }
}

#[test]
fn a_cut_off_clip_is_refused_in_each_container() {
    for (name, options) in [
        ("index-last.mp4", ""),
        ("index-first.mp4", "-movflags +faststart"),
        ("a.webm", "-deadline realtime"),
        ("a.mkv", "-c:v ffv1"),
        ("a.avi", ""),
        ("a.ogv", ""),
        ("a.gif", ""),
    ] {
        let clip = Clip::new(name, &format!("-f lavfi -i testsrc2=s=64x64:r=10:d=2 {options}"));
        let whole = fs::read(&clip.file).unwrap();
        for tenths in [5, 9] {
            fs::write(&clip.file, &whole[..whole.len() * tenths / 10]).unwrap();
            assert_error(convert(&clip.file), &clip.file, "cut off", "again");
        }
    }
}

#[test]
fn an_avi_that_ends_between_two_packets_is_refused() {
    let clip = Clip::new("a.avi", "-f lavfi -i testsrc2=s=64x64:r=10:d=2");
    let whole = fs::read(&clip.file).unwrap();
    let mut packet_starts = (0..whole.len()).filter(|&at| whole[at..].starts_with(b"00dc"));
    let cut = packet_starts.nth(10).unwrap();
    fs::write(&clip.file, &whole[..cut]).unwrap();
    assert_error(convert(&clip.file), &clip.file, "its end is missing", "again");
    assert_eq!(convert(&clip.file).unwrap_err().kind, ErrorKind::Corrupt);
}

#[test]
fn what_is_not_a_clip_is_told_apart() {
    let clip = Clip::new("part.mp4", &numbers("10", 0.2));
    let file = clip.folder.path().join("a.mp4");
    assert_error(convert(&file), &file, "", "check the path");
    for (text, cause, help) in [
        ("", "empty", "again"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "LFS", "git lfs pull"),
        ("ffconcat version 1.0\nfile part.mp4\n", "playlist", "join"),
    ] {
        fs::write(&file, text).unwrap();
        assert_error(convert(&file), &file, cause, help);
    }
    let file = file.with_extension("xyz");
    fs::write(&file, "a shopping list").unwrap();
    assert_error(convert(&file), &file, "cannot read this as a clip", "MP4 or WebM");
}

#[test]
fn sound_alone_is_not_a_film_even_with_a_cover() {
    let cover = "-f lavfi -i color=d=0.04 -map 0 -map 1 -c:v png -disposition:v attached_pic";
    for options in ["", cover] {
        let clip = Clip::new("a.flac", &format!("{} {options}", beeps(0.2)));
        assert_error(convert(&clip.file), &clip.file, "no picture", "video clip");
    }
}

#[test]
fn a_picture_over_the_limit_is_refused() {
    let clip = Clip::new("a.mkv", "-f lavfi -i color=s=4098x2:d=0.04 -c:v ffv1");
    assert_error(convert(&clip.file), &clip.file, "4098x2", "4096");
}

#[test]
fn a_film_file_cut_off_or_changed_at_any_byte_is_refused() {
    let file = Path::new("a.film");
    let mut bytes = COUNTING.clone();
    for at in 0..bytes.len() {
        let error = Film::decode(&bytes[..at], file).unwrap_err();
        assert!(error.file == file && error.cause.contains("cut off"), "{error}");
        bytes[at] ^= 0x40;
        assert!(Film::decode(&bytes, file).is_err(), "changed at {at}");
        bytes[at] ^= 0x40;
    }
}
