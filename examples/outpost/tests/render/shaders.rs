//! Every variant of every shader translates to the languages of Windows and macOS.

use std::collections::{BTreeSet, HashSet};

use bevy::core_pipeline::prepass::{DepthPrepass, MotionVectorPrepass, NormalPrepass};
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::render::render_resource::{
    DownlevelFlags, PipelineCache, PipelineDescriptor, WgpuFeatures,
};
use bevy::shader::{ShaderCache, ShaderCacheSource, ShaderDefVal};
use bevy_wold::prelude::*;
use bevy_wold::shading::Highlight;
use naga::back::{hlsl, msl};
use outpost::{Action, Tool};
use wold_testkit::prelude::*;

use crate::playing::Game;

type Variant = (AssetId<Shader>, Vec<ShaderDefVal>);

/// What the sample island lacks.
fn add_the_rest(game: &mut Game) {
    let camera = game.camera;
    let world = game.world_mut();
    let (ball, dna) = (
        world.add_asset(Sphere::new(0.2).mesh().build()),
        world.add_asset(PlantDna(Dna::species("fern").unwrap())),
    );
    let before_the_camera = (ChildOf(camera), Transform::from_xyz(0.0, 0.0, -2.0));
    for highlight in [Highlight::Phong, Highlight::None] {
        let own = CookTorrance { highlight, ..default() };
        let material = world.add_asset::<CookTorranceMaterial>(own.over(StandardMaterial {
            normal_map_texture: Some(default()),
            alpha_mode: AlphaMode::Mask(0.5),
            ..default()
        }));
        world.spawn((Mesh3d(ball.clone()), MeshMaterial3d(material), before_the_camera.clone()));
    }
    world.spawn((Plant::new(dna.clone()), before_the_camera));
    let target = world.add_asset(Image::new_target_texture(
        64,
        64,
        bevy::render::render_resource::TextureFormat::Rgba8UnormSrgb,
        None,
    ));
    world.spawn((Camera2d, bevy::camera::RenderTarget::from(target)));
    world.spawn(Plant2d::new(dna));
    world.insert_resource(Tool::Prefab("cottage"));
    game.run_until(|stage| {
        let world = stage.app.world_mut();
        world.query::<&PlantStatus>().iter(world).all(|status| *status != PlantStatus::Growing)
    })
    .unwrap();
}

fn variants_in_use(game: &mut Game) -> HashSet<Variant> {
    game.act(Action::Travel(1), "Eastmere, and its fair");
    game.set_on_camera(outpost::Orbit { yaw: -0.85, pitch: 0.1, distance: 3.0 });
    game.wait();
    add_the_rest(game);
    let mut look = |change: &dyn Fn(&mut World, Entity)| {
        let camera = game.camera;
        change(game.world_mut(), camera);
        game.settle().unwrap();
        game.frames(6);
    };
    look(&|_, _| ());
    look(&|world, camera| {
        _ = world.entity_mut(camera).insert((
            bevy::camera::Hdr,
            Msaa::Off,
            DepthPrepass,
            NormalPrepass,
            MotionVectorPrepass,
            DistanceFog::default(),
        ))
    });
    for show in [
        DebugView::Lod,
        DebugView::Normals,
        DebugView::Wireframe,
        DebugView::Masks,
        DebugView::Coverage,
    ] {
        look(&|world, _| world.resource_mut::<TerrainSettings>().show = show);
    }
    let cache = game.app.sub_app(RenderApp).world().resource::<PipelineCache>();
    cache
        .pipelines()
        .flat_map(|pipeline| match &pipeline.descriptor {
            PipelineDescriptor::RenderPipelineDescriptor(render) => render
                .fragment
                .iter()
                .map(|stage| (stage.shader.id(), stage.shader_defs.clone()))
                .chain([(render.vertex.shader.id(), render.vertex.shader_defs.clone())])
                .collect(),
            PipelineDescriptor::ComputePipelineDescriptor(compute) => {
                vec![(compute.shader.id(), compute.shader_defs.clone())]
            }
        })
        .collect()
}

fn validate(module: &naga::Module) -> Result<naga::valid::ModuleInfo, String> {
    naga::valid::Validator::new(
        naga::valid::ValidationFlags::all(),
        naga::valid::Capabilities::all(),
    )
    .validate(module)
    .map_err(|error| format!("{error:?}"))
}

