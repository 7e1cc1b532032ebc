//! Turns a held button into dabs.

use bevy::math::{DVec2, DVec3, Vec3Swizzles};
use wold_schema::Target;
use wold_source::editing::{Brush, SculptTool};

use super::SculptMode;
use crate::forms::names_of;
use crate::shapes::circle;
use crate::viewport::Drag;
use crate::{Editor, Overlay, Pointer};

/// The least seconds between dabs.
const DAB_PERIOD: f64 = 0.03;
/// A click counts as holding the button for this many seconds.
const CLICK_SECONDS: f64 = 0.08;
/// A slow frame counts as at most this many seconds.
const MAX_FRAME_SECONDS: f64 = 1.5;
/// The most dabs in one frame.
const MAX_DABS: f64 = 24.0;
/// Dabs along a sweep are this share of the brush's radius apart.
const DAB_SPACING: f64 = 0.3;
/// How quickly Raise and Lower act. At the usual strength, that is a thirtieth of the brush's radius in a second.
const RAISE_RATE: f32 = 0.13;

/// One application of the brush during a stroke.
struct Dab {
    /// The brush where it is, at full strength.
    brush: Brush,
    /// The ground where the stroke began.
    stroke_start: DVec3,
    /// The brush's strength times the seconds that this dab stands for.
    flow: f32,
}

impl Dab {
    /// The brush for an effect that nears its goal exponentially, at a `rate` for each unit of flow.
    ///
    /// The result is then the same at any frame rate.
    fn eased(&self, rate: f32) -> Brush {
        Brush { strength: 1.0 - (-rate * self.flow).exp(), ..self.brush.clone() }
    }
}

/// Runs the Paint tool for one frame.
pub(super) fn paint(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    show_brush(editor, pointer, overlay);
    if editor.state.tools.clears_all {
        return clear_all(editor, pointer, overlay);
    }
    let name = editor.state.tools.paint.clone();
    let is_vegetation = editor.draft().world().vegetation_named(&name).is_ok();
    // With `None`, the paint is taken off.
    let probability = if pointer.modifiers.shift {
        is_vegetation.then_some(0.0)
    } else if pointer.modifiers.command {
        None
    } else {
        Some(editor.state.tools.probability)
    };
    for dab in due_dabs(editor, pointer, overlay) {
        editor.edit("paint", |draft| draft.paint(&name, &dab.eased(24.0), probability));
    }
}

/// Paints every vegetation layer away, or with Ctrl takes all of their paint off.
fn clear_all(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    let names = names_of(editor, Target::Vegetation);
    let probability = (!pointer.modifiers.command).then_some(0.0);
    for dab in due_dabs(editor, pointer, overlay) {
        let brush = dab.eased(24.0);
        editor.edit("clear vegetation", |draft| {
            names.iter().try_for_each(|name| draft.paint(name, &brush, probability))
        });
    }
}

/// Runs the Sculpt tool for one frame.
pub(super) fn sculpt(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    show_brush(editor, pointer, overlay);
    let chosen_mode = editor.state.tools.sculpt_mode;
    if chosen_mode == SculptMode::Ramp {
        return draw_ramp(editor, pointer, overlay);
    }
    let mode = if pointer.modifiers.shift { SculptMode::Smooth } else { chosen_mode };
    for dab in due_dabs(editor, pointer, overlay) {
        let (tool, brush) = sculpting_of(mode, &dab, pointer.modifiers.command);
        // Holes are baked as stamps, so they need more than the ground to follow.
        editor.document.is_sculpting = mode != SculptMode::Hole;
        editor.edit(&format!("{mode:?}").to_lowercase(), |draft| draft.sculpt(tool, &brush));
    }
}

/// What one `dab` does in a `mode`, and the brush that it does it with.
fn sculpting_of(mode: SculptMode, dab: &Dab, is_inverted: bool) -> (SculptTool, Brush) {
    let metres = dab.flow * dab.brush.radius as f32 * if is_inverted { -0.5 } else { 0.5 };
    let origin = dab.stroke_start.xz().into();
    let tool = match mode {
        SculptMode::Smooth => return (SculptTool::Smooth, dab.eased(30.0)),
        SculptMode::Flatten | SculptMode::Ramp => {
            return (SculptTool::Flatten(dab.stroke_start.y as f32), dab.eased(16.0));
        }
        SculptMode::Raise => SculptTool::Raise(RAISE_RATE * metres),
        SculptMode::Lower => SculptTool::Raise(-RAISE_RATE * metres),
        SculptMode::Noise => SculptTool::Noise { metres: 0.4 * metres, origin },
        SculptMode::Erode => SculptTool::Erode { metres: 0.25 * metres.abs(), origin },
        SculptMode::Hole => SculptTool::Hole(!is_inverted),
    };
    (tool, dab.brush.clone())
}

