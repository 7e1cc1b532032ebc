//! Two people, ann and bob, with a clone each of a game whose world is in `my game/w`.

use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Command, Output};

use wold_core::{ObjectId, Raster};

use crate::support::{Desk, assert_says};

/// What `layers/village.toml` holds at the start.
pub const LAYER: &str = r#"# The village.
format = 1

[[object]]
id = "mill" # by the stream
at = [10, 10]
yaw = 5

[[object]]
id = "inn"
at = [30, 10]

[[object]]
id = "well"
at = [50, 10]
"#;

/// A scratch folder with a clone for each user. The user `.` stands for the folder itself.
pub struct Studio(pub Desk);

impl Deref for Studio {
    type Target = Desk;
    fn deref(&self) -> &Desk {
        &self.0
    }
}

/// The address of one of ann's repositories on the test server. `login` is `USER[:PASSWORD]`.
pub fn gitea_url(login: &str, repository: &str) -> String {
    let host = std::env::var("WOLD_GITEA").expect("run these through `./dev test`");
    format!("http://{login}@{host}/ann/{repository}.git")
}

/// The standard output of a command, and then its standard error.
pub fn printed(output: &Output) -> String {
    String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into()
}

impl Studio {
    /// A team with a folder for a remote, and so no locks. `flags` are for `wold git-setup`.
    pub fn local(flags: &str) -> Self {
        let studio = Self(Desk::new());
        studio.ok_in(".", "git init -q --bare -b main remote");
        let remote = studio.path("remote").display().to_string();
        studio.make_clones(&remote, &remote, flags);
        studio
    }

    /// A team with a new repository on Gitea, which has locks. `flags` are for `wold git-setup`.
    pub fn served(flags: &str) -> Self {
        let studio = Self(Desk::new());
        let name = ObjectId::random().to_string();
        studio.make_clones(
            &gitea_url("ann:password", &name),
            &gitea_url("bob:password", &name),
            flags,
        );
        studio
    }

    /// Ann makes the game and pushes it, and bob clones it.
    fn make_clones(&self, anns_remote: &str, bobs_remote: &str, flags: &str) {
        self.ok_in(".", "git init -q -b main ann");
        self.write("ann/my game/main.rs", "fn main() {}\n");
        self.introduce("ann");
        self.ann("wold new w --size 768 --bare");
        self.put("ann", "layers/village.toml", LAYER);
        self.ann(&format!("wold git-setup w {flags}"));
        self.commit("ann");
        self.ann(&format!("git remote add origin {anns_remote}"));
        self.ann("git push -qu origin main");
        self.ok_in(".", &format!("git clone -q {bobs_remote} bob"));
        self.introduce("bob");
        self.bob("wold git-setup w");
    }

    /// Gives a user's clone the name and address that commits need.
    pub fn introduce(&self, user: &str) {
        self.ok_in(user, &format!("git config user.name {user}"));
        self.ok_in(user, &format!("git config user.email {user}@example.invalid"));
    }

