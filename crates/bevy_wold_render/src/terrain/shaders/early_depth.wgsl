// An early depth test in the shader, for Mesa's software driver alone.
//
// With multisampling, that driver shades every fragment, even one that has failed its depth test.
// It does skip a branch that no fragment takes.
#define_import_path wold::early_depth

#import bevy_pbr::pbr_types::PbrInput
#ifdef EMULATE_EARLY_DEPTH
#import bevy_pbr::mesh_view_bindings::depth_prepass_texture
#endif

// Whether the depth passes have left none of a pixel's samples at the depth of a fragment that they drew too.
// It is always false on a GPU, which never starts to shade such a fragment.
fn is_hidden(frag_coord: vec4<f32>) -> bool {
#ifdef EMULATE_EARLY_DEPTH
    // Each sample lies within a pixel of the middle, so its depth differs by no more than this.
    let tolerance = fwidth(frag_coord.z) + 1e-6 * frag_coord.z;
    var nearest_miss = 1.0;
    for (var index = 0; index < #{EMULATE_EARLY_DEPTH}; index++) {
        let depth = textureLoad(depth_prepass_texture, vec2<i32>(frag_coord.xy), index);
        nearest_miss = min(nearest_miss, abs(depth - frag_coord.z));
    }
    return nearest_miss > tolerance;
#else
    return false;
#endif
}

// Whether a surface was left as `pbr_input_new` gives it, because its fragment `is_hidden`.
fn was_skipped(pbr: PbrInput) -> bool {
#ifdef EMULATE_EARLY_DEPTH
    return pbr.frag_coord.x == 0.0;
#else
    return false;
#endif
}
