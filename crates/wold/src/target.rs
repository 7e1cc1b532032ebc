//! Decides whether `bake -o` or `pack -o` may write into a folder.
//!
//! An output does not name its source, since the same source bakes to the same bytes wherever it
//! lies. So each source world notes the manifests that it writes. An output that it has no note of,
//! such as a teammate's, counts as its own if it has the same grid, ground and objects.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use same_file::is_same_file;
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, ErrorKind, Grid, ObjectId, Raster, Rect, Result, replace_file};
use wold_format::{MANIFEST_FILE, ZoneFile};
use wold_source::layers::Layers;
use wold_source::{Fingerprints, SourceWorld};

use crate::open;

/// Within a source world: a file for each output folder, with the hash of the manifest last written there.
const NOTES_FOLDER: &str = ".wold/outputs";
/// The folders of a source world that Wold reads whole or manages itself.
const RESERVED_FOLDERS: [&str; 4] = ["layers", "terrain", ".wold", "baked"];
/// The most sectors whose heights are compared.
const COMPARED_SECTORS: usize = 16;

/// Refuses `output` if it is a source world, a reserved folder of one, or another world's output.
///
/// `world` is the source, baked or packed folder that is to be written there.
pub(crate) fn check(world: &Path, output: &Path) -> Result<()> {
    let real_output = real_path(output);
    let help = "name a folder of its own with -o";
    if SourceWorld::exists(&real_output) {
        return Err(Error::new(output, "this folder holds a source world", help));
    }
    if real_output == real_path(&open::bake_folder(world)) {
        return Ok(());
    }
    if let Some(owner) = world_that_reserves(&real_output, &RESERVED_FOLDERS) {
        let whose = if is_same_file(owner, world).unwrap_or(false) { "the" } else { "another" };
        let cause = format!("this folder belongs to {whose} source world, {}", owner.display());
        return Err(Error::new(output, cause, help));
    }

    // With no manifest that can be read, nothing there is in use, and writing again is the repair.
    let earlier = match BakedWorld::open(&real_output) {
        Ok(earlier) => earlier,
        Err(error) if error.kind == ErrorKind::NewerVersion => return Err(error),
        Err(_) => return Ok(()),
    };
    if has_note(world, &real_output) {
        return Ok(());
    }
    let difference = if open::is_baked(world) {
        difference(&earlier, &BakedWorld::open(world)?)?
    } else {
        difference(&earlier, &SourceWorld::open(world)?)?
    };
    let Some(difference) = difference else { return Ok(()) };
    Err(Error::new(
        output,
        format!("this folder holds another world's output: {difference}"),
        format!(
            "name another folder; or, to replace that world, delete {} first",
            output.join(MANIFEST_FILE).display()
        ),
    ))
}

/// Notes that a source world wrote what is now in `output`, so that it may replace it after any edit.
///
/// A note that cannot be written only makes the next [`check`] compare the two.
pub(crate) fn note(world: &Path, output: &Path) {
    let is_own_bake = real_path(output) == real_path(&open::bake_folder(world));
    if open::is_baked(world) || is_own_bake {
        return;
    }
    let Some(hash) = manifest_hash(output) else { return };
    let folder = world.join(NOTES_FOLDER);
    let name = ContentId::of(real_path(output).as_os_str().as_encoded_bytes());
    fs::create_dir_all(&folder).ok();
    replace_file(&folder.join(name.to_string()), hash.as_bytes()).ok();
}

/// Whether a source world has noted that it wrote `output`. It looks at every note, since
/// the output may have been moved or copied.
fn has_note(world: &Path, output: &Path) -> bool {
    let Some(hash) = manifest_hash(output) else { return false };
    let mut notes = fs::read_dir(world.join(NOTES_FOLDER)).into_iter().flatten().flatten();
    notes.any(|note| fs::read_to_string(note.path()).is_ok_and(|noted| noted == hash))
}

/// The hash of the manifest in an output folder, if it has one.
fn manifest_hash(output: &Path) -> Option<String> {
    let bytes = fs::read(output.join(MANIFEST_FILE)).ok()?;
    Some(ContentId::of(&bytes).to_string())
}

