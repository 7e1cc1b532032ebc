//! Two clones, driven at random: edits, hand edits, syncs, branches, conflicts, kills and failing writes.
//!
//! Every acknowledged edit must end up in the final world, in a reported conflict or in an announced
//! backup, and every commit that the remote gets must pass `check`. `WOLD_MODEL_SEEDS=10..50` runs
//! other seeds than the usual ones.

mod accidents;
mod facts;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Output;

use wold_core::noise;
use wold_source::editing::{TableKind, TableRef, change};

use self::accidents::Accident;
use self::facts::{CELLS, LAYERS, NOTES, OBJECTS, Side, Slot};
use crate::studio::{Studio, printed};
use crate::support::assert_says;

const USUAL_SEEDS: &str = "0..3";
const STEPS: usize = 70;
const USERS: [&str; 2] = ["ann", "bob"];
/// A layer that names a missing model, which a sync must never push.
const BROKEN_LAYER: &str = "layers/broken.toml";

/// A change that its user was told had been made.
#[derive(Debug)]
struct Edit {
    slot: Slot,
    value: Option<String>,
    /// It was overwritten by somebody who saw it, listed in a conflict, or backed up.
    is_accounted_for: bool,
}

/// One random run, and what it must find in the end.
struct Model {
    studio: Studio,
    seed: u32,
    /// How many random numbers have been drawn.
    rolls: i32,
    edits: Vec<Edit>,
    /// What commands that reported a failure tried to add.
    refused: Vec<Slot>,
    /// The branch of each user who is not on `main`.
    branches: BTreeMap<&'static str, String>,
    /// The remote's commits that have passed `check`.
    checked_commits: BTreeSet<String>,
    /// The kinds of event that have happened.
    seen: BTreeSet<&'static str>,
}

impl Model {
    fn new(seed: u32) -> Self {
        let studio = Studio::local("");
        facts::make_world(&studio);
        accidents::install(&studio);
        Self {
            studio,
            seed,
            rolls: 0,
            edits: Vec::new(),
            refused: Vec::new(),
            branches: BTreeMap::new(),
            checked_commits: BTreeSet::new(),
            seen: BTreeSet::new(),
        }
    }

    /// A random number below `sides`.
    fn roll(&mut self, sides: usize) -> usize {
        self.rolls += 1;
        (noise::unit(self.seed, self.rolls, 0) * sides as f32) as usize % sides
    }

