//! Small steps between plain data and GPU resources, which terrain and vegetation share.

use bevy::prelude::*;
use bevy::render::render_resource::encase::internal::WriteInto;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::NoUninit;

/// A resource, and its binding number in a bind group.
pub(crate) type Binding = (u32, OwnedBindingResource);

/// The bytes of `value` as a shader reads it from a uniform buffer.
pub(crate) fn uniform_bytes<T: ShaderType + WriteInto>(value: &T) -> Vec<u8> {
    let mut buffer = encase::UniformBuffer::new(Vec::new());
    buffer.write(value).expect("a `Vec` grows to fit");
    buffer.into_inner()
}

/// The bytes of `value` as a shader reads it from a storage buffer.
pub(crate) fn storage_bytes<T: ShaderType + WriteInto>(value: &T) -> Vec<u8> {
    let mut buffer = encase::StorageBuffer::new(Vec::new());
    buffer.write(value).expect("a `Vec` grows to fit");
    buffer.into_inner()
}

/// Binds all of a buffer.
pub(crate) fn bind_buffer(buffer: &Buffer) -> OwnedBindingResource {
    OwnedBindingResource::Buffer(buffer.clone())
}

/// Binds a sampler that filters.
pub(crate) fn bind_sampler(sampler: &Sampler) -> OwnedBindingResource {
    OwnedBindingResource::Sampler(SamplerBindingType::Filtering, sampler.clone())
}

/// Binds all layers of a texture as an array, even if it has only one.
pub(crate) fn bind_array(texture: &Texture) -> OwnedBindingResource {
    let dimension = TextureViewDimension::D2Array;
    let descriptor = TextureViewDescriptor { dimension: Some(dimension), ..default() };
    OwnedBindingResource::TextureView(dimension, texture.create_view(&descriptor))
}

/// Creates a bind group, which takes its layout's label.
pub(crate) fn create_bind_group<'a>(
    device: &RenderDevice,
    pipeline_cache: &PipelineCache,
    layout: &BindGroupLayoutDescriptor,
    bindings: impl IntoIterator<Item = &'a Binding>,
) -> BindGroup {
    let mut entries = Vec::new();
    for (binding, resource) in bindings {
        entries.push(BindGroupEntry { binding: *binding, resource: resource.get_binding() });
    }
    device.create_bind_group(
        &*layout.label,
        &pipeline_cache.get_bind_group_layout(layout),
        &entries,
    )
}

/// Creates a trilinear sampler that takes up to `anisotropy_clamp` samples.
pub(crate) fn create_sampler(
    device: &RenderDevice,
    label: &str,
    address_mode: AddressMode,
    anisotropy_clamp: u16,
) -> Sampler {
    device.create_sampler(&SamplerDescriptor {
        label: Some(label),
        address_mode_u: address_mode,
        address_mode_v: address_mode,
        mag_filter: FilterMode::Linear,
        min_filter: FilterMode::Linear,
        mipmap_filter: MipmapFilterMode::Linear,
        anisotropy_clamp,
        ..default()
    })
}

/// The elements to allocate for `len`. A new buffer means new bind groups, so buffers grow by doubling.
pub(crate) fn capacity_for(len: usize) -> usize {
    len.max(64).next_power_of_two()
}

/// Uploads a vector into its buffer, which exists afterwards even if the vector is empty.
pub(crate) fn write_growing<T: NoUninit>(
    vector: &mut RawBufferVec<T>,
    device: &RenderDevice,
    queue: &RenderQueue,
) {
    vector.reserve(capacity_for(vector.len()), device);
    vector.write_buffer(device, queue);
}
