//! Writes a world's attributes and ignore rules, and registers Wold's drivers with one clone.

use std::fs;
use std::path::Path;

use wold_core::{Error, IoContext, Result, TextFile, replace_file};
use wold_source::versions::sector_patterns;

use crate::Repository;
use crate::git::NESTED;

const FIRST: &str =
    "# Wold merges these files. In each new clone, run `wold git-setup` on this folder.";
const LAST: &str = "# End of Wold's attributes.";
const HOOK: &str = "reference-transaction";
const HOOK_TITLE: &str = "# Releases Wold's locks once their work is pushed.";

/// Whether a team's world keeps its sectors in LFS. Another world gives `None`.
pub(crate) fn storage(folder: &Path) -> Option<bool> {
    let text = TextFile::read(&folder.join(".gitattributes")).ok()?.text;
    let mut own = text.lines().filter(|line| line.contains("merge=wold")).peekable();
    own.peek().is_some().then(|| own.any(|line| line.contains("filter=lfs")))
}

/// Rewrites a text file's lines, if that changes any. Git reads only UTF-8.
fn edit_lines(file: &Path, edit: impl FnOnce(&mut Vec<String>)) -> Result<()> {
    let old = if file.exists() { TextFile::read(file)?.text } else { String::new() };
    let (mut lines, end) =
        (old.lines().map(String::from).collect(), if old.contains("\r\n") { "\r\n" } else { "\n" });
    edit(&mut lines);
    let new = (lines.join(end) + end).into_bytes();
    if fs::read(file).is_ok_and(|bytes| bytes == new) { Ok(()) } else { replace_file(file, &new) }
}

fn quoted(path: &Path) -> String {
    format!(
        "'{}'",
        path.to_string_lossy()
            .replace('\\', if cfg!(windows) { "/" } else { "\\" })
            .replace('\'', r"'\''")
    )
}

/// Sets up the world in `folder`, with the `wold` program at `program`. Returns notes for the user.
///
/// A world whose sectors are in LFS keeps them there.
pub fn set_up(folder: &Path, program: &Path, uses_lfs: bool) -> Result<Vec<String>> {
    let (repository, before, mut notes) = (Repository::open(folder)?, storage(folder), Vec::new());
    let (git, uses_lfs) = (&repository.git, uses_lfs || before == Some(true));
    match git.run(&["lfs", "version"]) {
        Err(fault) if uses_lfs => return Err(fault),
        Err(_) => notes.push("Git LFS is not installed, so nothing can be locked".into()),
        Ok(_) if uses_lfs => _ = git.run(&["lfs", "install", "--local"])?,
        Ok(_) => {}
    }
    edit_lines(&folder.join(".gitattributes"), |lines| {
        let sectors = sector_patterns().into_iter().map(|pattern| {
            format!(
                "/{pattern} -text diff=wold merge=wold{}",
                if uses_lfs { " filter=lfs" } else { "" }
            )
        });
        let texts = ["/world.toml", "/layers/**/*.toml", "/plants/**/*.toml", "/assets/**/*.toml"]
            .map(|pattern| format!("{pattern} text=auto merge=wold"));
        let is_own =
            |line: &String| line.contains("merge=wold") || [FIRST, LAST].contains(&line.trim());
        let at = lines.iter().position(is_own).unwrap_or(lines.len());
        lines.retain(|line| !is_own(line));
        lines.splice(
            at..at,
            [FIRST.into()].into_iter().chain(texts).chain(sectors).chain([LAST.into()]),
        );
    })?;
    edit_lines(&folder.join(".gitignore"), |lines| {
        let missing = ["/baked/", "/.wold/"]
            .into_iter()
            .filter(|rule| lines.iter().all(|line| line.trim() != *rule));
        lines.extend(missing.map(String::from).collect::<Vec<_>>());
    })?;
    // Git quotes %P itself, and `--` keeps a file's name from being an option.
    let settings = [
        ("merge.wold.driver", "git-merge -- %O %A %B %P"),
        ("diff.wold.command", "git-diff --"),
        ("diff.wold.textconv", "git-text --"),
    ];
    for (name, arguments) in settings {
        let program = if name.starts_with("merge") {
            quoted(program).replace('%', "%%")
        } else {
            quoted(program)
        };
        git.run(&["config", "--local", name, &format!("{program} {arguments}")])?;
    }
    git.run(&["config", "--local", "merge.wold.name", "Wold's sectors and layers"])?;
    if !install_hook(&repository, program)? {
        notes.push(format!("the `{HOOK}` hook is not Wold's to write, so after a plain `git push`, locks stay until `wold sync` or `wold unlock`"));
    }
    if uses_lfs
        && before != Some(true)
        && !git.list(&["ls-files", "-z", "--", "terrain"])?.is_empty()
    {
        git.run(&["add", "--renormalize", "--", "terrain"])?;
        notes.push("the sectors are staged to move into LFS with the next commit".into());
    } else if uses_lfs && git.commit("HEAD").is_some() && repository.upstream().is_ok() {
        notes.extend(
            git.run(&["lfs", "pull"])
                .err()
                .map(|fault| format!("sectors could not be fetched: {}", fault.cause)),
        );
    }
    Ok(notes)
}

/// Git has no hook after a push, but a push moves a remote's branch. Returns whether it could.
fn install_hook(repository: &Repository, program: &Path) -> Result<bool> {
    let file = repository.git.own_file("hooks")?.join(HOOK);
    let is_shared = repository.git.setting("core.hooksPath").is_some();
    if is_shared
        || fs::read(&file).is_ok_and(|old| !String::from_utf8_lossy(&old).contains(HOOK_TITLE))
    {
        return Ok(false);
    }
    let script = format!(
        "#!/bin/sh\n{HOOK_TITLE}\nif [ \"$1\" = committed ] && [ -z \"${NESTED}\" ] && grep -q ' refs/remotes/'; then\n    {} git-pushed\nfi\nexit 0\n",
        quoted(program)
    );
    file.parent().map(fs::create_dir_all);
    fs::write(&file, script).in_file(&file)?;
    #[cfg(unix)]
    fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o755))
        .in_file(&file)?;
    Ok(true)
}

impl Repository {
    /// Fails if git would merge this clone's world without Wold.
    pub fn check_drivers(&self) -> Result<()> {
        let driver = self
            .git
            .setting("merge.wold.driver")
            .and_then(|line| shlex::split(&line.replace("%%", "%"))?.into_iter().next());
        let cause = match driver {
            _ if storage(self.folder()).is_none() => "this world is not set up for a team".into(),
            None => "this clone lacks Wold's merge drivers".into(),
            Some(program) if Path::new(&program).is_absolute() && !Path::new(&program).exists() => {
                format!("the merge driver {program} has gone")
            }
            Some(_) => return Ok(()),
        };
        Err(Error::new(
            self.folder(),
            cause,
            format!("run `wold git-setup {}`", self.folder().display()),
        ))
    }
}
