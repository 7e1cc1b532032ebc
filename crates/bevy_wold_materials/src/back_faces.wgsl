// Draws each back face's normal, and its metres along the view.
struct Vertex {
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) clip_x: vec4<f32>,
    @location(3) clip_y: vec4<f32>,
    @location(4) clip_z: vec4<f32>,
    @location(5) clip_w: vec4<f32>,
    @location(6) away: vec4<f32>,
    // Its w is 1 where the mesh is mirrored.
    @location(7) normal_x: vec4<f32>,
    @location(8) normal_y: vec4<f32>,
    @location(9) normal_z: vec4<f32>,
}

struct Fragment {
    @builtin(position) position: vec4<f32>,
    @location(0) face: vec4<f32>,
    @location(1) is_mirrored: f32,
}

@vertex
fn vertex(in: Vertex) -> Fragment {
    let place = vec4(in.position, 1.0);
    let normal = normalize(mat3x3(in.normal_x.xyz, in.normal_y.xyz, in.normal_z.xyz) * in.normal);
    return Fragment(mat4x4(in.clip_x, in.clip_y, in.clip_z, in.clip_w) * place, vec4(normal, dot(in.away, place)), in.normal_x.w);
}

@fragment
fn fragment(in: Fragment, @builtin(front_facing) is_front: bool) -> @location(0) vec4<f32> {
    if is_front != (in.is_mirrored > 0.5) {
        discard;
    }
    return vec4(normalize(in.face.xyz), in.face.w);
}
