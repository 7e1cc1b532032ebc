//! How alpha, mirrors, authored levels and compression look in a world.

use std::path::Path;
use std::process::Command;

use bevy::image::{CompressedImageFormatSupport, CompressedImageFormats};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_asset::RenderAssets;
use bevy::render::texture::GpuImage;
use bevy::render::view::ColorGrading;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_mesh::tools::{EncodedImage, Scene, write_glb};
use wold_mesh::{Alpha, Bitmap, Geometry, Material, MeshPrimitive, Node, TextureMap, TextureSlot};
use wold_testkit::prelude::*;
use wold_testkit::{crop, difference, keep, mean_color, pixel_share};

/// Where the models stand, high enough that the ground is out of the picture.
const AT: Vec3 = vec3(100.0, 300.0, 100.0);

/// A model with a 2 m square that faces +z for each material, at a node with its name.
fn squares(materials: Vec<(&str, Material)>) -> Scene {
    let geometry = Geometry {
        positions: vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]],
        normals: vec![[0.0, 0.0, 1.0]; 4],
        uvs: [vec![[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]], Vec::new()],
        indices: vec![0, 1, 2, 0, 2, 3],
        ..Geometry::default()
    };
    let mut scene = Scene { geometries: vec![geometry], ..Scene::default() };
    for (index, (name, material)) in materials.into_iter().enumerate() {
        scene.materials.push((name.into(), material));
        let parts = vec![MeshPrimitive { geometry: 0, material: index }];
        scene.model.nodes.push(Node { parts, ..Node::new(name.into()) });
    }
    scene
}

fn unlit(base_color: [f32; 4]) -> Material {
    Material { base_color, is_unlit: true, ..Material::default() }
}

/// An unlit square with a texture of 256 texels a side.
fn textured_square(alpha: Alpha, texel: impl Fn(usize, usize) -> [u8; 4]) -> Scene {
    let maps = vec![TextureMap::new(TextureSlot::BaseColor, 0)];
    let mut scene = squares(vec![("square", Material { alpha, maps, ..unlit([1.0; 4]) })]);
    let pixels = (0..256 * 256).map(|at| texel(at % 256, at / 256)).collect();
    let bytes = Bitmap { size: [256; 2], pixels }.to_png();
    scene.images.push(EncodedImage { bytes, ..EncodedImage::default() });
    scene
}

/// An app that shows one object at [`AT`]. `keys` say what it is a copy of, which may be the model `a.glb`.
fn app_showing(glb: &[u8], keys: &str, prefabs: &str) -> (ScratchWorld, HeadlessApp) {
    let world = ScratchWorld::wide_plain();
    world.write("assets/a.glb", glb);
    let world =
        world.with_layer(&format!("object = [{{ id = 'a', at = {AT}, {keys} }}]\n{prefabs}"));
    let mut app = world.app(Backend::Gpu, [96, 96], DebugView::Lit);
    app.set_on_camera(ColorGrading::default());
    (world, app)
}

fn app_showing_model(scene: &Scene) -> (ScratchWorld, HeadlessApp) {
    app_showing(&write_glb(scene), "model = 'assets/a.glb'", "")
}

/// The middle of a square as it looks from some metres along +z, which may be negative.
fn middle_from(app: &mut HeadlessApp, metres: f32) -> RgbImage {
    let picture = app.picture_from(pose(AT + Vec3::Z * metres, AT));
    let reach = (100.0 / metres.abs()).min(48.0) as u32;
    crop(&picture, 48 - reach..48 + reach, 48 - reach..48 + reach)
}

#[test]
fn an_opaque_material_shows_the_colour_of_clear_texels() {
    let (_world, mut app) =
        app_showing_model(&textured_square(Alpha::Opaque, |_, _| [200, 120, 40, 0]));
    for metres in [2.0, 30.0] {
        let [red, green, blue] = middle_from(&mut app, metres).get_pixel(1, 1).0;
        assert!(
            red.abs_diff(200) < 4 && green.abs_diff(120) < 4 && blue.abs_diff(40) < 4,
            "{red} {green} {blue}"
        );
    }
}

#[test]
fn a_gpu_without_block_compression_shows_detail_that_the_fallback_lacks() {
    // The fallback has 16 texels a side, so these squares would be an even grey in it.
    let chequer = |x: usize, y: usize| {
        if (x / 8 + y / 8).is_multiple_of(2) { [255; 4] } else { [0, 0, 0, 255] }
    };
    let (_world, mut app) = app_showing_model(&textured_square(Alpha::Opaque, chequer));
    app.world_mut().insert_resource(CompressedImageFormatSupport(CompressedImageFormats::NONE));
    let picture = middle_from(&mut app, 1.0);
    assert!(pixel_share(&picture, |[red, ..]| red > 220) > 0.25);
    assert!(pixel_share(&picture, |[red, ..]| red < 128) > 0.2);

    let gpu_images = app.app.sub_app(RenderApp).world().resource::<RenderAssets<GpuImage>>();
    assert!(gpu_images.iter().all(|(_, image)| !image.texture.format().is_compressed()));
}

