//! Finds zones that could never load whole.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wold_core::{ContentId, Error};
use wold_format::{BakedObject, Catalogue};
use wold_source::layers::ObjectSource;
use wold_stream::Pool;

use super::Library;
use super::plans::ZonePlan;
use crate::inputs::BakeInputs;

const MEBIBYTE: f64 = 1_048_576.0;

/// An error for each zone that needs more of a pool than its hard limit, at its costliest object.
pub(super) fn check(
    inputs: &BakeInputs,
    library: &Library,
    plans: &BTreeMap<&str, ZonePlan>,
) -> Vec<Error> {
    let catalogue = &library.catalogue;
    let budgets = inputs.world.budgets();
    let mut errors = Vec::new();
    for pool in [Pool::MESHES, Pool::TEXTURES, Pool::GAME] {
        let check = PoolCheck {
            library,
            pool,
            limit: budgets.get(pool.name()).copied().unwrap_or(pool.default_limits()).hard,
            world_bytes: bytes_in_pool(catalogue, pool, catalogue.resources.keys().copied()),
        };
        errors.par_extend(plans.par_iter().filter_map(|(name, plan)| check.zone_error(name, plan)));
    }
    errors
}

/// The bytes that some resources take of a pool.
fn bytes_in_pool(
    catalogue: &Catalogue,
    pool: Pool,
    resources: impl IntoIterator<Item = ContentId>,
) -> u64 {
    resources
        .into_iter()
        .map(|id| &catalogue.resources[&id])
        .filter(|resource| resource.pool() == pool)
        .map(|resource| resource.bytes)
        .sum()
}

/// Checks zones against one pool.
struct PoolCheck<'a> {
    library: &'a Library,
    pool: Pool,
    /// The pool's hard limit, in bytes.
    limit: u64,
    /// The bytes that all of the world's resources take of the pool.
    world_bytes: u64,
}

impl PoolCheck<'_> {
    /// The error for a zone, if it does not fit.
    fn zone_error(&self, name: &str, plan: &ZonePlan) -> Option<Error> {
        let mut list_bytes = 0;
        if self.pool == Pool::MESHES {
            list_bytes = (plan.object_count() * size_of::<BakedObject>()) as u64;
        }
        // Most worlds would fit whole, and that is quick to see.
        if self.world_bytes + list_bytes <= self.limit {
            return None;
        }

        let catalogue = &self.library.catalogue;
        let mut resources = BTreeSet::from_iter(catalogue.closure(plan.assets.iter().copied()));
        for &index in plan.blueprints.iter().flatten() {
            resources.extend(catalogue.closure(catalogue.blueprints[index].resources()));
        }
        let zone_bytes = list_bytes + bytes_in_pool(catalogue, self.pool, resources);
        if zone_bytes <= self.limit {
            return None;
        }
        self.error_at_costliest_object(name, plan, zone_bytes)
    }

    /// The bytes that one copy of a model or prefab takes of the pool, unless it has an error.
    fn bytes_of(&self, source: &ObjectSource) -> Option<u64> {
        let catalogue = &self.library.catalogue;
        let resources = catalogue.closure(self.library.blueprint(source)?.resources());
        Some(bytes_in_pool(catalogue, self.pool, resources))
    }

    fn error_at_costliest_object(
        &self,
        zone: &str,
        plan: &ZonePlan,
        zone_bytes: u64,
    ) -> Option<Error> {
        let sources = plan.shares.iter().flat_map(|&(file, share)| {
            share.sources.iter().map(move |&index| (file, share, &file.sources()[index as usize]))
        });
        let written = sources.max_by_key(|&(.., source)| self.bytes_of(source));
        let prototypes = plan
            .generated
            .iter()
            .flat_map(|(run, _)| run.source.generator.sources().map(move |source| (run, source)));
        let generated = prototypes.max_by_key(|&(_, source)| self.bytes_of(source));

        let cause = |costliest: &ObjectSource| {
            format!(
                "its zone `{zone}` needs {:.2} MiB of {}, which is more than the hard limit of {:.2} MiB; `{}` takes the most",
                zone_bytes as f64 / MEBIBYTE,
                self.pool.name(),
                self.limit as f64 / MEBIBYTE,
                costliest.name()
            )
        };
        let help =
            "split the zone, use smaller assets, or raise the limit under [budgets] in world.toml";
        if let Some((run, source)) = generated
            && written.is_none_or(|(.., other)| self.bytes_of(other) < self.bytes_of(source))
        {
            return Some(run.source.error("", &cause(source), help));
        }
        let (file, share, source) = written?;
        let objects = file.objects().ok()?;
        let mut indices = share.objects.iter().map(|&index| index as usize);
        let index = indices.find(|&index| objects[index].source == *source)?;
        Some(file.object_error(index, &cause(source), help))
    }
}
