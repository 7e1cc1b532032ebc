//! What a declaration says about one key.

use std::ops::RangeInclusive;

/// One key of a table. Each method below is an option of `#[key(...)]` in [`schema!`](crate::schema).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Key {
    /// The key, as TOML has it.
    pub name: &'static str,
    /// Whether a table without this key is an error.
    pub is_required: bool,
    /// The numbers that are allowed.
    pub range: Option<RangeInclusive<f64>>,
    /// The numbers that the editor offers, where those differ from `range`.
    pub form_range: Option<RangeInclusive<f64>>,
    /// What follows a number, such as `" m"` or `"°"`.
    pub unit: &'static str,
    /// What an `Option` that is left out counts as, if that is always the same number.
    pub implied: Option<f64>,
    /// The numbers that an `Option` starts from when it is set in the editor.
    pub initial: &'static [f64],
    /// What a text names, so that the editor can offer a list.
    pub target: Option<Target>,
    /// Whether a text is a colour, written as `#rrggbb`.
    pub is_color: bool,
    /// Whether it is a place in the world. The editor does not give several things the same one.
    pub is_position: bool,
    /// When the editor's form has a row for it.
    pub visibility: Visibility,
    doc: &'static str,
}

/// The kind of thing that a text names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// One of the world's ground materials.
    Material,
    /// One of the world's vegetation layers.
    Vegetation,
    /// A drawn zone.
    Zone,
    /// A prefab.
    Prefab,
    /// A glTF file under `assets/`, or a prefab.
    ModelOrPrefab,
    /// A built-in species, or a DNA file.
    Species,
    /// A file under `assets/` with one of these extensions, which are in lower case.
    Asset(&'static [&'static str]),
}

impl Target {
    /// A glTF file under `assets/`.
    pub const MODEL: Self = Self::Asset(&["glb", "gltf", "vrm"]);
    /// A PNG or JPEG file under `assets/`.
    pub const IMAGE: Self = Self::Asset(&["png", "jpg", "jpeg"]);
}

/// When the editor's form has a row for a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// The row is there whether or not the key is.
    Always,
    /// The row is there if the key is. The form neither adds nor removes the key.
    IfSet,
    /// There is no row. The key is edited by other means, or by hand.
    Never,
}

impl Key {
    /// A key with no options. `doc` is its doc comment.
    pub const fn new(name: &'static str, doc: &'static str, is_required: bool) -> Self {
        Self {
            name,
            is_required,
            range: None,
            form_range: None,
            unit: "",
            implied: None,
            initial: &[],
            target: None,
            is_color: false,
            is_position: false,
            visibility: Visibility::Always,
            doc,
        }
    }

    /// The key's doc comment on one line, for a tooltip or the manual.
    pub fn doc(&self) -> &'static str {
        self.doc.trim()
    }

    /// Makes a number outside `range` an error. In a list, that goes for each number.
    pub const fn range(mut self, range: RangeInclusive<f64>) -> Self {
        self.range = Some(range);
        self
    }

    /// Limits the editor to `range`, without making other numbers in a file an error.
    pub const fn form_range(mut self, range: RangeInclusive<f64>) -> Self {
        self.form_range = Some(range);
        self
    }

    /// Shows `unit` after the number. Start it with a space if it needs one.
    pub const fn unit(mut self, unit: &'static str) -> Self {
        self.unit = unit;
        self
    }

    /// Shows `number` for an `Option` that is left out. It is for a key whose presence matters too.
    pub const fn implied(mut self, number: f64) -> Self {
        self.implied = Some(number);
        self
    }

    /// Starts an `Option` from `numbers` when it is set in the editor.
    pub const fn initial(mut self, numbers: &'static [f64]) -> Self {
        self.initial = numbers;
        self
    }

    /// Has the editor offer the things of one kind, in place of a text field.
    pub const fn refers_to(mut self, target: Target) -> Self {
        self.target = Some(target);
        self
    }

    /// Has the editor show a colour picker, in place of a text field.
    pub const fn color(mut self) -> Self {
        self.is_color = true;
        self
    }

    /// Marks the key as a place in the world, which is shown only while it is set.
    pub const fn position(mut self) -> Self {
        self.is_position = true;
        self.only_if_set()
    }

    /// Marks the key as a list of things at places in the world. The editor's form offers to add one, even while there are none.
    pub const fn positions(mut self) -> Self {
        self.is_position = true;
        self
    }

    /// Shows the key in the editor's form only while it is set.
    pub const fn only_if_set(mut self) -> Self {
        self.visibility = Visibility::IfSet;
        self
    }

    /// Leaves the key out of the editor's form.
    pub const fn hidden(mut self) -> Self {
        self.visibility = Visibility::Never;
        self
    }
}
