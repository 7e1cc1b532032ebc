//! Brings entities into line with the zones' wishes, and with whatever has loaded.

use wold_core::{Error, ObjectId};
use wold_format::{MANIFEST_FILE, REBAKE};
use wold_save::Origin;
use wold_stream::{Outlook, QuickMap};

use super::zone::{Live, Member, Wish, Zone, ZoneKey};
use super::{Host, Key, Look, ObjectStream, Spawn, TeleportPolicy};

/// Each blueprint's look, worked out at most once an update.
type Looks = QuickMap<usize, Option<Look>>;

impl ObjectStream {
    /// Returns whether work remains.
    pub(super) fn tend_zones(&mut self, host: &mut impl Host) -> bool {
        let (mut zones, mut looks, mut is_busy) =
            (std::mem::take(&mut self.zones), Looks::default(), false);
        for key in self.by_urgency.clone() {
            let Some(zone) =
                zones.get_mut(&key).filter(|zone| !zone.is_retired || !self.is_patching())
            else {
                continue;
            };
            if zone.wish == Wish::Spawn {
                self.try_to_open(key, zone, &mut looks, host);
            }
            if zone.wish < Wish::Spawn || zone.is_stuck {
                self.close(key, zone, host);
                is_busy |= !zone.spawned.is_empty();
            } else {
                self.dress_members(key, zone, &mut looks, host);
                self.spawn_members(key, zone, &mut looks, host);
                is_busy |=
                    zone.must_dress || zone.queue.as_ref().is_none_or(|queue| !queue.is_empty());
            }
            self.swap_stand_in(key, zone, host);
        }
        // A retired zone is not tended during a patch, and may have yet to hide its stand-in.
        zones.retain(|_, zone| {
            zone.wish > Wish::Nothing || !zone.spawned.is_empty() || zone.shown_stand_in.is_some()
        });
        self.contents.retain(|key, _| matches!(key, ZoneKey::Baked(_)) || zones.contains_key(key));
        self.zones = zones;
        is_busy
    }

    fn look(&self, blueprint: usize, looks: &mut Looks) -> Option<Look> {
        *looks.entry(blueprint).or_insert_with(|| self.look_of(blueprint))
    }

    fn try_to_open(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        looks: &mut Looks,
        host: &mut impl Host,
    ) {
        let own = if let ZoneKey::Baked(index) = key {
            self.streamer.outlook(Key::Zone(index))
        } else {
            Outlook::Ready
        };
        zone.is_stuck = matches!(own, Outlook::NoRoom | Outlook::Failed);
        if own == Outlook::NoRoom && zone.is_close && self.told.insert(self.zone_name(key)) {
            let cause = format!(
                "zone `{}` does not fit under the hard limit of the meshes pool",
                self.zone_name(key)
            );
            host.fault(Error::new(MANIFEST_FILE, cause, "raise the limit, or split the zone"));
        }
        let Some(contents) = self.contents.get(&key).filter(|_| own == Outlook::Ready) else {
            return;
        };
        let now: Vec<Option<Look>> =
            contents.blueprints.iter().map(|&index| self.look(index, looks)).collect();
        // From afar, a stand-in looks better than placeholders.
        let is_crowded_out = |(&index, &look): (&usize, &Option<Look>)| {
            look == Some(Look::Placeholder)
                && self
                    .blueprint(index)
                    .meshes()
                    .any(|mesh| self.streamer.outlook(Key::Draft(mesh)) == Outlook::NoRoom)
        };
        zone.is_stuck = !zone.is_close && contents.blueprints.iter().zip(&now).any(is_crowded_out);
        let is_all_in = || {
            let is_coming = |&id| {
                matches!(self.streamer.outlook(Key::Full(id)), Outlook::Coming | Outlook::Unwanted)
            };
            !self.draws || !now.contains(&None) && !contents.resources.iter().any(is_coming)
        };
        let is_piecemeal = matches!(key, ZoneKey::Loose(_))
            || zone.is_hurried && self.policy != TeleportPolicy::Pause;
        if !zone.is_stuck
            && (zone.queue.is_none() || zone.must_queue_again)
            && (is_piecemeal || is_all_in())
        {
            (zone.queue, zone.must_queue_again, zone.must_dress) =
                (Some(contents.members.clone()), false, true);
        }
        zone.must_dress |= now != zone.looks && zone.queue.is_some();
        zone.looks = now;
    }

