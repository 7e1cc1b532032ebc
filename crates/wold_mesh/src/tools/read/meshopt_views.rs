//! Decodes buffer views that meshoptimizer has compressed, as gltfpack writes them.

use bytemuck::{cast_slice, cast_slice_mut};
use serde::Deserialize;
use serde_json::Value;

use super::ReadResult;

/// The extension's first name, and the one under which Khronos took it up.
const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

/// The extension's object on a buffer view or a buffer, if it has one.
fn extension(owner: &Value) -> Option<&Value> {
    EXTENSIONS.iter().find_map(|name| owner["extensions"].get(name))
}

/// Whether a buffer only holds uncompressed copies, for readers that cannot decode. Its file is optional.
pub(super) fn is_fallback_buffer(buffer: &Value) -> bool {
    extension(buffer).is_some_and(|extension| extension["fallback"] == true)
}

/// Where a view's compressed bytes lie, and what they decode to.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CompressedView {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    /// The bytes of one decoded element.
    byte_stride: usize,
    /// The number of elements.
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

/// The codec of a view.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

/// The lossy encoding that attributes were given before they were compressed.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl CompressedView {
    /// Reads the JSON of a buffer view. It is `None` if the view is not compressed.
    pub(super) fn of(view: &Value) -> ReadResult<Option<Self>> {
        let parsed = extension(view).map(Self::deserialize).transpose();
        parsed.map_err(|error| format!("has invalid meshopt compression: {error}"))
    }

    /// The bytes that the view has once it is decoded.
    pub(super) fn decoded_length(&self) -> usize {
        self.count.saturating_mul(self.byte_stride)
    }

    /// Decodes the view's compressed `bytes`.
    pub(super) fn decode(&self, bytes: &[u8]) -> ReadResult<Vec<u8>> {
        // meshoptimizer aborts on a stride or a count that its codec lacks, so only valid ones reach it.
        let count = self.count;
        let has_whole_triangles = count.is_multiple_of(3);
        let decoded = match (self.mode, self.byte_stride) {
            (Mode::Attributes, _) => self.decode_attributes(bytes),
            (Mode::Triangles, 2) if has_whole_triangles => {
                as_bytes(meshopt::decode_index_buffer::<u16>(bytes, count))
            }
            (Mode::Triangles, 4) if has_whole_triangles => {
                as_bytes(meshopt::decode_index_buffer::<u32>(bytes, count))
            }
            (Mode::Indices, 2) => as_bytes(meshopt::decode_index_sequence::<u16>(bytes, count)),
            (Mode::Indices, 4) => as_bytes(meshopt::decode_index_sequence::<u32>(bytes, count)),
            _ => None,
        };
        decoded.ok_or_else(|| "has damaged meshopt compression".into())
    }

    fn decode_attributes(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        let mut words = decode_words(bytes, self.count, self.byte_stride)?;
        match (self.filter, self.byte_stride) {
            (Filter::None, _) => {}
            (Filter::Octahedral, 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
            (Filter::Octahedral, 8) => {
                meshopt::decode_filter_oct::<i16>(cast_slice_mut(&mut words))
            }
            (Filter::Quaternion, 8) => meshopt::decode_filter_quat(cast_slice_mut(&mut words)),
            (Filter::Exponential, _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(&mut words)),
            (Filter::Color, 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(&mut words)),
            (Filter::Color, 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(&mut words)),
            _ => return None,
        }
        Some(cast_slice(&words).to_vec())
    }
}

fn as_bytes<Index: bytemuck::Pod>(indices: meshopt::Result<Vec<Index>>) -> Option<Vec<u8>> {
    Some(cast_slice(&indices.ok()?).to_vec())
}

/// An element of `WORDS` times four bytes. The `meshopt` crate takes a stride from the size of a type.
#[derive(Clone)]
#[repr(transparent)]
struct Element<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Element<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

fn decode_elements<const WORDS: usize>(bytes: &[u8], count: usize) -> Option<Vec<u32>> {
    let elements = meshopt::decode_vertex_buffer::<Element<WORDS>>(bytes, count).ok()?;
    Some(elements.into_iter().flat_map(|element| element.0).collect())
}

/// Decodes `count` elements to 32-bit words. The `stride` is a multiple of 4 bytes, up to 256.
fn decode_words(bytes: &[u8], count: usize, stride: usize) -> Option<Vec<u32>> {
    macro_rules! decode_with_matching_size {
        ($($words:literal)*) => {
            $(if stride == 4 * $words {
                return decode_elements::<$words>(bytes, count);
            })*
        };
    }
    decode_with_matching_size!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    );
    None
}
