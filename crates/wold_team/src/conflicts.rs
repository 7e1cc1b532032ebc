//! The places that a merge could not settle. Both versions lie in git's index, and are merged again with each choice.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::fs;

use similar::{DiffTag, TextDiff};
use wold_core::{ContentId, Error, IoContext, Result, replace_file};
use wold_source::versions::{self, Area, Choice, Choices, Overlap, Version};
use wold_source::{ReadLock, SourceWorld};

use crate::Repository;
use crate::git::printable;

const LEDGER: &str = "choices.json";
/// By a file's path and versions.
type Ledger = BTreeMap<String, Choices>;

/// What stays at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// The user's version, in a rebase too.
    Mine,
    /// The other.
    Theirs,
    /// Both sides' sculpting, added up.
    Both,
}

/// One place, which may reach over several sectors.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// What lies there, in words.
    pub what: String,
    /// Where, if anywhere.
    pub area: Option<Area>,
    /// Mine and theirs, in words.
    pub sides: [String; 2],
    /// Whether [`Keep::Both`] means anything here.
    pub can_sum: bool,
    /// Each file's path, and the overlap's key there.
    pub overlaps: Vec<(String, String)>,
}

pub(crate) fn where_in_words(what: &str, area: Option<Area>) -> String {
    let place = area.map(|[low, high]| (low.midpoint(high), high - low));
    printable(&match place {
        None => what.into(),
        Some((at, size)) if size.max_element() < 1.5 => {
            format!("{what} at {:.0},{:.0}", at.x, at.y)
        }
        Some((at, size)) => {
            format!("{what} at {:.0},{:.0} ({:.0} by {:.0} m)", at.x, at.y, size.x, size.y)
        }
    })
}

impl Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&where_in_words(&self.what, self.area))
    }
}

/// A merge in which a text file has git's usual markers around each overlap that is not chosen for; and those overlaps.
pub(crate) fn marked(
    world: &SourceWorld,
    path: &str,
    [base, first, second]: [Version; 3],
    choices: &Choices,
) -> Result<(Option<Vec<u8>>, Vec<Overlap>)> {
    let mut merged = versions::merge(world, path, base, [first, second], choices)?;
    merged.overlaps.retain(|overlap| !choices.contains_key(&overlap.key));
    if merged.overlaps.is_empty() || !versions::is_text(path) {
        return Ok((merged.bytes, merged.overlaps));
    }
    let others = merged
        .overlaps
        .iter()
        .map(|overlap| (overlap.key.clone(), Choice::Second))
        .chain(choices.clone());
    let other = versions::merge(world, path, base, [first, second], &others.collect())?.bytes;
    let [Ok(ours), Ok(theirs)] =
        [&merged.bytes, &other].map(|bytes| str::from_utf8(bytes.as_deref().unwrap_or_default()))
    else {
        return Ok((merged.bytes, merged.overlaps));
    };
    let (diff, end) =
        (TextDiff::from_lines(ours, theirs), if ours.contains("\r\n") { "\r\n" } else { "\n" });
    let ended = |lines: &[&str]| {
        String::from_iter(
            lines.iter().map(|line| line.trim_end_matches(['\r', '\n']).to_owned() + end),
        )
    };
    let pieces = diff.ops().iter().map(|op| {
        let (ours, theirs) =
            (ended(&diff.old_slices()[op.old_range()]), ended(&diff.new_slices()[op.new_range()]));
        if op.tag() == DiffTag::Equal {
            ours
        } else {
            format!("<<<<<<< ours{end}{ours}======={end}{theirs}>>>>>>> theirs{end}")
        }
    });
    Ok((Some(pieces.collect::<String>().into_bytes()), merged.overlaps))
}

/// A file that git has left unmerged.
struct Unmerged {
    path: String,
    /// The base, and git's ours and theirs.
    stages: [Option<Vec<u8>>; 3],
    name: String,
    choices: Choices,
}

