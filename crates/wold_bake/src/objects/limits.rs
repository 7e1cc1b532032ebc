//! Finds zones that could never load whole.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wold_core::{ContentId, Error};
use wold_format::{BakedObject, Blueprint, Catalogue};
use wold_stream::Pool;

use super::zones::Plan;
use super::{Inputs, Library};

const MEBIBYTE: f64 = 1_048_576.0;

/// A fault for each zone that needs more of a pool than its hard limit, at its costliest object.
pub(super) fn check(
    inputs: &Inputs,
    library: &Library,
    plans: &BTreeMap<&str, Plan>,
) -> Vec<Error> {
    let (catalogue, budgets) = (&library.catalogue, inputs.world.budgets());
    let check_pool = |pool: Pool| -> Vec<Error> {
        let limit = budgets.get(pool.name()).copied().unwrap_or(pool.default_limits()).hard;
        let all = bytes(catalogue, pool, catalogue.resources.keys().copied());
        let too_large = |(name, plan): (&&str, &Plan)| {
            let objects: usize = plan.shares.iter().map(|(_, share)| share.objects.len()).sum();
            let list =
                if pool == Pool::MESHES { (objects * size_of::<BakedObject>()) as u64 } else { 0 };
            // Most worlds would fit whole, and that is quick to see.
            if all + list <= limit {
                return None;
            }
            let needs = plan
                .blueprints
                .iter()
                .flatten()
                .flat_map(|&index| needs(catalogue, &catalogue.blueprints[index]));
            let total = list
                + bytes(
                    catalogue,
                    pool,
                    needs
                        .chain(catalogue.closure(plan.assets.iter().copied()))
                        .collect::<BTreeSet<_>>(),
                );
            (total > limit).then(|| blame(library, name, plan, pool, [total, limit]))?
        };
        plans.par_iter().filter_map(too_large).collect()
    };
    [Pool::MESHES, Pool::TEXTURES, Pool::GAME].into_iter().flat_map(check_pool).collect()
}

fn needs(catalogue: &Catalogue, blueprint: &Blueprint) -> Vec<ContentId> {
    catalogue.closure(blueprint.resources())
}

fn bytes(catalogue: &Catalogue, pool: Pool, ids: impl IntoIterator<Item = ContentId>) -> u64 {
    ids.into_iter()
        .map(|id| &catalogue.resources[&id])
        .filter(|resource| resource.pool() == pool)
        .map(|resource| resource.bytes)
        .sum()
}

fn blame(
    library: &Library,
    zone: &str,
    plan: &Plan,
    pool: Pool,
    bytes_and_limit: [u64; 2],
) -> Option<Error> {
    let sources = plan.shares.iter().flat_map(|&(file, share)| {
        share.sources.iter().map(move |&index| (file, share, &file.sources()[index as usize]))
    });
    let cost = |source| {
        library
            .blueprint(source)
            .map(|blueprint| bytes(&library.catalogue, pool, needs(&library.catalogue, blueprint)))
    };
    let (file, share, source) = sources.max_by_key(|&(.., source)| cost(source))?;
    let objects = file.objects().ok()?;
    let index = share
        .objects
        .iter()
        .map(|&index| index as usize)
        .find(|&index| objects[index].source == *source)?;
    let [total, limit] = bytes_and_limit.map(|bytes| bytes as f64 / MEBIBYTE);
    let cause = format!(
        "its zone `{zone}` needs {total:.2} MiB of {}, which is more than the hard limit of {limit:.2} MiB; `{}` takes the most",
        pool.name(),
        source.name()
    );
    Some(file.object_fault(
        index,
        &cause,
        "split the zone, use smaller assets, or raise the limit under [budgets] in world.toml",
    ))
}
