//! Ground shapes, stamps, clips and models for tests to use.

use std::path::{Path, PathBuf};
use std::process::Command;

use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;
use bevy_wold::prelude::*;
use wold_core::noise;

/// The height of ground that is level at 0 m.
pub fn level(_x: f32, _z: f32) -> f32 {
    0.0
}

/// The height of rolling hills, about 12 m high and 90 m across.
pub fn hills(x: f32, z: f32) -> f32 {
    12.0 * noise::fractal(5, x / 90.0, z / 90.0, 5)
}

/// Stamp `number` of the series that `seed` picks, and its place on the [`hills`] within `reach` metres of 0,0.
///
/// A series has every shape, and every effect but holes.
pub fn random_stamp(seed: u32, number: i32, reach: f32) -> (Stamp, Transform) {
    const MATERIALS: [&str; 5] = ["gravel", "soil", "rock", "snow", "heath"];
    let [size, width, levels, depth, paints, tint, x, z, lift, yaw] =
        std::array::from_fn(|draw| noise::unit(seed, number, draw as i32));

    // Squaring makes most stamps small.
    let size = 0.3 + 9.0 * size * size;
    let mut stamp = match number % 4 {
        0 => Stamp::circle(size),
        1 => Stamp::rectangle(size, 1.0 + 5.0 * width),
        2 => Stamp::polygon([vec2(-size, -1.0), vec2(size, -2.0), vec2(0.2, 0.0), vec2(1.0, size)]),
        _ => {
            let bend = vec3(size + 2.0, 0.4, 2.0);
            let end = vec3(2.0 * size + 5.0, 1.0, -3.0);
            Stamp::road([Vec3::ZERO, bend, end], 1.0 + width)
        }
    };
    stamp = if levels < 0.4 { stamp.level() } else { stamp.depth(2.0 * depth) };
    if paints < 0.7 {
        stamp = stamp.material(MATERIALS[number as usize % MATERIALS.len()]).tint(tint);
    }

    let at = (vec2(x, z) * 2.0 - 1.0) * reach;
    let height = hills(at.x, at.y) + 2.0 * lift - 1.0;
    let rotation = Quat::from_rotation_y(7.0 * yaw);
    (stamp, Transform::from_xyz(at.x, height, at.y).with_rotation(rotation))
}

/// Writes a clip with a tone, which is orange for a second and then blue for a second.
///
/// Its left quarter is white. It is twice as wide as it is high, and its height is odd.
pub fn write_clip(file: &Path) {
    let picture = "color=c=0xe08020:s=126x63:r=10:d=2,format=rgb24,\
        drawbox=c=0x2040c0:t=fill:enable='gte(t,1)',drawbox=w=31:c=white:t=fill";
    let folder = file.parent().expect("a file lies in a folder");
    let output = file.to_string_lossy();
    let inputs = ["-f", "lavfi", "-i", picture, "-f", "lavfi", "-i", "sine=d=2"];
    ffmpeg(folder, &[&inputs[..], &["-c:v", "png", &output]].concat());
}

/// Runs ffmpeg in `folder`, and panics unless it succeeds.
#[track_caller]
pub(crate) fn ffmpeg(folder: &Path, arguments: &[&str]) {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error", "-y"]).args(arguments).current_dir(folder);
    let output = command.output().expect("this test needs ffmpeg");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// The folder of real files from other people, which `WOLD_SAMPLES` must name.
pub fn samples_folder() -> PathBuf {
    std::env::var_os("WOLD_SAMPLES").expect("WOLD_SAMPLES names the folder of sample files").into()
}

/// The files with an extension in one of the folders of sample models, in order.
pub fn sample_models(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = samples_folder().join("models").join(folder).read_dir();
    let mut files: Vec<PathBuf> = entries
        .expect("the samples have this folder")
        .map(|entry| entry.expect("the folder can be read").path())
        .filter(|file| file.extension().is_some_and(|own| own == extension))
        .collect();
    files.sort();
    files
}

/// The weight of a named morph target, on the first model in `world` that has morphs.
#[track_caller]
pub fn morph_weight(world: &mut World, name: &str) -> f32 {
    let morphs = world.query::<&MorphWeights>().iter(world).next().expect("a model has morphs");
    let mesh = morphs.first_mesh().and_then(|mesh| world.resource::<Assets<Mesh>>().get(mesh));
    let names = mesh.and_then(Mesh::morph_target_names).expect("its mesh names its targets");
    let index = names.iter().position(|own| own == name).expect("it has this target");
    morphs.weights()[index]
}
