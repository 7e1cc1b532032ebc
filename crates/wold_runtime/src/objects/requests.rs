//! Lists the resources that the zones' target states call for, the most urgent first.

use wold_core::ContentId;
use wold_format::{Catalogue, FALLBACK_TEXTURE_SIZE, ResourceKind};
use wold_stream::{Cost, Pool, Request, Residency};

use super::zone::{TargetState, Zone, ZoneContents, ZoneKey};
use super::{ObjectKey, ObjectStream, TeleportPolicy};

/// The bytes of one texture's low-resolution fallback.
const FALLBACK_TEXTURE_BYTES: u64 = (4 * FALLBACK_TEXTURE_SIZE * FALLBACK_TEXTURE_SIZE) as u64;

impl ObjectStream {
    /// Tells the streamer all that is wanted.
    pub(super) fn update_requests(&mut self) {
        self.list_loose_contents();
        let required = self.required_keys().into_iter();
        let optional = self.optional_keys().into_iter();
        let requests = required
            .map(|key| Request { key, is_optional: false })
            .chain(optional.map(|key| Request { key, is_optional: true }))
            .collect();
        self.streamer.want(requests, |key| {
            let mut cost = cost(&self.catalogue, &self.game_requests, key);
            if self.keeps_geometry && is_geometry(&self.catalogue, key) {
                cost.bytes *= 2;
            }
            cost
        });
    }

    fn zones_by_urgency(&self) -> impl Iterator<Item = (ZoneKey, &Zone)> {
        self.by_urgency.iter().filter_map(|key| Some((*key, self.zones.get(key)?)))
    }

    /// What the spawning zones and the game need.
    fn required_keys(&self) -> Vec<ObjectKey> {
        let mut keys = Vec::new();
        for (key, zone) in self.zones_by_urgency() {
            if zone.target != TargetState::Spawn {
                continue;
            }
            if zone.is_urgent && self.policy == TeleportPolicy::Replacements {
                keys.extend(self.wanted_stand_in(key, zone));
            }
            self.add_zone_keys(key, zone, &mut keys);
        }
        keys.extend(self.game_requests.iter().map(|&(number, ..)| ObjectKey::Game(number)));
        keys
    }

    /// What is loaded only if there is room: stand-ins, and then the resources of precached zones.
    fn optional_keys(&self) -> Vec<ObjectKey> {
        let mut keys = Vec::new();
        for (key, zone) in self.zones_by_urgency() {
            if let Some(stand_in) = self.wanted_stand_in(key, zone) {
                keys.push(stand_in);
                // A stand-in that shows stays until its successor is in.
                keys.extend(zone.shown_stand_in);
            }
        }
        for (key, zone) in self.zones_by_urgency() {
            if zone.target == TargetState::Precache {
                self.add_zone_keys(key, zone, &mut keys);
            }
        }
        keys
    }

    /// The stand-in that a zone should have in memory.
    pub(super) fn wanted_stand_in(&self, key: ZoneKey, zone: &Zone) -> Option<ObjectKey> {
        let ZoneKey::Baked(index) = key else { return None };
        if !self.draws || zone.target == TargetState::Unloaded {
            return None;
        }
        let coarsest_tier = self.catalogue.zones[index].stand_ins.len().checked_sub(1)?;
        let tier = coarsest_tier.min(zone.is_far.into());
        let revision = self.stand_in_revisions.get(&index).copied().unwrap_or(0);
        Some(ObjectKey::StandIn(index, tier, revision))
    }

    /// Adds a zone's file, and once that has loaded, the resources that it lists.
    fn add_zone_keys(&self, key: ZoneKey, zone: &Zone, keys: &mut Vec<ObjectKey>) {
        match key {
            ZoneKey::Baked(index) => keys.push(ObjectKey::Zone(index)),
            ZoneKey::Loose(cell) => {
                keys.extend(self.homes_of(cell).into_iter().map(ObjectKey::Zone))
            }
        }
        if !self.draws {
            return;
        }
        let Some(contents) = self.contents.get(&key) else { return };
        let full = contents.resources.iter().map(|&id| ObjectKey::Full(id));
        let fallbacks = self.fallback_keys(zone, contents);
        if zone.uses_fallbacks {
            keys.extend(fallbacks);
            keys.extend(full);
        } else {
            keys.extend(full);
            keys.extend(fallbacks);
        }
    }

    /// The low-resolution fallbacks for those of a spawning zone's blueprints whose models are late or cannot load.
    fn fallback_keys(&self, zone: &Zone, contents: &ZoneContents) -> Vec<ObjectKey> {
        let mut keys = Vec::new();
        if zone.target != TargetState::Spawn {
            return keys;
        }
        let needs_fallback = |mesh: ContentId| match self.streamer.residency(ObjectKey::Full(mesh))
        {
            Residency::Ready => false,
            Residency::Pending | Residency::Unwanted => zone.uses_fallbacks,
            Residency::NoRoom | Residency::Failed => true,
        };
        for &index in &contents.blueprints {
            let blueprint = self.blueprint(index);
            if blueprint.meshes().any(needs_fallback) {
                let closure = self.catalogue.closure(blueprint.meshes());
                keys.extend(closure.into_iter().filter_map(|id| fallback_of(&self.catalogue, id)));
            }
        }
        keys
    }
}

/// What takes a resource's place in a fallback. Textures have theirs inside their materials.
fn fallback_of(catalogue: &Catalogue, id: ContentId) -> Option<ObjectKey> {
    match catalogue.resources[&id].kind {
        ResourceKind::Mesh | ResourceKind::Material => Some(ObjectKey::Fallback(id)),
        ResourceKind::Texture { .. } => None,
        _ => Some(ObjectKey::Full(id)),
    }
}

fn is_geometry(catalogue: &Catalogue, key: ObjectKey) -> bool {
    matches!(key, ObjectKey::Full(id) if matches!(catalogue.resources[&id].kind, ResourceKind::Geometry))
}

/// The pool, bytes and prerequisites of what a key loads.
fn cost(
    catalogue: &Catalogue,
    game_requests: &[(u64, Pool, u64)],
    key: ObjectKey,
) -> Cost<ObjectKey> {
    let without_needs = |pool: Pool, bytes: u64| Cost { pool, bytes, needs: Vec::new() };
    match key {
        ObjectKey::Zone(index) => {
            let (_file, bytes) = catalogue.zones[index].file;
            without_needs(Pool::MESHES, bytes)
        }
        ObjectKey::StandIn(index, tier, _) => {
            let (_file, bytes) = catalogue.zones[index].stand_ins[tier];
            without_needs(Pool::MESHES, bytes)
        }
        ObjectKey::Game(wanted) => {
            match game_requests.iter().find(|&&(number, ..)| number == wanted) {
                Some(&(_, pool, bytes)) => without_needs(pool, bytes),
                None => without_needs(Pool::GAME, 0),
            }
        }
        ObjectKey::Full(id) => {
            let resource = &catalogue.resources[&id];
            let needs = resource.needs.iter().copied().map(ObjectKey::Full).collect();
            Cost { pool: resource.pool(), bytes: resource.bytes, needs }
        }
        ObjectKey::Fallback(id) => {
            let resource = &catalogue.resources[&id];
            let needs: Vec<ObjectKey> =
                resource.needs.iter().filter_map(|&need| fallback_of(catalogue, need)).collect();
            let textures = (resource.needs.len() - needs.len()) as u64;
            let bytes = resource.bytes + textures * FALLBACK_TEXTURE_BYTES;
            Cost { pool: resource.pool(), bytes, needs }
        }
    }
}
