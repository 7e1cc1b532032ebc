// Draws each back face's world-space normal, and its metres along the view.

struct Vertex {
    @location(0) position: vec3<f32>,
    @location(1) normal: vec3<f32>,
}

// `MeshInstance` in `pass.rs`, with each matrix as its columns.
struct MeshInstance {
    @location(2) clip_from_local_x: vec4<f32>,
    @location(3) clip_from_local_y: vec4<f32>,
    @location(4) clip_from_local_z: vec4<f32>,
    @location(5) clip_from_local_w: vec4<f32>,
    @location(6) depth_from_local: vec4<f32>,
    @location(7) normal_matrix_x: vec3<f32>,
    @location(8) normal_matrix_y: vec3<f32>,
    @location(9) normal_matrix_z: vec3<f32>,
    @location(10) is_mirrored: f32,
}

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) world_normal: vec3<f32>,
    @location(1) depth: f32,
    @location(2) is_mirrored: f32,
}

@vertex
fn vertex(in: Vertex, instance: MeshInstance) -> Varyings {
    let clip_from_local = mat4x4(
        instance.clip_from_local_x,
        instance.clip_from_local_y,
        instance.clip_from_local_z,
        instance.clip_from_local_w,
    );
    let normal_matrix = mat3x3(instance.normal_matrix_x, instance.normal_matrix_y, instance.normal_matrix_z);
    let local_position = vec4(in.position, 1.0);

    var out: Varyings;
    out.position = clip_from_local * local_position;
    out.world_normal = normalize(normal_matrix * in.normal);
    out.depth = dot(instance.depth_from_local, local_position);
    out.is_mirrored = instance.is_mirrored;
    return out;
}

@fragment
fn fragment(in: Varyings, @builtin(front_facing) is_front_facing: bool) -> @location(0) vec4<f32> {
    // Mirroring reverses the winding. Culling here lets one pipeline serve both kinds of mesh.
    let is_mirrored = in.is_mirrored > 0.5;
    if is_front_facing != is_mirrored {
        discard;
    }
    return vec4(normalize(in.world_normal), in.depth);
}