#[test]
fn a_wire_fence_covers_as_much_from_any_distance() {
    let is_wire = |x: usize, y: usize| x % 19 < 3 || y % 19 < 3;
    let fence =
        textured_square(Alpha::Mask(0.5), |x, y| [255, 0, 0, 255 * u8::from(is_wire(x, y))]);
    let (_world, mut app) = app_showing_model(&fence);
    for metres in [2.0, 4.0, 7.0, 11.0] {
        let cover =
            pixel_share(&middle_from(&mut app, metres), |[red, green, _]| red > 128 && green < 64);
        assert!((0.2..0.4).contains(&cover), "{cover} from {metres} m");
    }
}

#[test]
fn authored_levels_take_turns_and_a_collider_never_shows() {
    let blue = unlit([0.0, 0.0, 1.0, 1.0]);
    let yellow = unlit([1.0, 1.0, 0.0, 1.0]);
    let mut scene = squares(vec![
        ("Rock_LOD0", blue),
        ("Rock_LOD1", yellow),
        ("UCX_Rock", unlit([1.0, 0.0, 1.0, 1.0])),
    ]);
    // Each would hide the one before, if both were drawn.
    scene.model.nodes[1].transform.2.z = 0.1;
    scene.model.nodes[2].transform.2.z = 0.2;
    let (_world, mut app) = app_showing_model(&scene);
    for (metres, color) in [(4.0, [0, 0, 255]), (40.0, [255, 255, 0]), (4.0, [0, 0, 255])] {
        assert_eq!(middle_from(&mut app, metres).get_pixel(1, 1).0, color, "from {metres} m");
    }
}

#[test]
fn a_mirrored_square_is_lit_and_culled_as_the_plain_one_is() {
    let model = "model = 'assets/a.glb'";
    let mirrored_part = format!(
        "prefab = [{{ name = 'p', part = [{{ {model}, at = [0, 0, 0], scale = [-1, 1, 1] }}] }}]"
    );
    for is_double_sided in [false, true] {
        let mut scene =
            squares(vec![("square", Material { metallic: 0.0, is_double_sided, ..default() })]);
        let plain = write_glb(&scene);
        scene.model.nodes[0].transform.0.x = -1.0;
        let mirrored = write_glb(&scene);
        let ways = [
            (&plain, model.to_owned(), ""),
            (&mirrored, model.to_owned(), ""),
            (&plain, format!("{model}, scale = [-1, 1, 1]"), ""),
            (&mirrored, format!("{model}, scale = [1, -1, 1]"), ""),
            (&plain, "prefab = 'p'".to_owned(), mirrored_part.as_str()),
        ];
        let looks = ways.map(|(glb, keys, prefabs)| {
            let (_world, mut app) = app_showing(glb, &keys, prefabs);
            app.add_sun(Vec3::NEG_Z);
            [3.0, -3.0].map(|metres| mean_color(&middle_from(&mut app, metres)))
        });
        let [front, back] = looks[0];
        assert!(front.x > back.x * 2.0, "{looks:?}");
        assert!(looks.iter().all(|look| *look == [front, back]), "{looks:?}");
    }
}

#[test]
fn a_model_that_gltfpack_or_gltf_transform_has_compressed_looks_as_it_did() {
    let folder = ScratchWorld::wide_plain();
    for (path, bytes) in wold_sample::files() {
        if path.contains("keep") || path.contains("textures") {
            folder.write(&path, bytes);
        }
    }
    let original = folder.source().join("assets/keep.glb");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/compress-gltf.js");
    let [plain, draco, meshopt] = ["none", "draco", "meshopt"].map(|method| {
        let file = folder.path(&format!("{method}.glb"));
        let status =
            Command::new("node").arg(&script).arg(method).arg(&original).arg(&file).status();
        assert!(status.expect("this test needs node").success());
        let (_world, mut app) =
            app_showing(&std::fs::read(file).unwrap(), "model = 'assets/a.glb'", "");
        app.add_sun(vec3(-0.4, -0.6, -1.0));
        app.picture_from(pose(AT + vec3(20.0, 20.0, 45.0), AT + Vec3::Y * 15.0))
    });
    keep("compressed", &[&plain, &draco, &meshopt]);
    let scale = difference(&plain, &RgbImage::new(96, 96));
    for compressed in [draco, meshopt] {
        let error = difference(&plain, &compressed) / scale;
        assert!(error < 0.03, "{error}");
    }
}
