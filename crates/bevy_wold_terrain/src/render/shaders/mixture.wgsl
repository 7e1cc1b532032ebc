// Up to four materials, and their shares.
#define_import_path wold::terrain::mixture

struct Mixture {
    ids: vec4<u32>,
    shares: vec4<f32>,
    count: u32,
}

fn no_mixture() -> Mixture {
    return Mixture(vec4(32u), vec4(0.0), 0u);
}

// A fifth material is left out.
fn with_share(mixture: Mixture, id: u32, share: f32) -> Mixture {
    let is_new = share > 0.0 && all(mixture.ids != vec4(id));
    let ids = select(mixture.ids, vec4(id), vec4(0u, 1u, 2u, 3u) == vec4(select(4u, mixture.count, is_new)));
    return Mixture(ids, mixture.shares + select(vec4(0.0), vec4(share), ids == vec4(id)), mixture.count + u32(is_new));
}

fn with_shares(mixture: Mixture, ids: vec4<u32>, shares: vec4<f32>) -> Mixture {
    let half = with_share(with_share(mixture, ids.x, shares.x), ids.y, shares.y);
    return with_share(with_share(half, ids.z, shares.z), ids.w, shares.w);
}
