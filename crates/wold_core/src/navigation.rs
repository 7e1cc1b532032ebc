//! What a world says about who walks it, and where.

use glam::Vec3;
use wold_schema::{KeyErrors, schema};

schema! {
    /// A kind of character or vehicle that routes are found for.
    pub struct AgentKind {
        /// What games and commands call it.
        pub name: String,
        /// How far it keeps from walls and edges. It needs a gap of about three times this, or four on a diagonal.
        #[key(range(0.1..=8.0), unit(" m"))]
        pub radius: f32 = 0.4,
        /// The lowest ceiling that it passes under.
        #[key(range(0.2..=12.0), unit(" m"))]
        pub height: f32 = 1.8,
        /// The highest step that it climbs.
        #[key(range(0.0..=5.0), unit(" m"))]
        pub step: f32 = 0.4,
        /// The steepest slope that it walks on.
        #[key(range(1.0..=70.0), unit("°"))]
        pub max_slope: f32 = 45.0,
        /// The deepest water that it wades through.
        #[key(range(0.0..=100.0), unit(" m"))]
        pub wading_depth: f32 = 0.8,
        /// What a metre of road costs it, where one of open ground costs 1.
        #[key(range(0.1..=10.0))]
        pub road_cost: f32 = 0.5,
        /// What a metre of wading costs it.
        #[key(range(0.1..=100.0))]
        pub water_cost: f32 = 3.0,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        errors.require(!self.name.is_empty(), "name", "an agent needs a name");
        errors.require(self.step < self.height, "step", "`step` must be less than `height`");
    }
}

impl AgentKind {
    /// The agent of a world that names none.
    pub fn person() -> Self {
        Self { name: "person".to_owned(), ..Self::default() }
    }
}

schema! {
    /// The `navigation` of an object: what its `volume` does to routes, or a link that starts at it.
    pub struct NavigationMark {
        /// Whether no route may enter the object's `volume`.
        pub closed: bool = false,
        /// What a metre costs in the object's `volume` or along its link, where one of open ground costs 1.
        #[key(range(0.1..=100.0), implied(1.0))]
        pub cost: Option<f32>,
        /// Where a ladder, a jump or a ferry leads from the object, as `[x, y, z]` along the object's own axes.
        #[key(range(-128.0..=128.0), unit(" m"))]
        pub link: Option<[f32; 3]>,
        /// Whether the link leads only away from the object.
        pub one_way: bool = false,
        /// The names of the agents that it is for. With none, it is for all.
        pub agents: Vec<String> = Vec::new(),
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        let has_effect = self.closed || self.cost.is_some() || self.link.is_some();
        errors.require(has_effect, "", "`navigation` needs one of `closed`, `cost` and `link`");
        let is_open = self.cost.is_some() || self.link.is_some();
        errors.require(!self.closed || !is_open, "closed", "what is closed has no `cost` and no `link`");
        errors.require(!self.one_way || self.link.is_some(), "one_way", "only a `link` is one-way");
    }
}

impl NavigationMark {
    /// The name of the component that holds an object's mark.
    pub const COMPONENT: &str = "bevy_wold::NavigationMarker";

    /// The most metres that a link is long, once its object's scale has stretched it.
    pub const MAX_LINK_LENGTH: f32 = 256.0;

    /// Whether the mark counts for the agent with a name.
    pub fn is_for(&self, agent: &str) -> bool {
        self.agents.is_empty() || self.agents.iter().any(|name| name == agent)
    }

    /// Where the link ends, in the object's own space.
    pub fn link_end(&self) -> Option<Vec3> {
        self.link.map(Vec3::from)
    }
}
