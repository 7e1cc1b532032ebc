//! Bakes the list of what games can find by name or by tag.

use wold_core::Result;
use wold_format::{CustomFile, FileKind, Landmark, Section, sections};

use crate::{BakeContext, BakeStep};

/// Gathers the landmarks of the zones that have just been baked, and those of paths and roads.
pub(crate) struct LandmarkStep;

impl BakeStep for LandmarkStep {
    fn section(&self) -> &str {
        sections::LANDMARKS
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        let of_generators =
            context.generated.runs.iter().filter_map(|run| run.entry.landmark.as_ref());
        let mut landmarks: Vec<&Landmark> =
            context.index.objects.landmarks().chain(of_generators).collect();
        if landmarks.is_empty() {
            return Ok(None);
        }
        landmarks.sort_by_key(|landmark| landmark.id);
        let file = CustomFile::new(&landmarks, Vec::new())?;
        Ok(Some(Section::new(context.store.put(FileKind::Custom, file.encode())?.id)))
    }
}
