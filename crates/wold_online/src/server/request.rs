//! Works out what a request would do, and whether a player may do that.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use glam::{DVec2, Vec3, Vec3Swizzles};
use wold_core::{Error, ObjectId, Placement, Result};
use wold_save::fields::changed_properties;
use wold_save::{Adoption, Change, Origin, Record};

use super::cells::Cell;
use super::ledger::Ledger;
use super::store::{Home, Row};
use super::{PlayerId, Rules};
use crate::Refusal;

/// The most changes that a player's request may have.
const MAX_CHANGES: usize = 64;
/// A player's changes to one object add up to at most this many requests' bytes.
const MAX_REQUESTS_IN_RECORD: usize = 4;

/// A player's request that keeps to the [`Rules`], for the game to accept or refuse.
#[derive(Clone, Debug)]
pub struct Request {
    pub(super) player: PlayerId,
    pub(super) number: u64,
    pub(super) changes: Vec<Change>,
    /// What it leaves of each object that it touches.
    pub(super) rows: BTreeMap<ObjectId, Row>,
}

impl Request {
    /// Who asks.
    pub fn player(&self) -> PlayerId {
        self.player
    }

    /// What they ask for. All of it is done, or none.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }
}

/// Why a request does not get as far as the game.
pub(super) enum Failure {
    Refused(Refusal),
    /// The world or the database cannot be read.
    Unreadable(Error),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Unreadable(error)
    }
}

/// The rows that some changes leave, with no checks. They are the server's own.
pub(super) fn trusted_rows(
    ledger: &mut Ledger,
    changes: &[Change],
) -> Result<BTreeMap<ObjectId, Row>> {
    let mut records = BTreeMap::new();
    for change in changes {
        record_of(&mut records, ledger, change.id())?.apply(change.clone());
    }
    records.into_iter().map(|(id, record)| Ok((id, ledger.store.row_for(id, record)?))).collect()
}

/// An object's record among `records`, which starts as the ledger's.
fn record_of<'a>(
    records: &'a mut BTreeMap<ObjectId, Record>,
    ledger: &mut Ledger,
    id: ObjectId,
) -> Result<&'a mut Record> {
    Ok(match records.entry(id) {
        Entry::Occupied(occupied) => occupied.into_mut(),
        Entry::Vacant(vacant) => vacant.insert(ledger.row(id)?.record.clone()),
    })
}

/// Checks one player's request.
pub(super) struct Checker<'a> {
    pub(super) ledger: &'a mut Ledger,
    pub(super) rules: &'a Rules,
    /// Where the player is.
    pub(super) views: &'a [DVec2],
}

