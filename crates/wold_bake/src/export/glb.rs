//! A region with its ground, water, objects and trees, as one `.glb`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{DVec2, DVec3, Mat4, Vec3, Vec3Swizzles};
use wold_baked::{Area, BakedWorld};
use wold_core::{ContentId, Error, Placement, Raster, Rect, Result, replace_file};
use wold_format::{
    Catalogue, FileKind, GeometryFile, MaterialFile, ModelFile, Resource, ResourceKind,
};
use wold_mesh::tools::{EncodedImage, Scene, write_glb};
use wold_mesh::{
    Alpha, Bitmap, Geometry, Material, MeshPrimitive, Node, Sampler, TextureMap, TextureSlot,
    Topology, to_srgb,
};
use wold_vegetation::species::{Species, SpeciesMesh};

use super::{SectorSurface, split_by_sector, textures};

/// Cells along the side of the largest square region, which is about 230 MB of ground.
const MAX_SIDE_CELLS: usize = 2048;
const MAX_CELLS: usize = MAX_SIDE_CELLS * MAX_SIDE_CELLS;
/// The metres by which the ground may stray from a stamp's shape.
const TOLERANCE: f64 = 0.05;
/// The linear colour and the opacity of water.
const WATER_COLOR: [f32; 4] = [0.02, 0.12, 0.14, 0.75];
/// The index of the node that holds all others.
const ROOT_NODE: usize = 0;

/// Writes what lies over `samples`, at the world's own coordinates. Copies of a model or a tree share their meshes.
pub fn export_glb(world: &BakedWorld, samples: Rect, file: &Path) -> Result<()> {
    let grid = &world.manifest().grid;
    let catalogue = world.catalogue()?;
    let cells = (samples.width() - 1) * (samples.height() - 1);
    if !(1..=MAX_CELLS).contains(&cells) {
        return Err(Error::new(
            file,
            format!("a .glb holds 1 to {MAX_CELLS} cells of ground, and this region has {cells}"),
            format!("give a --region of up to {} m a side", MAX_SIDE_CELLS as f64 * grid.spacing),
        ));
    }
    let area = Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
    let mut builder = SceneBuilder::new(world, &catalogue, DVec3::new(area.low.x, 0.0, area.low.y));
    builder.add_ground(samples, area)?;
    builder.add_water(area);
    builder.add_objects(area)?;
    builder.add_vegetation(area)?;
    if let Some(error) = world.take_faults().pop() {
        return Err(error);
    }
    replace_file(file, &write_glb(&builder.scene))
}

/// Gathers parts of a baked world into a glTF scene.
struct SceneBuilder<'a> {
    world: &'a BakedWorld,
    catalogue: &'a Catalogue,
    /// Everything counts from here, so that it keeps its precision far from 0,0.
    origin: DVec3,
    scene: Scene,
    /// The index in the scene of each geometry, material and image, by the id of its baked file.
    indices: BTreeMap<ContentId, usize>,
    /// The nodes of each model that has been read, with their parts in the scene.
    models: BTreeMap<ContentId, Vec<Node>>,
}

/// A vegetation layer's species, and what of it is in the scene.
struct ExportedSpecies<'a> {
    name: &'a str,
    species: Species,
    /// The parts of each variant, by its index.
    variants: BTreeMap<usize, Vec<MeshPrimitive>>,
    /// The index in the scene of the material for each of the species' textures.
    materials: BTreeMap<u8, usize>,
}

/// Appends an item to a list, and returns its index there.
fn push_and_index<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

/// A material that is no metal, and has the scene's image with an index as its colour.
fn textured_material(image: usize) -> Material {
    let map = TextureMap {
        slot: TextureSlot::BaseColor,
        image,
        uses_second_uv: false,
        sampler: Sampler::default(),
    };
    Material { metallic: 0.0, maps: vec![map], ..Material::default() }
}

impl<'a> SceneBuilder<'a> {
    /// A scene with only its root node, which stands at `origin`.
    fn new(world: &'a BakedWorld, catalogue: &'a Catalogue, origin: DVec3) -> Self {
        let mut root = Node::new("region".into());
        let (_, _, translation) = &mut root.transform;
        *translation = origin.as_vec3();
        let mut scene = Scene::default();
        scene.model.nodes.push(root);
        Self { world, catalogue, origin, scene, indices: BTreeMap::new(), models: BTreeMap::new() }
    }

