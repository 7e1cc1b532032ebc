//! Every sort of clip comes out as the same sort of film.

use std::fs;

use wold_film::{Film, Player, VideoFrame, convert};

use crate::clips::*;

/// The number that each frame of a film shows.
fn numbers_in(film: &Film) -> Vec<u32> {
    film.decode_frames().map(|frame| number_on(&frame.unwrap())).collect()
}

/// Asserts that the film's beeps start at `seconds`, give or take `within`.
#[track_caller]
fn assert_beeps_at(film: &Film, seconds: &[f64], within: f64) {
    let starts = beep_starts(&sound_of(film));
    let starts: Vec<_> = starts.into_iter().map(|at| at as f64 / RATE as f64).collect();
    let are_near = starts.iter().zip(seconds).all(|(a, b)| (a - b).abs() < within);
    assert!(starts.len() == seconds.len() && are_near, "beeps at {starts:?}");
}

#[track_caller]
fn assert_colour(frame: &VideoFrame, [x, y]: [u32; 2], expected: [u8; 3], case: &str) {
    let found = frame.rgb(x, y);
    let is_near = found.iter().zip(expected).all(|(found, expected)| found.abs_diff(expected) <= 4);
    assert!(is_near, "{case}: {found:?} at ({x}, {y}), not {expected:?}");
}

#[test]
fn common_containers_keep_every_frame_and_their_sound() {
    for (name, codecs) in [
        ("a.mp4", "-c:v libx264 -c:a aac -ac 2"),
        ("a.webm", "-c:v libvpx-vp9 -c:a libopus"),
        ("a.mov", "-c:v prores -c:a pcm_s16le -ac 6"),
        ("a.mkv", "-c:v ffv1 -c:a flac"),
        ("a.avi", "-c:v mjpeg -c:a pcm_s16le"),
        ("a.ogv", "-c:v libtheora -c:a libvorbis"),
        ("a.ts", "-c:v libx264 -c:a aac"),
        ("a.gif", ""),
    ] {
        println!("{name}");
        let film =
            Clip::new(name, &format!("{} {} {codecs}", numbers("10", 1.2), beeps(1.2))).film();
        assert_eq!((film.size(), film.aspect(), film.frame_rate()), ([64, 32], 2.0, 10.0));
        assert_eq!(numbers_in(&film), Vec::from_iter(0..12));
        assert_eq!(film.has_sound(), name != "a.gif");
        if film.has_sound() {
            let sound = sound_of(&film);
            let peak = sound.iter().fold(0.0, |peak: f32, sample| peak.max(sample.abs()));
            let louder: Vec<_> = sound.iter().map(|sample| sample * 0.5 / peak).collect();
            let starts = beep_starts(&louder);
            assert!(starts.len() == 2 && starts[1].abs_diff(RATE) < RATE / 100, "{starts:?}");
        }
    }
}

#[test]
fn colours_match_ffmpegs_for_each_matrix_range_and_depth() {
    const COLOURS: [&str; 4] = ["0xd02020", "0x20c040", "0x2040e0", "0xe0b090"];
    let patches: String = (0..)
        .zip(COLOURS)
        .map(|(at, colour)| format!(",drawbox={}:0:32:64:{colour}:fill", at * 32))
        .collect();
    for (matrix, range, format, tag) in [
        ("bt601", "tv", "yuv420p", "smpte170m"),
        ("bt709", "tv", "yuv420p", "bt709"),
        ("bt601", "tv", "yuv420p", "unknown"),
        ("bt601", "pc", "yuv420p", "bt470bg"),
        ("bt709", "pc", "yuv420p", "bt709"),
        ("bt709", "tv", "yuv422p10le", "bt709"),
    ] {
        let clip = Clip::new(
            "patches.mkv",
            &format!(
                "-f lavfi -i color=s=128x64:d=0.08{patches},format=gbrp \
                 -vf scale=out_color_matrix={matrix}:out_range={range},format={format} \
                 -colorspace {tag} -color_range {range} -c:v ffv1"
            ),
        );
        let to_rgb = "-sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo -";
        let theirs = ffmpeg("-i", &clip.file, to_rgb);
        let ours = clip.film().poster().unwrap();
        for x in [16, 48, 80, 112] {
            let expected = theirs.as_chunks().0[32 * 128 + x as usize];
            assert_colour(&ours, [x, 32], expected, &format!("{tag} {range} {format}"));
        }
    }
}

#[test]
fn an_untagged_clip_in_high_definition_is_taken_for_bt709() {
    let options = "-f lavfi -i color=0x20c040:s=1280x64:d=0.04,format=gbrp \
                   -vf scale=out_color_matrix=bt709,format=yuv420p -colorspace unknown -c:v ffv1";
    let poster = Clip::new("wide.avi", options).film().poster().unwrap();
    assert_colour(&poster, [600, 30], [0x20, 0xc0, 0x40], "untagged");
}

