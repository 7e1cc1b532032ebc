//! Helpers for index buffers, which the simplifiers share.

use meshopt::VertexDataAdapter;

/// An index buffer that has been renumbered to leave out unused vertices.
pub(super) struct Compacted {
    /// The old index of each new vertex.
    pub old_vertices: Vec<u32>,
    /// The index buffer, in the new numbers.
    pub indices: Vec<u32>,
}

impl Compacted {
    /// Numbers vertices in the order of their first use. Every index is below `vertex_count`.
    pub fn new(old_indices: impl IntoIterator<Item = u32>, vertex_count: usize) -> Self {
        let mut new_index_of = vec![None; vertex_count];
        let mut old_vertices = Vec::new();
        let renumbered = old_indices.into_iter().map(|old| {
            *new_index_of[old as usize].get_or_insert_with(|| {
                old_vertices.push(old);
                old_vertices.len() as u32 - 1
            })
        });
        let indices = renumbered.collect();
        Self { old_vertices, indices }
    }

    /// The values of a vertex attribute, in the new order.
    pub fn gather<T: Copy>(&self, attribute: &[T]) -> Vec<T> {
        self.old_vertices.iter().map(|&old| attribute[old as usize]).collect()
    }
}

/// Presents positions to meshoptimizer.
pub(super) fn vertex_adapter(positions: &[[f32; 3]]) -> VertexDataAdapter<'_> {
    VertexDataAdapter::new(bytemuck::cast_slice(positions), size_of::<[f32; 3]>(), 0)
        .expect("the stride is the vertex")
}
