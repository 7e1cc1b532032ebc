// Reads the tiles' normal and colour maps, fading each into its parent's with distance.
#define_import_path wold::terrain::maps

#import bevy_pbr::mesh_view_bindings::view
#import wold::terrain::bindings::{world, normals, surfaces, ground_sampler, Varyings, MAP_SIZE}

struct Maps {
    normal: vec3<f32>,
    // The baked colour, times its share.
    color: vec3<f32>,
    // The share that is left for a sector's materials.
    material_share: f32,
}

fn is_orthographic() -> bool {
    return view.clip_from_view[3].w == 1.0;
}

// From 0 where the parent's texels are small enough on screen, to 1 where they are too large.
fn own_share(in: Varyings) -> f32 {
    let away = select(distance(in.world_position, view.world_position), 1.0, is_orthographic());
    let pixels_per_metre = abs(view.clip_from_view[1].y) * view.viewport.w * 0.5 / away;
    let urgency = world.spacing * f32(2 << u32(in.shading.x)) * pixels_per_metre / world.texel_pixels;
    return select(smoothstep(1.0, 1.3, urgency) * in.fade_and_level.x, 1.0, in.shading.z < 0);
}

fn read_maps(in: Varyings) -> Maps {
    let is_sector = in.shading.x == 0;
    let dx = dpdx(in.cells.xy) / MAP_SIZE;
    let dy = dpdy(in.cells.xy) / MAP_SIZE;
    let share = own_share(in);
    var tilt = vec2(0.0);
    var color = vec3(0.0);
    if share > 0.0 {
        // A sector's texels lie on its samples, and a coarser tile's on its cells.
        let uv = (in.cells.xy + select(0.0, 0.5, is_sector)) / MAP_SIZE;
        tilt = share * textureSampleGrad(normals, ground_sampler, uv, in.shading.y, dx, dy).xy;
        if !is_sector {
            let root = textureSampleGrad(surfaces, ground_sampler, uv, in.shading.y, dx, dy).rgb;
            color = share * root * root;
        }
    }
    if share < 1.0 {
        let uv = (0.5 * in.cells.xy + 128.0 * vec2(f32(in.shading.w & 1), f32(in.shading.w >> 1u))) / MAP_SIZE;
        tilt += (1.0 - share) * textureSampleGrad(normals, ground_sampler, uv, in.shading.z, 0.5 * dx, 0.5 * dy).xy;
        let root = textureSampleGrad(surfaces, ground_sampler, uv, in.shading.z, 0.5 * dx, 0.5 * dy).rgb;
        color += (1.0 - share) * root * root;
    }
    tilt = (tilt * 255.0 - 128.0) / 127.0;
    let normal = normalize(vec3(tilt.x, sqrt(max(1.0 - dot(tilt, tilt), 0.004)), tilt.y));
    return Maps(normal, color, select(0.0, share, is_sector));
}
