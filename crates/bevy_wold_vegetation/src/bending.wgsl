// Vegetation's vertex shader, with low plants bent away from some places.
#import wold::vegetation::{
    bindings::{PlantVertex, Varyings},
    plant::{plant_vertex, project},
    types::VertexInput,
}

// The most metres by which a push moves a vertex.
const MAX_DISPLACEMENT: f32 = 0.8;
// Plants stiffen between these heights in metres, so that trees stand still.
const LAST_SUPPLE_HEIGHT: f32 = 3.0;
const FIRST_RIGID_HEIGHT: f32 = 4.5;
// The radians from upright to which a full push bends a blade.
const MAX_LEAN: f32 = 1.25;

// `bending.rs` mirrors these, and says what each field holds.
struct Push {
    position: vec3<f32>,
    strength: f32,
    previous_position: vec3<f32>,
    previous_strength: f32,
    radius: f32,
}

struct Bending {
    pushes: array<Push, 64>,
    count: u32,
}

@group(#{MATERIAL_BIND_GROUP}) @binding(100) var<uniform> bending: Bending;

// The x and z of the lean of a vertex at `position`, with a length from 0 to 1.
fn lean_at(position: vec3<f32>, is_previous_frame: bool) -> vec2<f32> {
    var sum = vec2(0.0);
    var strongest = 0.0;
    for (var index = 0u; index < bending.count; index++) {
        let push = bending.pushes[index];
        let offset = position - select(push.position, push.previous_position, is_previous_frame);
        let strength = select(push.strength, push.previous_strength, is_previous_frame);
        // An entity's origin may be at its feet or its middle, so height counts for less.
        let reach = length(offset * vec3(1.0, 0.4, 1.0)) / push.radius;
        let weight = strength * (1.0 - smoothstep(0.45, 1.0, reach));
        sum += weight * offset.xz / max(length(offset.xz), 0.05 * push.radius);
        strongest = max(strongest, abs(weight));
    }
    // Pushes that overlap bend a plant no further than the strongest of them does.
    return sum * min(strongest / max(length(sum), 1e-6), 1.0);
}

// Where a vertex of a plant goes. It turns about the ground beneath it, so that blades keep their length.
fn bent(position: vec3<f32>, plant: PlantVertex, is_previous_frame: bool) -> vec3<f32> {
    let suppleness = 1.0 - smoothstep(LAST_SUPPLE_HEIGHT, FIRST_RIGID_HEIGHT, plant.height);
    let lean = lean_at(position, is_previous_frame) * suppleness;
    let lever = clamp(position.y - plant.foot.y, 0.0, MAX_DISPLACEMENT);
    let angle = MAX_LEAN * length(lean);
    let aside = lean / max(length(lean), 1e-6) * sin(angle);
    return position + lever * vec3(aside.x, cos(angle) - 1.0, aside.y);
}

@vertex
fn vertex(in: VertexInput) -> Varyings {
    var plant = plant_vertex(in);
    if bending.count > 0u && plant.sways && plant.height < FIRST_RIGID_HEIGHT {
        plant.position = bent(plant.position, plant, false);
#ifdef MOTION_VECTOR_PREPASS
        plant.previous_position = bent(plant.previous_position, plant, true);
#endif
    }
    return project(plant);
}
