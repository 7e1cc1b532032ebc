// The ground's fragment shader for the main pass and the G-buffer, unless a game extends it.
#import wold::terrain::{bindings::Varyings, shading::{ground_output, ground_pbr, GroundOutput}}

@fragment
fn fragment(in: Varyings) -> GroundOutput {
    return ground_output(in, ground_pbr(in));
}