impl Unmerged {
    fn versions(&self) -> [Version<'_>; 3] {
        self.stages.each_ref().map(Option::as_deref)
    }

    fn merged(&self, world: &SourceWorld, choices: &Choices) -> Result<versions::Merged> {
        let [base, first, second] = self.versions();
        versions::merge(world, &self.path, base, [first, second], choices)
    }
}

impl Repository {
    fn unmerged(&self) -> Result<Vec<Unmerged>> {
        let mut files: BTreeMap<String, [Option<Vec<u8>>; 3]> = BTreeMap::new();
        for line in self.git.list(&["ls-files", "-z", "--unmerged"])? {
            let Some((facts, path)) = line.split_once('\t') else { continue };
            if let [_, id, stage] = facts.split(' ').collect::<Vec<_>>()[..]
                && let Some(stage) = ["1", "2", "3"].iter().position(|known| *known == stage)
            {
                files.entry(path.into()).or_default()[stage] = Some(self.blob(id, path)?);
            }
        }
        let mut ledger: Ledger = self.recall(LEDGER);
        // A merge that was given up and begun again starts with no choices.
        let began = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"]
            .iter()
            .take_while(|_| !files.is_empty())
            .find_map(|name| fs::metadata(self.git.own_file(name).ok()?).ok()?.modified().ok());
        let each = files.into_iter().map(|(path, stages)| {
            let name = ContentId::of_value(&(&path, &stages, began)).to_string();
            Unmerged { choices: ledger.remove(&name).unwrap_or_default(), path, stages, name }
        });
        Ok(each.collect())
    }

