//! A glTF file of one quad, as JSON that a test may change.

use std::io::Cursor;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::{ImageFormat, Rgba, RgbaImage};
use serde_json::{Value, json};
use wold_mesh::tools::{GltfFile, Scene};

pub const UVS: [[f32; 2]; 4] = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];

pub struct Quad(pub Value);

impl Quad {
    /// A square metre that faces +z, with one node, one mesh and one material.
    pub fn new() -> Self {
        let mut quad = Self(json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "name": "quad", "mesh": 0 }],
            "materials": [{ "name": "paint" }],
            "buffers": [], "bufferViews": [], "accessors": [], "images": [], "textures": [],
        }));
        let corners = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [1.0, 1.0, 0.0], [0.0, 1.0, 0.0]];
        let attributes = json!({
            "POSITION": quad.accessor(&corners),
            "NORMAL": quad.accessor(&[[0.0, 0.0, 1.0]; 4]),
            "TEXCOORD_0": quad.accessor(&UVS),
        });
        let triangle_fan = 6;
        let primitive = json!({ "attributes": attributes, "mode": triangle_fan, "material": 0 });
        quad.0["meshes"] = json!([{ "primitives": [primitive] }]);
        quad
    }

    /// Appends an item to one of the document's lists, and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.0[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    /// Adds an accessor of floats, and returns its index.
    pub fn accessor<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize {
        let bytes: &[u8] = bytemuck::cast_slice(elements.as_flattened());
        let buffer =
            self.push("buffers", json!({ "byteLength": bytes.len(), "uri": data_uri(bytes) }));
        let view = self.push("bufferViews", json!({ "buffer": buffer, "byteLength": bytes.len() }));
        let shape = if N == 1 { "SCALAR".into() } else { format!("VEC{N}") };
        let accessor = json!({ "bufferView": view, "componentType": 5126, "count": elements.len(), "type": shape });
        self.push("accessors", accessor)
    }

    /// Adds an image of one colour, and returns its index.
    pub fn image(&mut self, color: [u8; 4], format: ImageFormat) -> usize {
        let mut bytes = Cursor::new(Vec::new());
        RgbaImage::from_pixel(4, 4, Rgba(color)).write_to(&mut bytes, format).unwrap();
        self.push("images", json!({ "uri": data_uri(bytes.get_ref()) }))
    }

    /// Adds a texture of one colour, and returns its index.
    pub fn texture(&mut self, color: [u8; 4]) -> usize {
        let image = self.image(color, ImageFormat::Png);
        self.push("textures", json!({ "source": image }))
    }

    pub fn primitive(&mut self) -> &mut Value {
        &mut self.0["meshes"][0]["primitives"][0]
    }

    pub fn try_read(&self) -> wold_core::Result<Scene> {
        GltfFile::from_bytes(self.0.to_string().as_bytes(), Path::new("quad.gltf"))?.read()
    }

    #[track_caller]
    pub fn read(&self) -> Scene {
        self.try_read().unwrap_or_else(|error| panic!("{error}"))
    }
}

fn data_uri(bytes: &[u8]) -> String {
    format!("data:application/octet-stream;base64,{}", STANDARD.encode(bytes))
}
