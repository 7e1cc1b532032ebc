//! Lists the resources that the zones' wishes call for, the most urgent first.

use wold_core::ContentId;
use wold_format::{Catalogue, ResourceKind, TINY_SIZE};
use wold_stream::{Cost, Outlook, Pool, Request};

use super::zone::{Wish, Zone, ZoneKey};
use super::{Key, Look, ObjectStream, TeleportPolicy};

impl ObjectStream {
    pub(super) fn make_requests(&mut self) {
        self.list_loose_contents();
        let zones = || self.by_urgency.iter().filter_map(|key| Some((*key, self.zones.get(key)?)));
        let mut required: Vec<Key> = Vec::new();
        for (key, zone) in zones().filter(|(_, zone)| zone.wish == Wish::Spawn) {
            required.extend(
                self.stand_in(key, zone)
                    .filter(|_| zone.is_hurried && self.policy == TeleportPolicy::Replacements),
            );
            self.list(key, zone, &mut required);
        }
        required.extend(self.game_requests.iter().map(|&(number, ..)| Key::Game(number)));
        // A stand-in that shows stays until its successor is in.
        let stand_ins = zones().flat_map(|(key, zone)| {
            self.stand_in(key, zone).map(|new| [Some(new), zone.shown_stand_in])
        });
        let mut optional: Vec<Key> = stand_ins.flatten().flatten().collect();
        zones()
            .filter(|(_, zone)| zone.wish == Wish::Precache)
            .for_each(|(key, zone)| self.list(key, zone, &mut optional));

        let requests = |keys: Vec<Key>, is_optional: bool| {
            keys.into_iter().map(move |key| Request { key, is_optional })
        };
        let wanted = requests(required, false).chain(requests(optional, true)).collect();
        self.streamer.want(wanted, |key| cost(&self.catalogue, &self.game_requests, key));
    }

    /// The stand-in that a zone should have at hand.
    pub(super) fn stand_in(&self, key: ZoneKey, zone: &Zone) -> Option<Key> {
        let ZoneKey::Baked(index) = key else { return None };
        let tier =
            self.catalogue.zones[index].stand_ins.len().checked_sub(1)?.min(zone.is_far.into());
        let revision = self.stand_in_revisions.get(&index).copied().unwrap_or(0);
        (self.draws && zone.wish > Wish::Nothing).then_some(Key::StandIn(index, tier, revision))
    }

    fn list(&self, key: ZoneKey, zone: &Zone, keys: &mut Vec<Key>) {
        match key {
            ZoneKey::Baked(index) => keys.push(Key::Zone(index)),
            ZoneKey::Loose(cell) => keys.extend(self.homes_of(cell).into_iter().map(Key::Zone)),
        }
        let Some(contents) = self.contents.get(&key).filter(|_| self.draws) else { return };
        let full = contents.resources.iter().map(|&id| Key::Full(id));
        let mut drafts = Vec::new();
        for blueprint in contents
            .blueprints
            .iter()
            .map(|&index| self.blueprint(index))
            .filter(|_| zone.wish == Wish::Spawn)
        {
            let calls_for_draft = |mesh: ContentId| match self.streamer.outlook(Key::Full(mesh)) {
                Outlook::Ready => false,
                Outlook::Coming | Outlook::Unwanted => zone.uses_drafts,
                Outlook::NoRoom | Outlook::Failed => true,
            };
            if blueprint.meshes().any(calls_for_draft) {
                let closure = self.catalogue.closure(blueprint.meshes());
                drafts.extend(closure.into_iter().filter_map(|id| draft_of(&self.catalogue, id)));
            }
        }
        match zone.uses_drafts {
            true => keys.extend(drafts.into_iter().chain(full)),
            false => keys.extend(full.chain(drafts)),
        }
    }

    /// The best that can be shown of a blueprint, or `None` while that is on its way.
    pub(super) fn look_of(&self, blueprint: usize) -> Option<Look> {
        let outlooks = |key: fn(ContentId) -> Key| {
            self.blueprint(blueprint).meshes().map(move |mesh| self.streamer.outlook(key(mesh)))
        };
        let is_lacking = |outlook: Outlook| matches!(outlook, Outlook::NoRoom | Outlook::Failed);
        if !self.draws || self.blueprint(blueprint).name.is_empty() {
            Some(Look::Bare)
        } else if blueprint >= self.catalogue.blueprints.len() {
            Some(Look::Placeholder)
        } else if outlooks(Key::Full).all(|outlook| outlook == Outlook::Ready) {
            Some(Look::Full)
        } else if outlooks(Key::Draft).all(|outlook| outlook == Outlook::Ready) {
            Some(Look::Draft)
        } else {
            (outlooks(Key::Full).any(is_lacking) && outlooks(Key::Draft).any(is_lacking))
                .then_some(Look::Placeholder)
        }
    }
}

/// What takes a resource's place in a draft. Textures have theirs inside their materials.
fn draft_of(catalogue: &Catalogue, id: ContentId) -> Option<Key> {
    match catalogue.resources[&id].kind {
        ResourceKind::Mesh | ResourceKind::Material => Some(Key::Draft(id)),
        ResourceKind::Texture { .. } => None,
        _ => Some(Key::Full(id)),
    }
}

fn cost(catalogue: &Catalogue, game: &[(u64, Pool, u64)], key: Key) -> Cost<Key> {
    let alone = |pool: Pool, bytes: u64| Cost { pool, bytes, needs: Vec::new() };
    match key {
        Key::Zone(index) => alone(Pool::MESHES, catalogue.zones[index].file.1),
        Key::StandIn(index, tier, _) => {
            alone(Pool::MESHES, catalogue.zones[index].stand_ins[tier].1)
        }
        Key::Game(number) => {
            let request = game.iter().find(|request| request.0 == number);
            request.map_or(alone(Pool::GAME, 0), |&(_, pool, bytes)| alone(pool, bytes))
        }
        Key::Full(id) => {
            let resource = &catalogue.resources[&id];
            Cost {
                pool: resource.pool(),
                bytes: resource.bytes,
                needs: resource.needs.iter().copied().map(Key::Full).collect(),
            }
        }
        Key::Draft(id) => {
            let resource = &catalogue.resources[&id];
            let needs: Vec<Key> =
                resource.needs.iter().filter_map(|&need| draft_of(catalogue, need)).collect();
            let replacements =
                (resource.needs.len() - needs.len()) as u64 * u64::from(4 * TINY_SIZE * TINY_SIZE);
            Cost { pool: resource.pool(), bytes: resource.bytes + replacements, needs }
        }
    }
}
