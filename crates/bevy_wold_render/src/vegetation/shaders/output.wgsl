// What a plant's fragment shader writes in each pass, and which of a pixel's samples it covers.
#define_import_path wold::vegetation::output

#import bevy_pbr::mesh_view_bindings::view
#import wold::depth_output::{FORWARD_GBUFFER, NO_LIGHTING_PASS}
#ifdef MOTION_VECTOR_PREPASS
#import wold::depth_output::screen_motion
#endif
#import wold::vegetation::bindings::{frame, PlantSurface, Varyings}

// The samples in each pixel of the view.
const SAMPLE_COUNT: u32 = #{SAMPLES}u;

// A bit for each of a pixel's samples that is drawn, given its texture's alpha and its level's fade.
// Each sample goes to one of two levels that cross-fade, so with MSAA they blend and leave no stipple.
fn coverage_mask(alpha: f32, fade: vec2<f32>, pixel: vec2<f32>) -> u32 {
    // Alpha to coverage, sharpened so that an edge is one pixel wide.
    let covered_share = (alpha - 0.5) / max(fwidth(alpha), 1e-4) + 0.5;
    // Interleaved gradient noise.
    var dither = fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
#ifdef TEMPORAL_DITHER
    // Steps of the golden ratio spread each pixel's thresholds evenly over any few frames.
    dither = fract(dither + 0.618034 * f32(view.frame_count % 64u));
#endif

    var mask = 0u;
    for (var index = 0u; index < SAMPLE_COUNT; index++) {
        // The samples' thresholds are spread evenly from 0 to 1, in an order that differs between neighbours.
        let order = (index + u32(pixel.x) + 2u * u32(pixel.y)) % SAMPLE_COUNT;
        let threshold = (f32(order) + dither * 0.999) / f32(SAMPLE_COUNT);
        let is_in_fade = threshold >= fade.x && threshold < fade.y;
        let is_covered = covered_share * f32(SAMPLE_COUNT) > f32(index) + 0.5;
        mask |= u32(is_in_fade && is_covered) << index;
    }
    return mask;
}

struct PlantOutput {
#ifndef HAS_OUTPUT
    // No pipeline writes this. It lets a file with both of an extension's shaders compile for its vertex stage.
    @location(0) unused: f32,
#endif
#ifndef PREPASS_PIPELINE
    @location(0) color: vec4<f32>,
#else
#ifdef NORMAL_PREPASS
    @location(0) normal: vec4<f32>,
#endif
#ifdef MOTION_VECTOR_PREPASS
    @location(1) motion_vector: vec2<f32>,
#endif
#ifdef DEFERRED_PREPASS
    @location(2) gbuffer: vec4<u32>,
    @location(3) lighting_pass_id: u32,
#endif
#ifdef WRITES_DEPTH
    @builtin(frag_depth) depth: f32,
#endif
#ifdef WRITES_SAMPLE_MASK
    @builtin(sample_mask) coverage: u32,
#endif
#endif
}

#ifdef PREPASS_PIPELINE
// What a depth pass or a shadow map gets of a surface. `coverage` is what `coverage_mask` gives.
fn depth_pass_output(in: Varyings, surface: PlantSurface, coverage: u32) -> PlantOutput {
    var out: PlantOutput;
#ifdef NORMAL_PREPASS
    out.normal = vec4(surface.normal * 0.5 + 0.5, 1.0);
#endif
#ifdef MOTION_VECTOR_PREPASS
    out.motion_vector = screen_motion(in.world_position, in.previous_world_position, frame.origin_shift);
#endif
#ifdef DEFERRED_PREPASS
    out.gbuffer = FORWARD_GBUFFER;
    out.lighting_pass_id = NO_LIGHTING_PASS;
#endif
#ifdef WRITES_DEPTH
    out.depth = saturate((view.clip_from_world * vec4(surface.world_position, 1.0)).z);
#endif
#ifdef WRITES_SAMPLE_MASK
    out.coverage = coverage;
#endif
    return out;
}
#endif
