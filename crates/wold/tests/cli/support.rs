//! A scratch folder in which to run `wold`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::SystemTime;

use serde_json::Value;
use walkdir::WalkDir;
use wold_baked::BakedWorld;
use wold_core::{Grid, Raster, Rect};
use wold_source::SourceWorld;

/// A scratch folder, which is deleted when it is dropped. Names count from it, and commands run in it.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and makes its folder if need be.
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

    /// Adds text to the end of a file.
    pub fn append(&self, name: &str, text: &str) {
        self.write(name, self.text(name) + text);
    }

    /// Replaces some text in a file, which must have it.
    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        let text = self.text(name);
        assert!(text.contains(old), "{name} lacks `{old}`");
        self.write(name, text.replace(old, new));
    }

    /// Copies every file beneath the folder `from`, which may lie anywhere, into the folder `to`.
    pub fn copy(&self, from: impl AsRef<Path>, to: &str) {
        for (path, bytes) in files_beneath(&self.0.path().join(from)) {
            self.write(&format!("{to}/{}", path.display()), bytes);
        }
    }

    /// Prepares `wold` with the words of `line` as its arguments.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_wold"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs a command, however it ends.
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

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn stdout(&self, line: &str) -> String {
        let (out, _) = self.ok(line);
        out
    }

    /// The standard error of a command that must succeed.
    #[track_caller]
    pub fn stderr(&self, line: &str) -> String {
        let (_, log) = self.ok(line);
        log
    }

    /// The JSON document that a command prints.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.stdout(line)).unwrap()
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

    /// Runs `gdal_translate`. GDAL is the independent reader and writer that these tests trust.
    #[track_caller]
    pub fn gdal(&self, line: &str) {
        self.tool("gdal_translate", &format!("-q {line}"));
    }

    /// Runs another program, such as `gdalwarp`, which must succeed. Returns its standard output.
    #[track_caller]
    pub fn tool(&self, program: &str, line: &str) -> String {
        let mut command = Command::new(program);
        let output = command.args(line.split_whitespace()).current_dir(self.0.path()).output();
        let output = output
            .unwrap_or_else(|_| panic!("these tests need {program}; `./dev test` installs it"));
        assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// A raster's first band as GDAL reads it, with its scale and offset applied.
    #[track_caller]
    pub fn read_with_gdal(&self, file: &str, [width, height]: [usize; 2]) -> Raster<f32> {
        self.gdal(&format!("-of ENVI -b 1 -ot Float32 -unscale {file} by_gdal.bin"));
        let bytes = self.read("by_gdal.bin");
        let values: Vec<f32> =
            bytes.as_chunks().0.iter().map(|&four| f32::from_ne_bytes(four)).collect();
        assert_eq!(values.len(), width * height);
        Raster::from_fn(Rect::sized([0, 0], width, height), |[x, z]| {
            values[z as usize * width + x as usize]
        })
    }

    /// Runs ffmpeg, which must succeed.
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

    /// A source world's grid.
    pub fn grid(&self, world: &str) -> Grid {
        *SourceWorld::open(self.path(world)).unwrap().grid()
    }

    /// All of a source world's heights, in metres.
    pub fn heights(&self, world: &str) -> Raster<f32> {
        let world = SourceWorld::open(self.path(world)).unwrap();
        world.heights(world.grid().samples).unwrap().map(|steps| steps as f32 * world.grid().step())
    }

    /// What `wold height` says of some places in the world `w`, with spaces between.
    #[track_caller]
    pub fn heights_at(&self, places: &str) -> String {
        self.stdout(&format!("height w {places}")).trim().replace('\n', " ")
    }

    /// Opens a baked or packed world.
    #[track_caller]
    pub fn open_baked(&self, folder: &str) -> BakedWorld {
        BakedWorld::open(self.path(folder)).unwrap()
    }

    /// Bakes the world `w`, and opens its bake.
    #[track_caller]
    pub fn bake(&self) -> BakedWorld {
        self.ok("bake w");
        self.open_baked("w/baked")
    }

    /// Every file beneath a folder.
    pub fn files(&self, folder: &str) -> FileMap {
        files_beneath(&self.path(folder))
    }

    /// Every file of a world, but for its bake and its scratch folder.
    pub fn source_files(&self, world: &str) -> FileMap {
        let mut files = self.files(world);
        files.retain(|path, _| !path.starts_with("baked") && !path.starts_with(".wold"));
        files
    }

    /// The files beneath a folder that have an extension.
    pub fn files_of_kind(&self, folder: &str, extension: &str) -> FileMap {
        let mut files = self.files(folder);
        files.retain(|path, _| path.extension().is_some_and(|own| own == extension));
        files
    }

    /// When each of some files in a folder was last modified.
    pub fn modified_times(&self, folder: &str, files: &FileMap) -> Vec<SystemTime> {
        let folder = self.path(folder);
        files.keys().map(|path| folder.join(path).metadata().unwrap().modified().unwrap()).collect()
    }
}

