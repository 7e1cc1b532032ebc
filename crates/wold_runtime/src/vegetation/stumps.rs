//! Finds the trees that a save has felled in a vegetation cell.

use wold_core::Rect;
use wold_save::Save;
use wold_vegetation::{InstanceAddress, Stumps, VegetationCell, VegetationLayer};

/// The places of the instances of `layer` in the cell `at` that are felled, or that a switch keeps away, in order.
///
/// `world_layers` are all the layers of the baked world.
pub fn felled_places(
    save: &Save,
    world_layers: &[VegetationLayer],
    layer: &VegetationLayer,
    at: [i32; 2],
    cell: &VegetationCell,
) -> Vec<[u16; 2]> {
    if layer.is_detail {
        return Vec::new();
    }
    let mut places = felled_by_players(save, world_layers, layer, at, cell);
    let switched_off = save.switched_off_in(at).filter(|address| address.is_of(layer));
    places.extend(switched_off.map(|address| address.place));
    places.sort_unstable();
    places
}

/// The places of the instances of `layer` in the cell `at` that players have felled.
fn felled_by_players(
    save: &Save,
    world_layers: &[VegetationLayer],
    layer: &VegetationLayer,
    at: [i32; 2],
    cell: &VegetationCell,
) -> Vec<[u16; 2]> {
    // How many of the layers that can be felled an id could belong to.
    let layers_with = |address: InstanceAddress| {
        let solid = world_layers.iter().filter(|other| !other.is_detail);
        solid.filter(move |other| address.is_of(other)).count()
    };
    // An id has few bits of its layer. Where two layers share them, each would take the other's
    // stumps for orphans of its own, so only exact places count.
    if layers_with(InstanceAddress::new(layer, at, [0; 2])) != 1 {
        let own = save.destroyed_in(at).filter(|address| address.is_of(layer));
        return own.map(|address| address.place).collect();
    }
    // A stump of no layer is that of one that was renamed by hand, which could be any.
    let is_relevant =
        |address: &InstanceAddress| address.is_of(layer) || layers_with(*address) == 0;
    let mut stumps = Stumps::default();
    stumps.inside.extend(save.destroyed_in(at).filter(is_relevant).map(|address| address.place));
    if !stumps.inside.is_empty() {
        for neighbour in neighbourhood(at).filter(|&neighbour| neighbour != at) {
            let addresses = save.destroyed_in(neighbour).filter(is_relevant);
            stumps.around.extend(addresses.map(|stump| layer.position(neighbour, stump.place)));
        }
    }
    stumps.felled(layer, at, cell)
}

/// The place of a cell, and those of the eight around it.
pub(super) fn neighbourhood(at: [i32; 2]) -> impl Iterator<Item = [i32; 2]> {
    Rect { first: at, last: at }.grown(1).points()
}