#[test]
fn odd_and_tiny_clips_with_no_sound_play_at_their_own_size() {
    for [width, height] in [[1, 1], [3, 70], [131, 67]] {
        let options = format!("-f lavfi -i color=0xd06020:s={width}x{height}:d=0.12,format=rgb24");
        let mut player = Player::new(Clip::new("odd.mov", &(options + " -c:v png")).film(), true);
        assert!(player.sound().is_none());
        player.update(0.09, false);
        let frame = player.wait_for_frame().unwrap();
        assert_eq!((frame.index, frame.size), (2, [width, height]));
        let chroma = (width.div_ceil(2) * height.div_ceil(2)) as usize;
        let lengths = frame.planes.each_ref().map(Vec::len);
        assert_eq!(lengths, [(width * height) as usize, chroma, chroma]);
        for corner in [[0, 0], [width - 1, height - 1]] {
            assert_colour(&frame, corner, [0xd0, 0x60, 0x20], "odd");
        }
    }
}

#[test]
fn a_turned_clip_of_wide_pixels_comes_out_upright() {
    let picture = "-f lavfi -i color=black:s=96x64:d=0.08,drawbox=0:0:48:64:white:fill,setsar=2";
    let clip = Clip::new("flat.mp4", picture);
    assert_eq!((clip.film().size(), clip.film().aspect()), ([96, 64], 3.0));

    // The track header's matrix, set by hand because ffmpeg's option for it differs by version.
    let mut bytes = fs::read(&clip.file).unwrap();
    let matrix = bytes.windows(4).rposition(|name| name == b"tkhd").unwrap() + 44;
    let clockwise = [0, 1, 0, -1, 0].map(|cell: i32| (cell << 16).to_be_bytes());
    bytes[matrix..matrix + 20].copy_from_slice(clockwise.as_flattened());
    fs::write(&clip.file, bytes).unwrap();
    let film = clip.film();
    assert_eq!((film.size(), film.aspect()), ([64, 96], 1.0 / 3.0));
    assert_colour(&film.poster().unwrap(), [56, 8], [255; 3], "top");
    assert_colour(&film.poster().unwrap(), [8, 88], [0; 3], "bottom");
}

#[test]
fn a_varying_frame_rate_keeps_each_frame_at_its_time() {
    let options = numbers("10", 1.0) + " -vf select='not(between(n,3,6))' -vsync vfr -c:v ffv1";
    assert_eq!(numbers_in(&Clip::new("a.mkv", &options).film()), [0, 1, 2, 2, 2, 2, 2, 7, 8, 9]);
}

#[test]
fn a_clip_that_slows_down_keeps_every_frame_of_its_fast_part() {
    // One second at 30 frames a second, and then a frame every two seconds.
    let options =
        numbers("30", 1.3) + " -vf setpts='if(lt(N,30),N/30,(N-29)*2)/TB' -vsync vfr -c:v libx264";
    for name in ["a.mp4", "a.mkv"] {
        let film = Clip::new(name, &options).film();
        assert_eq!(film.frame_rate(), 30.0, "{name}");
        assert_eq!(numbers_in(&film)[..30], Vec::from_iter(0..30), "{name}");
    }
}

#[test]
fn the_default_audio_track_is_the_one_that_is_taken() {
    let options = format!(
        "{} -f lavfi -i anullsrc=d=1.2 {} -map 0 -map 1 -map 2 -c:a flac \
         -disposition:a:0 0 -disposition:a:1 default",
        numbers("10", 1.2),
        beeps(1.2)
    );
    assert_beeps_at(&Clip::new("a.mkv", &options).film(), &[0.0, 1.0], 0.002);
}

#[test]
fn hdr_comes_out_in_the_colours_that_it_was_made_from() {
    for transfer in ["arib-std-b67", "smpte2084"] {
        // zimg puts SDR's white at 203 nits, as broadcasters do.
        let options = format!(
            "-f lavfi -i color=0xc83c28:s=64x64:d=0.08,format=gbrp \
             -vf zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv420p10le \
             -color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc -c:v ffv1"
        );
        let found = Clip::new("hdr.mkv", &options).film().poster().unwrap().rgb(32, 32);
        let is_near =
            found.iter().zip([200, 60, 40]).all(|(found, expected)| found.abs_diff(expected) <= 8);
        assert!(is_near, "{transfer}: {found:?}");
    }
}

