//! The filters and encoder settings that ffmpeg is given.

use std::path::Path;

use super::ffmpeg::INSTALL_FULL_BUILD;
use super::probe::Clip;
use crate::film::coded_size;
use crate::{Error, MAX_BYTES, Result, SAMPLE_RATE};

/// Fastest to decode first. Without SIMD the decoder's time goes on motion compensation, which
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

/// Without these the scaler takes short cuts that shift colours by several levels.
const EXACT: &str = "flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp";

/// The options for an IVF file of the picture.
pub(super) fn picture(clip: &Clip, encoders: &[String], source: &Path) -> Result<Vec<String>> {
    let found = AV1_ENCODERS.iter().find(|(name, _)| encoders.iter().any(|known| known == name));
    let Some((encoder, settings)) = found else {
        let cause = "this ffmpeg has no AV1 encoder (libaom-av1, libsvtav1 or librav1e)";
        return Err(Error::new(source, cause, INSTALL_FULL_BUILD));
    };
    let (stream, lead_in, [frames, seconds]) = (clip.picture_stream, clip.lead_in, clip.rate);
    let keyframe_interval = frames.div_ceil(seconds).max(2);
    Ok(words(&format!(
        "-map 0:{stream} -r {frames}/{seconds} \
         -vf setpts=PTS-{lead_in}/TB,fps={frames}/{seconds}:start_time=0,{},setsar=1 \
         -c:v {encoder} {settings} -g {keyframe_interval} \
         -colorspace bt709 -color_primaries bt709 -color_trc bt709 -color_range tv \
         -fs {MAX_BYTES} -f ivf",
        pixel_filters(clip)
    )))
}

fn pixel_filters(clip: &Clip) -> String {
    let ([width, height], coded) = (clip.size, coded_size(clip.size));
    let mut filters = format!("scale={width}:{height}:in_color_matrix={}:{EXACT}", clip.matrix);
    if !clip.has_film_pixels || coded != clip.size {
        // Through RGB, where any matrix, range, depth and odd size can be met alike.
        filters += ",format=gbrp";
        // The edge is repeated, since black would bleed into the last row's colour. The filter
        // for that can at most double a picture.
        let mut size = clip.size;
        while size != coded {
            let [wide, high] = [0, 1].map(|axis| coded[axis].min(2 * size[axis]));
            let (right, bottom) = (wide - size[0], high - size[1]);
            filters += &format!(",pad={wide}:{high}");
            filters += &format!(",fillborders=right={right}:bottom={bottom}:mode=smear");
            size = [wide, high];
        }
        filters += &format!(",scale={EXACT}");
    }
    filters + ":out_color_matrix=bt709:out_range=tv,format=yuv420p"
}

/// The options for an Ogg file of the sound, which starts with the first picture.
pub(super) fn sound(
    clip: &Clip,
    stream: usize,
    encoders: &[String],
    source: &Path,
) -> Result<Vec<String>> {
    if !encoders.iter().any(|known| known == "libvorbis") {
        let cause = "this ffmpeg has no Vorbis encoder (libvorbis)";
        return Err(Error::new(source, cause, INSTALL_FULL_BUILD));
    }
    // The resampler follows timestamps, filling gaps with silence, and mixes down without clipping.
    Ok(words(&format!(
        "-map 0:{stream} -map_metadata -1 \
         -af asetpts=PTS-{}/TB,\
         aresample={SAMPLE_RATE}:async=1:min_hard_comp=0.02:first_pts=0:rematrix_maxval=1 \
         -ac 1 -c:a libvorbis -q:a 5 -flags:a +bitexact -fflags +bitexact -fs {MAX_BYTES} -f ogg",
        clip.lead_in
    )))
}

fn words(options: &str) -> Vec<String> {
    options.split_whitespace().map(Into::into).collect()
}
