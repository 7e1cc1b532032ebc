//! What must hold of a baked file for its indices to be followed. A checksum vouches only for its bytes.

use std::collections::BTreeSet;

use wold_mesh::{LodLevel, Solid};

use crate::{
    Catalogue, ColliderFile, FALLBACK_TEXTURE_SIZE, GeometryFile, MaterialFile, ModelFile,
    StampChunkFile, StandInFile, ZoneFile,
};

/// No resource needs itself, or one that is not there.
pub(crate) fn catalogue(catalogue: &Catalogue) -> bool {
    // A topological sort: each round reaches the resources whose needs have all been reached.
    let mut reached = BTreeSet::new();
    while reached.len() < catalogue.resources.len() {
        let before = reached.len();
        for (id, resource) in &catalogue.resources {
            if resource.needs.iter().all(|need| reached.contains(need)) {
                reached.insert(*id);
            }
        }
        if reached.len() == before {
            return false;
        }
    }
    true
}

/// Every object's blueprint and properties are in the zone.
pub(crate) fn zone(zone: &ZoneFile) -> bool {
    zone.objects.iter().all(|object| {
        (object.blueprint as usize) < zone.blueprints.len()
            && (object.properties as usize) < zone.properties.len()
    })
}

/// Every copy's proxy mesh is in the file, and every corner is in its mesh.
pub(crate) fn stand_in(file: &StandInFile) -> bool {
    file.copies.iter().all(|&(_, proxy, _)| (proxy as usize) < file.proxies.len())
        && file.proxies.iter().all(|proxy| {
            let mut corners = proxy.triangles.iter().flat_map(|&(corners, _)| corners);
            corners.all(|corner| usize::from(corner) < proxy.positions.len())
        })
}

/// Every node, skin, geometry and material that the model names exists, and parents come first.
pub(crate) fn model(file: &ModelFile) -> bool {
    let ModelFile { model, geometries, materials, slots, mirrored_geometries, levels } = file;
    let joints = model.skins.iter().flat_map(|skin| &skin.joints).map(|&(node, _)| node);
    let moved = model.animations.iter().flat_map(|clip| &clip.channels).map(|channel| channel.node);
    slots.len() == materials.len()
        && mirrored_geometries.len() == geometries.len()
        && (levels.is_empty() || levels.len() == model.nodes.len())
        && joints.chain(moved).all(|node| node < model.nodes.len())
        && model.nodes.iter().enumerate().all(|(index, node)| {
            node.parent.is_none_or(|parent| parent < index)
                && node.skin.is_none_or(|skin| skin < model.skins.len())
                && node
                    .parts
                    .iter()
                    .all(|part| part.geometry < geometries.len() && part.material < materials.len())
        })
}

/// There is a level of detail, and every index has a vertex.
pub(crate) fn geometry(GeometryFile(levels): &GeometryFile) -> bool {
    !levels.is_empty()
        && levels.iter().all(|LodLevel { shape, .. }| {
            shape.indices.iter().all(|&index| (index as usize) < shape.positions.len())
        })
}

/// Every map's texture exists, and every fallback has the right size.
pub(crate) fn material(MaterialFile { material, textures }: &MaterialFile) -> bool {
    material.maps.iter().all(|map| map.image < textures.len())
        && textures.iter().all(|(_, tiny)| {
            tiny.len() == 4 * (FALLBACK_TEXTURE_SIZE * FALLBACK_TEXTURE_SIZE) as usize
        })
}

/// Every corner of a triangle has a position.
pub(crate) fn collider(ColliderFile(solids): &ColliderFile) -> bool {
    solids.iter().all(|solid| match solid {
        Solid::Mesh { positions, triangles } => {
            triangles.iter().flatten().all(|&corner| (corner as usize) < positions.len())
        }
        _ => true,
    })
}

/// No stamp primitive understates its size. Each is filed in cells of about that size, and would fill any number.
pub(crate) fn stamp_chunk(chunk: &StampChunkFile) -> bool {
    chunk.primitives.iter().all(|primitive| {
        let sides = 0.0..=16.0 * f64::from(primitive.size) + 1.0;
        primitive.area.size().to_array().iter().all(|side| sides.contains(side))
    })
}