    /// Adds a node at a placement relative to its parent, and returns its index.
    fn add_node(
        &mut self,
        name: &str,
        parent: usize,
        placement: Placement,
        parts: Vec<MeshPrimitive>,
    ) -> usize {
        let transform =
            (placement.scale, placement.rotation.normalize(), placement.position.as_vec3());
        let node = Node { parent: Some(parent), transform, parts, ..Node::new(name.into()) };
        push_and_index(&mut self.scene.model.nodes, node)
    }

    /// A placement in the world, relative to the root node.
    fn relative_to_root(&self, placement: Placement) -> Placement {
        Placement { position: placement.position - self.origin, ..placement }
    }

    /// Adds a picture as a PNG, and returns its index.
    fn add_image(&mut self, name: &str, bitmap: &Bitmap) -> usize {
        let image = EncodedImage { uri: None, name: name.into(), bytes: bitmap.to_png() };
        push_and_index(&mut self.scene.images, image)
    }

    /// Adds the ground with its stamps, coloured by one texel for each sample.
    fn add_ground(&mut self, samples: Rect, area: Area) -> Result<()> {
        let terrain = self.world.terrain();
        let mesh = terrain.triangles(area, TOLERANCE, self.origin);
        if mesh.indices.is_empty() {
            return Ok(());
        }
        let image = self.add_image("ground", &self.ground_colors(samples)?);

        let spacing = self.world.manifest().grid.spacing;
        let texels = DVec2::new(samples.width() as f64, samples.height() as f64);
        let uv = |at: &Vec3| ((at.xz().as_dvec2() / spacing + 0.5) / texels).as_vec2().into();
        let normal = |at: &Vec3| {
            terrain.normal(at.xz().as_dvec2() + area.low).unwrap_or(Vec3::Y).normalize().into()
        };
        let geometry = Geometry {
            indices: mesh.indices.into_flattened(),
            normals: mesh.positions.iter().map(normal).collect(),
            uvs: [mesh.positions.iter().map(uv).collect(), Vec::new()],
            positions: mesh.positions.into_iter().map(Vec3::into).collect(),
            ..Geometry::default()
        };
        let material = ("ground".into(), textured_material(image));
        let part = MeshPrimitive {
            geometry: push_and_index(&mut self.scene.geometries, geometry),
            material: push_and_index(&mut self.scene.materials, material),
        };
        self.add_node("ground", ROOT_NODE, Placement::at(DVec3::ZERO), vec![part]);
        Ok(())
    }

    /// Adds the surfaces of the rivers, the lakes and the sea in `area`, as one mesh.
    fn add_water(&mut self, area: Area) {
        let mut triangles: Vec<[DVec3; 3]> = Vec::new();
        for sheet in self.world.water_sheets(area) {
            triangles.extend(sheet.triangles_in(area));
        }
        let manifest = self.world.manifest();
        let [lowest_ground, _] = manifest.height_range;
        if let Some(level) = manifest.sky.sea_level.filter(|&level| level > lowest_ground) {
            let [west, north] = area.low.into();
            let [east, south] = area.high.into();
            let at = |x: f64, z: f64| DVec3::new(x, level.into(), z);
            triangles.push([at(west, north), at(west, south), at(east, north)]);
            triangles.push([at(east, north), at(west, south), at(east, south)]);
        }
        if triangles.is_empty() {
            return;
        }

        let corners = triangles.into_flattened();
        let geometry = Geometry {
            indices: (0..corners.len() as u32).collect(),
            normals: vec![Vec3::Y.into(); corners.len()],
            positions: corners
                .into_iter()
                .map(|corner| (corner - self.origin).as_vec3().into())
                .collect(),
            ..Geometry::default()
        };
        let material = Material {
            base_color: WATER_COLOR,
            alpha: Alpha::Blend,
            metallic: 0.0,
            roughness: 0.05,
            ..Material::default()
        };
        let part = MeshPrimitive {
            geometry: push_and_index(&mut self.scene.geometries, geometry),
            material: push_and_index(&mut self.scene.materials, ("water".into(), material)),
        };
        self.add_node("water", ROOT_NODE, Placement::at(DVec3::ZERO), vec![part]);
    }

    /// The ground's sRGB colour at each of `samples`.
    fn ground_colors(&self, samples: Rect) -> Result<Bitmap> {
        let mut colors = Raster::filled(samples, [0; 4]);
        for part in split_by_sector(samples) {
            let surface = SectorSurface::at(self.world, part.first)?;
            let color = |sample| surface.color(sample).extend(1.0).to_array().map(to_srgb);
            colors.paste(&Raster::from_fn(part, color));
        }
        Ok(Bitmap { size: [samples.width(), samples.height()], pixels: colors.into_values() })
    }