fn translate(module: &naga::Module) -> Result<(), String> {
    let (info, mut text, for_all) =
        (validate(module)?, String::new(), hlsl::PipelineOptions::default());
    let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_1, ..default() };
    let written = hlsl::Writer::new(&mut text, &options, &for_all)
        .write(module, &info, None)
        .map_err(|error| format!("HLSL: {error}"))?;
    written
        .entry_point_names
        .into_iter()
        .try_for_each(|name| name.map(drop))
        .map_err(|error| format!("HLSL: {error}"))?;
    let options = msl::Options { lang_version: (2, 3), ..default() };
    let (_, written) = msl::write_string(module, &info, &options, &default())
        .map_err(|error| format!("MSL: {error}"))?;
    written
        .entry_point_names
        .into_iter()
        .try_for_each(|name| name.map(drop))
        .map_err(|error| format!("MSL: {error}"))
}

/// The names that a shader's text tests for.
fn switches(shader: &Shader) -> impl Iterator<Item = &str> {
    shader
        .source
        .as_str()
        .lines()
        .filter(|line| line.starts_with('#'))
        .filter_map(|line| Some(line.split_once("ifdef ").or(line.split_once("ifndef "))?.1.trim()))
}

#[test]
fn each_translates_to_hlsl_and_msl() {
    let mut game = Game::start(Backend::NoOp, [320, 240], "unused".into());
    let mut variants = variants_in_use(&mut game);
    let shaders = game.app.world().resource::<Assets<Shader>>();
    let mut cache =
        ShaderCache::new((), WgpuFeatures::all(), DownlevelFlags::all(), |(), source, _| {
            match source {
                ShaderCacheSource::Naga(module) => Ok(module),
                _ => unreachable!("all shaders are WGSL"),
            }
        });
    shaders.iter().for_each(|(id, shader)| _ = cache.set_shader(id, shader.clone()));
    let mut compose = |(id, defs): &Variant| {
        cache.get(
            0,
            *id,
            &[&defs[..], &[ShaderDefVal::UInt("AVAILABLE_STORAGE_BUFFER_BINDINGS".into(), 8)]]
                .concat(),
        )
    };
    let ours: Vec<_> = shaders
        .iter()
        .filter(|(_, shader)| ["wold", "outpost"].iter().any(|name| shader.path.contains(name)))
        .collect();
    variants.retain(|variant| ours.iter().any(|(id, _)| *id == variant.0));
    let unused: Vec<_> = ours
        .iter()
        .filter(|(id, shader)| {
            ["@vertex", "@fragment", "@compute"]
                .iter()
                .any(|stage| shader.source.as_str().contains(stage))
                && variants.iter().all(|variant| variant.0 != *id)
        })
        .map(|(_, shader)| &shader.path)
        .collect();
    assert!(
        unused.is_empty() && ours.len() > 25,
        "the scene does not use {unused:?} of {}",
        ours.len()
    );

    // Some switches take a GPU's feature, or a setting of Bevy's. Each is added wherever it makes a valid shader.
    let in_use: Vec<Variant> = variants.iter().cloned().collect();
    let names: BTreeSet<&str> = ours.iter().flat_map(|(_, shader)| switches(shader)).collect();
    for switch in names
        .into_iter()
        .map(ShaderDefVal::from)
        .filter(|switch| in_use.iter().all(|(_, defs)| !defs.contains(switch)))
    {
        let mut reached = HashSet::new();
        for plain in &in_use {
            let switched = (plain.0, [&plain.1[..], std::slice::from_ref(&switch)].concat());
            let size = |module: &naga::Module| {
                (
                    module.types.len(),
                    module
                        .functions
                        .iter()
                        .map(|(_, function)| function)
                        .chain(module.entry_points.iter().map(|entry| &entry.function))
                        .map(|function| function.expressions.len())
                        .sum::<usize>(),
                )
            };
            if !reached.contains(&plain.0)
                && compose(&switched).is_ok_and(|module| {
                    validate(&module).is_ok() && size(&module) != size(&compose(plain).unwrap())
                })
            {
                reached.insert(plain.0);
                variants.insert(switched);
            }
        }
        assert!(!reached.is_empty(), "no valid shader has {switch:?}");
    }
    let faults: BTreeSet<String> = variants
        .iter()
        .filter_map(|variant| {
            let fault = compose(variant)
                .map_err(|error| error.to_string())
                .and_then(|module| translate(&module))
                .err()?;
            Some(format!("{}: {fault}", shaders.get(variant.0).unwrap().path))
        })
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
    println!("{} variants of {} files", variants.len(), ours.len());
}