    /// A random one of `options`.
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.roll(options.len())]
    }

    /// A number that no other edit uses.
    fn unique(&mut self) -> i32 {
        self.rolls += 1;
        self.rolls
    }

    /// One time in three, an accident for a command that runs git up to `git_calls` times.
    fn accident(&mut self, git_calls: usize) -> Accident {
        match self.roll(6) {
            0 => Accident::Killed { after_git_calls: 1 + self.roll(git_calls) },
            1 => Accident::DiskFull { blocks: self.roll(3) },
            _ => Accident::None,
        }
    }

    /// Runs a command, and takes note of the conflicts and backups that it reports.
    fn run(&mut self, user: &'static str, line: &str, accident: Accident) -> Output {
        let output = accident.run(&self.studio, user, line);
        let log = printed(&output);
        println!("{user}: {line} ({accident:?}): {}\n{log}", output.status);
        assert!(!log.contains("panicked"));
        if output.status.code().is_none() {
            self.seen.insert("kill");
        } else if matches!(accident, Accident::DiskFull { .. }) && !output.status.success() {
            self.seen.insert("failed write");
        }

        let conflicts = String::from_utf8_lossy(&output.stdout);
        let backups =
            log.lines().filter_map(|line| Some(line.split_once("a backup of it is at ")?.1));
        let backups: Vec<_> =
            backups.map(|path| facts::in_backup(&self.studio, user, path)).collect();
        for edit in &mut self.edits {
            if edit.slot.is_listed_in(&conflicts, edit.value.as_deref()) {
                edit.is_accounted_for = true;
                self.seen.insert("conflict");
            }
            let holds_it = |backup: &facts::Facts| backup.get(&edit.slot) == edit.value.as_ref();
            edit.is_accounted_for |= edit.value.is_some() && backups.iter().any(holds_it);
        }
        output
    }

    /// What a user's clone holds in a slot.
    fn value(&self, user: &str, slot: &Slot) -> Option<String> {
        facts::of_clone(&self.studio, user).remove(slot)
    }

    /// Notes what a user has knowingly replaced in a slot, and what they were told it now holds.
    fn record(&mut self, user: &str, slot: Slot, before: Option<String>, is_acknowledged: bool) {
        let value = self.value(user, &slot);
        if value == before {
            assert!(!is_acknowledged, "{slot:?} did not change");
            return;
        }
        for edit in self.edits.iter_mut().filter(|edit| edit.slot == slot && edit.value == before) {
            edit.is_accounted_for = true;
        }
        if is_acknowledged {
            println!("{user} set {slot:?} to {value:?}");
            self.edits.push(Edit { slot, value, is_accounted_for: false });
        }
    }

    /// Changes a slot with a line of `wold`, which may have an accident.
    fn edit_by_command(&mut self, user: &'static str, slot: Slot, line: &str) {
        let before = self.value(user, &slot);
        let accident = self.accident(8);
        let status = self.run(user, line, accident).status;
        if status.code() == Some(1) {
            assert_eq!(self.value(user, &slot), before, "a command that failed took effect");
            if matches!(slot, Slot::Stamp(_)) {
                self.refused.push(slot);
            }
        } else {
            self.record(user, slot, before, status.success());
        }
    }

    /// Replaces a slot's line in whichever file has it, unless that file has conflict markers.
    fn edit_by_hand(&mut self, user: &str, slot: Slot, new_line: impl Fn(&str) -> String) {
        let Some(before) = self.value(user, &slot) else { return };
        let value = self.unique().to_string();
        for (path, text) in facts::texts(&self.studio, user) {
            if text.contains(&new_line(&before)) && !text.contains("<<<<<<<") {
                self.studio.put(user, &path, &text.replace(&new_line(&before), &new_line(&value)));
                return self.record(user, slot, Some(before), true);
            }
        }
    }

    /// Moves an object to a layer, unless the user's clone has conflict markers.
    fn move_to_layer(&self, user: &str, id: &str, layer: &str) {
        let texts = facts::texts(&self.studio, user);
        let is_marked = texts.values().any(|text| text.contains("<<<<<<<"));
        let holder = texts.into_iter().find(|(_, text)| text.contains(&format!("\"{id}\"")));
        if !is_marked && let Some((file, _)) = holder {
            println!("{user} moves {id} from {file} to {layer}");
            let item = TableRef { file, kind: TableKind::Object, name: id.into() };
            change(&self.studio.world(user), |draft| draft.move_to_layer(&[item], layer)).unwrap();
        }
    }

    fn is_merging(&self, user: &str) -> bool {
        self.studio.path(user).join(".git/MERGE_HEAD").exists()
    }

    /// Syncs, and checks each commit that is new on the remote. Returns whether the sync succeeded.
    fn sync(&mut self, user: &'static str, accident: Accident) -> bool {
        let main = self.studio.remote_tip("main");
        let output = self.run(user, "wold sync w", accident);
        if self.branches.contains_key(user) {
            assert_eq!(self.studio.remote_tip("main"), main, "a branch was pushed to main");
        }
        if printed(&output).contains("that the remote's does not") {
            self.seen.insert("refusal");
        }
        let tips = self.studio.ok_in(".", "git -C remote for-each-ref --format=%(objectname)");
        for commit in tips.lines() {
            if self.checked_commits.insert(commit.into()) {
                assert_eq!(facts::errors_on_remote(&self.studio, commit), []);
            }
        }
        output.status.success()
    }

    /// Lists the conflicts, and then settles some of them by a choice or by hand.
    fn resolve(&mut self, user: &'static str) {
        let before = self.studio.files(&format!("{user}/my game"));
        self.run(user, "wold resolve w", Accident::None);
        assert!(self.studio.files(&format!("{user}/my game")) == before, "listing wrote a file");

        let side = self.pick(&[Side::Mine, Side::Theirs]);
        let flag = side.flag();
        let accident = self.accident(30);
        match self.roll(3) {
            0 => {
                self.run(user, &format!("wold resolve w {flag}"), accident);
            }
            1 => {
                self.run(user, &format!("wold resolve w 1 {flag}"), accident);
            }
            _ => facts::settle_a_file_by_hand(&self.studio, user, side),
        }
    }

    /// Syncs with no accidents, and settles whatever is in the way.
    fn sync_to_the_end(&mut self, user: &'static str) {
        for _ in 0..6 {
            fs::remove_file(self.studio.world(user).join(BROKEN_LAYER)).ok();
            if self.sync(user, Accident::None) {
                return;
            }
            let flag = self.pick(&[Side::Mine, Side::Theirs]).flag();
            self.run(user, &format!("wold resolve w {flag}"), Accident::None);
        }
        panic!("{user} cannot sync");
    }

    /// Puts a user on a new branch that pulls from the team's.
    fn start_branch(&mut self, user: &'static str) {
        let branch = format!("trial{}", self.unique());
        println!("{user} starts {branch}");
        self.studio.ok_in(user, &format!("git switch -qc {branch}"));
        self.studio.ok_in(user, "git branch -q --set-upstream-to origin/main");
        self.branches.insert(user, branch);
    }

    /// Merges a user's branch into their `main` with git, which a sync must leave alone meanwhile.
    fn finish_branch(&mut self, user: &'static str) {
        self.sync_to_the_end(user);
        let branch = self.branches.remove(user).unwrap();
        self.studio.ok_in(user, "git switch -q main");
        self.studio.ok_in(user, &format!("git merge -q --no-ff --no-commit {branch}"));
        if self.is_merging(user) {
            assert_says(
                &printed(&self.run(user, "wold sync w", Accident::None)),
                &["did not start"],
            );
            self.studio.ok_in(user, "git commit -q --no-edit");
            self.seen.insert("branch");
        }
    }

    /// Has a random user do a random thing.
    fn step(&mut self) {
        let user = self.pick(&USERS);
        if self.is_merging(user) && self.roll(2) == 0 {
            return self.resolve(user);
        }
        let layer = self.pick(&LAYERS);
        let object = self.pick(&OBJECTS);
        let number = self.unique();
        match self.roll(27) {
            0..=1 => {
                let line =
                    format!("wold stamp w --at 9,9 --radius 2 --level {number} --layer {layer}");
                self.edit_by_command(user, Slot::Stamp(number), &line);
            }
            2..=4 => {
                let [x, z] = self.pick(&CELLS);
                let amount = 1 + number % 37;
                let line = format!("wold sculpt w raise --at {x},{z} --radius 4 --amount {amount}");
                self.edit_by_command(user, Slot::Ground([x, z]), &line);
            }
            5..=8 => {
                self.edit_by_hand(user, Slot::Yaw(object.into()), |yaw| format!("\nyaw = {yaw}\n"))
            }
            9..=11 => {
                let line = self.roll(NOTES);
                self.edit_by_hand(user, Slot::Note(line), |value| {
                    format!("note {line}: {value}\n")
                });
            }
            12..=13 => {
                let id = format!("new{number}");
                facts::append_object(&self.studio, user, layer, &id, number);
                self.record(user, Slot::Yaw(id), None, true);
            }
            14..=15 => self.move_to_layer(user, object, layer),
            16 if number % 2 == 0 => {
                self.edit_by_command(
                    user,
                    Slot::Yaw(object.into()),
                    &format!("wold remove w {object}"),
                );
            }
            16 => {
                let object = "[[object]]\nid = \"ghost\"\nmodel = \"missing.glb\"\nat = [1, 1]\n";
                self.studio.put(user, BROKEN_LAYER, object);
                assert!(!self.sync(user, Accident::None));
                fs::remove_file(self.studio.world(user).join(BROKEN_LAYER)).unwrap();
            }
            17..=19 if self.branches.contains_key(user) => self.finish_branch(user),
            17 if !self.is_merging(user) => self.start_branch(user),
            _ => {
                let accident = self.accident(110);
                self.sync(user, accident);
            }
        }
    }

    /// Shares all work, and looks for each edit.
    fn finish(&mut self) {
        for user in ["ann", "bob", "ann"] {
            if self.branches.contains_key(user) {
                self.finish_branch(user);
            }
            self.sync_to_the_end(user);
        }
        let world = facts::of_clone(&self.studio, "ann");
        assert_eq!(world, facts::of_clone(&self.studio, "bob"));
        let mut found = 0;
        for edit in self.edits.iter().filter(|edit| !edit.is_accounted_for) {
            assert_eq!(world.get(&edit.slot), edit.value.as_ref(), "{edit:?} was lost");
            found += 1;
        }
        assert!(found > 0, "no edit was left to look for");
        for slot in &self.refused {
            assert!(!world.contains_key(slot), "{slot:?} was refused, and took effect later");
        }
    }
}

#[test]
fn no_acknowledged_edit_is_lost_and_the_remote_is_never_broken() {
    let seeds = std::env::var("WOLD_MODEL_SEEDS").unwrap_or(USUAL_SEEDS.into());
    let (first, end) = seeds.split_once("..").expect("WOLD_MODEL_SEEDS is a range, such as 10..50");
    let mut seen = BTreeSet::new();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("=== seed {seed}");
        let mut model = Model::new(seed);
        for _ in 0..STEPS {
            model.step();
        }
        model.finish();
        seen.extend(model.seen);
    }
    if seeds == USUAL_SEEDS {
        assert_eq!(Vec::from_iter(seen), ["branch", "conflict", "failed write", "kill", "refusal"]);
    }
}
