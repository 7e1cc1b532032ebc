//! A thousand talking faces, against Bevy's player blending three morph clips on as many.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bevy::animation::animation_curves::WeightsCurve;
use bevy::animation::gltf_curves::WideLinearKeyframeCurve;
use bevy::animation::{AnimatedBy, AnimationTargetId, VariableCurve};
use bevy::app::AnimationSystems;
use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::face::FaceSystems;
use bevy_wold::prelude::*;
use wold_face::{Speech, TextFile};

use crate::run::{compare, median};

const FACES: u32 = 1000;

/// When the systems under test began, and the milliseconds that they took in each frame.
#[derive(Resource, Default)]
struct Watch(Option<Instant>, Vec<f64>);

fn app(timed: impl SystemSet + Clone) -> (App, MorphWeights) {
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        AssetPlugin::default(),
        TransformPlugin,
        bevy::animation::AnimationPlugin,
        FacePlugin,
    ))
    .init_asset::<Mesh>()
    .init_resource::<Watch>()
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(16_667)))
    .add_systems(
        PostUpdate,
        (|world: &mut World| world.resource_mut::<Watch>().0 = Some(Instant::now()))
            .before(timed.clone()),
    )
    .add_systems(
        PostUpdate,
        (|mut watch: ResMut<Watch>| {
            let took = watch.0.map(|start| start.elapsed().as_secs_f64() * 1e3);
            watch.1.extend(took)
        })
        .after(timed),
    );
    let names: Vec<String> = Face::new(0).shapes().map(|(name, _)| name.into()).collect();
    let (weights, mut mesh) = (vec![0.0; names.len()], Mesh::from(Triangle3d::default()));
    mesh.set_morph_target_names(names);
    let mesh = app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh);
    (app, MorphWeights::new(weights, Some(mesh)).unwrap_or_default())
}

fn talking() -> Result<App> {
    let (mut app, weights) = app(FaceSystems);
    let cues = (0..300).map(|index| {
        format!(
            "{:.2}\t{}\n",
            0.11 * f64::from(index),
            ["A", "D", "B", "F", "C", "G", "E"][index as usize % 7]
        )
    });
    let speech =
        Arc::new(Speech::parse(&TextFile { file: "line.tsv".into(), text: cues.collect() })?);
    for seed in 0..FACES {
        let mut face = Face::new(seed);
        face.speak(Arc::clone(&speech));
        face.advance(seed as f32 * 0.01);
        app.world_mut().spawn((face, weights.clone()));
    }
    app.add_systems(Update, |mut faces: Query<&mut Face>| {
        faces.iter_mut().filter(|_| fastrand::u32(..120) == 0).for_each(|mut face| face.hit())
    });
    Ok(app)
}

fn animated() -> Result<App> {
    let ((mut app, weights), target) =
        (app(AnimationSystems), AnimationTargetId::from_name(&Name::new("face")));
    let clips = (0..3).map(|_| {
        let (mut clip, values) =
            (AnimationClip::default(), (0..30 * weights.weights().len()).map(|_| fastrand::f32()));
        clip.add_variable_curve_to_target(
            target,
            VariableCurve::new(WeightsCurve(WideLinearKeyframeCurve::new(
                (0..30).map(|key| 0.11 * key as f32),
                values,
            )?)),
        );
        Ok(app.world_mut().resource_mut::<Assets<AnimationClip>>().add(clip))
    });
    let (graph, nodes) = AnimationGraph::from_clips(clips.collect::<Result<Vec<_>>>()?);
    let graph =
        AnimationGraphHandle(app.world_mut().resource_mut::<Assets<AnimationGraph>>().add(graph));
    for seed in 0..FACES {
        let mut player = AnimationPlayer::default();
        nodes.iter().for_each(|&node| {
            _ = player.play(node).repeat().set_weight(0.33).seek_to(seed as f32 * 0.003)
        });
        let mut entity = app.world_mut().spawn((player, graph.clone(), weights.clone(), target));
        entity.insert(AnimatedBy(entity.id()));
    }
    Ok(app)
}

pub(crate) fn run() -> Result<()> {
    let mut apps = [talking()?, animated()?];
    for _ in 0..6 {
        apps.iter_mut().for_each(|app| (0..100).for_each(|_| app.update()));
    }
    for world in apps.iter_mut().map(App::world_mut) {
        ensure!(
            world.query::<&MorphWeights>().iter(world).all(|weights| weights.weights().len() == 67
                && weights.weights().iter().any(|weight| *weight > 0.0)),
            "a face has not moved"
        );
    }
    compare(
        "1,000 talking faces of 67 targets, against AnimationPlayer",
        "ms",
        apps.map(|app| median(app.world().resource::<Watch>().1.iter().copied())),
        0.5,
    );
    Ok(())
}
