// Draws the depth of a mesh as it is seen from straight above.

struct Vertex {
    @location(0) position: vec3<f32>,
    // The first three rows of the matrix that takes the mesh to the map.
    @location(1) clip_x: vec4<f32>,
    @location(2) clip_y: vec4<f32>,
    @location(3) clip_z: vec4<f32>,
}

@vertex
fn vertex(in: Vertex) -> @builtin(position) vec4<f32> {
    let local = vec4(in.position, 1.0);
    return vec4(dot(in.clip_x, local), dot(in.clip_y, local), saturate(dot(in.clip_z, local)), 1.0);
}
