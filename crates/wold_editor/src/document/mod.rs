//! The open world, with no panels: its session, the bake that follows it, and the asset that shows that.

mod baker;
pub(crate) mod chart;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::{BakedWorldAsset, WoldWorld};
use wold_bake::{BakeReport, BakeSteps};
use wold_core::{Error, IoContext, Result};
use wold_format::{MANIFEST_FILE, Manifest};
use wold_source::Watcher;
use wold_source::editing::Session;
use wold_source::layers::Layers;
use wold_source::versions::Overlap;
use wold_team::Agent;

pub(crate) use self::baker::Stage;
use self::baker::{Baker, Reply, Request};
use self::chart::Chart;

/// Shows the [`Document`], while there is one.
pub fn plugin(app: &mut App) {
    app.add_systems(First, show).add_systems(Last, send.run_if(resource_exists::<Document>));
}

/// A world that is open.
#[derive(Resource)]
pub struct Document {
    /// What edits go through.
    pub session: Session,
    /// While this is set only the ground follows edits, which is quickest. It lasts until the step ends.
    pub is_sculpting: bool,
    /// The ground nearest to this is baked first.
    pub focus: DVec2,
    /// How the latest real bake went, until that is taken.
    pub baked: Option<Result<BakeReport>>,
    /// Its locks and syncing, if it is a team's.
    pub team: Option<Agent>,
    /// What that has had to say, until it is taken.
    pub team_news: Vec<Result<String>>,
    /// What was done about an interrupted save, until that is taken.
    pub(crate) recovery_warning: Option<Error>,
    /// The conflicts in one file, with its path and the revision that they were worked out at.
    overlaps: Option<(String, u64, Vec<Overlap>)>,
    /// It goes up with each change to the world.
    pub(crate) revision: u64,
    /// What shows.
    pub(crate) manifest: Option<Manifest>,
    pub(crate) layers: Option<Arc<Layers>>,
    pub(crate) chart: Option<Arc<Chart>>,
    /// What the preview passed over, or what stopped it.
    pub(crate) faults: Vec<Error>,
    /// The files that have changed on disk and cannot be read.
    pub(crate) unreadable: Vec<(String, Error)>,
    pub(crate) waiting_sectors: usize,
    pub(crate) is_baking: bool,
    /// The latest revision whose ground has been baked, and the same for all of it.
    shown: [Option<u64>; 2],
    was_sculpting: bool,
    /// About the longest of the latest frames.
    frame_time: Duration,
    baker: Baker,
    watcher: Watcher,
}

impl Document {
    /// Opens a source world. Its last bake shows at once, and is brought up to date in the background.
    pub fn open(folder: &Path) -> Result<Self> {
        Self::open_with_steps(folder, BakeSteps::default())
    }

    /// Opens a source world, and bakes the game's own kinds of content in it with `steps`.
    pub fn open_with_steps(folder: &Path, steps: BakeSteps) -> Result<Self> {
        let folder = if folder.ends_with(wold_source::MANIFEST_FILE) {
            folder.with_file_name(".")
        } else {
            folder.to_owned()
        };
        let folder =
            std::path::absolute(&folder).in_file(&folder)?.components().collect::<PathBuf>();
        let session = Session::open(&folder)?;
        let (watcher, baker) = (
            Watcher::new(&folder),
            Baker::start(
                session.world().clone(),
                folder.join("baked"),
                session.unsaved().is_empty(),
                steps,
            ),
        );
        Ok(Self {
            session,
            is_sculpting: false,
            focus: DVec2::ZERO,
            baked: None,
            team: Agent::start(&folder),
            team_news: Vec::new(),
            recovery_warning: wold_source::recover(&folder),
            overlaps: None,
            revision: 0,
            manifest: None,
            layers: None,
            chart: None,
            faults: Vec::new(),
            unreadable: Vec::from_iter(watcher.fault.clone().map(|fault| (String::new(), fault))),
            waiting_sectors: 0,
            is_baking: false,
            shown: [None; 2],
            was_sculpting: false,
            frame_time: Duration::ZERO,
            baker,
            watcher,
        })
    }

    /// Where it bakes to.
    pub fn baked_folder(&self) -> PathBuf {
        self.session.world().folder().join("baked")
    }

