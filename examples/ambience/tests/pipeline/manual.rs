//! The code of the manual's page on extending Wold, where the compiler sees it.

#[rustfmt::skip]
#[expect(dead_code, reason = "they only have to compile")]
mod snippets {
    use std::process::ExitCode;

    use bevy::math::DVec2;
    use bevy::prelude::*;
    use bevy_wold::{ChunkedContent, ChunkedContentPlugin, Placement};
    use wold_bake::{BakeStep, ChunkStep};
    use wold_editor::EditorAppExt;
    use wold_source::CustomContent;
    use wold_terrain::Area;

    #[derive(Component, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
    struct SoundArea {
        position: [f64; 3],
        radius: f32,
    }

    wold_schema::schema! {
        /// An area in which a sound loops.
        pub struct Ambience {
            /// The x and z of its middle.
            #[key(position)]
            pub at: [f64; 2],
            /// How far from the middle it is heard.
            #[key(range(1.0..=500.0), unit(" m"))]
            pub radius: f32 = 20.0,
        }
    }

    impl CustomContent for Ambience {
        const TABLE: &'static str = "ambience";

        fn area(&self) -> Area {
            Area::around(self.at.into(), self.radius.into())
        }

        fn move_to(&mut self, centre: DVec2) {
            self.at = centre.into();
        }
    }

    fn bake_step() -> impl BakeStep {
        ChunkStep::new(1, |ambience: &Ambience, item| {
            let [x, z] = ambience.at;
            let y = item.ground_height(ambience.at.into());
            Ok(SoundArea { position: [x, y, z], radius: ambience.radius })
        })
    }

    fn main() -> ExitCode {
        wold::CommandLine::default()
            .with_bake_step(bake_step())
            .with_editor(|editor| {
                editor.add_editor_content::<Ambience>();
            })
            .run()
    }

    impl ChunkedContent for SoundArea {
        const SECTION: &'static str = "ambience";
        const LOAD_DISTANCE: f64 = 50.0;

        fn placement(&self) -> Placement {
            Placement::at(self.position.into())
        }
    }

    fn add_stream(app: &mut App) {
        app.add_plugins(ChunkedContentPlugin::<SoundArea>::default());
    }
}
