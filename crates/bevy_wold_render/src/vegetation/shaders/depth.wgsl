// Vegetation's fragment shader in depth passes and shadow maps. It cuts out leaves and cross-fades levels.
#import wold::vegetation::{
    bindings::Varyings,
    output::coverage_mask,
    plant::{plant_surface, plant_texel},
}

#ifdef HAS_OUTPUT
#import wold::vegetation::output::{depth_pass_output, PlantOutput}

@fragment
fn fragment(in: Varyings) -> PlantOutput {
    let texel = plant_texel(in);
    let coverage = coverage_mask(texel.a, in.fade, in.position.xy);
    if coverage == 0u {
        discard;
    }
    return depth_pass_output(in, plant_surface(in, texel.rgb), coverage);
}
#else
// The pass has only depth, so there is nothing to write.
@fragment
fn fragment(in: Varyings) {
    if coverage_mask(plant_texel(in).a, in.fade, in.position.xy) == 0u {
        discard;
    }
}
#endif
