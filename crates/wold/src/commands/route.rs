//! `wold route`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wold_bake::Focus;
use wold_baked::Area;
use wold_baked::glam::{DVec3, Vec3Swizzles};
use wold_core::Error;
use wold_navigation::{Navigator, Route, RouteError};

use super::print_json;
use crate::on_demand::{OnError, WorldToRead};
use crate::switches::SwitchArgs;
use crate::values;
use crate::values::Position;

/// The least metres around a route's ends that are baked for it at first.
const MIN_MARGIN: f64 = 256.0;
/// A search that finds no way is widened to about this many metres.
const MAX_MARGIN_WITH_NO_WAY: f64 = 2048.0;
/// The most metres from a route at which the ground bears on it.
const EDGE_REACH: f64 = 128.0;

#[derive(clap::Args)]
pub(crate) struct FindRoute {
    /// A source or baked folder
    world: PathBuf,
    /// Where to start. With X,Y,Z, that is on the floor nearest to that height
    #[arg(long, value_name = "X,Z", value_parser = values::position, allow_hyphen_values = true)]
    from: Position,
    /// Where to go
    #[arg(long, value_name = "X,Z", value_parser = values::position, allow_hyphen_values = true)]
    to: Position,
    /// One of the agents in world.toml [default: the first]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    switches: SwitchArgs,
    /// Print one JSON document
    #[arg(long)]
    json: bool,
}

impl FindRoute {
    /// Prints the points of the cheapest route, and fails where there is none.
    pub(super) fn run(&self) -> Result<()> {
        let route = self.find()?;

        // Adding zero turns −0 into 0.
        let to_millimetres = |point: &DVec3| ((point * 1e3).round() / 1e3 + 0.0).to_array();
        let points: Vec<[f64; 3]> = route.points().iter().map(to_millimetres).collect();
        if self.json {
            let links = route
                .links()
                .iter()
                .map(|link| json!({"point": link.point, "object": link.object}));
            let links: Vec<_> = links.collect();
            return print_json(
                &json!({"points": points, "length_m": route.length(), "links": links}),
            );
        }
        let mut out = stdout().lock();
        for [x, y, z] in points {
            writeln!(out, "{x:.3},{y:.3},{z:.3}")?;
        }
        eprintln!("{:.1} m", route.length());
        Ok(())
    }

    /// Finds the route. A large world with no bake is baked around the two places, and more widely if the route leaves that.
    fn find(&self) -> Result<Route> {
        let mut source = WorldToRead::open(&self.world, OnError::Warn)?;
        let between = Area::new(self.from.ground.into(), self.to.ground.into());
        let mut margin = MIN_MARGIN.max(between.size().length() / 2.0);
        loop {
            let exact = between.grown(margin + EDGE_REACH);
            let focus =
                Focus { has_vegetation: true, has_distant_ground: true, ..Focus::on([exact]) };
            let mut navigator = Navigator::new(self.switches.apply(source.read(&focus)?)?)?;
            let outcome = self.find_in(&mut navigator);
            let is_inside = |point: &DVec3| between.distance(point.xz()) <= margin;
            let is_all_exact = !source.is_on_demand() || {
                let world = navigator.world().terrain().area();
                exact.distance(world.low) == 0.0 && exact.distance(world.high) == 0.0
            };
            match outcome {
                Ok(route) if is_all_exact || route.points().iter().all(is_inside) => {
                    return Ok(route);
                }
                Ok(_) => {}
                // A road or a bridge that is not baked yet may be the way.
                Err(RouteError::NoWay) if !is_all_exact && margin < MAX_MARGIN_WITH_NO_WAY => {}
                Err(RouteError::NoWay) if !is_all_exact => {
                    let cause = format!("there is no way within {margin:.0} m of these places");
                    let help = "run `wold bake` first to search the whole world";
                    return Err(Error::new(&self.world, cause, help).into());
                }
                Err(error) => return Err(self.explain(error, &navigator).into()),
            }
            margin *= 2.0;
        }
    }

    fn find_in(&self, navigator: &mut Navigator) -> Result<Route, RouteError> {
        let agent = self.agent.as_ref().map_or(Ok(0), |name| navigator.agent(name))?;
        let [from, to] = [self.from, self.to].map(|position| {
            let ground = navigator.on_ground(position.ground.into());
            ground.with_y(position.height.unwrap_or(ground.y))
        });
        navigator.route(agent, from, to)
    }

    fn explain(&self, error: RouteError, navigator: &Navigator) -> Error {
        let help = match &error {
            RouteError::World(error) => return error.clone(),
            RouteError::NoSuchAgent(_) => {
                let names: Vec<&str> =
                    navigator.agents().iter().map(|agent| agent.name.as_str()).collect();
                format!("its agents are: {}", names.join(", "))
            }
            _ => "the editor's Route tool shows where the agent can stand".to_owned(),
        };
        Error::new(&self.world, error, help)
    }
}
