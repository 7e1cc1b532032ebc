//! A save as version 1 of its format has it. This layout never changes.

use std::collections::BTreeMap;

use serde::Deserialize;
use wold_core::{ObjectId, Placement, Properties};

use crate::{Adoption, Origin, Record};

pub(super) type StoredRecords = BTreeMap<ObjectId, StoredRecord>;

#[derive(Deserialize)]
pub(super) struct StoredRecord {
    origin: StoredOrigin,
    placement: Option<Placement>,
    /// Each has all of its fields, and so overrides all that are baked.
    components: BTreeMap<String, Option<String>>,
}

#[derive(Deserialize)]
enum StoredOrigin {
    Baked,
    Placed(String),
    /// With the name of its prefab, and all of its properties. Its zone is not known.
    Adopted(String, Properties),
    Destroyed,
}

impl From<StoredRecord> for Record {
    fn from(StoredRecord { origin, placement, components }: StoredRecord) -> Self {
        let origin = match origin {
            StoredOrigin::Baked => Origin::Baked,
            StoredOrigin::Placed(prefab) => Origin::Placed(prefab),
            StoredOrigin::Adopted(prefab, properties) => {
                Origin::Adopted(Adoption { prefab, zone: None, properties })
            }
            StoredOrigin::Destroyed => Origin::Destroyed,
        };
        Self { origin, placement, components }
    }
}