    fn spawn_members(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        looks: &mut Looks,
        host: &mut impl Host,
    ) {
        // While a loose zone waits for its contents, its old queue may hold objects that have gone.
        if zone.must_queue_again && matches!(key, ZoneKey::Loose(_)) {
            return;
        }
        let Some(queue) = &mut zone.queue else { return };
        let mut has_time = true;
        queue.retain(|member| {
            if !has_time {
                return true;
            }
            let has_left = matches!(key, ZoneKey::Baked(_))
                && self
                    .save
                    .record(member.id)
                    .is_some_and(|record| record.origin != Origin::Baked);
            let is_inherited = |live: &Live| matches!((key, live.zone), (ZoneKey::Baked(_), ZoneKey::Baked(old)) if self.catalogue.is_retired(old));
if has_left || self.live.get(&member.id).is_some_and(|live| !is_inherited(live)) { return false; }
if let Some(live) = self.live.get_mut(&member.id).filter(|live| (live.place, live.blueprint, &live.properties) == ((member.placement, member.lift), member.blueprint, &member.properties)) {
 live.zone = key; zone.spawned.push(member.id); return false; }
            let Some(look) = self.look(member.blueprint, looks) else { return true };
            has_time = host.has_time();
            if has_time { self.live.remove(&member.id).into_iter().for_each(|old| self.despawn(member.id, &old, host)); self.spawn(key, member, look, host);
                zone.spawned.push(member.id);
                zone.owes_warning = true;
            }
            !has_time
        });
        if queue.is_empty() && !zone.is_loaded {
            (zone.is_loaded, zone.owes_warning, zone.is_hurried, zone.is_new) =
                (true, true, false, false);
            self.planned = None;
            host.zone_loaded(&self.zone_name(key));
        }
    }

    fn spawn(&mut self, zone: ZoneKey, member: &Member, look: Look, host: &mut impl Host) {
        let record = self.save.record(member.id);
        host.spawn(Spawn {
            id: member.id,
            blueprint: self.blueprint(member.blueprint),
            placement: record.and_then(|record| record.placement).unwrap_or(member.placement),
            lift: member.lift.filter(|_| record.is_none_or(|record| record.placement.is_none())),
            properties: &member.properties,
            saved: record.map(|record| &record.components),
            look,
        });
        self.live.insert(
            member.id,
            Live {
                zone,
                place: (member.placement, member.lift),
                blueprint: member.blueprint,
                properties: member.properties.clone(),
                look,
            },
        );
        self.put_on(member.id, member.blueprint, look, host);
    }

    fn dress_members(
        &mut self,
        key: ZoneKey,
        zone: &mut Zone,
        looks: &mut Looks,
        host: &mut impl Host,
    ) {
        for &id in zone.spawned.iter().filter(|_| zone.must_dress) {
            let Some(&Live { blueprint, look: old, .. }) =
                self.live.get(&id).filter(|live| live.zone == key)
            else {
                continue;
            };
            let look = self.look(blueprint, looks).unwrap_or(Look::Bare);
            if look == old {
                continue;
            } else if !host.has_time() {
                return;
            }
            host.dress(id, self.blueprint(blueprint), look);
            self.live.entry(id).and_modify(|live| live.look = look);
            self.take_off(blueprint, old);
            self.put_on(id, blueprint, look, host);
        }
        zone.must_dress = false;
    }

