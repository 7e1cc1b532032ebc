// What the transform pass leaves for the vertices of each mesh instance.
#define_import_path wold::vegetation::transform_types

// `transforms.rs` mirrors this. It is all zeros for an instance that does not show.
struct InstanceTransform {
    // Where it stands, relative to the floating origin.
    foot: vec3<f32>,
    scale: f32,
    // Radians anticlockwise, as seen from above.
    yaw: f32,
    // How many times wider a detail has grown, to fill in for those that have thinned out.
    widening: f32,
    // The ground's rise over run along x and z.
    ground_slope: vec2<f32>,
    // The colour of the ground beneath a detail, and black for any other instance.
    ground_color: vec3<f32>,
    // How far a detail has blended into the ground, from 0 to 1.
    ground_blend: f32,
    // What `lod_fade` gives.
    fade: vec2<f32>,
    // How far its colour is towards its layer's tinted one, from 0 to 1.
    tint: f32,
    brightness: f32,
}

// The same bytes, as the vertex shader fetches them.
struct PackedTransform {
    @location(0) first: vec4<f32>,
    @location(1) second: vec4<f32>,
    @location(2) third: vec4<f32>,
    @location(3) fourth: vec4<f32>,
}

fn unpack_transform(vectors: PackedTransform) -> InstanceTransform {
    var transform: InstanceTransform;
    transform.foot = vectors.first.xyz;
    transform.scale = vectors.first.w;
    transform.yaw = vectors.second.x;
    transform.widening = vectors.second.y;
    transform.ground_slope = vectors.second.zw;
    transform.ground_color = vectors.third.xyz;
    transform.ground_blend = vectors.third.w;
    transform.fade = vectors.fourth.xy;
    transform.tint = vectors.fourth.z;
    transform.brightness = vectors.fourth.w;
    return transform;
}
