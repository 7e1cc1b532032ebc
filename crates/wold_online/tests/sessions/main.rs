//! A server and its clients in one process, joined by queues.

mod refusals;
mod sharing;
mod storing;

use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use glam::{DVec2, DVec3};
use wold_bake::BakeOptions;
use wold_baked::{Area, BakedWorld, Change, ObjectId, Placement, Save};
use wold_online::{Answer, ChangeStore, Client, PlayerId, Refusal, Rules, Server};
use wold_source::{NewWorld, SourceWorld};

const HUT: &str = "assets/hut.glb";
const TICK: Duration = Duration::from_millis(33);

/// A level world from 0 to 6 km, with pines, the hut `hut` at 100,100, and the hut `ruin` while `burnt` is on.
struct Level(tempfile::TempDir);

impl Level {
    fn new() -> Self {
        let level = Self(tempfile::tempdir().unwrap());
        let settings = NewWorld {
            size: 6000.0,
            spacing: 40.0,
            flat: Some(0.0),
            bare: true,
            ..Default::default()
        };
        wold_source::create(&level.path("w"), &settings).unwrap();
        let pines =
            "[[vegetation]]\nname = 'pines'\nspecies = 'pine'\nvariants = 1\ndensity = 0.0002\n";
        level
            .write("w/world.toml", fs::read_to_string(level.path("w/world.toml")).unwrap() + pines);
        level.write("w/assets/hut.glb", wold_sample::hut(0));
        level.write(
            "w/layers/burnt.toml",
            format!("when = 'burnt'\n[[object]]\nid = 'ruin'\nmodel = '{HUT}'\nat = [140, 100]"),
        );
        level.put_hut_at([100, 100]);
        level
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    fn put_hut_at(&self, at: [i32; 2]) {
        self.write(
            "w/layers/a.toml",
            format!(
                "[[object]]\nid = 'hut'\nmodel = '{HUT}'\nat = {at:?}\nproperties.Chest.gold = 1"
            ),
        );
        self.bake("baked", BakeOptions::default());
    }

    fn bake(&self, folder: &str, options: BakeOptions) {
        let source = SourceWorld::open(self.path("w")).unwrap();
        wold_bake::bake(&source, &self.path(folder), options, &|_, _, _| ()).unwrap();
    }

    fn world(&self) -> BakedWorld {
        BakedWorld::open(self.path("baked")).unwrap()
    }

    fn store(&self) -> wold_baked::Result<ChangeStore> {
        ChangeStore::open(self.path("changes.sqlite"), self.world())
    }

    /// The ids of the trees within 300 m of 300,300.
    fn trees(&self) -> Vec<ObjectId> {
        let trees = self.world().vegetation(Area::around(DVec2::splat(300.0), 300.0)).unwrap();
        trees.iter().map(|tree| tree.id).collect()
    }
}

/// A client, with the save of its game and the messages that are on their way.
#[derive(Default)]
struct Game {
    client: Client,
    save: Save,
    answers: Vec<Answer>,
    to_server: VecDeque<Vec<u8>>,
    from_server: VecDeque<Vec<u8>>,
    bytes_received: usize,
}

impl Game {
    fn act(&mut self, changes: impl IntoIterator<Item = Change>) {
        let changes: Vec<Change> = changes.into_iter().collect();
        for change in &changes {
            self.save.apply(change);
        }
        self.client.request(changes);
        self.catch_up();
    }

    fn catch_up(&mut self) {
        self.to_server.extend(self.client.take_outgoing());
        let received = self.client.take_received();
        for change in &received.changes {
            self.save.apply(change);
        }
        self.answers.extend(received.answers);
    }
}

/// A server and its games. The index of a game is its player's id.
struct Session {
    server: Server,
    games: Vec<Game>,
    now: Duration,
    /// What the game's hook says of a request.
    hook: fn(&[Change]) -> Result<(), Refusal>,
}

impl Session {
    /// A session with a player at each of some places.
    fn new(level: &Level, places: &[[f64; 2]]) -> Self {
        let mut rules = Rules::default();
        rules.components.insert("Door".into());
        let server = Server::new(level.store().unwrap(), rules).unwrap();
        let mut session = Self { server, games: Vec::new(), now: Duration::ZERO, hook: |_| Ok(()) };
        for &place in places {
            session.join(place);
        }
        session.settle();
        session
    }

    fn join(&mut self, place: [f64; 2]) -> usize {
        self.games.push(Game::default());
        self.reconnect(self.games.len() - 1, place);
        self.games.len() - 1
    }

    /// Breaks a game's connection, with all that is on its way, and opens another.
    fn reconnect(&mut self, player: usize, place: [f64; 2]) {
        self.server.connect(PlayerId(player as u64));
        let game = &mut self.games[player];
        game.to_server.clear();
        game.from_server.clear();
        game.client.connect(self.server.store().world().manifest());
        game.client.set_views(&[place.into()]);
        game.catch_up();
    }

    /// Runs one tick, in which only the games that `is_quick` send and receive.
    fn tick(&mut self, is_quick: impl Fn(usize) -> bool) {
        self.now += TICK;
        for (index, game) in self.games.iter_mut().enumerate().filter(|(index, _)| is_quick(*index))
        {
            for message in std::mem::take(&mut game.from_server) {
                game.bytes_received += message.len();
                game.client.receive(&message);
            }
            game.catch_up();
            for message in game.to_server.drain(..) {
                self.server.receive(PlayerId(index as u64), &message, self.now);
            }
        }
        while let Some(request) = self.server.next_request() {
            let verdict = (self.hook)(request.changes());
            self.server.answer(request, verdict);
        }
        for (PlayerId(index), message) in self.server.end_tick() {
            self.games[index as usize].from_server.push_back(message);
        }
        assert_eq!(self.server.take_errors(), []);
    }

    fn settle(&mut self) {
        for _ in 0..40 {
            self.tick(|_| true);
        }
    }

    /// Has a player do something, and returns the server's refusal, if any.
    fn ask(&mut self, player: usize, changes: impl IntoIterator<Item = Change>) -> Option<Refusal> {
        self.games[player].act(changes);
        self.settle();
        self.games[player].answers.pop().unwrap().refusal
    }

    fn stored(&self) -> Save {
        self.server.store().export().unwrap()
    }
}

fn at(x: f64, z: f64) -> Placement {
    Placement::at(DVec3::new(x, 0.0, z))
}

fn build(id: &str, x: f64, z: f64) -> Change {
    Change::Place { id: ObjectId::new(id), prefab: HUT.into(), placement: at(x, z) }
}

fn component(id: ObjectId, name: &str, json: &str) -> Change {
    Change::Component { id, name: name.into(), value: Some(json.into()) }
}
