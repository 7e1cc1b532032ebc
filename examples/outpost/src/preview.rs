//! Works out what a click would do, so that it can be shown before it is done.

use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::picking::{Structure, Surroundings};
use crate::{Action, Cursor, Design, Site, Tool};

/// A rectangle on the ground.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub(crate) site: Site,
    /// Its length and width, in metres.
    pub(crate) size: Vec2,
}

/// What a click would do.
#[derive(Resource, Default)]
pub(crate) struct Preview {
    /// The ground that the click is about.
    pub(crate) outline: Option<Outline>,
    pub(crate) action: Option<Action>,
    /// Why the action would be refused.
    pub(crate) refusal: Option<&'static str>,
    /// The tool after the click, if it changes.
    pub(crate) next_tool: Option<Tool>,
}

pub(crate) fn update_preview(
    tool: Res<Tool>,
    cursor: Res<Cursor>,
    surroundings: Surroundings,
    origin: Res<WorldOrigin>,
    mut preview: ResMut<Preview>,
) {
    *preview = preview_of(&tool, &cursor, &surroundings, *origin).unwrap_or_default();
}

/// What a click with `tool` would do, if anything.
fn preview_of(
    tool: &Tool,
    cursor: &Cursor,
    surroundings: &Surroundings,
    origin: WorldOrigin,
) -> Option<Preview> {
    let pointed_site = cursor.at.map(|at| Site { at, yaw: cursor.yaw });
    let road_from = |at: Vec2| Tool::Road(Some(at.as_dvec2() + origin.0));
    let preview = match tool {
        Tool::Hands => return None,
        Tool::Prefab(name) => {
            Preview::building(Design::Prefab((*name).into()), pointed_site?, surroundings)
        }
        Tool::Road(None) => {
            let start = pointed_site?;
            Preview::square(start, 1.0).with_next_tool(road_from(start.at))
        }
        Tool::Road(Some(start)) => {
            let end = cursor.at?;
            let along = end - (start - origin.0).as_vec2();
            let site = Site::along(end - along / 2.0, along);
            Preview::building(Design::Road(along.length()), site, surroundings)
                .with_next_tool(road_from(end))
        }
        Tool::Move(None) => {
            let Structure { id, design, site } = surroundings.pick_structure(cursor)?;
            Preview::around(&design, site, surroundings)
                .with_next_tool(Tool::Move(Some((id, design))))
        }
        Tool::Move(Some((id, design))) => {
            let site = pointed_site?;
            Preview::fitted(design, site, Some(*id), surroundings)
                .with_action(Action::Move(*id, site))
                .with_next_tool(Tool::Move(None))
        }
        Tool::Demolish => {
            if let Some(tree) = surroundings.pick_tree(cursor) {
                let site = Site { at: tree.transform.translation.xz(), yaw: 0.0 };
                Preview::square(site, 2.0).with_action(Action::Fell(tree.id))
            } else {
                let Structure { id, design, site } = surroundings.pick_structure(cursor)?;
                Preview::around(&design, site, surroundings).with_action(Action::Demolish(id))
            }
        }
        Tool::Sow(parents) => {
            let site = pointed_site?;
            Preview::square(site, 1.0).with_action(Action::Sow(*parents, site.at))
        }
    };
    Some(preview)
}

impl Preview {
    /// Outlines a square of `side` metres.
    fn square(site: Site, side: f32) -> Self {
        Self { outline: Some(Outline { site, size: Vec2::splat(side) }), ..default() }
    }

    /// Outlines a design's ground.
    fn around(design: &Design, site: Site, surroundings: &Surroundings) -> Self {
        let size = design.size(&surroundings.ground);
        Self { outline: size.map(|size| Outline { site, size }), ..default() }
    }

    /// Outlines a design's ground, with the reason if it does not fit there. It may overlap `moved`.
    fn fitted(
        design: &Design,
        site: Site,
        moved: Option<ObjectId>,
        surroundings: &Surroundings,
    ) -> Self {
        let plan = design.plan(site, moved, &surroundings.objects, &surroundings.ground);
        Self { refusal: plan.err(), ..Self::around(design, site, surroundings) }
    }

    /// A click that would build something new.
    fn building(design: Design, site: Site, surroundings: &Surroundings) -> Self {
        Self::fitted(&design, site, None, surroundings).with_action(Action::Build(design, site))
    }

    fn with_action(self, action: Action) -> Self {
        Self { action: Some(action), ..self }
    }

    /// Has the click change the tool, unless it would be refused.
    fn with_next_tool(self, tool: Tool) -> Self {
        Self { next_tool: self.refusal.is_none().then_some(tool), ..self }
    }
}
