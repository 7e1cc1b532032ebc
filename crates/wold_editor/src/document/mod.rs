//! The open world, with no user interface: its session, the bake that follows it, and the asset that shows that.
//!
//! A test or a benchmark adds [`plugin`], inserts a [`Document`], and edits through its session.

mod baker;
pub(crate) mod overview;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::{BakedWorldAsset, WoldWorld};
use wold_bake::{BakeReport, BakeSteps};
use wold_core::{Error, IoContext, Result, SECTOR_CELLS};
use wold_format::{MANIFEST_FILE, Manifest};
use wold_source::Watcher;
use wold_source::editing::Session;
use wold_source::layers::Layers;
use wold_source::versions::Overlap;
use wold_team::Agent;

use self::baker::{BakeProgress, Baker, Reply, Request, Snapshot};
use self::overview::Overview;

/// Shows the [`Document`], while there is one.
pub fn plugin(app: &mut App) {
    app.add_systems(First, show_latest_bake);
    app.add_systems(Last, send_edits.run_if(resource_exists::<Document>));
}

/// A world that is open in the editor.
#[derive(Resource)]
pub struct Document {
    /// The world with its unsaved edits. All edits go through it.
    pub session: Session,
    /// While this is set only the ground follows edits, which is quickest. It lasts until the step ends.
    pub is_sculpting: bool,
    /// The ground nearest to this x and z is baked first.
    pub focus: DVec2,
    /// The focus that the bake was last told of.
    sent_focus: DVec2,
    /// How the latest real bake went, until that is taken.
    pub baked: Option<Result<BakeReport>>,
    /// The world's locks and syncing, if it is a team's.
    pub team: Option<Agent>,
    /// How each of the team's jobs has gone, until that is taken.
    pub team_news: Vec<Result<String>>,
    /// What was done about an interrupted save, until that is taken.
    pub(crate) recovery_warning: Option<Error>,
    cached_overlaps: Option<FileOverlaps>,
    /// A number that goes up with each change to the world.
    pub(crate) revision: u64,
    /// The manifest of the bake that shows.
    pub(crate) manifest: Option<Manifest>,
    /// The world's layers, as of the latest bake.
    pub(crate) layers: Option<Arc<Layers>>,
    /// The picture for the map.
    pub(crate) overview: Option<Arc<Overview>>,
    /// The errors that the preview passed over, or the one that stopped it.
    pub(crate) errors: Vec<Error>,
    /// The error of each file that has changed on disk and cannot be read, by its path.
    unreadable: BTreeMap<String, Error>,
    /// How many sectors the preview has yet to bring up to date.
    pub(crate) waiting_sectors: usize,
    /// Whether a real bake is under way.
    pub(crate) is_baking: bool,
    /// The latest revision of which all has been baked.
    baked_revision: Option<u64>,
    /// What `is_sculpting` was when the baker was last told.
    was_sculpting: bool,
    /// About the longest of the latest frames.
    frame_time: Duration,
    baker: Baker,
    watcher: Watcher,
}

/// What both the editor and the disk have changed in one file, as of one revision.
struct FileOverlaps {
    path: String,
    revision: u64,
    overlaps: Vec<Overlap>,
}

