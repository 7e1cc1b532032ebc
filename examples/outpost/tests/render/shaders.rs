//! Every variant of every shader translates to the languages of Windows and macOS.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::error::Error;
use std::sync::Arc;

use bevy::camera::{Hdr, RenderTarget};
use bevy::core_pipeline::prepass::{
    DeferredPrepass, DepthPrepass, MotionVectorPrepass, NormalPrepass,
};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::{
    DownlevelFlags, PipelineCache, PipelineDescriptor, TextureFormat, WgpuFeatures,
};
use bevy::shader::{ShaderCache, ShaderCacheSource, ShaderDefVal};
use bevy_wold::prelude::*;
use bevy_wold::shading::Highlight;
use bevy_wold::sky::{Weather, WeatherKind};
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use outpost::{Action, Tool};
use wold_testkit::prelude::*;

use crate::playing::Game;

/// A shader, and the definitions that it is compiled with.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    shader: AssetId<Shader>,
    defs: Vec<ShaderDefVal>,
}

impl Variant {
    fn new(shader: &Handle<Shader>, defs: &[ShaderDefVal]) -> Self {
        Self { shader: shader.id(), defs: defs.to_vec() }
    }

    fn with_def(&self, def: ShaderDefVal) -> Self {
        let mut variant = self.clone();
        variant.defs.push(def);
        variant
    }
}

/// Spawns something for each shader that the sample island does not use, and waits until all has grown.
fn add_what_the_island_lacks(game: &mut Game) {
    let camera = game.camera;
    let world = game.world_mut();
    let before_the_camera = (ChildOf(camera), Transform::from_xyz(0.0, 0.0, -2.0));

    let ball = world.add_asset(Sphere::new(0.2).mesh().build());
    for highlight in [Highlight::Phong, Highlight::None] {
        let extension = CookTorrance { highlight, ..default() };
        let material = world.add_asset::<CookTorranceMaterial>(extension.over(StandardMaterial {
            normal_map_texture: Some(default()),
            alpha_mode: AlphaMode::Mask(0.5),
            ..default()
        }));
        world.spawn((Mesh3d(ball.clone()), MeshMaterial3d(material), before_the_camera.clone()));
    }

    let fern = world.add_asset(PlantDna(Dna::species("fern").unwrap()));
    world.spawn((Plant::new(fern.clone()), before_the_camera));
    let image = Image::new_target_texture(64, 64, TextureFormat::Rgba8UnormSrgb, None);
    let target = world.add_asset(image);
    world.spawn((Camera2d, RenderTarget::from(target)));
    world.spawn(Plant2d::new(fern));
    world.insert_resource(Tool::Prefab("cottage"));
    world.insert_resource(Weather::steady(WeatherKind::Rain));

    game.run_until(|app| {
        let world = app.world_mut();
        world.query::<&PlantStatus>().iter(world).all(|status| *status != PlantStatus::Growing)
    })
    .unwrap();
}

/// Runs frames until every pipeline that the current settings need has been made.
fn draw_settled(game: &mut Game) {
    game.settle().unwrap();
    game.frames(6);
}

/// Draws the fair with and without prepasses and in each debug view, and returns what that has compiled.
fn variants_in_use(game: &mut Game) -> HashSet<Variant> {
    let camera = game.camera;
    game.act(Action::Travel(1), "Eastmere, and its fair");
    game.set_on_camera(outpost::Orbit { yaw: -0.85, pitch: 0.1, distance: 3.0 });
    game.wait();
    add_what_the_island_lacks(game);
    draw_settled(game);

    game.world_mut().entity_mut(camera).insert((
        Hdr,
        Msaa::Off,
        DepthPrepass,
        NormalPrepass,
        MotionVectorPrepass,
        DistanceFog::default(),
    ));
    draw_settled(game);
    game.set_on_camera(DeferredPrepass);
    draw_settled(game);
    game.remove::<DeferredPrepass>(camera);

    for show in [
        DebugView::Lod,
        DebugView::Normals,
        DebugView::Wireframe,
        DebugView::Masks,
        DebugView::Coverage,
    ] {
        game.world_mut().resource_mut::<TerrainSettings>().show = show;
        draw_settled(game);
    }

    let mut variants = HashSet::new();
    let cache = game.app.sub_app(RenderApp).world().resource::<PipelineCache>();
    for pipeline in cache.pipelines() {
        match &pipeline.descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(render) => {
                variants.insert(Variant::new(&render.vertex.shader, &render.vertex.shader_defs));
                if let Some(fragment) = &render.fragment {
                    variants.insert(Variant::new(&fragment.shader, &fragment.shader_defs));
                }
            }
            PipelineDescriptor::ComputePipelineDescriptor(compute) => {
                variants.insert(Variant::new(&compute.shader, &compute.shader_defs));
            }
        }
    }
    variants
}

