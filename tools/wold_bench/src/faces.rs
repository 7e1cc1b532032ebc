//! A thousand talking faces, against Bevy's player blending three morph clips on as many.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bevy::animation::animation_curves::WeightsCurve;
use bevy::animation::gltf_curves::WideLinearKeyframeCurve;
use bevy::animation::{AnimatedBy, AnimationPlugin, AnimationTargetId, VariableCurve};
use bevy::app::AnimationSystems;
use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::face::FaceSystems;
use bevy_wold::prelude::*;
use wold_face::{Speech, TextFile};

use crate::table::compare;
use crate::timing::{median, milliseconds_since};

const FACES: u32 = 1000;
const TARGETS: usize = 67;

/// Times one set of systems.
#[derive(Resource, Default)]
struct Stopwatch {
    /// When the set began in this frame.
    start: Option<Instant>,
    /// What the set took in each frame.
    milliseconds: Vec<f64>,
}

/// This takes the whole world, so that no earlier system is still running when the timing starts.
fn start_stopwatch(world: &mut World) {
    world.resource_mut::<Stopwatch>().start = Some(Instant::now());
}

fn stop_stopwatch(mut stopwatch: ResMut<Stopwatch>) {
    if let Some(start) = stopwatch.start {
        stopwatch.milliseconds.push(milliseconds_since(start));
    }
}

/// An app with no renderer that runs at 60 Hz, and times one set of systems in `PostUpdate`.
fn timed_app(set: impl SystemSet + Clone) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), TransformPlugin))
        .add_plugins((AnimationPlugin, FacePlugin))
        .init_asset::<Mesh>()
        .init_resource::<Stopwatch>()
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_micros(16_667)))
        .add_systems(PostUpdate, start_stopwatch.before(set.clone()))
        .add_systems(PostUpdate, stop_stopwatch.after(set));
    app
}

/// The weights of a new mesh that has a morph target for each of a face's shapes.
fn face_weights(app: &mut App) -> MorphWeights {
    let names: Vec<String> = Face::new(0).shapes().map(|(name, _)| name.into()).collect();
    let weights = vec![0.0; names.len()];
    let mut mesh = Mesh::from(Triangle3d::default());
    mesh.set_morph_target_names(names);
    let mesh = app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh);
    MorphWeights::new(weights, Some(mesh)).unwrap_or_default()
}

/// A line of 33 seconds, with a mouth shape every 110 ms.
fn long_speech() -> Result<Speech> {
    const MOUTH_SHAPES: [&str; 7] = ["A", "D", "B", "F", "C", "G", "E"];
    let mut text = String::new();
    for (index, shape) in (0..300).zip(MOUTH_SHAPES.iter().cycle()) {
        text += &format!("{:.2}\t{shape}\n", 0.11 * f64::from(index));
    }
    Ok(Speech::parse(&TextFile { file: "line.tsv".into(), text })?)
}

/// Hits each face about once in two seconds.
fn hit_at_random(mut faces: Query<&mut Face>) {
    for mut face in &mut faces {
        if fastrand::u32(..120) == 0 {
            face.hit();
        }
    }
}

fn talking_faces() -> Result<App> {
    let mut app = timed_app(FaceSystems);
    let weights = face_weights(&mut app);
    let speech = Arc::new(long_speech()?);
    for seed in 0..FACES {
        let mut face = Face::new(seed);
        face.speak(Arc::clone(&speech));
        face.advance(seed as f32 * 0.01);
        app.world_mut().spawn((face, weights.clone()));
    }
    app.add_systems(Update, hit_at_random);
    Ok(app)
}

/// A clip of 30 keys, 110 ms apart, with random weights for `target_count` morph targets.
fn random_clip(target: AnimationTargetId, target_count: usize) -> Result<AnimationClip> {
    let times = (0..30).map(|key| 0.11 * key as f32);
    let weights = (0..30 * target_count).map(|_| fastrand::f32());
    let curve = WeightsCurve(WideLinearKeyframeCurve::new(times, weights)?);
    let mut clip = AnimationClip::default();
    clip.add_variable_curve_to_target(target, VariableCurve::new(curve));
    Ok(clip)
}

fn animated_faces() -> Result<App> {
    let mut app = timed_app(AnimationSystems);
    let weights = face_weights(&mut app);
    let world = app.world_mut();
    let target = AnimationTargetId::from_name(&Name::new("face"));
    let mut clips = Vec::new();
    for _ in 0..3 {
        clips.push(world.add_asset::<AnimationClip>(random_clip(target, weights.weights().len())?));
    }
    let (graph, nodes) = AnimationGraph::from_clips(clips);
    let graph = AnimationGraphHandle(world.add_asset(graph));

    for seed in 0..FACES {
        let mut player = AnimationPlayer::default();
        for &node in &nodes {
            player.play(node).repeat().set_weight(0.33).seek_to(seed as f32 * 0.003);
        }
        let mut entity = world.spawn((player, graph.clone(), weights.clone(), target));
        entity.insert(AnimatedBy(entity.id()));
    }
    Ok(app)
}

fn have_all_moved(world: &mut World) -> bool {
    world.query::<&MorphWeights>().iter(world).all(|morphs| {
        morphs.weights().len() == TARGETS && morphs.weights().iter().any(|weight| *weight > 0.0)
    })
}

pub(crate) fn run() -> Result<()> {
    // They take six turns of a hundred frames each.
    let mut apps = [talking_faces()?, animated_faces()?];
    for _ in 0..6 {
        for app in &mut apps {
            for _ in 0..100 {
                app.update();
            }
        }
    }
    for app in &mut apps {
        ensure!(have_all_moved(app.world_mut()), "a face has not moved");
    }
    let medians = apps.map(|app| median(app.world().resource::<Stopwatch>().milliseconds.clone()));
    compare("1,000 talking faces of 67 targets, against AnimationPlayer", "ms", medians, 0.5);
    Ok(())
}
