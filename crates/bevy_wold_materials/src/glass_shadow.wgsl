// The shadow of glass. It fills a checkerboard of the shadow map, which filters to half a shadow.
@fragment
fn fragment(@builtin(position) position: vec4<f32>) {
    if ((u32(position.x) + u32(position.y)) & 1u) == 0u {
        discard;
    }
}