/// The bytes of some files, by their paths within a folder.
pub type FileMap = BTreeMap<PathBuf, Vec<u8>>;

fn files_beneath(folder: &Path) -> FileMap {
    let mut files = FileMap::new();
    for entry in WalkDir::new(folder).follow_links(true) {
        let entry = entry.unwrap();
        if !entry.file_type().is_dir() {
            let path = entry.path().strip_prefix(folder).unwrap();
            files.insert(path.to_owned(), fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// The folder of real files from other people, which `WOLD_SAMPLES` must name.
pub fn samples_folder() -> PathBuf {
    std::env::var_os("WOLD_SAMPLES").expect("WOLD_SAMPLES names the folder of sample files").into()
}

/// The files with an extension in one of the folders of sample models, in order.
pub fn sample_models(folder: &str, extension: &str) -> Vec<PathBuf> {
    let folder = samples_folder().join("models").join(folder);
    let mut files: Vec<PathBuf> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    files
}

/// Runs the Khronos validator on some glTF files. `./dev test` installs it.
pub fn validate_gltf(files: &[PathBuf]) -> Output {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/validate-gltf.js");
    Command::new("node").arg(script).args(files).output().expect("this test needs node")
}

/// The name of the material that covers most of the ground at a place.
#[track_caller]
pub fn material_at(world: &BakedWorld, at: [f64; 2]) -> &str {
    &world.manifest().materials[world.terrain().material(at.into()).unwrap()].name
}

/// Checks that `log` has each of `words` in it.
#[track_caller]
pub fn assert_says(log: &str, words: &[&str]) {
    for word in words {
        assert!(log.contains(word), "this does not say `{word}`:\n{log}");
    }
}

/// Smooth, lopsided ground in whole metres, from 100 to about 900.
pub fn hills(width: usize, height: usize) -> Raster<f32> {
    Raster::from_fn(Rect::sized([0, 0], width, height), |[x, z]| {
        let x = x as f32;
        let z = z as f32;
        (400.0
            + 200.0 * (x / 19.0).sin() * (z / 31.0).cos()
            + 90.0 * (x / 7.0 + z / 11.0).sin()
            + 0.3 * z)
            .round()
    })
}

/// Heights as a RAW file has them, row by row.
pub fn bytes<const N: usize>(heights: &Raster<f32>, encode: impl Fn(f32) -> [u8; N]) -> Vec<u8> {
    heights.values().iter().flat_map(|&height| encode(height)).collect()
}

/// An ESRI ASCII grid whose south-west corner is at `corner`.
pub fn asc(heights: &Raster<f32>, corner: [f64; 2], cell: f64) -> String {
    let width = heights.rect().width();
    let height = heights.rect().height();
    let [x, y] = corner;
    let mut text =
        format!("ncols {width}\nnrows {height}\nxllcorner {x}\nyllcorner {y}\ncellsize {cell}\n");
    for row in heights.values().chunks(width) {
        text += &(row.iter().map(f32::to_string).collect::<Vec<_>>().join(" ") + "\n");
    }
    text
}

/// Checks that two grounds cover the same samples, and nowhere differ by more than `metres`.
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
