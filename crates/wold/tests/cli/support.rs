//! A scratch folder in which to run `wold`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use wold_core::{Grid, Raster, Rect};
use wold_source::SourceWorld;

pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wold"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        self.command(line).output().unwrap()
    }

    /// Standard output and standard error of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> (String, String) {
        let output = self.run(line);
        let [out, log] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(output.status.success(), "`wold {line}` failed:\n{log}");
        (out, log)
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(line).0).unwrap()
    }

    /// Checks that a command fails cleanly, with all of `words` in its message.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &[&str]) {
        let output = self.run(line);
        let log = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "`wold {line}`:\n{log}");
        for word in ["error: ", "help: "].iter().chain(words) {
            assert!(log.contains(word), "`wold {line}` does not say `{word}`:\n{log}");
        }
    }

    /// GDAL is the independent reader and writer that these tests trust.
    #[track_caller]
    pub fn gdal(&self, line: &str) {
        let mut command = Command::new("gdal_translate");
        let output =
            command.arg("-q").args(line.split_whitespace()).current_dir(self.0.path()).output();
        let output =
            output.expect("these tests need gdal_translate, from GDAL (Debian's gdal-bin)");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    #[track_caller]
    pub fn ffmpeg(&self, arguments: &[&str]) {
        let output = Command::new("ffmpeg")
            .args(["-v", "error", "-y"])
            .args(arguments)
            .current_dir(self.0.path())
            .output()
            .expect("these tests need ffmpeg");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// Places a model, whose path may hold spaces, in the world `w`, and returns its id.
    #[track_caller]
    pub fn place(&self, model: &Path, flags: &str) -> String {
        let output = self.command(&format!("place w {flags}")).arg(model).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn grid(&self, world: &str) -> Grid {
        *SourceWorld::open(self.path(world)).unwrap().grid()
    }

    /// All of a source world's heights, in metres.
    pub fn heights(&self, world: &str) -> Raster<f32> {
        let world = SourceWorld::open(self.path(world)).unwrap();
        world.heights(world.grid().samples).unwrap().map(|steps| steps as f32 * world.grid().step())
    }

    /// Every file beneath a folder.
    pub fn files(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        fn walk(root: &Path, folder: &Path, files: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                match path.is_dir() {
                    true => walk(root, &path, files),
                    false => {
                        _ = files.insert(
                            path.strip_prefix(root).unwrap().into(),
                            fs::read(&path).unwrap(),
                        )
                    }
                }
            }
        }
        let mut files = BTreeMap::new();
        walk(&self.path(folder), &self.path(folder), &mut files);
        files
    }
}

/// The files with an extension in a folder of sample models, if `WOLD_SAMPLES` names the samples.
pub fn sample_models(folder: &str, extension: &str) -> Option<Vec<PathBuf>> {
    let folder = Path::new(&std::env::var_os("WOLD_SAMPLES")?).join("models").join(folder);
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    Some(files)
}

/// Smooth, lopsided ground in whole metres, from 100 to about 900.
pub fn hills(width: usize, height: usize) -> Raster<f32> {
    Raster::from_fn(Rect::sized([0, 0], width, height), |[x, z]| {
        let (x, z) = (x as f32, z as f32);
        (400.0
            + 200.0 * (x / 19.0).sin() * (z / 31.0).cos()
            + 90.0 * (x / 7.0 + z / 11.0).sin()
            + 0.3 * z)
            .round()
    })
}

pub fn bytes<const N: usize>(heights: &Raster<f32>, encode: impl Fn(f32) -> [u8; N]) -> Vec<u8> {
    heights.values().iter().flat_map(|&height| encode(height)).collect()
}

/// An ESRI ASCII grid whose south-west corner is at `corner`.
pub fn asc(heights: &Raster<f32>, corner: [f64; 2], cell: f64) -> String {
    let (width, height, [x, y]) = (heights.rect().width(), heights.rect().height(), corner);
    let mut text =
        format!("ncols {width}\nnrows {height}\nxllcorner {x}\nyllcorner {y}\ncellsize {cell}\n");
    for row in heights.values().chunks(width) {
        text += &(row.iter().map(f32::to_string).collect::<Vec<_>>().join(" ") + "\n");
    }
    text
}

#[track_caller]
pub fn assert_within(found: &Raster<f32>, expected: &Raster<f32>, metres: f32) {
    assert_eq!(found.rect(), expected.rect());
    for at in found.rect().points() {
        assert!(
            (found[at] - expected[at]).abs() <= metres,
            "at {at:?}: {} is not {}",
            found[at],
            expected[at]
        );
    }
}
