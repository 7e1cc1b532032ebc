// Vegetation's vertex shader in every pass, unless a game extends it.
#import wold::vegetation::{bindings::Varyings, plant::{plant_vertex, project}, types::VertexInput}

@vertex
fn vertex(in: VertexInput) -> Varyings {
    return project(plant_vertex(in));
}
