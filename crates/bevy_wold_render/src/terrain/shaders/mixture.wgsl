// A mixture of up to four ground materials.
#define_import_path wold::terrain::mixture

// The id in an unused entry. It is one past the last material's.
const UNUSED_ID: u32 = 32u;

struct Mixture {
    ids: vec4<u32>,
    shares: vec4<f32>,
    // How many entries are in use.
    count: u32,
}

fn empty_mixture() -> Mixture {
    return Mixture(vec4(UNUSED_ID), vec4(0.0), 0u);
}

// Adds `share` to a material's entry, making one if need be. A fifth material is left out.
// It has no branch and no dynamic index, since it runs many times for each pixel.
fn add_material(mixture: Mixture, id: u32, share: f32) -> Mixture {
    let is_new = share > 0.0 && all(mixture.ids != vec4(id));
    let new_entry = select(4u, mixture.count, is_new);
    let ids = select(mixture.ids, vec4(id), vec4(0u, 1u, 2u, 3u) == vec4(new_entry));
    let shares = mixture.shares + select(vec4(0.0), vec4(share), ids == vec4(id));
    return Mixture(ids, shares, mixture.count + u32(is_new));
}

fn add_materials(mixture: Mixture, ids: vec4<u32>, shares: vec4<f32>) -> Mixture {
    var sum = add_material(mixture, ids.x, shares.x);
    sum = add_material(sum, ids.y, shares.y);
    sum = add_material(sum, ids.z, shares.z);
    return add_material(sum, ids.w, shares.w);
}

fn total_share(mixture: Mixture) -> f32 {
    return dot(mixture.shares, vec4(1.0));
}
