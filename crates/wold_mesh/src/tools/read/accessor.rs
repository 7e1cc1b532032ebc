//! Reads accessors of any component type. The `gltf` crate's own readers panic on a damaged file.

use gltf::Accessor;
use gltf::accessor::DataType;
use gltf::accessor::sparse::{IndexType, Sparse};
use gltf::buffer::View;

use super::ReadResult;
use super::buffers::Buffers;

/// The most numbers in one accessor.
pub(super) const MAX_NUMBERS: usize = 1 << 26;

/// Reads an accessor whose elements have `N` components each.
pub(super) fn read_vectors<const N: usize>(
    accessor: &Accessor,
    buffers: &Buffers,
) -> ReadResult<Vec<[f32; N]>> {
    if accessor.dimensions().multiplicity() != N {
        return Err(error(accessor, "has the wrong type"));
    }
    Ok(read_floats(accessor, buffers)?.as_chunks().0.to_vec())
}

/// Reads all of an accessor's components as floats. Normalised integers run from 0 or -1 to 1.
pub(super) fn read_floats(accessor: &Accessor, buffers: &Buffers) -> ReadResult<Vec<f32>> {
    read_numbers(accessor, buffers, float_conversion(accessor))
}

/// The function that turns a number as an accessor stores it into the float that it stands for.
pub(super) fn float_conversion(accessor: &Accessor) -> impl Fn(f64) -> f32 + use<> {
    let full_scale = match accessor.data_type() {
        DataType::I8 => Some(f64::from(i8::MAX)),
        DataType::U8 => Some(f64::from(u8::MAX)),
        DataType::I16 => Some(f64::from(i16::MAX)),
        DataType::U16 => Some(f64::from(u16::MAX)),
        DataType::U32 | DataType::F32 => None,
    };
    let full_scale = full_scale.filter(|_| accessor.normalized());
    move |number| match full_scale {
        Some(full_scale) => (number / full_scale).max(-1.0) as f32,
        None => number as f32,
    }
}

/// Reads all of an accessor's components through `convert`, with any sparse values put in.
pub(super) fn read_numbers<T: Copy + Default>(
    accessor: &Accessor,
    buffers: &Buffers,
    convert: impl Fn(f64) -> T,
) -> ReadResult<Vec<T>> {
    let width = accessor.dimensions().multiplicity();
    let count = accessor.count();
    if count > MAX_NUMBERS / width {
        return Err(error(accessor, "is too large: the limit is 67 million numbers"));
    }
    // Exporters leave NaN in the tangents and weights of degenerate triangles.
    let convert = |number: f64| convert(if number.is_finite() { number } else { 0.0 });

    let mut values: Vec<T> = match accessor.view() {
        Some(view) => {
            let offset = accessor.offset();
            let elements = Elements { view, offset, data_type: accessor.data_type(), width, count };
            elements.read(accessor, buffers)?.into_iter().map(convert).collect()
        }
        None => vec![T::default(); count * width],
    };

    if let Some(sparse) = accessor.sparse() {
        let indices = Elements::sparse_indices(&sparse).read(accessor, buffers)?;
        let replacements = Elements::sparse_values(&sparse, accessor).read(accessor, buffers)?;
        for (index, replacement) in indices.into_iter().zip(replacements.chunks(width)) {
            let Some(element) = values.chunks_mut(width).nth(index as usize) else {
                return Err(error(accessor, "changes an element that it lacks"));
            };
            for (value, &number) in element.iter_mut().zip(replacement) {
                *value = convert(number);
            }
        }
    }
    Ok(values)
}

/// Where some elements lie in a buffer view, and how they are stored.
struct Elements<'a> {
    view: View<'a>,
    /// The bytes from the start of the view to the first element.
    offset: usize,
    data_type: DataType,
    /// The components in each element.
    width: usize,
    count: usize,
}

impl<'a> Elements<'a> {
    /// The indices of the elements that a sparse accessor replaces.
    fn sparse_indices(sparse: &Sparse<'a>) -> Self {
        let indices = sparse.indices();
        let data_type = match indices.index_type() {
            IndexType::U8 => DataType::U8,
            IndexType::U16 => DataType::U16,
            IndexType::U32 => DataType::U32,
        };
        let count = sparse.count();
        Self { view: indices.view(), offset: indices.offset(), data_type, width: 1, count }
    }

    /// The replacement elements of a sparse accessor.
    fn sparse_values(sparse: &Sparse<'a>, accessor: &Accessor) -> Self {
        Self {
            view: sparse.values().view(),
            offset: sparse.values().offset(),
            data_type: accessor.data_type(),
            width: accessor.dimensions().multiplicity(),
            count: sparse.count(),
        }
    }

    /// Decodes every component of every element. An error names `accessor`.
    fn read(&self, accessor: &Accessor, buffers: &Buffers) -> ReadResult<Vec<f64>> {
        let bytes = buffers.view(&self.view)?.get(self.offset..).unwrap_or_default();
        let component_size = self.data_type.size();
        let element_size = self.width * component_size;
        let stride = self.view.stride().unwrap_or(element_size);
        let numbers: Vec<f64> = bytes
            .chunks(stride)
            .take(self.count)
            .filter_map(|strided| strided.get(..element_size))
            .flat_map(|element| element.chunks(component_size))
            .map(|component| decode(self.data_type, component))
            .collect();
        if numbers.len() / self.width != self.count {
            return Err(error(accessor, "reaches past its data"));
        }
        Ok(numbers)
    }
}

/// Decodes one little-endian component.
fn decode(data_type: DataType, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rev().fold(0_u32, |bits, &byte| bits << 8 | u32::from(byte));
    match data_type {
        DataType::I8 => f64::from(bits as i8),
        DataType::I16 => f64::from(bits as i16),
        DataType::U8 | DataType::U16 | DataType::U32 => f64::from(bits),
        DataType::F32 => f64::from(f32::from_bits(bits)),
    }
}

fn error(accessor: &Accessor, problem: &str) -> String {
    format!("accessor {} {problem}", accessor.index())
}