/// Draws the brush's edge, and the circle within which it has full strength.
fn show_brush(editor: &Editor, pointer: &Pointer, overlay: &Overlay) {
    let Some(ground) = pointer.ground else { return };
    let brush = &editor.state.tools.brush;
    let inner_radius = brush.radius * f64::from(1.0 - brush.falloff);
    overlay.ground_line(editor, &circle(ground.xz(), brush.radius), Overlay::BRIGHT);
    overlay.ground_line(editor, &circle(ground.xz(), inner_radius), Overlay::FAINT);
}

/// Shows the outline of a ramp while it is dragged out, and makes the ramp when the button is let go.
fn draw_ramp(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    if let Some(start) = pointer.pressed_ground() {
        editor.state.viewport.drag = Some(Drag::Span { start });
    }
    let Some(Drag::Span { start }) = editor.state.viewport.drag else { return };
    let Some(end) = pointer.ground else { return };
    let settings = &editor.state.tools.brush;
    if pointer.is_down {
        let across = (end - start).xz().perp().normalize_or_zero() * settings.radius;
        let side = DVec3::new(across.x, 0.0, across.y);
        overlay.line(
            [start + side, end + side, end - side, start - side, start + side],
            Overlay::BRIGHT,
        );
        return;
    }
    let from = start.xz().into();
    let brush = Brush { from: Some(from), tip: None, ..settings.dab_at(end.xz()) };
    editor.edit("ramp", |draft| {
        let world = draft.world();
        let heights = [world.height_near(from)?, world.height_near(brush.at)?];
        draft.sculpt(SculptTool::Ramp(heights), &brush)
    });
}

/// Starts a stroke at a press, and gives the dabs that the stroke under way makes in this frame.
fn due_dabs(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) -> Vec<Dab> {
    let now = editor.scene.time.elapsed_secs_f64();
    if let Some(start) = pointer.pressed_ground() {
        editor.state.viewport.drag =
            Some(Drag::Stroke { start, last_place: start.xz(), last_time: now - CLICK_SECONDS });
    }
    let Some(Drag::Stroke { start, last_place, last_time }) = editor.state.viewport.drag else {
        return Vec::new();
    };
    let Some(end) = pointer.ground else { return Vec::new() };
    if now - last_time < DAB_PERIOD {
        return Vec::new();
    }
    editor.state.viewport.drag = Some(Drag::Stroke { start, last_place: end.xz(), last_time: now });

    // Follow all that the pointer has passed over. In the frame of the press, that came before it.
    let mut path = vec![last_place];
    if pointer.press.is_none() {
        let view = &overlay.view;
        let ground_at = |&point| editor.scene.hit(view.camera.eye, view.direction(point));
        path.extend(pointer.path.iter().filter_map(ground_at).map(|ground| ground.xz()));
    }
    path.push(end.xz());

    // The dabs share the frame's time, and a quick sweep still leaves a mark all along its way.
    let settings = &editor.state.tools.brush;
    let places = spread_along(&path, DAB_SPACING * settings.radius);
    let seconds = ((now - last_time).min(MAX_FRAME_SECONDS) / places.len() as f64).max(DAB_PERIOD);
    let flow = settings.strength * seconds as f32;
    let dab = |at: DVec2| Dab { brush: settings.dab_at(at), stroke_start: start, flow };
    places.into_iter().map(dab).collect()
}

/// Places along a `path` that are about `gap` metres apart, of which the last is its end.
fn spread_along(path: &[DVec2], gap: f64) -> Vec<DVec2> {
    let length: f64 = path.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    let count = (length / gap).ceil().clamp(1.0, MAX_DABS);
    (1..=count as u32).map(|step| place_along(path, length * f64::from(step) / count)).collect()
}

/// The place that is some `metres` along a `path`, or else the path's end.
fn place_along(path: &[DVec2], mut metres: f64) -> DVec2 {
    for ends in path.windows(2) {
        let length = ends[0].distance(ends[1]);
        if metres < length {
            return ends[0].lerp(ends[1], metres / length);
        }
        metres -= length;
    }
    path[path.len() - 1]
}
