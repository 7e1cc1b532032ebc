//! Writes a world's attributes and ignore rules, and registers Wold's drivers with one clone.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use wold_core::{Error, IoContext, Result, TextFile, replace_file};
use wold_source::versions::sector_patterns;

use crate::Repository;
use crate::git::{Git, LIST_LFS_FILES, NESTED};

const FIRST: &str =
    "# Wold merges these files. In each new clone, run `wold git-setup` on this folder.";
const LAST: &str = "# End of Wold's attributes.";
/// The endings of models, textures, films, sounds and elevation files, which `--lfs` keeps in LFS.
const ASSET_EXTENSIONS: [&str; 30] = [
    "glb", "gltf", "bin", "png", "jpg", "jpeg", "ktx2", "exr", "hdr", "tif", "tiff", "gif", "mp4",
    "m4v", "webm", "mov", "mkv", "avi", "ogv", "mpg", "m2ts", "bik", "ogg", "wav", "mp3", "flac",
    "hgt", "raw", "r16", "r32",
];
const TEXT_PATTERNS: [&str; 5] =
    ["/world.toml", "/imports.toml", "/layers/**/*.toml", "/plants/**/*.toml", "/assets/**/*.toml"];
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

/// A pattern for the files with an ending, in either case: `*.[gG][lL][bB]`.
fn any_case_pattern(extension: &str) -> String {
    let letters = extension.chars().map(|letter| match letter.to_ascii_uppercase() {
        upper if upper == letter => letter.to_string(),
        upper => format!("[{letter}{upper}]"),
    });
    format!("*.{}", letters.collect::<String>())
}

/// Writes Wold's block of `.gitattributes`. With `adds_lfs`, sectors and assets go into LFS.
/// Without, each stays where it is.
fn write_attributes(folder: &Path, adds_lfs: bool) -> Result<()> {
    let has_sectors_in_lfs = adds_lfs || storage(folder) == Some(true);
    let sector_filter = if has_sectors_in_lfs { " filter=lfs" } else { "" };
    // MPEG-TS shares its ending with TypeScript, so it only counts among the assets.
    let asset_patterns =
        ASSET_EXTENSIONS.map(any_case_pattern).into_iter().chain(["/assets/**/*.ts".into()]);
    let assets: Vec<String> = asset_patterns
        .map(|pattern| format!("{pattern} -text diff=lfs merge=wold filter=lfs"))
        .collect();

    edit_lines(&folder.join(".gitattributes"), |lines| {
        let mut block = vec![FIRST.to_owned()];
        block.extend(TEXT_PATTERNS.map(|pattern| format!("{pattern} text=auto merge=wold")));
        for pattern in sector_patterns() {
            block.push(format!("/{pattern} -text diff=wold merge=wold{sector_filter}"));
        }
        if adds_lfs || lines.iter().any(|line| assets.contains(line)) {
            block.extend(assets);
        }
        block.push(LAST.into());

        let is_own =
            |line: &String| line.contains("merge=wold") || [FIRST, LAST].contains(&line.trim());
        let at = lines.iter().position(is_own).unwrap_or(lines.len());
        lines.retain(|line| !is_own(line));
        lines.splice(at..at, block);
    })
}

/// Registers Git LFS with a clone. Gives a note if a hook of the user's keeps it from uploading.
fn install_lfs(git: &Git) -> Result<Option<String>> {
    git.run(&["lfs", "install", "--local", "--skip-repo"])?;
    // This fails, and overwrites nothing, where another program has one of the hooks.
    if git.run(&["lfs", "update"]).is_ok() {
        return Ok(None);
    }
    let hook = git.own_file("hooks")?.join("pre-push");
    let script = fs::read(&hook).unwrap_or_default();
    let uploads = String::from_utf8_lossy(&script).contains("lfs pre-push");
    Ok((!uploads).then(|| {
        format!(
            "{} does not upload LFS files. `wold sync` does that itself; for a plain `git push`, add the line `git lfs pre-push \"$@\"` to it",
            hook.display()
        )
    }))
}

/// Sets up the world in `folder`, with the `wold` program at `program`. Returns notes for the user.
///
/// With `adds_lfs`, its sectors and assets move into Git LFS. What is there already stays there.
pub fn set_up(folder: &Path, program: &Path, adds_lfs: bool) -> Result<Vec<String>> {
    let repository = Repository::open(folder)?;
    let git = &repository.git;
    let had_lfs = storage(folder) == Some(true);
    let uses_lfs = adds_lfs || had_lfs;
    let mut notes = Vec::new();
    match git.run(&["lfs", "version"]) {
        Err(error) if uses_lfs => return Err(error),
        Err(_) => notes.push("Git LFS is not installed, so nothing can be locked".into()),
        Ok(_) if uses_lfs => notes.extend(install_lfs(git)?),
        Ok(_) => {}
    }
    let already_in_lfs: BTreeSet<String> = git.list(&LIST_LFS_FILES)?.into_iter().collect();
    write_attributes(folder, adds_lfs)?;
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
    let mut moving = git.list(&LIST_LFS_FILES)?;
    moving.retain(|path| !already_in_lfs.contains(path) && folder.join(path).exists());
    if !moving.is_empty() {
        git.run_on(&["add", "--renormalize"], &moving)?;
        notes.push(format!(
            "{} files are staged to move into LFS with the next commit",
            moving.len()
        ));
    }
    let can_fetch = git.commit("HEAD").is_some() && repository.team_remote().is_ok();
    if had_lfs
        && can_fetch
        && let Err(error) = git.run(&["lfs", "pull"])
    {
        notes.push(format!("the files in LFS could not be fetched: {}", error.cause));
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
        let lacks_lfs = || {
            storage(self.folder()) == Some(true) && self.git.setting("filter.lfs.clean").is_none()
        };
        let cause = match driver {
            _ if storage(self.folder()).is_none() => "this world is not set up for a team".into(),
            None => "this clone lacks Wold's merge drivers".into(),
            Some(program) if Path::new(&program).is_absolute() && !Path::new(&program).exists() => {
                format!("the merge driver {program} has gone")
            }
            Some(_) if lacks_lfs() => "this clone is not set up for Git LFS".into(),
            Some(_) => return Ok(()),
        };
        Err(Error::new(
            self.folder(),
            cause,
            format!("run `wold git-setup {}`", self.folder().display()),
        ))
    }
}