impl Document {
    /// Opens a source world. Its last bake shows at once, and is brought up to date in the background.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_with_steps(folder, BakeSteps::default())
    }

    /// Opens a source world, and bakes the game's own kinds of content in it with `steps`.
    pub fn open_with_steps(folder: &Path, steps: BakeSteps) -> Result<Self> {
        let folder = world_folder(folder)?;
        let session = Session::open(&folder)?;
        let watcher = Watcher::new(&folder);
        let is_saved = session.unsaved().is_empty();
        let baker = Baker::start(session.world().clone(), folder.join("baked"), is_saved, steps);

        // A watcher that does not work is listed with the files that cannot be read, under no path.
        let mut unreadable = BTreeMap::new();
        if let Some(error) = &watcher.error {
            unreadable.insert(String::new(), error.clone());
        }
        Ok(Self {
            session,
            is_sculpting: false,
            focus: DVec2::ZERO,
            sent_focus: DVec2::ZERO,
            baked: None,
            team: Agent::start(&folder),
            team_news: Vec::new(),
            recovery_warning: wold_source::recover(&folder),
            cached_overlaps: None,
            revision: 0,
            manifest: None,
            layers: None,
            overview: None,
            errors: Vec::new(),
            unreadable,
            waiting_sectors: 0,
            is_baking: false,
            baked_revision: None,
            was_sculpting: false,
            frame_time: Duration::ZERO,
            baker,
            watcher,
        })
    }

    /// The folder that the world is baked into.
    pub fn baked_folder(&self) -> PathBuf {
        self.session.world().folder().join("baked")
    }

    /// Whether the renderer has been given all of every edit that was sent, and no bake is under way.
    pub fn shows_all(&self) -> bool {
        self.baked_revision == Some(self.revision) && self.waiting_sectors == 0 && !self.is_baking
    }

    /// Hands the latest edits to the bake. This also happens at the end of each frame.
    pub fn send_changes(&mut self) {
        self.is_sculpting &= self.session.is_in_step();
        if self.is_sculpting != self.was_sculpting {
            self.was_sculpting = self.is_sculpting;
            self.baker.send(Request::GroundOnly(self.is_sculpting));
        }
        let sector_metres = self.session.world().grid().spacing * f64::from(SECTOR_CELLS);
        if self.focus.distance(self.sent_focus) > sector_metres {
            self.sent_focus = self.focus;
            self.baker.send(Request::Focus(self.focus));
        }
        if let Some((world, changed_samples)) = self.session.take_changes() {
            self.revision += 1;
            self.baker.send(Request::Show(Box::new(Snapshot {
                world,
                changed_samples,
                revision: self.revision,
                focus: self.focus,
                frame_time: self.frame_time,
            })));
        }
    }

    /// All that is wrong with the world.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &Error> {
        self.unreadable.values().chain(&self.errors)
    }

    /// Whether git may be rewriting files, so that edits must wait.
    pub(crate) fn is_syncing(&self) -> bool {
        self.team.as_ref().is_some_and(Agent::is_syncing)
    }

    /// Saves, and starts a real bake.
    pub fn bake(&mut self) -> Result<()> {
        if !self.is_baking {
            self.session.save()?;
            self.send_changes();
            self.baker.send(Request::Publish(Box::new(self.session.world().clone())));
            self.is_baking = true;
        }
        Ok(())
    }

    /// What both the editor and the disk have changed in a file that conflicts.
    pub(crate) fn overlaps(&mut self, path: &str) -> &[Overlap] {
        let revision = self.revision;
        self.cached_overlaps.take_if(|cached| cached.path != path || cached.revision != revision);
        let merge =
            || FileOverlaps { path: path.into(), revision, overlaps: self.session.overlaps(path) };
        &self.cached_overlaps.get_or_insert_with(merge).overlaps
    }

    /// Stops the bake that is under way. The last one stays as it was.
    pub(crate) fn cancel_bake(&self) {
        self.baker.cancel();
    }

    /// How far a long bake has come, while one is under way.
    pub(crate) fn bake_progress(&self) -> Option<BakeProgress> {
        self.baker.progress()
    }

    /// Takes in what the team's jobs have done, and each file that has changed on disk.
    fn follow_disk(&mut self) {
        let was_syncing = self.is_syncing();
        if let Some(team) = &mut self.team {
            self.team_news.extend(team.update(&mut self.session));
        }
        // The next edit must find what was pulled, so the watcher does not wait for more changes then.
        let has_just_synced = was_syncing && !self.is_syncing();
        for path in self.watcher.take_changed(has_just_synced) {
            self.cached_overlaps = None;
            match self.session.look_at_disk(&path) {
                Ok(()) => self.unreadable.remove(&path),
                Err(error) => self.unreadable.insert(path, error),
            };
        }
    }

    /// Takes in what the baker has done, and returns whether there is a new manifest.
    fn follow_baker(&mut self) -> bool {
        let replies = self.baker.take_replies();
        let has_new_manifest = replies.iter().any(|reply| matches!(reply, Reply::Manifest(_)));
        for reply in replies {
            self.take_reply(reply);
        }
        // Saving waits for a bake, so one that will never end must be given up.
        if self.is_baking && self.baker.has_stopped() {
            let help = "look under Problems, save, and open the world again";
            let error = Error::new(self.baked_folder(), "the editor can no longer bake", help);
            self.take_reply(Reply::Published(Err(error)));
        }
        has_new_manifest
    }

    fn take_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Manifest(manifest) => self.manifest = Some(*manifest),
            Reply::Overview(overview) => self.overview = Some(Arc::new(overview)),
            Reply::Updated { revision, waiting_sectors, outcome } => {
                self.baked_revision = Some(revision);
                self.waiting_sectors = waiting_sectors;
                match outcome {
                    Ok(update) => {
                        self.errors = update.report.errors;
                        self.layers = Some(Arc::new(update.layers));
                    }
                    Err(error) => self.errors = vec![error],
                }
            }
            Reply::Published(outcome) => {
                self.baked = Some(outcome);
                self.is_baking = false;
            }
        }
    }
}

/// The absolute folder of the world that a `path` means, which may be that of its `world.toml`.
fn world_folder(path: &Path) -> Result<PathBuf> {
    let is_manifest = path.ends_with(wold_source::MANIFEST_FILE);
    let folder = if is_manifest { path.with_file_name(".") } else { path.to_owned() };
    let absolute = std::path::absolute(&folder).in_file(&folder)?;
    // Going through its components drops a trailing slash or dot.
    Ok(absolute.components().collect())
}

/// Hands this frame's edits to the bake.
fn send_edits(mut document: ResMut<Document>, time: Res<Time<Real>>) {
    document.frame_time = time.delta().max(document.frame_time.mul_f32(0.95));
    document.send_changes();
}

/// Keeps a world entity that shows the document's latest bake, and despawns it with the document.
fn show_latest_bake(
    mut commands: Commands,
    document: Option<ResMut<Document>>,
    mut assets: ResMut<Assets<BakedWorldAsset>>,
    mut shown: Local<Option<(Entity, Handle<BakedWorldAsset>)>>,
) {
    let is_another_world = document.as_ref().is_none_or(|document| document.is_added());
    if is_another_world && let Some((entity, _)) = shown.take() {
        commands.entity(entity).despawn();
    }
    let Some(mut document) = document else { return };
    document.follow_disk();
    if !document.follow_baker() {
        return;
    }

    let Some(manifest) = document.manifest.clone() else { return };
    let asset = BakedWorldAsset::new(manifest, document.baked_folder().join(MANIFEST_FILE).into());
    if let Some((_, handle)) = &*shown {
        assets.insert(handle, asset).ok();
    } else {
        let handle = assets.add(asset);
        let entity = commands.spawn(WoldWorld(handle.clone())).id();
        *shown = Some((entity, handle));
    }
}