    /// A line of `wold` or `git`, in a user's game folder. No settings of this machine's count.
    pub fn command_in(&self, user: &str, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let (program, arguments) = words.split_first().unwrap();
        let program = if program == "wold" { env!("CARGO_BIN_EXE_wold") } else { program };
        let folder = if user == "." { self.path("") } else { self.path(user).join("my game") };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder);
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("GIT_CONFIG_GLOBAL", self.path("no settings"));
        command.env("GIT_EDITOR", "true");
        command.env("GIT_TERMINAL_PROMPT", "0");
        command
    }

    #[track_caller]
    fn expect(&self, user: &str, line: &str, succeeds: bool) -> String {
        let output = self.command_in(user, line).output().unwrap();
        let log = printed(&output);
        assert_eq!(output.status.success(), succeeds, "{user}: `{line}`:\n{log}");
        log
    }

    /// Runs a line that must succeed for a user, and gives all that it printed.
    #[track_caller]
    pub fn ok_in(&self, user: &str, line: &str) -> String {
        self.expect(user, line, true)
    }

    /// Runs a line that must succeed for ann, and gives all that it printed.
    #[track_caller]
    pub fn ann(&self, line: &str) -> String {
        self.ok_in("ann", line)
    }

    /// Runs a line that must succeed for bob, and gives all that it printed.
    #[track_caller]
    pub fn bob(&self, line: &str) -> String {
        self.ok_in("bob", line)
    }

    /// Runs a line that must fail for a user with each of `words`, and gives all that it printed.
    #[track_caller]
    pub fn fails(&self, user: &str, line: &str, words: &[&str]) -> String {
        let log = self.expect(user, line, false);
        assert_says(&log, words);
        log
    }

    /// Commits all that has changed in a user's clone.
    pub fn commit(&self, user: &str) {
        self.ok_in(user, "git add --all");
        self.ok_in(user, "git commit -qm Work");
    }

    /// Ann's work reaches the remote, and bob's is committed beside it.
    pub fn diverge(&self) {
        self.commit("ann");
        self.commit("bob");
        self.ann("git push -q");
        self.bob("git fetch -q");
    }

    /// Each of these users syncs, in turn.
    #[track_caller]
    pub fn sync(&self, users: &[&str]) {
        for user in users {
            self.ok_in(user, "wold sync w");
        }
    }

    /// The commit of a branch on a [`Self::local`] remote.
    pub fn remote_tip(&self, branch: &str) -> String {
        self.ok_in(".", &format!("git -C remote rev-parse {branch}"))
    }

    /// The paths of the files on a branch of a [`Self::local`] remote, one to a line.
    pub fn remote_files(&self, branch: &str) -> String {
        self.ok_in(".", &format!("git -C remote ls-tree -r --name-only {branch}"))
    }

    /// Adds an object with no model to the end of a layer, as by hand.
    pub fn add_object(&self, user: &str, layer: &str, id: &str) {
        let path = format!("layers/{layer}.toml");
        let old = std::fs::read_to_string(self.world(user).join(&path)).unwrap_or_default();
        self.put(user, &path, &format!("{old}\n[[object]]\nid = \"{id}\"\nat = [5, 5]\n"));
    }

    /// Writes a program that its owner may run.
    pub fn write_script(&self, name: &str, script: &str) {
        self.write(name, format!("#!/bin/sh\n{script}\n"));
        #[cfg(unix)]
        std::fs::set_permissions(
            self.path(name),
            std::os::unix::fs::PermissionsExt::from_mode(0o755),
        )
        .unwrap();
    }

    /// The folder of a user's world.
    pub fn world(&self, user: &str) -> PathBuf {
        self.path(&format!("{user}/my game/w"))
    }

    /// All heights of a user's world, in metres.
    pub fn ground(&self, user: &str) -> Raster<f32> {
        self.heights(&format!("{user}/my game/w"))
    }

    /// Reads a file of a user's world.
    pub fn get(&self, user: &str, path: &str) -> String {
        self.text(&format!("{user}/my game/w/{path}"))
    }

    /// Writes a file of a user's world.
    pub fn put(&self, user: &str, path: &str, text: &str) {
        self.write(&format!("{user}/my game/w/{path}"), text)
    }

    /// Replaces some text in a user's `layers/village.toml`, which must have it.
    pub fn edit_layer(&self, user: &str, old: &str, new: &str) {
        let text = self.get(user, "layers/village.toml");
        assert!(text.contains(old));
        self.put(user, "layers/village.toml", &text.replace(old, new));
    }

    /// Each lock as "owner what".
    pub fn locks(&self) -> Vec<String> {
        let document: serde_json::Value =
            serde_json::from_str(&self.ann("wold locks w --json")).unwrap();
        let words = |lock: &serde_json::Value| {
            format!("{} {}", lock["owner"].as_str().unwrap(), lock["what"].as_str().unwrap())
        };
        document["locks"].as_array().unwrap().iter().map(words).collect()
    }
}
