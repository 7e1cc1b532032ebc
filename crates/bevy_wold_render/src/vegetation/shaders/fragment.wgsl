// Vegetation's fragment shader for the main pass and the G-buffer, unless a game extends it.
#import wold::vegetation::{bindings::Varyings, output::PlantOutput, plant::{plant_output, plant_pbr}}

@fragment
fn fragment(in: Varyings) -> PlantOutput {
    return plant_output(in, plant_pbr(in));
}
