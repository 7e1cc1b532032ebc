//! A region with its ground, objects and trees, as one `.glb`.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_baked::{Area, BakedWorld};
use wold_core::{ContentId, Error, Placement, Raster, Rect, Result, replace_file};
use wold_format::{Catalogue, GeometryFile, Kind, MaterialFile, ModelFile, ResourceKind};
use wold_mesh::tools::{Picture, Scene, write_glb};
use wold_mesh::{Alpha, Bitmap, Geometry, Map, Material, Node, Part, Slot, Topology};
use wold_vegetation::species::Species;

use super::Sector;

/// About 230 MB of ground.
const MAX_CELLS: usize = 2048 * 2048;
/// The metres by which the ground may stray from a stamp's shape.
const TOLERANCE: f64 = 0.05;

struct Builder<'a> {
    world: &'a BakedWorld,
    catalogue: &'a Catalogue,
    /// Everything counts from here, so that it keeps its precision far from 0,0.
    origin: DVec3,
    scene: Scene,
    /// The index of each geometry, material and image that is in the scene.
    indices: BTreeMap<ContentId, usize>,
    models: BTreeMap<ContentId, Vec<Node>>,
}

/// Writes what lies over `samples`, at the world's own coordinates. Copies of a model or a tree share their meshes.
pub fn export_glb(world: &BakedWorld, samples: Rect, file: &Path) -> Result<()> {
    let (grid, catalogue) = (&world.manifest().grid, world.catalogue()?);
    let cells = (samples.width() - 1) * (samples.height() - 1);
    if !(1..=MAX_CELLS).contains(&cells) {
        return Err(Error::new(
            file,
            format!("a .glb holds 1 to {MAX_CELLS} cells of ground, and this region has {cells}"),
            format!("give a --region of up to {} m a side", 2048.0 * grid.spacing),
        ));
    }
    let area = Area::new(grid.position(samples.first).into(), grid.position(samples.last).into());
    let origin = DVec3::new(area.low.x, 0.0, area.low.y);
    let mut builder = Builder {
        world,
        catalogue: &catalogue,
        origin,
        scene: Scene::default(),
        indices: BTreeMap::new(),
        models: BTreeMap::new(),
    };
    builder.scene.model.nodes.push(Node::new("region".into()));
    builder.scene.model.nodes[0].transform.2 = origin.as_vec3();
    builder.ground(samples, area)?;
    builder.objects(area)?;
    builder.vegetation(area)?;
    world.take_faults().pop().map_or(Ok(()), Err)?;
    replace_file(file, &write_glb(&builder.scene))
}

fn added<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

fn map(slot: Slot, image: usize) -> Map {
    Map { slot, image, uses_second_uv: false, sampler: Default::default() }
}

