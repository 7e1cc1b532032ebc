//! Which tool is in hand, and its settings.

use bevy::math::{DVec2, DVec3};
use toml::{Table, toml};
use wold_source::editing::Tip;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    #[default]
    Select,
    Sculpt,
    Paint,
    Place,
    Stamp,
    Road,
    Zone,
}

impl Mode {
    /// With their tooltips, in the order of their number keys.
    pub(crate) const ALL: [(Self, &str); 7] = [
        (Self::Select, "Select, move and reshape things"),
        (Self::Sculpt, "Shape the ground"),
        (Self::Paint, "Paint materials and vegetation"),
        (Self::Place, "Place models, prefabs and single plants"),
        (Self::Stamp, "Draw pads, pits and patches that can be moved afterwards"),
        (Self::Road, "Draw roads"),
        (Self::Zone, "Draw zones, whose objects load together"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sculpting {
    Raise,
    Lower,
    Smooth,
    Flatten,
    Ramp,
    Noise,
    Erode,
    Hole,
}

impl Sculpting {
    /// With what each does.
    pub(crate) const ALL: [(Self, &str); 8] = [
        (Self::Raise, "Drag to raise. Ctrl lowers, and Shift smooths"),
        (Self::Lower, "Drag to lower. Ctrl raises, and Shift smooths"),
        (Self::Smooth, "Drag to even out bumps"),
        (Self::Flatten, "Drag to spread the height at which you began"),
        (Self::Ramp, "Drag from one end of a ramp to the other"),
        (Self::Noise, "Drag to add bumps. Shift smooths"),
        (Self::Erode, "Drag over slopes to cut gullies. Shift smooths"),
        (Self::Hole, "Drag to cut the ground away. Ctrl puts it back"),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Figure {
    Circle,
    Rectangle,
    Polygon,
}

/// Something to place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Asset {
    Model(String),
    Prefab(String),
    /// One instance of a vegetation layer.
    Plant(String),
    /// A place with properties.
    Marker,
}

pub(crate) struct Tools {
    pub(crate) mode: Mode,
    pub(crate) sculpting: Sculpting,
    /// A material or a vegetation layer.
    pub(crate) paint: String,
    pub(crate) probability: f32,
    pub(crate) radius: f64,
    pub(crate) strength: f32,
    pub(crate) falloff: f32,
    /// In degrees.
    pub(crate) angle: f32,
    pub(crate) tip: Option<usize>,
    pub(crate) tips: Vec<(String, Tip)>,
    pub(crate) asset: Option<Asset>,
    pub(crate) turns_at_random: bool,
    pub(crate) snaps: bool,
    /// Metres and degrees.
    pub(crate) snap: [f64; 2],
    pub(crate) scales_evenly: bool,
    /// The shape of a new stamp, and of a new zone.
    pub(crate) figures: [Figure; 2],
    /// What a new stamp or road starts as.
    pub(crate) stamp: Table,
    pub(crate) road: Table,
}

impl Default for Tools {
    fn default() -> Self {
        Self {
            mode: Mode::Select,
            sculpting: Sculpting::Raise,
            paint: String::new(),
            probability: 1.0,
            radius: 32.0,
            strength: 0.5,
            falloff: 0.8,
            angle: 0.0,
            tip: None,
            tips: Tip::built_in().map(|(name, tip)| (name.to_owned(), tip)).into(),
            asset: None,
            turns_at_random: false,
            snaps: false,
            snap: [1.0, 15.0],
            scales_evenly: true,
            figures: [Figure::Circle, Figure::Rectangle],
            stamp: toml! { level = true },
            road: toml! { width = 5 },
        }
    }
}

impl Tools {
    pub(crate) fn paint_with(&mut self, name: &str) {
        (self.mode, self.paint) = (Mode::Paint, name.into());
    }

    pub(crate) fn place(&mut self, asset: Asset) {
        (self.mode, self.asset) = (Mode::Place, Some(asset));
    }

    pub(crate) fn snapped(&self, place: DVec3) -> DVec2 {
        let step = if self.snaps { self.snap[0] } else { 0.01 };
        (DVec2::new(place.x, place.z) / step).round() * step
    }

    pub(crate) fn figure(&self) -> Figure {
        if self.mode == Mode::Road {
            Figure::Polygon
        } else {
            self.figures[usize::from(self.mode == Mode::Zone)]
        }
    }

    pub(crate) fn hint(&self) -> &'static str {
        match (self.mode, &self.asset) {
            (Mode::Select, _) => {
                "Click or frame to select; Shift adds. Drag to move. Ctrl-click a handle to remove it"
            }
            (Mode::Sculpt, _) => Sculpting::ALL[self.sculpting as usize].1,
            (Mode::Paint, _) => {
                "Drag to paint. Ctrl takes this paint off, and Shift clears a vegetation layer away"
            }
            (Mode::Place, None) => "Choose something under Assets, or drop a model on the window",
            (Mode::Place, Some(Asset::Plant(_))) => "Click to plant one. Ctrl-click erases one",
            (Mode::Place, _) => "Click to place, and drag to turn",
            _ if self.figure() == Figure::Polygon => "Click each point. Enter finishes",
            _ => "Drag it out on the ground",
        }
    }
}
