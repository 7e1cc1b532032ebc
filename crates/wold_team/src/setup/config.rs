//! The settings and the hook by which one clone calls Wold. Git does not share these.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};

use wold_core::{Error, IoContext, Result};

use super::Storage;
use crate::Repository;
use crate::git::{Git, NESTED};

/// The hook that releases locks. Git has none after a push, but a push moves a remote's branch.
pub(super) const HOOK: &str = "reference-transaction";
/// The line by which Wold knows its own hook.
const HOOK_TITLE: &str = "# Releases Wold's locks once their work is pushed.";

/// Has git merge and compare a world's files with the `wold` program at `program`.
pub(super) fn register_drivers(git: &Git, program: &Path) -> Result<()> {
    let set = |name: &str, value: &str| git.run(&["config", "--local", name, value]);
    let program = shell_quoted(program);
    // Git expands `%` in a merge driver, and quotes %P itself. `--` keeps a file's name from being
    // an option.
    let escaped = program.replace('%', "%%");
    set("merge.wold.driver", &format!("{escaped} git-merge -- %O %A %B %P"))?;
    set("diff.wold.command", &format!("{program} git-diff --"))?;
    set("diff.wold.textconv", &format!("{program} git-text --"))?;
    set("merge.wold.name", "Wold's sectors and layers")
}

/// Writes the hook that releases locks after a push, and returns whether it could.
///
/// It leaves alone another program's hook, and a folder of hooks that other clones may share.
pub(super) fn install_hook(git: &Git, program: &Path) -> Result<bool> {
    let file = git.hook_file(HOOK)?;
    let is_shared = git.setting("core.hooksPath").is_some();
    let is_foreign =
        fs::read(&file).is_ok_and(|old| !String::from_utf8_lossy(&old).contains(HOOK_TITLE));
    if is_shared || is_foreign {
        return Ok(false);
    }
    let program = shell_quoted(program);
    let script = format!(
        r#"#!/bin/sh
{HOOK_TITLE}
if [ "$1" = committed ] && [ -z "${NESTED}" ] && grep -q ' refs/remotes/'; then
    {program} git-pushed
fi
exit 0
"#
    );
    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder).in_file(folder)?;
    }
    fs::write(&file, script).in_file(&file)?;
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .in_file(&file)?;
    Ok(true)
}

/// A path as one word for `sh`, which git uses on Windows too.
fn shell_quoted(path: &Path) -> String {
    let path = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    format!("'{}'", path.replace('\'', r"'\''"))
}

impl Repository {
    /// Fails if git would merge this clone's world without Wold.
    pub fn check_drivers(&self) -> Result<()> {
        let Some(cause) = self.missing_setup() else { return Ok(()) };
        let help = format!("run `wold git-setup {}`", self.folder().display());
        Err(Error::new(self.folder(), cause, help))
    }

    /// What this clone lacks of what `set_up` does, in words.
    fn missing_setup(&self) -> Option<String> {
        let Some(storage) = Storage::of(self.folder()) else {
            return Some("this world is not set up for a team".into());
        };
        let Some(program) = self.merge_driver_program() else {
            return Some("this clone lacks Wold's merge drivers".into());
        };
        if Path::new(&program).is_absolute() && !Path::new(&program).exists() {
            return Some(format!("the merge driver {program} has gone"));
        }
        if storage == Storage::Lfs && self.git.setting("filter.lfs.clean").is_none() {
            return Some("this clone is not set up for Git LFS".into());
        }
        None
    }

    /// The program that this clone's merge driver runs, if it has one.
    fn merge_driver_program(&self) -> Option<String> {
        let command_line = self.git.setting("merge.wold.driver")?.replace("%%", "%");
        shlex::split(&command_line)?.into_iter().next()
    }
}