impl Builder<'_> {
    fn node(&mut self, name: &str, parent: usize, placement: Placement, parts: Vec<Part>) -> usize {
        let transform =
            (placement.scale, placement.rotation.normalize(), placement.position.as_vec3());
        added(
            &mut self.scene.model.nodes,
            Node { parent: Some(parent), transform, parts, ..Node::new(name.into()) },
        )
    }

    fn local(&self, placement: Placement) -> Placement {
        Placement { position: placement.position - self.origin, ..placement }
    }

    fn image(&mut self, name: &str, picture: &Bitmap) -> usize {
        added(
            &mut self.scene.images,
            Picture { uri: None, name: name.into(), bytes: picture.to_png() },
        )
    }

    fn ground(&mut self, samples: Rect, area: Area) -> Result<()> {
        let (terrain, mut colors) = (self.world.terrain(), Raster::filled(samples, [0; 4]));
        let mesh = terrain.triangles(area, TOLERANCE, self.origin);
        if mesh.indices.is_empty() {
            return Ok(());
        }
        for part in samples
            .sectors()
            .points()
            .filter_map(|sector| Rect::of_sector(sector).intersection(&samples))
        {
            let sector = Sector::at(self.world, part.first)?;
            colors.paste(&Raster::from_fn(part, |at| {
                sector.color(at).extend(1.0).to_array().map(wold_mesh::to_srgb)
            }));
        }
        let (size, spacing) =
            ([samples.width(), samples.height()], self.world.manifest().grid.spacing);
        let image = self.image("ground", &Bitmap { size, pixels: colors.into_values() });
        let uv = |at: &Vec3| {
            ((at.xz().as_dvec2() / spacing + 0.5) / DVec2::new(size[0] as f64, size[1] as f64))
                .as_vec2()
                .into()
        };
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
        let material = Material {
            metallic: 0.0,
            maps: vec![map(Slot::BaseColor, image)],
            ..Material::default()
        };
        let part = Part {
            geometry: added(&mut self.scene.geometries, geometry),
            material: added(&mut self.scene.materials, ("ground".into(), material)),
        };
        self.node("ground", 0, Placement::at(DVec3::ZERO), vec![part]);
        Ok(())
    }

    fn objects(&mut self, area: Area) -> Result<()> {
        let catalogue = self.catalogue;
        for (id, name, placement) in self.world.objects(catalogue, area)? {
            let kind =
                Path::new(&name).file_stem().map_or("place".into(), |stem| stem.to_string_lossy());
            let root = self.node(&format!("{kind}.{id}"), 0, self.local(placement), Vec::new());
            let Some(blueprint) =
                catalogue.blueprint(&name).map(|index| &catalogue.blueprints[index])
            else {
                continue;
            };
            blueprint.mesh.map(|mesh| self.copy(mesh, root)).transpose()?;
            for (mesh, placement) in
                blueprint.parts.iter().filter_map(|part| Some((part.mesh?, part.placement)))
            {
                let part = self.node("part", root, placement, Vec::new());
                self.copy(mesh, part)?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, model: ContentId, parent: usize) -> Result<()> {
        if !self.models.contains_key(&model) {
            let ModelFile { model: mut read, geometries, materials, slots } =
                self.world.read(model)?;
            for node in &mut read.nodes {
                for part in std::mem::take(&mut node.parts) {
                    if let Some(geometry) = self.geometry(geometries[part.geometry])? {
                        node.parts.push(Part {
                            geometry,
                            material: self
                                .material(materials[part.material], &slots[part.material])?,
                        });
                    }
                }
            }
            self.models.insert(model, read.nodes);
        }
        let first = self.scene.model.nodes.len();
        self.scene.model.nodes.extend(self.models[&model].iter().map(|node| Node {
            parent: Some(node.parent.map_or(parent, |own| first + own)),
            ..node.clone()
        }));
        Ok(())
    }

    /// Lines and points are left out.
    fn geometry(&mut self, id: ContentId) -> Result<Option<usize>> {
        if !self.indices.contains_key(&id) {
            let GeometryFile(levels) = self.world.read(id)?;
            let Some(finest) = levels
                .into_iter()
                .next()
                .filter(|level| level.shape.topology == Topology::Triangles)
            else {
                return Ok(None);
            };
            self.indices.insert(
                id,
                added(&mut self.scene.geometries, Geometry { morphs: Vec::new(), ..finest.shape }),
            );
        }
        Ok(Some(self.indices[&id]))
    }

    fn material(&mut self, id: ContentId, name: &str) -> Result<usize> {
        if !self.indices.contains_key(&id) {
            let MaterialFile { mut material, textures } = self.world.read(id)?;
            for map in &mut material.maps {
                map.image = self.texture(textures[map.image].0)?;
            }
            self.indices.insert(id, added(&mut self.scene.materials, (name.into(), material)));
        }
        Ok(self.indices[&id])
    }

    fn texture(&mut self, id: ContentId) -> Result<usize> {
        let resource = self.catalogue.resources.get(&id);
        let id = if let Some(ResourceKind::Texture { file, .. }) =
            resource.map(|resource| &resource.kind)
        {
            *file
        } else {
            id
        };
        if !self.indices.contains_key(&id) {
            let (file, bytes) = self.world.bytes(&Kind::Image.path(id))?;
            let image = self.image(
                resource.map_or("", |resource| &resource.name),
                &super::textures::decompress(&bytes, &file)?,
            );
            self.indices.insert(id, image);
        }
        Ok(self.indices[&id])
    }

    fn vegetation(&mut self, area: Area) -> Result<()> {
        let standing = self.world.vegetation(area)?;
        for layer in self
            .world
            .layers()?
            .iter()
            .filter(|layer| standing.iter().any(|one| one.layer == layer.name))
        {
            let (species, mut shapes, mut wears): (Species, _, _) =
                (self.world.read(layer.species)?, BTreeMap::new(), BTreeMap::new());
            let group = self.node(&layer.name, 0, Placement::at(DVec3::ZERO), Vec::new());
            for one in standing.iter().filter(|one| one.layer == layer.name) {
                let parts = shapes
                    .entry(one.variant)
                    .or_insert_with(|| self.plant(&layer.name, &species, one.variant, &mut wears))
                    .clone();
                self.node(&one.id.to_string(), group, self.local(one.placement), parts);
            }
        }
        Ok(())
    }

    /// A part for each texture of a variant's finest mesh. `wears` has the material of each texture so far.
    fn plant(
        &mut self,
        name: &str,
        species: &Species,
        variant: usize,
        wears: &mut BTreeMap<u8, usize>,
    ) -> Vec<Part> {
        let (mesh, mut by_texture) =
            (&species.variants[variant][0], BTreeMap::<u8, Vec<u32>>::new());
        for triangle in mesh.indices.chunks(3) {
            by_texture
                .entry(mesh.vertices[triangle[0] as usize].wind_and_textures[2])
                .or_default()
                .extend(triangle);
        }
        let vertices = || mesh.vertices.iter();
        let whole = Geometry {
            positions: vertices().map(|vertex| vertex.position).collect(),
            normals: vertices()
                .map(|vertex| vertex.unit_normal().normalize_or(Vec3::Y).into())
                .collect(),
            uvs: [vertices().map(|vertex| vertex.uv).collect(), Vec::new()],
            colors: vertices()
                .map(|vertex| vertex.tint().min(Vec3::ONE).extend(1.0).into())
                .collect(),
            ..Geometry::default()
        };
        by_texture
            .into_iter()
            .map(|(texture, indices)| {
                let used =
                    Vec::from_iter(std::collections::BTreeSet::from_iter(indices.iter().copied()));
                let indices = indices
                    .iter()
                    .map(|index| used.partition_point(|other| other < index) as u32)
                    .collect();
                let material = *wears.entry(texture).or_insert_with(|| {
                    let maps = vec![map(
                        Slot::BaseColor,
                        self.image(name, species.textures[usize::from(texture)].bitmap()),
                    )];
                    added(
                        &mut self.scene.materials,
                        (
                            name.into(),
                            Material {
                                metallic: 0.0,
                                alpha: Alpha::Mask(0.5),
                                is_double_sided: true,
                                maps,
                                ..Material::default()
                            },
                        ),
                    )
                });
                Part {
                    geometry: added(&mut self.scene.geometries, whole.gather(&used, indices)),
                    material,
                }
            })
            .collect()
    }
}