/// Resolves shaders' imports and definitions as Bevy does, with no GPU.
struct Composer(ShaderCache<naga::Module, ()>);

impl Composer {
    fn new(shaders: &Assets<Shader>) -> Self {
        let mut cache =
            ShaderCache::new((), WgpuFeatures::all(), DownlevelFlags::all(), |(), source, _| {
                match source {
                    ShaderCacheSource::Naga(module) => Ok(module),
                    _ => unreachable!("all shaders are WGSL"),
                }
            });
        for (id, shader) in shaders.iter() {
            cache.set_shader(id, shader.clone());
        }
        Self(cache)
    }

    fn compose(&mut self, variant: &Variant) -> Result<Arc<naga::Module>, String> {
        // Bevy's pipeline cache adds this to every shader.
        let storage_buffers = ShaderDefVal::UInt("AVAILABLE_STORAGE_BUFFER_BINDINGS".into(), 8);
        let defs = variant.with_def(storage_buffers).defs;
        self.0.get(0, variant.shader, &defs).map_err(|error| error.to_string())
    }

    /// Whether `changed` is a valid shader, and has other code than `plain`.
    fn is_valid_and_differs(&mut self, changed: &Variant, plain: &Variant) -> bool {
        let Ok(module) = self.compose(changed) else { return false };
        validate(&module).is_ok() && code_size(&module) != code_size(&self.compose(plain).unwrap())
    }
}

/// How many types a module has, and how many expressions.
fn code_size(module: &naga::Module) -> (usize, usize) {
    let functions = module.functions.iter().map(|(_, function)| function);
    let entry_points = module.entry_points.iter().map(|entry| &entry.function);
    let expressions = functions.chain(entry_points).map(|function| function.expressions.len());
    (module.types.len(), expressions.sum())
}

fn validate(module: &naga::Module) -> Result<ModuleInfo, String> {
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    validator.validate(module).map_err(|error| format!("{error:?}"))
}

fn translate(module: &naga::Module, shader_path: &str) -> Result<(), String> {
    let info = validate(module)?;
    translate_to_hlsl(module, &info, shader_path).map_err(|error| format!("HLSL: {error}"))?;
    translate_to_msl(module, &info).map_err(|error| format!("MSL: {error}"))
}

/// Translates each entry point. Where `WOLD_HLSL` names a folder, the texts go there for `wold_hlsl_check`.
fn translate_to_hlsl(
    module: &naga::Module,
    info: &ModuleInfo,
    shader_path: &str,
) -> Result<(), Box<dyn Error>> {
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_1, ..default() };
    for entry in &module.entry_points {
        let only_this =
            hlsl::PipelineOptions { entry_point: Some((entry.stage, entry.name.clone())) };
        let mut text = String::new();
        let mut writer = hlsl::Writer::new(&mut text, &options, &only_this);
        let name_in_hlsl = writer.write(module, info, None)?.entry_point_names.remove(0)?;

        if let Some(folder) = std::env::var_os("WOLD_HLSL") {
            let name = shader_path.replace(|letter: char| !letter.is_alphanumeric(), "_");
            let id = wold_core::ContentId::of(text.as_bytes());
            let stage = entry.stage.to_hlsl_str();
            let file = format!("{name}_{id}.{stage}_6_0.{name_in_hlsl}.hlsl");
            std::fs::write(std::path::Path::new(&folder).join(file), text)?;
        }
    }
    Ok(())
}

