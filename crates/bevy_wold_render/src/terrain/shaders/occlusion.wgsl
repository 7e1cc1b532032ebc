// Turns the indirect draw of each of a camera's patches on or off, by its depth pyramid.
#import wold::culling::occlusion::{is_occluded, pyramid_view, DrawCommand}

// `cull.rs` mirrors this.
struct PatchBox {
    centre: vec4<f32>,
    half_size: vec4<f32>,
}

@group(0) @binding(0) var<storage> boxes: array<PatchBox>;
// Three lists with a draw for each box: those of the early depth pass, the late one and the main pass.
@group(0) @binding(1) var<storage, read_write> commands: array<DrawCommand>;

// Runs while the pyramid is still that of the frame before, so its answer is only a guess.
@compute @workgroup_size(64)
fn cull_early(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&boxes) {
        return;
    }
    let bounds = boxes[id.x];
    let was_hidden = is_occluded(pyramid_view.previous_clip_from_world, bounds.centre.xyz, bounds.half_size.xyz);
    commands[id.x].instance_count = u32(!was_hidden);
}

// Runs once the pyramid is this frame's, and has the last word.
@compute @workgroup_size(64)
fn cull_late(@builtin(global_invocation_id) id: vec3<u32>) {
    let count = arrayLength(&boxes);
    if id.x >= count {
        return;
    }
    let bounds = boxes[id.x];
    let is_visible = !is_occluded(pyramid_view.clip_from_world, bounds.centre.xyz, bounds.half_size.xyz);
    let is_drawn_already = commands[id.x].instance_count == 1u;
    commands[count + id.x].instance_count = u32(is_visible && !is_drawn_already);
    commands[2u * count + id.x].instance_count = u32(is_visible);
}
