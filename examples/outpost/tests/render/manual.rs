//! The manual's code, where the compiler sees it, and the manual's links.

use std::fs;
use std::path::{Path, PathBuf};

#[rustfmt::skip]
#[expect(dead_code, unused_variables, reason = "they only have to compile")]
mod snippets {
    use bevy::math::{DVec2, DVec3};
    use bevy::prelude::*;
    use bevy_wold::prelude::*;

    #[derive(Component)]
    struct Walker;

    #[derive(Component)]
    struct Axe;

    #[derive(Component)]
    struct Leaf;

    #[derive(Component)]
    struct Player;

    #[derive(Component, Reflect)]
    #[reflect(Component)]
    struct Closed;

    #[derive(Component)]
    struct Alarm {
        closes: ObjectRef,
    }

    mod readme {
        use bevy::prelude::*;
        use bevy_wold::prelude::*;

        fn main() {
            App::new().add_plugins((DefaultPlugins, WoldPlugins)).add_systems(Startup, setup).run();
        }

        fn setup(mut commands: Commands, assets: Res<AssetServer>) {
            commands.spawn(WoldWorld(assets.load("fuji/world.wold")));
            let view = Transform::from_xyz(15e3, 3400.0, 11e3).looking_at(vec3(22e3, 2e3, 17e3), Vec3::Y);
            commands.spawn((Camera3d::default(), Viewer::default(), view));
        }
    }

    fn describe(world: Single<&bevy_wold::OpenWorld>) {
        let manifest = world.manifest();
        info!("{}", manifest.credits.join("\n"));
        if let Some(converter) = manifest.projection.as_ref().and_then(|map| map.converter()) {
            let town = bevy_wold::LonLat { longitude: 1.583, latitude: 42.536 };
            info!("Encamp is at {:?}", converter.to_world(town));
        }
    }

    fn send_to_market(mut commands: Commands) {
        let market = Spot::Ground(DVec2::new(4509.0, 6242.0));
        commands.spawn((NavAgent::going_to(market), Transform::from_xyz(2842.0, 0.0, 6442.0)));
    }

    fn route() -> Result {
        let mut navigator = wold_navigation::Navigator::new(wold_baked::BakedWorld::open("island/baked")?)?;
        let from = navigator.on_ground(DVec2::new(2842.0, 6442.0));
        let to = navigator.on_ground(DVec2::new(4509.0, 6242.0));
        let metres = navigator.route(navigator.agent("villager")?, from, to)?.length();
        Ok(())
    }

    use bevy_wold::online::{PlayerRequest, ServerAppExt, SharedWorld, Verdict, WorldServer, udp};

    fn join(world: &mut World) -> Result {
        let island = world.load_asset("island/world.wold");
        world.spawn((WoldWorld(island), SharedWorld::default()));
        Ok(udp::connect(world, "127.0.0.1:7878".parse()?)?)
    }

    fn serve(world: &mut World) -> Result {
        let mut server = WorldServer::open("assets/island", "island.sqlite")?;
        server.rules().components.insert("Door".into());
        let island = world.load_asset("island/world.wold");
        world.spawn((WoldWorld(island), server));
        udp::listen(world, "127.0.0.1:7878".parse()?, 64)?;
        Ok(())
    }

    fn protect_the_castle(app: &mut App) {
        app.decide_requests(|In(request): In<PlayerRequest>| {
            let is_to_castle = request.changes.iter().any(|change| change.id() == ObjectId::new("keep"));
            if is_to_castle { Verdict::Refuse("That is the king's".into()) } else { Verdict::Accept }
        });
    }

    use bevy_wold::sky::{Clock, Weather};

    fn start_day(mut commands: Commands) {
        commands.insert_resource(Clock { day: 120, hour: 5.0, latitude: 57.0, ..default() });
        commands.insert_resource(Weather::changing(7));
    }

    fn stand_on_ground(ground: Ground, mut walkers: Query<&mut Transform, With<Walker>>) {
        for mut walker in &mut walkers {
            if let Some(height) = ground.height(walker.translation.xz()) {
                walker.translation.y = height;
            }
        }
    }

    fn drift(mut leaves: Query<&mut Transform, With<Leaf>>, water: Water, time: Res<Time>) {
        for mut leaf in &mut leaves {
            if let Some(here) = water.sample(leaf.translation.xz()) {
                leaf.translation += vec3(here.flow.x, 0.0, here.flow.y) * time.delta_secs();
                leaf.translation.y = here.surface;
            }
        }
    }

    fn chop(vegetation: Vegetation, mut objects: Objects, axe: Single<&Transform, With<Axe>>) {
        if let Some(tree) = vegetation.near(axe.translation.xz(), 2.0).first() {
            objects.destroy(tree.id);
        }
    }

    fn respawn(objects: ObjectReader, origin: Res<WorldOrigin>, mut player: Single<&mut Transform, With<Player>>) {
        if let Some(start) = objects.tagged("spawn").first() {
            **player = origin.to_transform(start.placement);
        }
    }

    fn place_on_patrol(objects: &ObjectReader, metres: f64) -> Option<DVec3> {
        let route = objects.named("Night watch")?.curve()?;
        Some(route.at(metres).position)
    }

    fn sound_alarms(mut entries: MessageReader<TriggerEntered>, alarms: Query<&Alarm>, mut objects: Objects) {
        for entry in entries.read() {
            if let Some(gate) = alarms.get(entry.trigger).ok().and_then(|alarm| alarm.closes.id()) {
                objects.insert(gate, &Closed);
            }
        }
    }

