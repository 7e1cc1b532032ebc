//! The model's small world, and what a clone or a backup holds in each place that can be edited.

use std::collections::BTreeMap;
use std::fs;

use wold_core::Error;

use crate::studio::Studio;

pub const LAYERS: [&str; 3] = ["village", "woods", "shore"];
/// The objects that both users change, move and remove.
pub const OBJECTS: [&str; 4] = ["mill", "inn", "well", "barn"];
/// Where they sculpt, far enough apart for no two strokes to touch.
pub const CELLS: [[i32; 2]; 3] = [[20, 20], [70, 20], [20, 70]];
/// How many lines of `notes.txt` they change.
pub const NOTES: usize = 3;
const NEW_WORLD: &str = "--size 100 --flat 0 --bare";

/// A place that holds one value. Each edit gives it a value that no other edit does.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    /// An object's yaw, by its id. It has no value if there is no such object.
    Yaw(String),
    /// Whether there is a stamp with this `level`.
    Stamp(i32),
    /// The height at one of the [`CELLS`].
    Ground([i32; 2]),
    /// One line of `notes.txt`, by its number.
    Note(usize),
}

/// The value in each slot that has one.
pub type Facts = BTreeMap<Slot, String>;

impl Slot {
    /// Whether a list of conflicts shows that this slot's `value` is at stake.
    pub fn is_listed_in(&self, list: &str, value: Option<&str>) -> bool {
        match self {
            Self::Yaw(id) => list.contains(&format!("  object `{id}`")),
            Self::Stamp(_) => false,
            Self::Ground([x, z]) => list.contains(&format!("  sculpting at {x},{z}")),
            Self::Note(line) => list.contains(&format!("note {line}: {}\n", value.unwrap())),
        }
    }
}

/// Gives ann and bob the same flat world, with the objects and the notes.
pub fn make_world(studio: &Studio) {
    fs::remove_dir_all(studio.world("ann")).unwrap();
    studio.ann(&format!("wold new w {NEW_WORLD}"));
    studio.ann("wold git-setup w");
    for (index, id) in (1..).zip(OBJECTS) {
        append_object(studio, "ann", LAYERS[0], id, -index);
    }
    let notes = (0..NOTES).map(|line| format!("heading {line}\nnote {line}: none\n\n"));
    studio.put("ann", "notes.txt", &notes.collect::<String>());
    studio.sync(&["ann", "bob"]);
    studio.ok(&format!("new probe {NEW_WORLD}"));
}

/// Adds an object to the end of a user's layer file, as by hand.
pub fn append_object(studio: &Studio, user: &str, layer: &str, id: &str, yaw: i32) {
    let path = format!("layers/{layer}.toml");
    let old = fs::read_to_string(studio.world(user).join(&path)).unwrap_or("format = 1\n".into());
    studio.put(
        user,
        &path,
        &format!("{old}\n[[object]]\nid = \"{id}\"\nat = [5, 5]\nyaw = {yaw}\n"),
    );
}

/// A clone's layers and notes, by their paths.
pub fn texts(studio: &Studio, user: &str) -> BTreeMap<String, String> {
    let paths =
        LAYERS.iter().map(|layer| format!("layers/{layer}.toml")).chain(["notes.txt".into()]);
    let read = |path: String| {
        let text = fs::read_to_string(studio.world(user).join(&path)).ok()?;
        Some((path, text))
    };
    paths.filter_map(read).collect()
}

/// The facts in a layer or the notes. It reads line by line, so that conflict markers are no obstacle.
fn of_text(text: &str) -> Facts {
    let mut facts = Facts::new();
    let mut id = "";
    for line in text.lines() {
        if let Some(quoted) = line.strip_prefix("id = ") {
            id = quoted.trim_matches('"');
        } else if let Some(yaw) = line.strip_prefix("yaw = ") {
            facts.insert(Slot::Yaw(id.into()), yaw.into());
        } else if let Some(level) = line.strip_prefix("level = ") {
            facts.insert(Slot::Stamp(level.parse::<f64>().unwrap() as i32), "there".into());
        } else if let Some((line, value)) =
            line.strip_prefix("note ").and_then(|rest| rest.split_once(": "))
        {
            facts.insert(Slot::Note(line.parse().unwrap()), value.into());
        }
    }
    facts
}

/// The facts in the ground of the world in a folder.
fn of_ground(studio: &Studio, world: &str) -> Facts {
    let heights = studio.heights(world);
    CELLS.into_iter().map(|cell| (Slot::Ground(cell), heights[cell].to_string())).collect()
}

/// All facts in a user's world.
pub fn of_clone(studio: &Studio, user: &str) -> Facts {
    let mut facts = of_ground(studio, &format!("{user}/my game/w"));
    for text in texts(studio, user).values() {
        facts.extend(of_text(text));
    }
    facts
}

/// What a backup holds, by the path at which it was announced.
pub fn in_backup(studio: &Studio, user: &str, path: &str) -> Facts {
    let bytes = studio.read(&format!("{user}/my game/{path}"));
    if !path.ends_with(".wsculpt") {
        return of_text(&String::from_utf8(bytes).unwrap());
    }
    studio.write("probe/terrain/sculpt/0_0.wsculpt", bytes);
    of_ground(studio, "probe")
}

/// One side of a conflict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Mine,
    Theirs,
}

impl Side {
    /// The flag of `wold resolve` that keeps this side.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Mine => "--mine",
            Self::Theirs => "--theirs",
        }
    }
}

/// Keeps one side in every block of markers of one file, if any has them.
pub fn settle_a_file_by_hand(studio: &Studio, user: &str, side: Side) {
    let marked = texts(studio, user).into_iter().find(|(_, text)| text.contains("<<<<<<<"));
    let Some((path, text)) = marked else { return };
    println!("{user} keeps {side:?} of {path} by hand:\n{text}");
    let mut settled = String::new();
    let mut section = None;
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => section = Some(Side::Mine),
            Some("=======") => section = Some(Side::Theirs),
            Some(">>>>>>>") => section = None,
            _ if section.is_none_or(|section| section == side) => settled += line,
            _ => {}
        }
    }
    studio.put(user, &path, &settled);
}

/// What `check` finds in a fresh checkout of one of the remote's commits.
pub fn errors_on_remote(studio: &Studio, commit: &str) -> Vec<Error> {
    fs::remove_dir_all(studio.path("checkout")).ok();
    studio.ok_in(".", "git clone -q --no-checkout remote checkout");
    studio.ok_in(".", &format!("git -C checkout checkout -q {commit}"));
    wold_bake::check(&studio.path("checkout/my game/w"), &wold_bake::BakeSteps::default())
}
