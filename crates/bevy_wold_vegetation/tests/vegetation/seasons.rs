//! Trees through the year, as meshes, as impostors and as the far canopy.

use bevy::prelude::*;
use bevy_wold::Season;
use bevy_wold::prelude::*;
use image::RgbImage;
use wold_testkit::prelude::*;
use wold_testkit::{crop, level, mean_color};

use crate::{kept_picture, layer_table, plant_table, still_app};

const SEASONS: [(&str, Season); 5] = [
    ("summer", Season::SUMMER),
    ("spring", Season::SPRING),
    ("autumn", Season::AUTUMN),
    ("leaf fall", Season { day: 300.0 }),
    ("winter", Season::WINTER),
];

/// How many pixels a tree covers above the horizon, and its mean linear colour.
#[derive(Clone, Copy, Debug)]
struct Crown {
    cover: f32,
    color: Vec3,
}

impl Crown {
    /// Measures a tree that was drawn before black and before white, so that partly covered pixels count in part.
    fn of(on_black: &RgbImage, on_white: &RgbImage) -> Self {
        let linear =
            |[red, green, blue]: [u8; 3]| Color::srgb_u8(red, green, blue).to_linear().to_vec3();
        let mut cover = 0.0;
        let mut sum = Vec3::ZERO;
        let above_horizon = (on_black.width() * (on_black.height() / 2 - 1)) as usize;
        for (dark, pale) in on_black.pixels().zip(on_white.pixels()).take(above_horizon) {
            cover += 1.0 - (linear(pale.0).y - linear(dark.0).y);
            sum += linear(dark.0);
        }
        Self { cover, color: sum / cover }
    }

    fn redness(self) -> f32 {
        self.color.x / self.color.y
    }
}

fn crown(app: &mut HeadlessApp, name: &str) -> Crown {
    let [on_black, on_white] = [Color::BLACK, Color::WHITE].map(|color| {
        app.world_mut().insert_resource(ClearColor(color));
        kept_picture(app, name)
    });
    Crown::of(&on_black, &on_white)
}

#[test]
fn a_trees_colour_and_cover_match_across_each_change_of_level_in_every_season() {
    /// The camera's focal length in pixels, for 45° over 400 rows.
    const FOCAL_PIXELS: f32 = 483.0;
    let species = ["oak", "birch", "spruce"];
    let tables =
        species.map(|name| layer_table(name, &[&format!("species = '{name}'"), "density = 0"]));
    let trees =
        [0, 1, 2].map(|index| plant_table(species[index], index as f32 * 400.0 - 400.0, 0.0));
    let world = ScratchWorld::from_heights(8.0, 200, "", level)
        .with_tables(&tables.concat())
        .with_layer(&trees.concat());
    let mut app = still_app(&world, Backend::Gpu, [240, 400]);
    app.set_on_camera((
        bevy::core_pipeline::tonemapping::Tonemapping::None,
        bevy::render::view::ColorGrading::default(),
    ));
    app.spawn((
        DirectionalLight { illuminance: 4000.0, ..default() },
        Transform::default().looking_to(vec3(0.5, -0.6, -0.7), Vec3::Y),
    ));

    let mut pops = Vec::new();
    for (index, layer) in world.open_baked().vegetation_layers().unwrap().iter().enumerate() {
        // All levels are seen from where the last mesh gives way to the impostor, at twice that size.
        let distance = layer.summary.size() * FOCAL_PIXELS / 160.0;
        let foot = vec3(index as f32 * 400.0 - 400.0, 0.3, 0.0);
        app.look(pose(foot + Vec3::Z * distance, foot));
        let mut finest = Vec::new();
        // An evergreen is seen in winter alone, to show that it does not change.
        let is_evergreen = layer.name == "spruce";
        for (name, season) in
            SEASONS.into_iter().filter(|(name, _)| !is_evergreen || name.ends_with("er"))
        {
            app.world_mut().insert_resource(season);
            let levels = [0, 1, 2, 3, 4].map(|lod| {
                app.resource_mut::<VegetationSettings>().levels = [lod; 2];
                crown(&mut app, &format!("season {} {name} {lod}", layer.name))
            });
            for (lod, [finer, coarser]) in levels.array_windows().enumerate() {
                let cover_change = (coarser.cover - finer.cover) / levels[0].cover;
                let [from, to] = [finer, coarser].map(|crown| crown.color.powf(1.0 / 2.2));
                let color_change = (to - from) / from.max_element();
                if cover_change.abs() > 0.2 || color_change.abs().max_element() > 0.12 {
                    pops.push(format!(
                        "{} in {name}, from level {lod}: {cover_change:.2}, {color_change:.2}",
                        layer.name
                    ));
                }
            }
            finest.push(levels[0]);
        }
        match finest[..] {
            [summer, winter] => {
                assert_eq!((summer.cover, summer.color), (winter.cover, winter.color))
            }
            [summer, _, autumn, _, winter] => {
                assert!(autumn.redness() > 1.15 * summer.redness(), "{summer:?} {autumn:?}");
                assert!(winter.cover < 0.75 * summer.cover, "{summer:?} {winter:?}");
            }
            _ => unreachable!(),
        }
    }
    assert!(pops.is_empty(), "{pops:#?}");
}

#[test]
fn the_far_canopy_turns_with_its_trees_and_evergreens_stay_green() {
    let wood = |id: &str, west: i32| {
        let east = west + 700;
        format!(
            "[[area]]\nid = '{id}'\npolygon = [[{west}, -700], [{east}, -700], [{east}, 700], [{west}, 700]]\ngrow = ['{id}']\n"
        )
    };
    let tables = ["oak", "spruce"].map(|name| {
        layer_table(name, &[&format!("species = '{name}'"), "density = 0.006", "probability = 0"])
    });
    let world = ScratchWorld::from_heights(2.0, 400, "", level)
        .with_tables(&tables.concat())
        .with_layer(&(wood("oak", -700) + &wood("spruce", 0)));
    let mut app = still_app(&world, Backend::Gpu, [240, 240]);
    app.add_sun(vec3(0.3, -1.0, -0.5));

    let mut redness = |season: Season, is_far: bool| {
        app.world_mut().insert_resource(season);
        app.resource_mut::<VegetationSettings>().visible = !is_far;
        let height = if is_far { 1500.0 } else { 150.0 };
        app.look(pose([0.0, height, height], [0.0; 3]));
        let picture = kept_picture(&mut app, &format!("canopy {} {is_far}", season.day));
        [50..100, 140..190].map(|columns| {
            let color = mean_color(&crop(&picture, columns, 90..150));
            color.x / color.y
        })
    };
    let [_, spruces_in_summer] = redness(Season::SUMMER, true);
    for (name, season) in SEASONS {
        let [near_oaks, _] = redness(season, false);
        let [far_oaks, far_spruces] = redness(season, true);
        assert!((far_oaks / near_oaks - 1.0).abs() < 0.2, "{name}: {far_oaks} against {near_oaks}");
        assert!((far_spruces / spruces_in_summer - 1.0).abs() < 0.2, "{name}: {far_spruces}");
    }
    assert!(redness(Season::AUTUMN, true)[0] > 1.25 * redness(Season::SUMMER, true)[0]);
}
