//! Bake steps: each fills one section of the manifest with what stands on the ground.

mod chunks;
mod context;

pub use chunks::{ChunkStep, ItemContext};
pub(crate) use context::JobEntry;
pub use context::{BakeContext, BakeJob};

use std::fmt;
use std::sync::Arc;

use wold_core::{Error, Result};
use wold_format::{Section, sections};
use wold_source::layers::Layers;
use wold_source::{MANIFEST_FILE, SourceWorld};

/// Bakes one kind of content into its own section of the manifest.
///
/// A step runs on every bake, once the ground is there. It does its work in
/// [jobs](BakeContext::job), each of which names its inputs and is skipped while those stay the
/// same. The files that it writes are then cleaned up, packed and checked like Wold's own.
///
/// For tables in layer files that lie at places in the world, [`ChunkStep`] is ready-made. This
/// step writes one file for the whole world:
///
/// ```
/// use wold_bake::{BakeContext, BakeStep};
/// use wold_core::Result;
/// use wold_format::{CustomFile, Section};
///
/// /// Bakes the height of the ground where players start.
/// struct SpawnHeight {
///     at: [f64; 2],
/// }
///
/// impl BakeStep for SpawnHeight {
///     fn section(&self) -> &str {
///         "spawn_height"
///     }
///
///     fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
///         let root = context.job(&self.at, |job| {
///             let height = job.ground_height(self.at.into());
///             job.write(&CustomFile::new(&height, Vec::new())?)
///         })?;
///         Ok(Some(Section::new(root)))
///     }
/// }
/// ```
pub trait BakeStep: Send + Sync {
    /// The name of the step's section. If `content` in `world.toml` has this name, the step bakes that kind.
    fn section(&self) -> &str;

    /// Writes the section's files and returns its entry, or `None` if the world has no such content.
    ///
    /// The same source must give the same bytes, on any number of threads.
    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>>;

    /// Every error that can be found without baking, for `wold check`.
    fn check(&self, _world: &SourceWorld, _layers: &Layers) -> Vec<Error> {
        Vec::new()
    }
}

/// A game's own [`BakeStep`]s, which run after Wold's in the order in which they were added. Clones share them.
#[derive(Clone, Default)]
pub struct BakeSteps {
    steps: Vec<Arc<dyn BakeStep>>,
}

impl BakeSteps {
    /// Adds a step.
    ///
    /// # Panics
    ///
    /// If one of Wold's own sections or an earlier step has the name of its section.
    #[must_use]
    pub fn with(mut self, step: impl BakeStep + 'static) -> Self {
        let name = step.section();
        assert!(
            !sections::BUILT_IN.contains(&name) && !self.has(name),
            "another step bakes the section `{name}` already"
        );
        self.steps.push(Arc::new(step));
        self
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &dyn BakeStep> {
        self.steps.iter().map(|step| &**step as &dyn BakeStep)
    }

    fn has(&self, section: &str) -> bool {
        self.iter().any(|step| step.section() == section)
    }

    /// An error for each kind of content that a world declares and no step bakes.
    pub(crate) fn missing_step_errors(&self, world: &SourceWorld) -> Vec<Error> {
        let missing = world.content_kinds().iter().filter(|kind| !self.has(kind));
        let errors = missing.map(|kind| {
            Error::new(
                world.folder().join(MANIFEST_FILE),
                format!("`content` has `{kind}`, and this program has no step that bakes it"),
                "use the game's own build of `wold`, which has its bake steps",
            )
        });
        errors.collect()
    }
}

impl fmt::Debug for BakeSteps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(BakeStep::section)).finish()
    }
}
