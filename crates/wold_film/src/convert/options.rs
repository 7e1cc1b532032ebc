//! The filters and encoder settings that ffmpeg is given.

use std::path::Path;

use super::ffmpeg::INSTALL_FULL_BUILD;
use super::probe::Clip;
use crate::film::coded_size;
use crate::{Error, MAX_BYTES, Result, SAMPLE_RATE};

/// The AV1 encoders with their options, in order of how fast their output decodes.
///
/// Without SIMD the decoder's time goes on motion compensation, which
/// libaom's real-time mode nearly halves by seldom blending two frames, and then on loop filters.
const AV1_ENCODERS: [(&str, &str); 3] = [
    (
        "libaom-av1",
        "-usage realtime -cpu-used 8 -lag-in-frames 0 -crf 40 -b:v 0 -enable-cdef 0 \
         -enable-restoration 0 -enable-obmc 0 -enable-global-motion 0 -enable-onesided-comp 0 \
         -aom-params enable-warped-motion=0:loopfilter-control=0:max-reference-frames=3",
    ),
    (
        "libsvtav1",
        "-preset 12 -crf 34 \
         -svtav1-params fast-decode=1:enable-restoration=0:enable-cdef=0:enable-dlf=0",
    ),
    ("librav1e", "-speed 10 -qp 100"),
];

/// The Vorbis encoders, the best first, each with what follows the filters that mix the sound to mono.
///
/// ffmpeg's own encoder takes only stereo, so it gets the same sound in both channels.
const VORBIS_ENCODERS: [(&str, &str); 2] =
    [("libvorbis", " -q:a 5"), ("vorbis", ",pan=stereo|c0=c0|c1=c0 -q:a 8 -strict experimental")];

/// The name of the lookup table that tone-maps an HDR clip, in ffmpeg's working folder.
pub(super) const TONE_MAP_FILE: &str = "tone_map.cube";

/// The scaler's flags. Without them it takes short cuts that shift colours by several levels.
const EXACT_SCALING: &str = "flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp";

/// The options that encode the video stream to an IVF file, with the best of the available `encoders`.
pub(super) fn video(clip: &Clip, encoders: &[String], source: &Path) -> Result<Vec<String>> {
    let found = AV1_ENCODERS.iter().find(|(name, _)| encoders.iter().any(|known| known == name));
    let Some((encoder, settings)) = found else {
        let cause = "this ffmpeg has no AV1 encoder (libaom-av1, libsvtav1 or librav1e)";
        return Err(Error::new(source, cause, INSTALL_FULL_BUILD));
    };
    let Clip { video_stream, lead_in, rate, .. } = clip;
    // There is a keyframe each second.
    let keyframe_interval = rate.numerator.div_ceil(rate.denominator).max(2);
    let pixel_filters = pixel_filters(clip);
    Ok(words(&format!(
        "-map 0:{video_stream} -r {rate} \
         -vf setpts=PTS-{lead_in}/TB,fps={rate}:start_time=0,{pixel_filters},setsar=1 \
         -c:v {encoder} {settings} -g {keyframe_interval} \
         -colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv \
         -fs {MAX_BYTES} -f ivf"
    )))
}

/// The filters that turn the clip's pixels into a film's, and pad them to the coded size.
fn pixel_filters(clip: &Clip) -> String {
    let [width, height] = clip.size;
    let mut filters =
        format!("scale={width}:{height}:in_color_matrix={}:{EXACT_SCALING}", clip.matrix);
    if !clip.has_film_pixels || coded_size(clip.size) != clip.size {
        // Go through RGB, where any matrix, range, depth and odd size can be handled alike.
        if clip.hdr.is_some() {
            filters += &format!(",format=gbrp16le,lut3d={TONE_MAP_FILE}");
        }
        filters += ",format=gbrp";
        filters += &padding_filters(clip.size);
        filters += &format!(",scale={EXACT_SCALING}");
    }
    filters + ":out_color_matrix=bt709:out_range=tv,format=yuv420p"
}

/// The filters that pad a picture to its coded size, each after a comma.
///
/// They repeat the edge, since black would bleed into the last row's colour.
fn padding_filters(size: [u32; 2]) -> String {
    let [coded_width, coded_height] = coded_size(size);
    let [mut width, mut height] = size;
    let mut filters = String::new();
    // `fillborders` can at most double a picture, so a tiny one takes several steps.
    while width < coded_width || height < coded_height {
        let right = width.min(coded_width - width);
        let bottom = height.min(coded_height - height);
        width += right;
        height += bottom;
        filters += &format!(",pad={width}:{height}");
        filters += &format!(",fillborders=right={right}:bottom={bottom}:mode=smear");
    }
    filters
}

/// The options that encode an audio stream to an Ogg file, starting with the first picture.
pub(super) fn audio(
    clip: &Clip,
    stream: usize,
    encoders: &[String],
    source: &Path,
) -> Result<Vec<String>> {
    let found = VORBIS_ENCODERS.iter().find(|(name, _)| encoders.iter().any(|known| known == name));
    let Some((encoder, settings)) = found else {
        let cause = "this ffmpeg has no Vorbis encoder (libvorbis or vorbis)";
        return Err(Error::new(source, cause, INSTALL_FULL_BUILD));
    };
    // The resampler follows timestamps, filling gaps with silence, and mixes down without clipping.
    Ok(words(&format!(
        "-map 0:{stream} -map_metadata -1 \
         -af asetpts=PTS-{}/TB,\
         aresample={SAMPLE_RATE}:async=1:min_hard_comp=0.02:first_pts=0:rematrix_maxval=1,\
         aformat=channel_layouts=mono{settings} -c:a {encoder} -flags:a +bitexact -fflags +bitexact -fs {MAX_BYTES} -f ogg",
        clip.lead_in
    )))
}

/// The options that copy a clip's picture and sound to a NUT file, from its first keyframe on.
///
/// ffmpeg leaves out the packets before that by itself.
pub(super) fn copy(clip: &Clip) -> Vec<String> {
    let streams = [Some(clip.video_stream), clip.audio_stream].into_iter().flatten();
    let maps: Vec<String> = streams.map(|stream| format!("-map 0:{stream}")).collect();
    words(&format!("{} -c copy -f nut", maps.join(" ")))
}

/// Splits options into arguments.
fn words(options: &str) -> Vec<String> {
    options.split_whitespace().map(Into::into).collect()
}
