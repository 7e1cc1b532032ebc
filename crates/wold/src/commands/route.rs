//! `wold route`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wold_baked::glam::DVec3;
use wold_core::Error;
use wold_navigation::{Navigator, RouteError};

use super::print_json;
use crate::switches::SwitchArgs;
use crate::values::Position;
use crate::{open, values};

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
        let mut navigator = Navigator::new(self.switches.apply(open::baked(&self.world)?)?)?;
        let agent = match &self.agent {
            Some(name) => navigator.agent(name).map_err(|error| self.explain(error, &navigator))?,
            None => 0,
        };
        let [from, to] = [self.from, self.to].map(|position| {
            let ground = navigator.on_ground(position.ground.into());
            ground.with_y(position.height.unwrap_or(ground.y))
        });
        let route =
            navigator.route(agent, from, to).map_err(|error| self.explain(error, &navigator))?;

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