impl Checker<'_> {
    /// Checks each change against the rules and those before it, corrects it, and returns the rows that they leave.
    pub(super) fn check(
        &mut self,
        changes: &mut [Change],
    ) -> Result<BTreeMap<ObjectId, Row>, Failure> {
        if changes.len() > MAX_CHANGES {
            return Err(Refusal::TooLarge.into());
        }
        let mut records = BTreeMap::new();
        for change in changes {
            let record = record_of(&mut records, self.ledger, change.id())?;
            self.check_change(change, record)?;
            record.apply(change.clone());
        }

        let mut rows = BTreeMap::new();
        for (id, record) in records {
            let baked = self.as_baked(id)?.map(|(placement, _)| placement);
            self.rules.check_outcome(&record, baked, self.ledger.store.world())?;
            let row = self.ledger.store.row_for(id, record)?;
            self.check_room(id, &row)?;
            rows.insert(id, row);
        }
        Ok(rows)
    }

    fn check_change(&self, change: &mut Change, record: &Record) -> Result<(), Failure> {
        let id = change.id();
        if let Some(switch) = self.switch_of(change) {
            let is_allowed = self.rules.switches.contains(switch)
                && matches!(change, Change::Switch { .. } | Change::Reset { .. });
            return if is_allowed {
                Ok(())
            } else {
                Err(Refusal::NotAllowed(switch.chars().take(64).collect()).into())
            };
        }
        let home = self.home(id)?;
        if let Some(place) =
            record.placement.map(|now| now.position.xz()).or(home.map(|home| home.area.centre()))
        {
            self.check_reach(place)?;
        }
        let is_there = record.origin != Origin::Destroyed
            && (home.is_some() || record.placement.is_some())
            && !self.ledger.is_switched_away(id);
        let is_tree = home.is_some_and(|home| home.zone.is_none()) && record.placement.is_none();

        match change {
            // What has no place, such as a road, is the server's to change.
            Change::Reset { .. }
                if home.is_none() && record.placement.is_none() && *record != Record::default() =>
            {
                Err(Refusal::OutOfReach.into())
            }
            Change::Reset { .. } => Ok(()),
            Change::Place { prefab, placement, .. } => {
                if home.is_some() || *record != Record::default() {
                    return Err(Refusal::Invalid("another object has this id".into()).into());
                }
                if !prefab.is_empty()
                    && self.ledger.store.world().cached_catalogue()?.blueprint(prefab).is_none()
                {
                    return Err(Refusal::Invalid("the world has no such prefab".into()).into());
                }
                self.check_placement(*placement)
            }
            _ if !is_there => Err(Refusal::Gone.into()),
            Change::Destroy { .. } => Ok(()),
            _ if is_tree => Err(Refusal::Invalid("a tree can only be felled".into()).into()),
            Change::Component { name, value, .. } => {
                Ok(self.rules.check_component(name, value.as_deref())?)
            }
            &mut (Change::Move { placement, .. } | Change::Adopt { placement, .. }) => {
                let baked = self.as_baked(id)?;
                // An object may keep a scale that players could not give it.
                let own_scale =
                    record.placement.or(baked.as_ref().map(|(placement, _)| *placement));
                let keeps_scale = own_scale.is_some_and(|own| own.scale == placement.scale);
                self.check_placement(if keeps_scale {
                    Placement { scale: Vec3::ONE, ..placement }
                } else {
                    placement
                })?;

                // What the object is comes from the bake, whatever the player says.
                *change = match baked.filter(|_| record.origin == Origin::Baked) {
                    Some((_, Adoption { prefab, zone, properties })) => {
                        Change::Adopt { id, prefab, zone, properties, placement }
                    }
                    None => Change::Move { id, placement },
                };
                Ok(())
            }
            _ => Err(Refusal::Malformed.into()),
        }
    }

    /// The name of the switch that a change is about, whether it names that or only its id.
    fn switch_of<'a>(&'a self, change: &'a Change) -> Option<&'a str> {
        match change {
            Change::Switch { name, .. } => Some(name),
            _ => self.ledger.switch_named_by(change.id()),
        }
    }

    /// Where the bake has an object or a tree, if it really has it.
    fn home(&self, id: ObjectId) -> Result<Option<Home>> {
        let Some(home) = self.ledger.store.home(id)? else { return Ok(None) };
        // Finding a tree reads its cell, which one that is out of reach is not worth.
        let is_real = home.zone.is_some()
            || self.check_reach(home.area.centre()).is_ok()
                && self.ledger.store.world().instance_position(id)?.is_some();
        Ok(is_real.then_some(home))
    }

    /// Where the bake has an object, and what a save keeps of it once it moves.
    fn as_baked(&self, id: ObjectId) -> Result<Option<(Placement, Adoption)>> {
        let Some(index) = self.ledger.store.home(id)?.and_then(|home| home.zone) else {
            return Ok(None);
        };
        let world = self.ledger.store.world();
        let catalogue = world.cached_catalogue()?;
        let zone = &catalogue.zones[index];
        let file = world.zone_file(zone)?;
        Ok(file.objects.iter().find(|object| object.id == id).map(|object| {
            let prefab = file.blueprints[object.blueprint as usize].clone();
            let of_prefab = catalogue
                .blueprint(&prefab)
                .map(|index| catalogue.blueprints[index].properties.clone());
            let properties = changed_properties(
                &of_prefab.unwrap_or_default(),
                &file.properties[object.properties as usize],
            );
            (object.placement, Adoption { prefab, zone: Some(zone.name.clone()), properties })
        }))
    }

    fn check_placement(&self, placement: Placement) -> Result<(), Failure> {
        self.rules.check_placement(placement, self.ledger.store.world())?;
        Ok(self.check_reach(placement.position.xz())?)
    }

    fn check_reach(&self, place: DVec2) -> Result<(), Refusal> {
        let is_near =
            self.views.iter().any(|view| view.distance(place) <= self.rules.view_distance);
        if is_near { Ok(()) } else { Err(Refusal::OutOfReach) }
    }

    /// Checks that a row is not too large, and that the cell which its object comes into has room.
    fn check_room(&mut self, id: ObjectId, row: &Row) -> Result<(), Failure> {
        let old = self.ledger.row(id)?;
        let bytes =
            |row: &Row| row.record.components.values().flatten().map(String::len).sum::<usize>();
        if bytes(row) > bytes(&old).max(MAX_REQUESTS_IN_RECORD * self.rules.max_request_bytes) {
            return Err(Refusal::TooLarge.into());
        }
        if let Some(cell) = row.record.placement.map(|placement| Cell::at(placement.position.xz()))
            && !old.cells.contains(&cell)
            && self.ledger.count_in(cell)? >= self.rules.max_objects_in_cell
        {
            return Err(Refusal::Crowded.into());
        }
        Ok(())
    }
}
