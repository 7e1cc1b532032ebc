//! Reads accessors of any component type. The library's own readers panic on a damaged file.

use gltf::Accessor;
use gltf::accessor::DataType;
use gltf::accessor::sparse::IndexType;
use gltf::buffer::View;

use super::Checked;

const MAX_NUMBERS: usize = 1 << 26;

pub(super) fn bytes<'a>(view: &View, buffers: &'a [Vec<u8>]) -> Checked<&'a [u8]> {
    let rest = buffers[view.buffer().index()].get(view.offset()..);
    rest.and_then(|rest| rest.get(..view.length()))
        .ok_or_else(|| format!("buffer {} is cut off", view.buffer().index()))
}

/// Each element as `N` numbers.
pub(super) fn vectors<const N: usize>(
    accessor: &Accessor,
    buffers: &[Vec<u8>],
) -> Checked<Vec<[f32; N]>> {
    if accessor.dimensions().multiplicity() != N {
        return Err(format!("accessor {} has the wrong type", accessor.index()));
    }
    Ok(floats(accessor, buffers)?.as_chunks().0.to_vec())
}

pub(super) fn floats(accessor: &Accessor, buffers: &[Vec<u8>]) -> Checked<Vec<f32>> {
    let one = match accessor.data_type() {
        _ if !accessor.normalized() => None,
        DataType::I8 => Some(127.0),
        DataType::U8 => Some(255.0),
        DataType::I16 => Some(32_767.0),
        DataType::U16 => Some(65_535.0),
        _ => None,
    };
    numbers(accessor, buffers, |number| {
        one.map_or(number, |one: f64| (number / one).max(-1.0)) as f32
    })
}

pub(super) fn numbers<T: Copy + Default>(
    accessor: &Accessor,
    buffers: &[Vec<u8>],
    convert: impl Fn(f64) -> T,
) -> Checked<Vec<T>> {
    let (kind, width, count) =
        (accessor.data_type(), accessor.dimensions().multiplicity(), accessor.count());
    let fault = |what: &str| format!("accessor {} {what}", accessor.index());
    if count > MAX_NUMBERS / width {
        return Err(fault("is too large: the limit is 67 million numbers"));
    }
    let run = |view: &View,
               offset: usize,
               kind: DataType,
               width: usize,
               count: usize|
     -> Checked<Vec<f64>> {
        let (bytes, size) = (bytes(view, buffers)?.get(offset..).unwrap_or_default(), kind.size());
        let elements = bytes.chunks(view.stride().unwrap_or(width * size)).take(count);
        let numbers = elements
            .filter_map(|element| element.get(..width * size))
            .flat_map(|element| element.chunks(size));
        let numbers: Vec<f64> = numbers.map(|number| decode(kind, number)).collect();
        if numbers.len() / width != count {
            Err(fault("reaches past its data"))
        } else {
            Ok(numbers)
        }
    };
    // Exporters leave NaN in the tangents and weights of degenerate triangles.
    let convert = |number: f64| convert(if number.is_finite() { number } else { 0.0 });
    let mut values: Vec<T> = match accessor.view() {
        Some(view) => {
            run(&view, accessor.offset(), kind, width, count)?.into_iter().map(convert).collect()
        }
        None => vec![T::default(); count * width],
    };
    if let Some(sparse) = accessor.sparse() {
        let index_kind = match sparse.indices().index_type() {
            IndexType::U8 => DataType::U8,
            IndexType::U16 => DataType::U16,
            IndexType::U32 => DataType::U32,
        };
        let indices = run(
            &sparse.indices().view(),
            sparse.indices().offset(),
            index_kind,
            1,
            sparse.count(),
        )?;
        let changed =
            run(&sparse.values().view(), sparse.values().offset(), kind, width, sparse.count())?;
        for (index, element) in indices.into_iter().zip(changed.chunks(width)) {
            let target = values
                .chunks_mut(width)
                .nth(index as usize)
                .ok_or_else(|| fault("changes an element that it lacks"))?;
            target.iter_mut().zip(element).for_each(|(value, &number)| *value = convert(number));
        }
    }
    Ok(values)
}

fn decode(kind: DataType, bytes: &[u8]) -> f64 {
    let bits = bytes.iter().rev().fold(0_u32, |bits, &byte| bits << 8 | u32::from(byte));
    match kind {
        DataType::I8 => f64::from(bits as i8),
        DataType::I16 => f64::from(bits as i16),
        DataType::U8 | DataType::U16 | DataType::U32 => f64::from(bits),
        DataType::F32 => f64::from(f32::from_bits(bits)),
    }
}
