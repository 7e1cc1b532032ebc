//! Turns a held button into dabs.

use bevy::math::{DVec2, DVec3, Vec3Swizzles};
use wold_source::editing::{Brush, Tool};

use super::overlay::{BRIGHT, FAINT, Overlay};
use super::{Drag, Mode, Pointer, Sculpting, Tools};
use crate::shapes;
use crate::state::Work;

/// Seconds between dabs, at the least.
const PERIOD: f64 = 0.03;
/// A click counts as this many seconds, and a slow frame as at most that many.
const CLICK: f64 = 0.08;
const LONGEST: f64 = 1.5;
const MOST_DABS: f64 = 24.0;

fn brush(tools: &Tools, at: DVec2) -> Brush {
    let tip = tools.tip.and_then(|index| Some(tools.tips.get(index)?.1.clone()));
    Brush { falloff: tools.falloff, tip, angle: tools.angle, ..Brush::new(at.into(), tools.radius) }
}

pub(super) fn run(work: &mut Work, pointer: &Pointer, overlay: &Overlay) {
    let (tools, now) = (&work.state.tools, work.scene.time.elapsed_secs_f64());
    let is_ramp = tools.mode == Mode::Sculpt && tools.sculpting == Sculpting::Ramp;
    if let Some((_, Some(start))) = pointer.pressed {
        work.state.viewport.drag = Some(if is_ramp {
            Drag::Span(start)
        } else {
            Drag::Stroke { start, last: (start.xz(), now - CLICK) }
        });
    }
    let Some(hit) = pointer.hit else { return };
    overlay.drape(work.scene, &shapes::circle(hit.xz(), tools.radius), BRIGHT);
    overlay.drape(
        work.scene,
        &shapes::circle(hit.xz(), tools.radius * f64::from(1.0 - tools.falloff)),
        FAINT,
    );
    match work.state.viewport.drag {
        Some(Drag::Span(start)) if pointer.is_down => {
            let side = (hit - start).xz().perp().normalize_or_zero() * tools.radius;
            let side = DVec3::new(side.x, 0.0, side.y);
            overlay
                .line([start + side, hit + side, hit - side, start - side, start + side], BRIGHT);
        }
        Some(Drag::Span(start)) => {
            let brush =
                Brush { from: Some(start.xz().into()), tip: None, ..brush(tools, hit.xz()) };
            work.edit("ramp", |draft| {
                let heights = [
                    draft.world().height_near(start.xz().into())?,
                    draft.world().height_near(brush.at)?,
                ];
                draft.sculpt(Tool::Ramp(heights), &brush)
            });
        }
        Some(Drag::Stroke { start, last: (from, then) }) if now - then >= PERIOD => {
            let passed =
                pointer.path.iter().filter(|_| pointer.pressed.is_none()).filter_map(|&at| {
                    work.scene.hit(overlay.view.rig.eye, overlay.view.direction(at))
                });
            let places = spread(
                &Vec::from_iter([from].into_iter().chain(passed.chain([hit]).map(|at| at.xz()))),
                0.3 * tools.radius,
            );
            // A quick sweep still leaves a mark all along its way.
            let seconds = ((now - then).min(LONGEST) / places.len() as f64).max(PERIOD) as f32;
            places.into_iter().for_each(|at| dab(work, pointer, (start, at), seconds));
            work.state.viewport.drag = Some(Drag::Stroke { start, last: (hit.xz(), now) });
        }
        _ => {}
    }
}

/// Places along a path that are about `gap` apart, of which the last is its end.
fn spread(path: &[DVec2], gap: f64) -> Vec<DVec2> {
    let length: f64 = path.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    let count = (length / gap).ceil().clamp(1.0, MOST_DABS);
    let place = |mut metres: f64| {
        let mut stretches = path.windows(2).map(|ends| (ends, ends[0].distance(ends[1])));
        let found = stretches.find(|(_, length)| {
            metres < *length || {
                metres -= length;
                false
            }
        });
        found.map_or(path[path.len() - 1], |(ends, length)| ends[0].lerp(ends[1], metres / length))
    };
    (1..=count as u32).map(|step| place(length * f64::from(step) / count)).collect()
}

fn dab(work: &mut Work, pointer: &Pointer, (start, at): (DVec3, DVec2), seconds: f32) {
    let (tools, inverts, shifts) =
        (&work.state.tools, pointer.modifiers.command, pointer.modifiers.shift);
    let (whole, flow) = (brush(tools, at), tools.strength * seconds);
    let eased = |rate: f32| Brush { strength: 1.0 - (-rate * flow).exp(), ..whole.clone() };
    if tools.mode == Mode::Paint {
        let (name, brush) = (tools.paint.clone(), eased(24.0));
        let is_layer = work.draft().world().vegetation_named(&name).is_ok();
        let probability =
            if shifts { is_layer.then_some(0.0) } else { (!inverts).then_some(tools.probability) };
        work.edit("paint", |draft| draft.paint(&name, &brush, probability));
        return;
    }
    let (metres, origin) =
        (flow * tools.radius as f32 * if inverts { -0.5 } else { 0.5 }, start.xz().into());
    let sculpting = if shifts { Sculpting::Smooth } else { tools.sculpting };
    let (tool, brush) = match sculpting {
        Sculpting::Raise => (Tool::Raise(metres), whole),
        Sculpting::Lower => (Tool::Raise(-metres), whole),
        Sculpting::Smooth => (Tool::Smooth, eased(30.0)),
        Sculpting::Flatten | Sculpting::Ramp => (Tool::Flatten(start.y as f32), eased(16.0)),
        Sculpting::Noise => (Tool::Noise { metres: 0.4 * metres, origin }, whole),
        Sculpting::Erode => (Tool::Erode { metres: 0.25 * metres.abs(), origin }, whole),
        Sculpting::Hole => (Tool::Hole(!inverts), whole),
    };
    work.document.is_sculpting = sculpting != Sculpting::Hole;
    work.edit(&format!("{sculpting:?}").to_lowercase(), |draft| draft.sculpt(tool, &brush));
}
