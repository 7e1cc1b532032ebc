//! The `[[ambience]]` table that designers write, and how it is baked.

use bevy::math::DVec2;
use wold_bake::{BakeStep, ChunkStep};
use wold_source::CustomContent;
use wold_terrain::Area;

use crate::{NAME, SoundArea};

// This one declaration gives the TOML, the defaults, the range checks and the editor's form.
wold_schema::schema! {
    /// An area in which a sound loops.
    pub struct Ambience {
        /// The x and z of its middle.
        #[key(position)]
        pub at: [f64; 2],
        /// The sound that loops, as a path among the game's assets.
        pub sound: String = "sounds/wind.ogg".into(),
        /// How far from the middle it is heard.
        #[key(range(1.0..=500.0), unit(" m"))]
        pub radius: f32 = 20.0,
        /// How loud it is in the middle.
        #[key(range(0.0..=1.0))]
        pub volume: f32 = 1.0,
    }
}

impl CustomContent for Ambience {
    const TABLE: &'static str = NAME;

    fn area(&self) -> Area {
        Area::around(self.at.into(), self.radius.into())
    }

    fn move_to(&mut self, centre: DVec2) {
        self.at = centre.into();
    }
}

/// Raise this whenever [`SoundArea`] or the conversion changes, so that old chunks are baked again.
const BAKE_VERSION: u32 = 1;

/// The step that puts each [`Ambience`] on the ground, and writes it into the chunk of its place.
pub fn bake_step() -> impl BakeStep {
    ChunkStep::new(BAKE_VERSION, |ambience: &Ambience, item| {
        let [x, z] = ambience.at;
        Ok(SoundArea {
            position: [x, item.ground_height(ambience.at.into()), z],
            radius: ambience.radius,
            sound: ambience.sound.clone(),
            volume: ambience.volume,
        })
    })
}
