//! The shapes of models, read in the background: for thumbnails, and for placing things onto objects.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use bevy::math::{DVec3, Quat, Vec2, Vec3, Vec3Swizzles};
use bevy_egui::egui::{self, Color32};
use wold_bake::ModelShape;
use wold_core::Placement;
use wold_source::layers::ObjectSource;

use crate::Editor;

/// The shapes of this many models are kept.
const MAX_KEPT: usize = 512;
/// The most models of one prefab that count.
const MAX_MODELS: usize = 256;
/// A thumbnail has about this many triangles at most.
const THUMBNAIL_TRIANGLES: usize = 1500;

/// A model's shape once it has been read, or `None` if it cannot be. The bake reports that.
pub(crate) type SharedShape = Arc<OnceLock<Option<ModelShape>>>;

/// The models that have been asked for.
#[derive(Default)]
pub(crate) struct ModelShapes {
    /// By their paths.
    shapes: HashMap<String, SharedShape>,
    /// Each picture, in a square from −1 to 1, by what it shows. They are of the revision beside them.
    thumbnails: (u64, HashMap<ObjectSource, Arc<egui::Mesh>>),
}

impl ModelShapes {
    /// Has each model read again when it is next needed.
    pub(crate) fn forget(&mut self) {
        *self = Self::default();
    }
}

impl Editor<'_, '_, '_> {
    /// The shape of the model at `path`, which starts to be read if it has not been.
    fn model_shape(&mut self, path: &str) -> SharedShape {
        let world = self.document.session.world();
        let shapes = &mut self.state.models.shapes;
        if shapes.len() > MAX_KEPT {
            shapes.clear();
        }
        let start = || {
            let shape = SharedShape::default();
            let result = Arc::clone(&shape);
            let file = world.find(path).ok();
            let folder = world.folder().to_owned();
            rayon::spawn(move || {
                _ = result.set(file.and_then(|file| ModelShape::read(&file, &folder).ok()))
            });
            shape
        };
        Arc::clone(shapes.entry(path.to_owned()).or_insert_with(start))
    }

    /// Each model that a copy of `source` shows, with its place in that copy.
    pub(crate) fn models_of(&mut self, source: &ObjectSource) -> Vec<(Placement, SharedShape)> {
        let layers = self.document.layers.clone();
        let mut models = Vec::new();
        let mut unvisited = vec![(Placement::at(DVec3::ZERO), source)];
        // The limit also ends a cycle of prefabs.
        for _ in 0..2 * MAX_MODELS {
            match unvisited.pop() {
                Some((placement, ObjectSource::Model(path))) => {
                    models.push((placement, self.model_shape(path)))
                }
                Some((outer, ObjectSource::Prefab(name))) => {
                    let mut prefabs = layers.iter().flat_map(|layers| layers.prefabs());
                    if let Some((prefab, _)) = prefabs.find(|(prefab, _)| prefab.name == *name) {
                        unvisited.extend(
                            prefab
                                .parts
                                .iter()
                                .map(|part| (outer.then(&part.placement), &part.source)),
                        );
                        unvisited.push((outer, &prefab.source));
                    }
                }
                Some(_) => {}
                None => break,
            }
        }
        models
    }

    /// Draws a small picture of a model or a prefab in `rect`, once its files have been read.
    pub(crate) fn paint_thumbnail(
        &mut self,
        painter: &egui::Painter,
        rect: egui::Rect,
        source: &ObjectSource,
    ) {
        let (revision, thumbnails) = &mut self.state.models.thumbnails;
        if *revision != self.document.revision && self.document.shows_all() {
            // A prefab may have been edited.
            *revision = self.document.revision;
            thumbnails.retain(|source, _| matches!(source, ObjectSource::Model(_)));
        }
        if !thumbnails.contains_key(source) {
            let models = self.models_of(source);
            if models.iter().any(|(_, shape)| shape.get().is_none()) {
                return;
            }
            let (_, thumbnails) = &mut self.state.models.thumbnails;
            thumbnails.insert(source.clone(), Arc::new(thumbnail(&models)));
        }
        let (_, thumbnails) = &self.state.models.thumbnails;
        let mut mesh = (*thumbnails[source]).clone();
        for vertex in &mut mesh.vertices {
            vertex.pos = rect.center() + vertex.pos.to_vec2() * rect.height() / 2.0;
        }
        painter.add(mesh);
    }
}

/// A picture of some models from above their front right, in a square from −1 to 1. Nearer triangles come later.
fn thumbnail(models: &[(Placement, SharedShape)]) -> egui::Mesh {
    let view_from_model = Quat::from_rotation_x(0.45) * Quat::from_rotation_y(-0.6);
    let towards_light = Vec3::new(-0.4, 0.7, 0.6).normalize();
    let mut triangles: Vec<([Vec3; 3], Color32)> = Vec::new();
    for (placement, shape) in models {
        let levels = shape
            .get()
            .into_iter()
            .flatten()
            .flat_map(|shape| &shape.proxies)
            .map(|level| &level.shape);
        let fits =
            |index: usize, count: usize| index == 0 || count * models.len() <= THUMBNAIL_TRIANGLES;
        let Some((_, proxy)) =
            levels.enumerate().filter(|(index, proxy)| fits(*index, proxy.triangles.len())).last()
        else {
            continue;
        };
        for (indices, color) in &proxy.triangles {
            let corners = indices.map(|index| {
                let own = Vec3::from(proxy.positions[usize::from(index)]) * placement.scale;
                view_from_model * (placement.position.as_vec3() + placement.rotation * own)
            });
            let [a, b, c] = corners;
            let normal = (b - a).cross(c - a).normalize_or_zero();
            let light = 0.7 + 0.45 * (normal * normal.z.signum()).dot(towards_light);
            let [red, green, blue] = color.map(|channel| (f32::from(channel) * light) as u8);
            triangles.push((corners, Color32::from_rgb(red, green, blue)));
        }
    }
    let depth = |corners: &[Vec3; 3]| corners.iter().map(|corner| corner.z).sum::<f32>();
    triangles.sort_by(|(a, _), (b, _)| depth(a).total_cmp(&depth(b)));

    let corners = || triangles.iter().flat_map(|(corners, _)| corners).map(|corner| corner.xy());
    let low = corners().reduce(Vec2::min).unwrap_or_default();
    let high = corners().reduce(Vec2::max).unwrap_or_default();
    let mut mesh = egui::Mesh::default();
    for (corners, color) in &triangles {
        for corner in corners {
            let at =
                2.0 * (corner.xy() - low.midpoint(high)) / (high - low).max_element().max(1e-6);
            mesh.indices.push(mesh.vertices.len() as u32);
            mesh.colored_vertex(egui::pos2(at.x, -at.y), *color);
        }
    }
    mesh
}
