//! What artists say with the names of nodes: colliders and levels of detail.

use std::collections::BTreeSet;

use crate::Model;

/// Unreal's prefixes for a convex hull, a box, a sphere and a capsule.
const UNREAL_PREFIXES: [&str; 4] = ["ucx_", "ubx_", "usp_", "ucp_"];

/// What the name of a collider's node says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ColliderName {
    /// Whether the collider is the convex hull of the node's mesh.
    pub is_convex: bool,
    /// Whether Godot would draw the mesh too.
    pub may_be_drawn: bool,
}

impl ColliderName {
    /// Reads one of Unreal's prefixes or Godot's suffixes. Any other name is no collider's.
    pub(super) fn of(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        if UNREAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            return Some(Self { is_convex: true, may_be_drawn: false });
        }
        // Blender numbers copies as `wall-col.001`.
        let stem = match name.rsplit_once('.') {
            Some((stem, number)) if number.parse::<u32>().is_ok() => stem,
            _ => &name,
        };
        let (_, suffix) = stem.rsplit_once('-')?;
        match suffix {
            "col" => Some(Self { is_convex: false, may_be_drawn: true }),
            "colonly" => Some(Self { is_convex: false, may_be_drawn: false }),
            "convcol" => Some(Self { is_convex: true, may_be_drawn: true }),
            "convcolonly" => Some(Self { is_convex: true, may_be_drawn: false }),
            _ => None,
        }
    }
}

/// The number in a name like `oak_LOD2` or `OakLod2`. A word like `clod2` has none.
fn level_in_name(name: &str) -> Option<u8> {
    let start = name.to_ascii_lowercase().rfind("lod")?;
    let (before, rest) = name.split_at(start);
    let starts_a_word = match before.chars().next_back() {
        Some(letter) if letter.is_alphabetic() => letter.is_lowercase() && rest.starts_with('L'),
        _ => true,
    };
    let digits = rest["lod".len()..].split(|letter: char| !letter.is_ascii_digit()).next()?;
    digits.parse().ok().filter(|_| starts_a_word)
}

/// The level of detail that each node's mesh belongs to, counting from 0 for the finest without gaps.
///
/// A node whose name gives no level is in that of its parent. A mesh with no level at all is
/// `None`, and belongs to every level, unless nothing is called `LOD0`: then it is the finest. The
/// list is empty if the model has fewer than two levels.
pub fn authored_levels(model: &Model) -> Vec<Option<u8>> {
    let mut numbers: Vec<Option<u8>> = Vec::with_capacity(model.nodes.len());
    for node in &model.nodes {
        let inherited = node.parent.and_then(|parent| numbers[parent]);
        numbers.push(level_in_name(&node.name).or(inherited));
    }
    let of_meshes = |numbers: &[Option<u8>]| -> BTreeSet<u8> {
        let nodes = model.nodes.iter().zip(numbers);
        nodes.filter(|(node, _)| !node.parts.is_empty()).filter_map(|(_, number)| *number).collect()
    };
    if !of_meshes(&numbers).contains(&0) {
        for number in &mut numbers {
            number.get_or_insert(0);
        }
    }
    let used = of_meshes(&numbers);
    if used.len() < 2 {
        return Vec::new();
    }
    let rank = |number: u8| used.iter().position(|&other| other == number).map(|rank| rank as u8);
    numbers.into_iter().map(|number| rank(number?)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{MeshPrimitive, Node};

    fn levels(names: &[&str]) -> Vec<Option<u8>> {
        let parts = vec![MeshPrimitive { geometry: 0, material: 0 }];
        let nodes =
            names.iter().map(|&name| Node { parts: parts.clone(), ..Node::new(name.into()) });
        authored_levels(&Model { nodes: nodes.collect(), ..Model::default() })
    }

    #[test]
    fn levels_are_read_from_names_as_artists_write_them() {
        assert_eq!(levels(&["Rock_LOD3", "door", "rock_lod0.001"]), [Some(1), None, Some(0)]);
        assert_eq!(levels(&["Oak", "OakLOD1", "OakLod2_leaves"]), [Some(0), Some(1), Some(2)]);
        assert_eq!(levels(&["Clod0", "Clod1", "CLOD2", "Lodge1"]), []);
        assert_eq!(levels(&["wall_LOD0", "roof"]), []);
    }
}