    fn burn_the_village(mut objects: Objects) {
        objects.set_switch("burnt", true);
    }

    fn drop_ball(mut commands: Commands) {
        use avian3d::prelude::*;

        commands.spawn((RigidBody::Dynamic, Collider::sphere(0.5), Transform::from_xyz(4500.0, 60.0, 6200.0)));
    }

    fn stream_around_the_camera(mut commands: Commands) {
        commands.spawn((Camera3d::default(), Viewer::default()));
        commands.insert_resource(FloatingOrigin::default());
    }

    fn save_battery(mut quality: ResMut<Quality>) {
        *quality = Quality::Low;
    }

    fn bending(app: &mut App, mut commands: Commands) {
        app.add_plugins(PlantBendingPlugin);
        commands.spawn((BendsPlants { radius: 0.8 }, Transform::from_xyz(4.0, 0.0, -20.0)));
    }

    fn saves(mut objects: Objects) -> Result {
        objects.save().write("slot1.woldsave")?;
        objects.load(&Save::read("slot1.woldsave")?);
        Ok(())
    }

    fn server() -> Result {
        let world = wold_baked::BakedWorld::open("island/baked")?;
        let height = world.terrain().height(DVec2::new(4000.0, 3500.0));
        Ok(())
    }

    fn colliders(world: wold_baked::BakedWorld, area: wold_baked::Area) -> Result {
        let ground: Vec<_> = world.terrain().heightfields(area, 0.004).collect();
        let objects = world.colliders(area)?;
        Ok(())
    }

    fn ready(mut commands: Commands, assets: Res<AssetServer>) {
        commands.spawn(WoldWorld(assets.load("island/world.wold"))).observe(|_: On<WorldReady>| {
            info!("ground, objects and vegetation are in");
        });
    }

    fn stamps(mut commands: Commands, mut objects: Objects) {
        let pit = Stamp::circle(6.0).depth(2.0).material("gravel");
        commands.spawn((pit.clone(), Transform::from_xyz(40.0, 0.0, 12.0)));  // lasts as long as its entity
        objects.place_stamp(&pit, Transform::from_xyz(60.0, 0.0, 12.0));      // saved, and sent to peers
    }

    fn faces(mut commands: Commands, assets: Res<AssetServer>, face: &mut Face, [player, guard, audio_player]: [Entity; 3]) {
        commands.spawn((WorldAssetRoot(assets.load("guard.glb#Scene0")), Face::new(7)));

        face.hit();                                  // a wince, and then anger or fear by its health
        face.set_health(0.2);
        face.react("pleased");
        face.target = Some(player);                  // its eyes follow
        commands.entity(guard).insert(Speak::cues(assets.load("halt.tsv")).with_sound(audio_player));
    }

    fn plants(mut commands: Commands, assets: Res<AssetServer>) {
        commands.spawn((Plant::new(assets.load("oak.toml")).seed(7).age(0.6), Transform::from_xyz(4.0, 0.0, -20.0)));

        let birch = assets.add(PlantDna(Dna::species("birch").unwrap()));
        commands.spawn((Forest2d(birch, Forest::new(30, 200.0, 1)), Transform::from_scale(Vec3::splat(16.0))));
    }
}

/// The README, and each page in `docs/`.
fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let is_page = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "md");
    docs.filter(is_page).chain([root.join("README.md")]).collect()
}

fn without_whitespace(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn all_its_code_compiles() {
    let for_extending = include_str!("../../../ambience/tests/pipeline/manual.rs");
    let compiled =
        without_whitespace(include_str!("manual.rs")) + &without_whitespace(for_extending);
    let mut block_count = 0;
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for code in text.split("```").filter_map(|block| block.strip_prefix("rust")) {
            let is_compiled = compiled.contains(&without_whitespace(code));
            assert!(is_compiled, "copy this from {page:?} into this file:{code}");
            block_count += 1;
        }
    }
    assert!(block_count > 5);
}

/// The targets of a page's links to other files and to headings. Code has none.
fn local_links(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap();
    let prose: String = text.split('`').step_by(2).collect();
    let targets = prose.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
    targets.filter(|target| !target.starts_with("http")).map(String::from).collect()
}

/// Whether a page has a heading that `anchor` names, in lower case, without apostrophes and with hyphens for spaces.
fn has_heading(page: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase().replace('\'', "");
    let mut headings = text.lines().filter(|line| line.starts_with('#'));
    headings.any(|line| line.trim_start_matches(['#', ' ']).replace(' ', "-") == anchor)
}

#[test]
fn all_its_links_lead_somewhere() {
    for page in pages() {
        for link in local_links(&page) {
            let (path, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            assert!(target.exists(), "{link} in {page:?}");
            assert!(anchor.is_empty() || has_heading(&target, anchor), "{link} in {page:?}");
        }
    }
}

#[test]
fn the_books_contents_list_every_page() {
    let pages = pages();
    let summary = pages.iter().find(|page| page.ends_with("SUMMARY.md")).unwrap();
    let links = local_links(summary);
    for page in pages.iter().filter(|page| *page != summary) {
        let name = page.file_name().unwrap();
        assert!(links.iter().any(|link| Path::new(link).ends_with(name)), "{page:?}");
    }
}
