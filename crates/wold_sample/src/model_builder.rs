//! Gathers shapes into a model whose material slots have names.

use glam::Vec3;
use wold_mesh::tools::{EncodedImage, Scene, write_glb};
use wold_mesh::{Geometry, Material, MeshPrimitive, Node, TextureMap, TextureSlot};

use crate::shape::Shape;
use crate::surfaces::Surface;

/// A glTF scene under construction. Parts go into the newest node.
pub(crate) struct ModelBuilder {
    scene: Scene,
}

/// An opaque material that is not a metal, of a linear colour.
pub(crate) fn dielectric(color: [f32; 3], roughness: f32) -> Material {
    let base_color = Vec3::from(color).extend(1.0).into();
    Material { base_color, metallic: 0.0, roughness, ..Material::default() }
}

impl ModelBuilder {
    /// A model with one node, at the origin.
    pub(crate) fn new(name: &str) -> Self {
        let mut model = Self { scene: Scene::default() };
        model.start_node(name, None, Vec3::ZERO);
        model
    }

    /// Starts a node, which takes the parts that follow, and gives its index.
    pub(crate) fn start_node(&mut self, name: &str, parent: Option<usize>, origin: Vec3) -> usize {
        let mut node = Node { parent, ..Node::new(name.to_owned()) };
        node.transform.2 = origin;
        self.scene.model.nodes.push(node);
        self.scene.model.nodes.len() - 1
    }

    /// Gives `material` an embedded PNG as its colour.
    pub(crate) fn textured(&mut self, material: Material, name: &str, png: Vec<u8>) -> Material {
        let map = TextureMap::new(TextureSlot::BaseColor, self.scene.images.len());
        self.scene.images.push(EncodedImage { uri: None, name: name.to_owned(), bytes: png });
        Material { maps: vec![map], ..material }
    }

    /// A material that embeds one of the village's textures.
    pub(crate) fn surface(&mut self, surface: Surface) -> Material {
        let [png, _] = surface.paint(256, 0);
        self.textured(dielectric([1.0; 3], 0.85), &surface.name(), png)
    }

    /// Adds shapes as one primitive, in the material slot that is called `slot`.
    pub(crate) fn add(
        &mut self,
        slot: &str,
        material: Material,
        shapes: impl IntoIterator<Item = Shape>,
    ) {
        self.add_geometry(slot, material, Shape::from_iter(shapes).geometry());
    }

    /// Adds one primitive. A slot that is named again keeps its first material.
    pub(crate) fn add_geometry(&mut self, slot: &str, material: Material, geometry: Geometry) {
        let Scene { model, materials, geometries, .. } = &mut self.scene;
        let material = materials.iter().position(|(name, _)| name == slot).unwrap_or_else(|| {
            materials.push((slot.to_owned(), material));
            materials.len() - 1
        });
        let node = model.nodes.last_mut().expect("a model starts with a node");
        node.parts.push(MeshPrimitive { geometry: geometries.len(), material });
        geometries.push(geometry);
    }

    pub(crate) fn into_glb(self) -> Vec<u8> {
        write_glb(&self.scene)
    }
}
