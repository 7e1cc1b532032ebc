//! The kinds of table that `world.toml` and layer files have.

use std::collections::BTreeSet;

use parking_lot::Mutex;

/// A kind of table. The manual has the keys of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TableKind {
    /// All of `world.toml`.
    World,
    /// A `[[camera]]` of `world.toml`.
    Camera,
    /// A `[[material]]` of `world.toml`.
    Material,
    /// A `[[vegetation]]` layer of `world.toml`.
    Vegetation,
    /// A `[[zone]]` of a layer file.
    Zone,
    /// A `[[prefab]]` of a layer file.
    Prefab,
    /// An `[[object]]` of a layer file.
    Object,
    /// A `[[stamp]]` of a layer file.
    Stamp,
    /// A `[[road]]` of a layer file.
    Road,
    /// A `[[path]]` of a layer file.
    Path,
    /// An `[[area]]` of a layer file.
    Area,
    /// A `[[river]]` of a layer file.
    River,
    /// A `[[lake]]` of a layer file.
    Lake,
    /// A `[[plant]]` of a layer file.
    Plant,
    /// A `[[clearing]]` of a layer file.
    Clearing,
    /// A game's own kind in a layer file, by its [table's name](crate::CustomContent::TABLE).
    Custom(&'static str),
}

impl TableKind {
    /// The kinds that are built in.
    pub(super) const BUILT_IN: [Self; 15] = [
        Self::World,
        Self::Camera,
        Self::Material,
        Self::Vegetation,
        Self::Zone,
        Self::Prefab,
        Self::Object,
        Self::Stamp,
        Self::Road,
        Self::Path,
        Self::Area,
        Self::River,
        Self::Lake,
        Self::Plant,
        Self::Clearing,
    ];

    /// The built-in kind whose tables are called `key`, if there is one.
    pub(crate) fn built_in(key: &str) -> Option<Self> {
        Self::BUILT_IN.into_iter().find(|kind| kind.key() == key)
    }

    /// The kind of the tables in a list called `key`, whether it is built in or a game's own.
    pub(super) fn of_list(key: &str) -> Self {
        let listed = Self::built_in(key).filter(|&kind| kind != Self::World);
        listed.unwrap_or_else(|| Self::Custom(intern(key)))
    }

    /// What the tables of this kind are called in TOML.
    pub fn key(self) -> &'static str {
        match self {
            Self::World => "world",
            Self::Camera => "camera",
            Self::Material => "material",
            Self::Vegetation => "vegetation",
            Self::Zone => "zone",
            Self::Prefab => "prefab",
            Self::Object => "object",
            Self::Stamp => "stamp",
            Self::Road => "road",
            Self::Path => "path",
            Self::Area => "area",
            Self::River => "river",
            Self::Lake => "lake",
            Self::Plant => "plant",
            Self::Clearing => "clearing",
            Self::Custom(key) => key,
        }
    }

    /// What messages call a table of this kind.
    pub fn noun(self) -> &'static str {
        if self == Self::Vegetation { "vegetation layer" } else { self.key() }
    }

    /// Whether other tables, or paint, may refer to one of these by its name.
    pub fn can_be_referred_to(self) -> bool {
        matches!(self, Self::Material | Self::Vegetation | Self::Zone | Self::Prefab)
    }

    /// Whether its tables are in layer files, and not in `world.toml`.
    pub fn is_in_layers(self) -> bool {
        !matches!(self, Self::World | Self::Camera | Self::Material | Self::Vegetation)
    }

    /// Whether its tables are told apart by an `id`, and not by a `name`.
    pub fn has_id(self) -> bool {
        self.is_in_layers() && !matches!(self, Self::Zone | Self::Prefab)
    }

    /// The key that tells one of its tables from another: `id` or `name`.
    pub(super) fn identifying_key(self) -> &'static str {
        if self.has_id() { "id" } else { "name" }
    }
}

/// A copy of `key` that lasts as long as the process, so that a [`TableKind`] can be `Copy`.
///
/// Each different key is stored once.
fn intern(key: &str) -> &'static str {
    static KEYS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut keys = KEYS.lock();
    if let Some(known) = keys.get(key) {
        return known;
    }
    let new: &str = key.to_owned().leak();
    keys.insert(new);
    new
}
