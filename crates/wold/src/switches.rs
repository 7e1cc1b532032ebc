//! The `--set` option, of the commands that read or show a world.

use wold_baked::{BakedWorld, Change};
use wold_core::{Error, Result, closest_word};

#[derive(clap::Args, Clone, Default)]
pub(crate) struct SwitchArgs {
    /// Turn this switch on. Give it once for each switch
    #[arg(long = "set", value_name = "SWITCH")]
    switches: Vec<String>,
}

impl SwitchArgs {
    /// Turns the switches on in `world`. It refuses one that no layer depends on.
    pub(crate) fn apply(&self, mut world: BakedWorld) -> Result<BakedWorld> {
        for name in &self.switches {
            let known = world.manifest().switches();
            if !known.contains(name.as_str()) {
                let help = match closest_word(name, known.iter().copied()) {
                    Some(word) => format!("did you mean `{word}`?"),
                    None if known.is_empty() => {
                        format!("start a layer file with when = \"{name}\"")
                    }
                    None => format!("its switches are: {}", Vec::from_iter(known).join(", ")),
                };
                return Err(Error::new(
                    world.folder(),
                    format!("no layer depends on a switch `{name}`"),
                    help,
                ));
            }
            world.apply(&Change::Switch { name: name.clone(), is_on: true });
        }
        Ok(world)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.switches.is_empty()
    }
}
