// The bindings that all three culling steps share. `batches.rs` says what a candidate is.
#define_import_path wold::vegetation::batches

// What the candidates of one draw share. `batches.rs` mirrors this, and says what each field holds.
struct Batch {
    eye: vec3<f32>,
    draw_distance: f32,
    lod_start: f32,
    lod_end: f32,
    cell_metres: f32,
    detail_radius: f32,
    hidden_by: u32,
    first_plane: u32,
    plane_count: u32,
    first_candidate: u32,
    candidate_count: u32,
    first_output: u32,
    is_impostor: u32,
    radius: f32,
    bottom: f32,
    top: f32,
    sway: f32,
    margin: f32,
    sloping_share: f32,
    alignment: f32,
}

// The batches that one dispatch culls. `batches.rs` mirrors this.
struct Dispatch {
    first_batch: u32,
    batch_count: u32,
    first_candidate: u32,
    candidate_count: u32,
}

// Which of 32 candidates show.
struct VisibilityWord {
    bits: atomic<u32>,
    // How many of the batch's earlier candidates show.
    visible_before: u32,
}

@group(0) @binding(7) var<uniform> dispatch: Dispatch;
@group(0) @binding(11) var<storage> batches: array<Batch>;
@group(0) @binding(14) var<storage, read_write> visibility: array<VisibilityWord>;
