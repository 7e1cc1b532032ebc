//! The light, weather and viewpoints that a world is shown with.

use wold_schema::{KeyErrors, schema};

use crate::Grid;

const MAX_HEIGHT: f64 = Grid::MAX_HEIGHT as f64;

schema! {
    /// A world's sun, haze, clouds and sea.
    #[derive(Copy)]
    pub struct Sky {
        /// The sun's bearing, in degrees clockwise from north.
        #[key(range(-360.0..=360.0), unit("°"))]
        pub sun_azimuth: f32 = 235.0,
        /// The sun's degrees above the horizon.
        #[key(range(-90.0..=90.0), unit("°"))]
        pub sun_elevation: f32 = 28.0,
        /// Metres at which haze, at the world's lowest ground, hides 95% of the view.
        #[key(range(1.0..=1e9), unit(" m"))]
        pub visibility: f32 = 60_000.0,
        /// The share of the sky that has cloud.
        #[key(range(0.0..=1.0))]
        pub clouds: f32 = 0.4,
        /// The height of the sea. Without one there is no sea.
        #[key(range(-MAX_HEIGHT..=MAX_HEIGHT), unit(" m"))]
        pub sea_level: Option<f32>,
        /// Metres of water through which the sea bed shows well. The bed fades out towards the
        /// world's edge.
        #[key(range(0.01..=1000.0), unit(" m"))]
        pub sea_clarity: f32 = 6.0,
    }
}

schema! {
    /// A named view, in world metres.
    pub struct Viewpoint {
        /// What `--camera` calls the view.
        #[key(hidden)]
        pub name: String,
        /// The x, y and z of the camera.
        #[key(position)]
        pub from: [f64; 3],
        /// The x, y and z that the camera looks at.
        #[key(position)]
        pub to: [f64; 3],
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        let is_finite = self.from.iter().chain(&self.to).all(|metres| metres.is_finite());
        let cause = "`from` and `to` are not two different places";
        errors.require(is_finite && self.from != self.to, "to", cause);
    }
}