    fn close(&mut self, key: ZoneKey, zone: &mut Zone, host: &mut impl Host) {
        (zone.queue, zone.is_loaded) = (None, false);
        if std::mem::take(&mut zone.owes_warning) {
            return host.zone_unloading(&self.zone_name(key));
        }
        while !zone.spawned.is_empty() && host.has_time() {
            let id = zone
                .spawned
                .pop()
                .filter(|id| self.live.get(id).is_some_and(|live| live.zone == key));
            if let Some((id, live)) = id.and_then(|id| self.live.remove_entry(&id)) {
                self.despawn(id, &live, host);
            }
        }
    }

    pub(super) fn despawn(&mut self, id: ObjectId, live: &Live, host: &mut impl Host) {
        host.despawn(id);
        self.take_off(live.blueprint, live.look);
    }

    fn worn(&self, blueprint: usize, look: Look) -> Vec<Key> {
        self.blueprint(blueprint).meshes().filter_map(|mesh| look.key(mesh)).collect()
    }

    fn take_off(&mut self, blueprint: usize, look: Look) {
        self.worn(blueprint, look).into_iter().for_each(|key| self.streamer.release(key));
    }

    fn put_on(&mut self, id: ObjectId, blueprint: usize, look: Look, host: &mut impl Host) {
        self.worn(blueprint, look).into_iter().for_each(|key| self.streamer.acquire(key));
        let name = &self.blueprint(blueprint).name;
        if matches!(look, Look::Draft | Look::Placeholder)
            && !self.told.contains(name)
            && let Some(fault) = self.explain(id, blueprint, look)
        {
            self.told.insert(name.clone());
            host.fault(fault);
        }
    }

    /// Why an object does not look as it should, unless it only has to wait.
    fn explain(&self, id: ObjectId, index: usize, look: Look) -> Option<Error> {
        let blueprint = self.blueprint(index);
        let shown = if look == Look::Draft { "blurred textures" } else { "a placeholder" };
        let fault = |cause: String, help: &str| {
            Some(Error::new(
                &blueprint.name,
                format!("object `{id}` and its like get {shown}: {cause}"),
                help,
            ))
        };
        if index >= self.catalogue.blueprints.len() {
            return fault(
                "the baked world has no such model or prefab".into(),
                "add it to the world, or run `wold check`",
            );
        }
        self.catalogue.closure(blueprint.meshes()).into_iter().find_map(|need| {
            let resource = &self.catalogue.resources[&need];
            let (what, pool) =
                (format!("the {} {}", resource.label(), resource.name), resource.pool().name());
            match self.streamer.outlook(Key::Full(need)) {
                Outlook::Failed => fault(format!("{what} cannot be read"), REBAKE),
                Outlook::NoRoom => fault(
                    format!("{what} does not fit under the hard limit of the {pool} pool"),
                    "raise the limit, or split the zone",
                ),
                _ => None,
            }
        })
    }

    fn swap_stand_in(&mut self, key: ZoneKey, zone: &mut Zone, host: &mut impl Host) {
        let is_taking_over = zone.is_new && zone.wish == Wish::Spawn;
        let is_due = !zone.is_loaded
            && !is_taking_over
            && (!zone.is_hurried || self.policy == TeleportPolicy::Replacements);
        let newest = self.stand_in(key, zone).filter(|_| is_due);
        let is_ready = |key: &Key| self.streamer.outlook(*key) == Outlook::Ready;
        let shown = newest.and_then(|newest| {
            [Some(newest), zone.shown_stand_in].into_iter().flatten().find(is_ready)
        });
        if shown != zone.shown_stand_in {
            if let Some(old) = std::mem::replace(&mut zone.shown_stand_in, shown) {
                host.show_stand_in(old, false);
                self.streamer.release(old);
                self.planned = None;
            }
            if let Some(new) = shown {
                host.show_stand_in(new, true);
                self.streamer.acquire(new);
            }
        }
    }
}