/// An absolute path with links and `..` resolved, as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| PathBuf::from("."));
    if let Ok(real) = absolute.canonicalize() {
        return real;
    }
    match (absolute.parent(), absolute.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        // It ends in `..`, after a folder that does not exist yet.
        (Some(parent), None) => real_path(parent).parent().unwrap_or(parent).to_owned(),
        _ => absolute,
    }
}

/// The source world, if any, that has `real_path` in one of its folders with these names.
pub(crate) fn world_that_reserves<'a>(real_path: &'a Path, names: &[&str]) -> Option<&'a Path> {
    real_path.ancestors().find(|world| {
        names.iter().any(|name| real_path.starts_with(world.join(name)))
            && world.join(wold_source::MANIFEST_FILE).exists()
    })
}

/// What a source world and a baked one can both be asked, to tell one world from another.
trait Comparable {
    fn grid(&self) -> &Grid;
    fn heights(&self, samples: Rect) -> Result<Raster<i32>>;
    fn object_ids(&self) -> Result<BTreeSet<ObjectId>>;
}

impl Comparable for SourceWorld {
    fn grid(&self) -> &Grid {
        self.grid()
    }

    fn heights(&self, samples: Rect) -> Result<Raster<i32>> {
        self.heights(samples)
    }

    fn object_ids(&self) -> Result<BTreeSet<ObjectId>> {
        let layers = Layers::open(self, &Fingerprints::load(self.folder()))
            .map_err(|mut errors| errors.swap_remove(0))?;
        Ok(layers.ids().collect())
    }
}

impl Comparable for BakedWorld {
    fn grid(&self) -> &Grid {
        &self.manifest().grid
    }

    fn heights(&self, samples: Rect) -> Result<Raster<i32>> {
        self.heights(samples)
    }

    fn object_ids(&self) -> Result<BTreeSet<ObjectId>> {
        let mut ids = BTreeSet::new();
        for zone in self.catalogue()?.zones {
            let file: ZoneFile = self.read(zone.file.0)?;
            ids.extend(file.objects.iter().map(|object| object.id));
        }
        Ok(ids)
    }
}

/// Why `earlier` cannot be an earlier state of `world`, if it cannot. Its damaged files are passed over.
fn difference(earlier: &BakedWorld, world: &impl Comparable) -> Result<Option<&'static str>> {
    if earlier.manifest().grid != *world.grid() {
        return Ok(Some("its size or spacing differs"));
    }
    if !shares_most_ground(earlier, world)? {
        return Ok(Some("most of its ground differs"));
    }
    let earlier_ids = earlier.object_ids().unwrap_or_default();
    if !earlier_ids.is_empty() && earlier_ids.is_disjoint(&world.object_ids()?) {
        return Ok(Some("none of its objects is in this world"));
    }
    Ok(None)
}

/// Whether two worlds with one grid have mostly the same heights, in sectors spread over them.
fn shares_most_ground(earlier: &BakedWorld, world: &impl Comparable) -> Result<bool> {
    let grid = world.grid();
    let sectors = grid.tiles(0);
    // An odd stride does not stay in one column of a world that is a power of two wide.
    let stride = sectors.area().div_ceil(COMPARED_SECTORS) | 1;
    let lowest = grid.to_steps(earlier.manifest().height_range[0]);
    let mut level = Agreement::default();
    let mut relief = Agreement::default();
    for sector in sectors.points().step_by(stride) {
        let Some(samples) = Rect::of_sector(sector).intersection(&grid.samples) else { continue };
        let Ok(old_heights) = earlier.heights(samples) else { continue };
        let new_heights = world.heights(samples)?;
        for (&old, &new) in old_heights.values().iter().zip(new_heights.values()) {
            let agreement = if old == lowest { &mut level } else { &mut relief };
            agreement.samples += 1;
            agreement.equal += u64::from(old == new);
        }
    }
    // Any two islands agree on their level sea, so that counts only where there is little else.
    let is_mostly_level = level.samples >= 3 * relief.samples;
    Ok(relief.is_majority() || (is_mostly_level && level.is_majority()))
}

/// How many of some samples are the same in two worlds.
#[derive(Default)]
struct Agreement {
    samples: u64,
    equal: u64,
}

impl Agreement {
    fn is_majority(&self) -> bool {
        2 * self.equal > self.samples
    }
}
