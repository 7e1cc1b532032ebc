//! Kills a command, or fails its writes, at a point that does not depend on timing.

use std::process::{Command, Output};

use crate::studio::Studio;

/// What goes wrong while a command runs.
#[derive(Clone, Copy, Debug)]
pub enum Accident {
    None,
    /// `wold` is killed when it has run git this many times.
    Killed {
        after_git_calls: usize,
    },
    /// Neither `wold` nor git can make a file longer than this many blocks of 512 bytes.
    DiskFull {
        blocks: usize,
    },
}

/// Writes a stand-in for git, which runs the real one, counts down, and then kills its caller.
pub fn install(studio: &Studio) {
    let script = r#"PATH=${PATH#*:} git "$@"
status=$?
read -r left <"$COUNTDOWN"
echo $((left - 1)) >"$COUNTDOWN"
[ "$left" != 1 ] || kill -9 "$PPID"
exit $status"#;
    studio.write_script("bin/git", script);
}

impl Accident {
    /// Runs a line of `wold` for a user, with this accident.
    pub fn run(self, studio: &Studio, user: &str, line: &str) -> Output {
        let mut command = studio.command_in(user, line);
        match self {
            Self::None => {}
            Self::Killed { after_git_calls } => {
                studio.write("countdown", format!("{after_git_calls}\n"));
                let path = std::env::var("PATH").unwrap();
                command.env("PATH", format!("{}:{path}", studio.path("bin").display()));
                command.env("COUNTDOWN", studio.path("countdown"));
            }
            Self::DiskFull { blocks } => {
                // With the signal ignored, a write past the limit fails as on a full disk, also for root.
                let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\"");
                let mut limited = Command::new("sh");
                limited
                    .args(["-c", &script, "sh"])
                    .arg(command.get_program())
                    .args(command.get_args());
                limited.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
                limited.current_dir(command.get_current_dir().unwrap());
                command = limited;
            }
        }
        command.output().unwrap()
    }
}