    /// A rebase, and a stash that comes back, lay the user's work over the rest.
    fn is_mine_second(&self) -> bool {
        self.is_rebasing()
            || !["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "SQUASH_MSG"]
                .iter()
                .any(|name| self.has(name))
    }

    /// The places that wait for a choice.
    pub fn conflicts(&self) -> Result<Vec<Conflict>> {
        let files = self.unmerged()?;
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let (world, is_swapped, mut all) =
            (self.world()?, self.is_mine_second(), Vec::<Conflict>::new());
        for file in &files {
            let overlaps = file
                .merged(&world, &file.choices)?
                .overlaps
                .into_iter()
                .filter(|overlap| !file.choices.contains_key(&overlap.key));
            for Overlap { key, what, area, sides, can_sum } in overlaps {
                let mut sides = sides.map(|side| printable(&side));
                if is_swapped {
                    sides.reverse();
                }
                let mut new = Conflict {
                    what,
                    area,
                    sides,
                    can_sum,
                    overlaps: vec![(file.path.clone(), key)],
                };
                // One choice on both sides of a border leaves no seam.
                let touches = |new: &Conflict, old: &Conflict| {
                    old.what == new.what
                        && old.area.zip(new.area).is_some_and(|(one, other)| {
                            (one[0].max(other[0]) - one[1].min(other[1])).max_element() < 1e-6
                        })
                };
                while let Some(old) =
                    all.iter().position(|old| touches(&new, old)).map(|index| all.remove(index))
                {
                    new.area = new
                        .area
                        .zip(old.area)
                        .map(|(one, other)| [one[0].min(other[0]), one[1].max(other[1])]);
                    new.sides = if old.overlaps.len() >= new.overlaps.len() {
                        old.sides
                    } else {
                        new.sides
                    };
                    new.overlaps.extend(old.overlaps);
                }
                all.push(new);
            }
        }
        Ok(all)
    }

    /// Settles some places, and stages each file that has no more. Gives those that are left.
    ///
    /// A text file that has more gets markers if it `marks`, and otherwise stays readable.
    pub fn resolve(&self, chosen: &[Conflict], keep: Keep, marks: bool) -> Result<Vec<Conflict>> {
        if let Some(conflict) =
            chosen.iter().find(|conflict| keep == Keep::Both && !conflict.can_sum)
        {
            return Err(Error::new(
                self.folder().join(&conflict.overlaps[0].0),
                format!("only sculpting adds up, and this is {conflict}"),
                "choose mine or theirs there",
            ));
        }
        let (world, _no_saves) = (self.world()?, ReadLock::take(self.folder()));
        let choice = match keep {
            Keep::Both => Choice::Sum,
            _ if (keep == Keep::Mine) == self.is_mine_second() => Choice::Second,
            _ => Choice::First,
        };
        let (files, mut ledger) = (self.unmerged()?, Ledger::new());
        for file in &files {
            let keys = chosen
                .iter()
                .flat_map(|conflict| &conflict.overlaps)
                .filter(|(path, _)| *path == file.path);
            let choices: Choices = file
                .choices
                .clone()
                .into_iter()
                .chain(keys.map(|(_, key)| (key.clone(), choice)))
                .collect();
            if !self.rewrite(&world, file, &choices, marks)? {
                ledger.insert(file.name.clone(), choices);
            }
        }
        self.remember(LEDGER, |old: &mut Ledger| *old = ledger)?;
        self.conflicts()
    }

    /// Returns whether the file is settled.
    fn rewrite(
        &self,
        world: &SourceWorld,
        file: &Unmerged,
        choices: &Choices,
        marks: bool,
    ) -> Result<bool> {
        let (path, on_disk) = (self.folder().join(&file.path), self.on_disk(&file.path)?);
        let (before, merged) =
            (file.merged(world, &file.choices)?.bytes, file.merged(world, choices)?);
        let is_settled = merged.overlaps.iter().all(|overlap| choices.contains_key(&overlap.key));
        let plain = |bytes: &Option<Vec<u8>>| {
            bytes.clone().map(|mut bytes| {
                bytes.retain(|&byte| byte != b'\r' || !versions::is_text(&file.path));
                bytes
            })
        };
        let known = BTreeSet::from(
            [
                &before,
                &marked(world, &file.path, file.versions(), &file.choices)?.0,
                &file.stages[1],
                &file.stages[2],
                &None,
            ]
            .map(plain),
        );
        let mut bytes = if marks {
            marked(world, &file.path, file.versions(), choices)?.0
        } else {
            merged.bytes.clone()
        };
        if !known.contains(&plain(&on_disk)) {
            // It has been edited since the merge, so those edits go on top.
            let has_markers =
                on_disk.iter().any(|bytes| bytes.windows(8).any(|word| word == b"<<<<<<< "));
            let on_top = versions::merge(
                world,
                &file.path,
                before.as_deref(),
                [merged.bytes.as_deref(), on_disk.as_deref()],
                &Choices::new(),
            )
            .ok()
            .filter(|_| !has_markers);
            if on_top.as_ref().is_none_or(|on_top| !on_top.overlaps.is_empty()) {
                write(&self.folder().join(".wold/replaced").join(&file.path), on_disk.as_deref())?;
            }
            bytes = on_top.map_or(bytes, |on_top| on_top.bytes);
        }
        if plain(&bytes) != plain(&on_disk) {
            write(&path, bytes.as_deref())?;
        }
        if is_settled {
            self.git.run(&["add", "--all", "--", &format!(":(literal){}", file.path)])?;
        }
        Ok(is_settled)
    }

    /// What finishes the merge or rebase that is under way, if there is one.
    pub fn next_command(&self) -> Option<&'static str> {
        if self.is_rebasing() {
            Some("`git rebase --continue`")
        } else {
            self.has("MERGE_HEAD").then_some("`wold sync` or `git commit`")
        }
    }
}

fn write(file: &std::path::Path, bytes: Version) -> Result<()> {
    file.parent().map(fs::create_dir_all);
    match bytes {
        Some(bytes) => replace_file(file, bytes),
        None => fs::remove_file(file).in_file(file),
    }
}