    /// Adds a node for each object in `area`, with its models beneath it.
    fn add_objects(&mut self, area: Area) -> Result<()> {
        let catalogue = self.catalogue;
        for (id, name, placement) in self.world.objects(catalogue, area)? {
            let stem =
                Path::new(&name).file_stem().map_or("place".into(), |stem| stem.to_string_lossy());
            let placement = self.relative_to_root(placement);
            let node = self.add_node(&format!("{stem}.{id}"), ROOT_NODE, placement, Vec::new());

            let Some(index) = catalogue.blueprint(&name) else { continue };
            let blueprint = &catalogue.blueprints[index];
            if let Some(mesh) = blueprint.mesh {
                self.add_model_copy(mesh, node)?;
            }
            for part in &blueprint.parts {
                if let Some(mesh) = part.mesh {
                    let part_node = self.add_node("part", node, part.placement, Vec::new());
                    self.add_model_copy(mesh, part_node)?;
                }
            }
        }
        Ok(())
    }

    /// Adds a copy of a model's nodes beneath the node `parent`.
    fn add_model_copy(&mut self, model: ContentId, parent: usize) -> Result<()> {
        if !self.models.contains_key(&model) {
            let nodes = self.read_model(model)?;
            self.models.insert(model, nodes);
        }
        let first = self.scene.model.nodes.len();
        for node in &self.models[&model] {
            let parent = node.parent.map_or(parent, |within_model| first + within_model);
            self.scene.model.nodes.push(Node { parent: Some(parent), ..node.clone() });
        }
        Ok(())
    }

    /// Reads a model's nodes, and adds the geometry and materials of its finest level to the scene.
    fn read_model(&mut self, id: ContentId) -> Result<Vec<Node>> {
        let ModelFile { mut model, geometries, materials, slots, levels, .. } =
            self.world.read(id)?;
        let model_from_nodes = model.model_from_nodes();
        let mut posed_meshes = Vec::new();
        for (index, node) in model.nodes.iter_mut().enumerate() {
            let baked_parts = std::mem::take(&mut node.parts);
            if matches!(levels.get(index), Some(Some(1..))) {
                continue;
            }
            let skin =
                node.skin.take().map(|skin| model.skins[skin].joint_matrices(&model_from_nodes));
            let mut parts = Vec::new();
            for part in baked_parts {
                if let Some(geometry) =
                    self.geometry_index(geometries[part.geometry], skin.as_deref())?
                {
                    let material =
                        self.material_index(materials[part.material], &slots[part.material])?;
                    parts.push(MeshPrimitive { geometry, material });
                }
            }
            if skin.is_some() {
                // The file gets no skins, so the mesh is posed by its joints, in the model's own space.
                posed_meshes.push(Node { parts, ..Node::new(node.name.clone()) });
            } else {
                node.parts = parts;
            }
        }
        model.nodes.extend(posed_meshes);
        Ok(model.nodes)
    }

    /// The scene's index for the finest level of some geometry, which is added if need be. Lines and points have none.
    ///
    /// Given the matrices of a skin's joints, it adds a copy in that pose.
    fn geometry_index(
        &mut self,
        id: ContentId,
        joint_matrices: Option<&[Mat4]>,
    ) -> Result<Option<usize>> {
        if let Some(&index) = self.indices.get(&id).filter(|_| joint_matrices.is_none()) {
            return Ok(Some(index));
        }
        let GeometryFile(levels) = self.world.read(id)?;
        let Some(finest) = levels.into_iter().next() else { return Ok(None) };
        if finest.shape.topology != Topology::Triangles {
            return Ok(None);
        }
        let mut geometry = Geometry { morphs: Vec::new(), ..finest.shape };
        let index = self.scene.geometries.len();
        if let Some(matrices) = joint_matrices {
            geometry.apply_skin(matrices);
        } else {
            self.indices.insert(id, index);
        }
        self.scene.geometries.push(geometry);
        Ok(Some(index))
    }

    /// The scene's index for a material, which is added with its textures if need be.
    fn material_index(&mut self, id: ContentId, name: &str) -> Result<usize> {
        if let Some(&index) = self.indices.get(&id) {
            return Ok(index);
        }
        let MaterialFile { mut material, textures } = self.world.read(id)?;
        for map in &mut material.maps {
            let (texture, _fallback) = &textures[map.image];
            map.image = self.image_index(*texture)?;
        }
        let index = push_and_index(&mut self.scene.materials, (name.into(), material));
        self.indices.insert(id, index);
        Ok(index)
    }