#[test]
fn a_recording_that_starts_between_keyframes_starts_at_the_next() {
    /// The bytes of a packet of an MPEG transport stream.
    const PACKET: usize = 188;

    let options = format!(
        "{} {} -c:v libx264 -g 10 -sc_threshold 0 -c:a aac",
        numbers("10", 3.0),
        beeps(3.0)
    );
    let clip = Clip::new("a.ts", &options);
    let whole = fs::read(&clip.file).unwrap();
    fs::write(&clip.file, &whole[whole.len() / 6 / PACKET * PACKET..]).unwrap();
    let film = clip.film();
    assert_eq!(numbers_in(&film), Vec::from_iter(10..30));
    assert_beeps_at(&film, &[0.0, 1.0], 0.01);
}

#[cfg(unix)]
#[test]
fn an_ffmpeg_without_libvorbis_uses_its_own_encoder() {
    let clip = Clip::new("a.mkv", &format!("{} {} -c:a flac", numbers("10", 1.5), beeps(1.5)));
    let ffmpeg = crate::errors::ffmpeg_with_only("libsvtav1+vorbis", &clip);
    let film = film_of(&wold_film::convert_with(&clip.file, &ffmpeg).unwrap());
    assert_beeps_at(&film, &[0.0, 1.0], 0.003);
}

#[test]
fn a_frame_rate_above_60_is_lowered() {
    let film = Clip::new("a.mp4", &numbers("120", 0.1)).film();
    assert_eq!((film.frame_rate(), film.frames()), (60.0, 6));
}

#[test]
fn sound_that_starts_or_ends_apart_from_the_picture_is_fitted_to_it() {
    let film = |first: &str, second: &str| {
        let options = format!("{first} -itsoffset 0.3 {second} -vsync passthrough -c:a flac");
        Clip::new("a.mkv", &options).film()
    };
    let late_and_short = film(&numbers("10", 2.0), &beeps(0.5));
    assert_eq!(late_and_short.duration(), 2.0);
    assert_beeps_at(&late_and_short, &[0.3], 0.002);

    let early_and_long = film(&beeps(5.0), &numbers("10", 2.0));
    assert_eq!(numbers_in(&early_and_long), Vec::from_iter(0..20));
    assert_beeps_at(&early_and_long, &[0.7, 1.7], 0.002);
}

#[test]
fn a_strange_name_is_only_a_name_and_gives_the_same_bytes() {
    let clip = Clip::new("a.mp4", &format!("{} {}", numbers("10", 0.3), beeps(0.3)));
    let strange = clip.folder.path().join("-y pipe:0 'corrupt' $HOME %d é.mp4");
    fs::copy(&clip.file, &strange).unwrap();
    assert!(convert(&strange).unwrap() == convert(&clip.file).unwrap());
}

#[test]
fn ffmpeg_decodes_the_bare_stream_to_the_same_samples() {
    let clip = Clip::new("a.mp4", "-f lavfi -i testsrc2=s=96x64:r=10:d=1.5");
    let film = clip.film();
    let ivf = clip.folder.path().join("bare.ivf");
    fs::write(&ivf, film.to_ivf()).unwrap();
    let ours: Vec<_> =
        film.decode_frames().flat_map(|frame| frame.unwrap().planes.concat()).collect();
    assert_eq!(ours.len(), 15 * 96 * 64 * 3 / 2);
    assert!(ffmpeg("-i", &ivf, "-f rawvideo -") == ours);
}

#[cfg(unix)]
#[test]
fn any_av1_encoder_makes_a_film_that_can_be_sought() {
    let clip = Clip::new("a.mp4", &numbers("10", 1.5));
    for encoder in ["libsvtav1", "libaom-av1", "librav1e"] {
        let ffmpeg = crate::errors::ffmpeg_with_only(encoder, &clip);
        let film = film_of(&wold_film::convert_with(&clip.file, &ffmpeg).unwrap());
        assert_eq!(numbers_in(&film), Vec::from_iter(0..15), "{encoder}");
        let mut player = Player::new(film, false);
        player.seek(1.4);
        assert_eq!(player.wait_for_frame().as_ref().map(number_on), Some(14), "{encoder}");
        assert!(player.decoded_frames() <= 10, "{encoder} gave no second keyframe");
    }
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn sample_files_keep_their_fast_frames_their_default_sound_and_their_colour() {
    let samples = std::env::var_os("WOLD_SAMPLES").expect("WOLD_SAMPLES names the sample files");
    let folder = std::path::Path::new(&samples).join("../cases/films");
    let film = |name: &str| film_of(&convert(&folder.join(name)).unwrap());
    assert_eq!(film("variable_rate.mp4").frame_rate(), 30.0);
    assert!(
        sound_of(&film("second_track_is_default.mkv")).iter().any(|sample| sample.abs() > 0.05)
    );
    let found = film("hdr_hlg.webm").poster().unwrap().rgb(8, 8);
    let is_near =
        found.iter().zip([200, 60, 40]).all(|(found, expected)| found.abs_diff(expected) <= 10);
    assert!(is_near, "{found:?}");
}
