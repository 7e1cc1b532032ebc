//! The bytes of a model's buffer views.

use std::collections::BTreeMap;

use gltf::buffer::View;
use serde_json::Value;

use super::ReadResult;
use super::meshopt_views::CompressedView;

/// The most bytes that all of a model's compressed views may decode to.
const MAX_DECODED_BYTES: usize = 1 << 30;

/// A model's buffers, with the views that were compressed decoded.
#[derive(Default)]
pub(super) struct Buffers {
    stored: Vec<Vec<u8>>,
    /// By the index of the view.
    decoded_views: BTreeMap<usize, Vec<u8>>,
}

impl Buffers {
    /// Takes the bytes of each of the document's buffers, and decodes the compressed views in them.
    pub(super) fn new(json: &Value, stored: Vec<Vec<u8>>) -> ReadResult<Self> {
        let mut buffers = Self { stored, decoded_views: BTreeMap::new() };
        let mut total_bytes: usize = 0;
        for (index, view) in json["bufferViews"].as_array().into_iter().flatten().enumerate() {
            let in_view = |problem: String| format!("buffer view {index} {problem}");
            let Some(compressed) = CompressedView::of(view).map_err(in_view)? else { continue };
            total_bytes = total_bytes.saturating_add(compressed.decoded_length());
            if total_bytes > MAX_DECODED_BYTES {
                return Err("its compressed data is past the limit of 1 GiB once decoded".into());
            }
            let bytes =
                buffers.slice(compressed.buffer, compressed.byte_offset, compressed.byte_length)?;
            let decoded = compressed.decode(bytes).map_err(in_view)?;
            buffers.decoded_views.insert(index, decoded);
        }
        Ok(buffers)
    }

    /// The bytes that a buffer view covers.
    pub(super) fn view(&self, view: &View) -> ReadResult<&[u8]> {
        match self.decoded_views.get(&view.index()) {
            Some(decoded) => Ok(decoded),
            None => self.slice(view.buffer().index(), view.offset(), view.length()),
        }
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> ReadResult<&[u8]> {
        let rest = self.stored.get(buffer).and_then(|bytes| bytes.get(offset..));
        rest.and_then(|rest| rest.get(..length))
            .ok_or_else(|| format!("buffer {buffer} is cut off"))
    }
}