    /// The scene's index for the image of a texture's resource, which is decompressed and added if need be.
    fn image_index(&mut self, texture: ContentId) -> Result<usize> {
        let resource = self.catalogue.resources.get(&texture);
        let id = match resource {
            Some(Resource { kind: ResourceKind::Texture { file, .. }, .. }) => *file,
            _ => texture,
        };
        if let Some(&index) = self.indices.get(&id) {
            return Ok(index);
        }
        let (file, bytes) = self.world.bytes(&FileKind::Image.path(id))?;
        let name = resource.map_or("", |resource| &resource.name);
        let index = self.add_image(name, &textures::decompress(&bytes, &file)?);
        self.indices.insert(id, index);
        Ok(index)
    }

    /// Adds a node for each vegetation layer that has instances in `area`, with one beneath it for each of those.
    fn add_vegetation(&mut self, area: Area) -> Result<()> {
        let all_instances = self.world.vegetation(area)?;
        for layer in self.world.vegetation_layers()? {
            let instances: Vec<_> =
                all_instances.iter().filter(|instance| instance.layer == layer.name).collect();
            if instances.is_empty() {
                continue;
            }
            let mut species = ExportedSpecies {
                name: &layer.name,
                species: self.world.read(layer.species)?,
                variants: BTreeMap::new(),
                materials: BTreeMap::new(),
            };
            let group =
                self.add_node(&layer.name, ROOT_NODE, Placement::at(DVec3::ZERO), Vec::new());
            for instance in instances {
                let parts = self.variant_parts(&mut species, instance.variant);
                let placement = self.relative_to_root(instance.placement);
                self.add_node(&instance.id.to_string(), group, placement, parts);
            }
        }
        Ok(())
    }

    /// A part for each texture of a variant's finest mesh. They are added to the scene if need be.
    fn variant_parts(
        &mut self,
        exported: &mut ExportedSpecies,
        variant: usize,
    ) -> Vec<MeshPrimitive> {
        if let Some(parts) = exported.variants.get(&variant) {
            return parts.clone();
        }
        let ExportedSpecies { name, species, variants, materials } = exported;
        let mut parts = Vec::new();
        for (texture, geometry) in split_by_texture(&species.variants[variant][0]) {
            let material = *materials.entry(texture).or_insert_with(|| {
                let image = self.add_image(name, species.textures[usize::from(texture)].bitmap());
                let material = Material {
                    alpha: Alpha::Mask(0.5),
                    is_double_sided: true,
                    ..textured_material(image)
                };
                push_and_index(&mut self.scene.materials, ((*name).to_owned(), material))
            });
            let geometry = push_and_index(&mut self.scene.geometries, geometry);
            parts.push(MeshPrimitive { geometry, material });
        }
        variants.insert(variant, parts.clone());
        parts
    }
}

/// Cuts a plant's mesh into one geometry for each of its colour textures.
fn split_by_texture(mesh: &SpeciesMesh) -> Vec<(u8, Geometry)> {
    let mut indices_by_texture: BTreeMap<u8, Vec<u32>> = BTreeMap::new();
    for triangle in mesh.indices.chunks(3) {
        let [_, _, texture, _] = mesh.vertices[triangle[0] as usize].wind_and_textures;
        indices_by_texture.entry(texture).or_default().extend(triangle);
    }
    let vertices = || mesh.vertices.iter();
    let all_vertices = Geometry {
        positions: vertices().map(|vertex| vertex.position).collect(),
        normals: vertices()
            .map(|vertex| vertex.unit_normal().normalize_or(Vec3::Y).into())
            .collect(),
        uvs: [vertices().map(|vertex| vertex.uv).collect(), Vec::new()],
        colors: vertices().map(|vertex| vertex.tint().min(Vec3::ONE).extend(1.0).into()).collect(),
        ..Geometry::default()
    };

    let mut geometries = Vec::new();
    for (texture, indices) in indices_by_texture {
        // Each geometry keeps only the vertices that it uses, in their old order.
        let used: Vec<u32> = BTreeSet::from_iter(indices.iter().copied()).into_iter().collect();
        let renumbered = |index: &u32| used.partition_point(|other| other < index) as u32;
        let indices = indices.iter().map(renumbered).collect();
        geometries.push((texture, all_vertices.gather(&used, indices)));
    }
    geometries
}
