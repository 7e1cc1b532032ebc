// The ground's fragment shader in the main pass, unless a game extends it.
#import wold::terrain::{bindings::Varyings, shading::{ground_color, ground_pbr}}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    return ground_color(in, ground_pbr(in));
}