fn translate_to_msl(module: &naga::Module, info: &ModuleInfo) -> Result<(), Box<dyn Error>> {
    let options = msl::Options { lang_version: (2, 3), ..default() };
    let (_, translation) = msl::write_string(module, info, &options, &default())?;
    for entry_point in translation.entry_point_names {
        entry_point?;
    }
    Ok(())
}

fn is_ours(shader: &Shader) -> bool {
    shader.path.contains("wold") || shader.path.contains("outpost")
}

fn has_entry_point(shader: &Shader) -> bool {
    ["@vertex", "@fragment", "@compute"].iter().any(|stage| shader.source.as_str().contains(stage))
}

/// The definitions that a shader tests for with `#ifdef` or `#ifndef`.
fn tested_defs(shader: &Shader) -> impl Iterator<Item = &str> {
    let directives = shader.source.as_str().lines().filter(|line| line.starts_with('#'));
    directives.filter_map(|line| {
        let (_, name) = line.split_once("ifdef ").or(line.split_once("ifndef "))?;
        Some(name.trim())
    })
}

/// For each shader that `def` changes and leaves valid, one of the variants `in_use` with `def` added.
fn variants_with_def(
    composer: &mut Composer,
    in_use: &[Variant],
    def: &ShaderDefVal,
) -> Vec<Variant> {
    let mut found: Vec<Variant> = Vec::new();
    for plain in in_use {
        let changed = plain.with_def(def.clone());
        let has_shader = found.iter().any(|variant| variant.shader == plain.shader);
        if !has_shader && composer.is_valid_and_differs(&changed, plain) {
            found.push(changed);
        }
    }
    found
}

#[test]
fn each_translates_to_hlsl_and_msl() {
    let mut game = Game::start(Backend::NoOp, [320, 240], "unused".into());
    let all_in_use = variants_in_use(&mut game);
    let shaders = game.app.world().resource::<Assets<Shader>>();
    let ours: HashMap<_, _> = shaders.iter().filter(|(_, shader)| is_ours(shader)).collect();
    let mut in_use: Vec<Variant> =
        all_in_use.into_iter().filter(|variant| ours.contains_key(&variant.shader)).collect();

    // Outpost's grid and its bending grass take the place of two of Wold's shaders.
    let id_of = |end: &str| *ours.iter().find(|(_, shader)| shader.path.ends_with(end)).unwrap().0;
    for (own, replaced) in [
        ("overlay.wgsl", "terrain/shaders/fragment.wgsl"),
        ("bending.wgsl", "vegetation/shaders/vertex.wgsl"),
    ] {
        let of_own = in_use.iter().filter(|variant| variant.shader == id_of(own));
        let plain = of_own.map(|variant| Variant { shader: id_of(replaced), ..variant.clone() });
        in_use.extend(plain.collect::<Vec<_>>());
    }

    // The scene must use every shader that has an entry point.
    assert!(ours.len() > 25, "only {} shaders were found", ours.len());
    for (id, shader) in ours.iter().filter(|(_, shader)| has_entry_point(shader)) {
        let is_used = in_use.iter().any(|variant| variant.shader == *id);
        assert!(is_used, "the scene does not use {}", shader.path);
    }

    // Some definitions take a GPU's feature, or a setting of Bevy's. Add each wherever it makes a valid shader.
    let mut composer = Composer::new(shaders);
    let mut variants = in_use.clone();
    let mut errors = BTreeSet::new();
    let names: BTreeSet<&str> = ours.values().flat_map(|shader| tested_defs(shader)).collect();
    for name in names {
        // This one holds the number of samples.
        let def = if name == "EMULATE_EARLY_DEPTH" {
            ShaderDefVal::Int(name.into(), 4)
        } else {
            name.into()
        };
        if in_use.iter().all(|variant| !variant.defs.contains(&def)) {
            let added = variants_with_def(&mut composer, &in_use, &def);
            if added.is_empty() {
                errors.insert(format!("no valid shader has {def:?}"));
            }
            variants.extend(added);
        }
    }

    for variant in &variants {
        let path = &ours[&variant.shader].path;
        if let Err(error) = composer.compose(variant).and_then(|module| translate(&module, path)) {
            errors.insert(format!("{path}: {error}"));
        }
    }
    assert!(errors.is_empty(), "{errors:#?}");
    println!("{} variants of {} files", variants.len(), ours.len());
}