    /// Whether the renderer has been given the ground of every edit that was sent.
    pub fn shows_ground(&self) -> bool {
        self.shown[0] == Some(self.revision)
    }

    /// The same, for all else too.
    pub fn shows_all(&self) -> bool {
        self.shown[1] == Some(self.revision) && self.waiting_sectors == 0 && !self.is_baking
    }

    /// Hands the latest edits to the bake. This also happens at the end of each frame.
    pub fn send_changes(&mut self) {
        self.is_sculpting &= self.session.is_in_step();
        if std::mem::replace(&mut self.was_sculpting, self.is_sculpting) != self.is_sculpting {
            self.baker.send(Request::GroundOnly(self.is_sculpting));
        }
        if let Some((world, samples)) = self.session.take_changes() {
            self.revision += 1;
            self.baker.send(Request::Show {
                world: Box::new(world),
                samples,
                revision: self.revision,
                focus: self.focus,
                frame_time: self.frame_time,
            });
        }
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
        self.overlaps.take_if(|(known, revision, _)| known != path || *revision != self.revision);
        let merge = || (path.to_owned(), self.revision, self.session.overlaps(path));
        &self.overlaps.get_or_insert_with(merge).2
    }

    pub(crate) fn cancel_bake(&self) {
        self.baker.cancel();
    }

    /// What a long bake is doing.
    pub(crate) fn stage(&self) -> Option<Stage> {
        self.baker.stage()
    }

    /// Returns whether there is a new manifest.
    fn take_news(&mut self) -> bool {
        let was_syncing = self.is_syncing();
        self.team_news.extend(self.team.iter_mut().flat_map(|team| team.update(&mut self.session)));
        // The next edit must find what was pulled.
        let hurries = was_syncing && !self.is_syncing();
        for path in self.watcher.take_changed(hurries) {
            self.overlaps = None;
            self.unreadable.retain(|(other, _)| *other != path);
            let fault = self.session.look_at_disk(&path).err();
            self.unreadable.extend(fault.map(|fault| (path, fault)));
        }
        let mut is_new = false;
        for reply in self.baker.take_replies() {
            match reply {
                Reply::Manifest(manifest) => (self.manifest, is_new) = (Some(*manifest), true),
                Reply::Chart(chart) => self.chart = Some(Arc::new(chart)),
                Reply::Ground(revision) => self.shown[0] = Some(revision),
                Reply::Updated { revision, waiting_sectors, outcome } => {
                    (self.shown, self.waiting_sectors) = ([Some(revision); 2], waiting_sectors);
                    match outcome {
                        Ok(shown) => {
                            (self.faults, self.layers) =
                                (shown.report.faults, Some(Arc::new(shown.layers)))
                        }
                        Err(fault) => self.faults = vec![fault],
                    }
                }
                Reply::Published(outcome) => (self.baked, self.is_baking) = (Some(outcome), false),
            }
        }
        // Saving waits for a bake, so one that will never end must be given up.
        if self.is_baking && self.baker.has_stopped() {
            let fault = Error::new(
                self.baked_folder(),
                "the editor can no longer bake",
                "look under Problems, save, and open the world again",
            );
            (self.baked, self.is_baking) = (Some(Err(fault)), false);
        }
        is_new
    }
}

fn send(mut document: ResMut<Document>, time: Res<Time<Real>>) {
    document.frame_time = time.delta().max(document.frame_time.mul_f32(0.95));
    document.send_changes();
}

fn show(
    mut commands: Commands,
    document: Option<ResMut<Document>>,
    mut assets: ResMut<Assets<BakedWorldAsset>>,
    mut shown: Local<Option<(Entity, Handle<BakedWorldAsset>)>>,
) {
    if document.as_ref().is_none_or(|document| document.is_added()) {
        shown.take().into_iter().for_each(|(entity, _)| commands.entity(entity).despawn());
    }
    let Some(mut document) = document else { return };
    let Some(manifest) = document.take_news().then(|| document.manifest.clone()).flatten() else {
        return;
    };
    let asset = BakedWorldAsset::new(manifest, document.baked_folder().join(MANIFEST_FILE).into());
    match &*shown {
        Some((_, handle)) => _ = assets.insert(handle, asset),
        None => {
            let handle = assets.add(asset);
            *shown = Some((commands.spawn(WoldWorld(handle.clone())).id(), handle));
        }
    }
}
