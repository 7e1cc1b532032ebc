//! Paths that count from a world's folder.

use std::borrow::Borrow;
use std::fmt::{self, Display};
use std::ops::Deref;
use std::path::{Path, PathBuf};

use relative_path::RelativePath;
use serde::{Deserialize, Serialize};

/// The path of a file, counted from a world's folder, in one spelling.
///
/// It has forward slashes, no empty or `.` components, and `..` only at its start. So two ways to
/// write one path compare as equal, on every operating system:
///
/// ```
/// use wold_core::WorldPath;
///
/// assert_eq!(WorldPath::new(r".\assets//huts/../hut.glb"), WorldPath::new("assets/hut.glb"));
/// ```
///
/// A path that leaves the world is kept, so that an error can quote it. See [`Self::is_inside`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct WorldPath(String);

impl WorldPath {
    /// Normalises a path as a user wrote it, with either kind of slash. Spaces around it are ignored.
    pub fn new(written: &str) -> Self {
        let written = written.trim().replace('\\', "/");
        let normalized = RelativePath::new(&written).normalize();
        // `RelativePath` drops a leading slash, which would turn an absolute path into another file's.
        let root = if written.starts_with('/') { "/" } else { "" };
        Self(format!("{root}{normalized}"))
    }

    /// Converts a relative path of this operating system.
    pub fn from_path(path: &Path) -> Self {
        Self::new(&path.to_string_lossy())
    }

    /// The path from `folder` to `file`, or `None` if `file` does not start with `folder`.
    pub fn within(folder: &Path, file: &Path) -> Option<Self> {
        file.strip_prefix(folder).ok().map(Self::from_path)
    }

    /// The path as text, such as `assets/hut.glb`.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The file on disk, in the world that lies in `folder`.
    pub fn to_path(&self, folder: &Path) -> PathBuf {
        folder.join(&self.0)
    }

    /// Whether the path stays in the world: it is not absolute, has no drive letter, and does not start with `..`.
    pub fn is_inside(&self) -> bool {
        let first = self.0.split('/').next().unwrap_or_default();
        !self.is_absolute() && first != ".."
    }

    /// Whether the path lies beneath one of the world's folders, such as `assets`.
    pub fn is_beneath(&self, folder: &str) -> bool {
        self.0.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }

    /// The folder that holds this file. For a file at the top of the world, that is the empty path.
    #[must_use]
    pub fn parent(&self) -> Self {
        Self(self.0.rsplit_once('/').map_or("", |(folder, _)| folder).to_owned())
    }

    /// The path that `written` leads to from this folder. An absolute `written` replaces the folder.
    #[must_use]
    pub fn join(&self, written: &str) -> Self {
        let tail = Self::new(written);
        if self.0.is_empty() || tail.is_absolute() {
            return tail;
        }
        Self::new(&format!("{self}/{tail}"))
    }

    /// The path that `written` leads to from this file's folder, as a model names its textures.
    #[must_use]
    pub fn sibling(&self, written: &str) -> Self {
        self.parent().join(written)
    }

    fn is_absolute(&self) -> bool {
        matches!(self.0.as_bytes(), [b'/', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', b'/', ..])
    }
}

impl From<String> for WorldPath {
    fn from(written: String) -> Self {
        Self::new(&written)
    }
}

impl From<&str> for WorldPath {
    fn from(written: &str) -> Self {
        Self::new(written)
    }
}

impl From<WorldPath> for String {
    fn from(path: WorldPath) -> Self {
        path.0
    }
}

impl Deref for WorldPath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for WorldPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl Display for WorldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl wold_schema::Text for WorldPath {
    fn text(&self) -> &str {
        self
    }

    fn set_text(&mut self, text: &str) {
        *self = Self::new(text);
    }
}

impl wold_schema::Field for WorldPath {
    fn blank() -> Self {
        Self::default()
    }

    fn as_field_mut(&mut self) -> wold_schema::FieldMut<'_> {
        wold_schema::FieldMut::Text(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_path_is_equal() {
        for written in
            ["assets//hut.glb", r"assets\hut.glb", " ./assets/./hut.glb ", "assets/a/../hut.glb"]
        {
            assert_eq!(WorldPath::new(written).as_str(), "assets/hut.glb", "{written}");
        }
    }

    #[test]
    fn a_path_that_leaves_the_world_is_never_taken_for_one_inside() {
        for written in
            ["/assets/hut.glb", r"C:\assets\hut.glb", "../hut.glb", "assets/../../hut.glb"]
        {
            assert!(!WorldPath::new(written).is_inside(), "{written}");
            assert!(!WorldPath::new("a.gltf").sibling(written).is_inside(), "{written}");
        }
        assert!(WorldPath::new("assets/..hut.glb").is_inside());
    }

    #[test]
    fn a_sibling_counts_from_the_folder_of_a_file() {
        let model = WorldPath::new("assets/pack/hut.gltf");
        assert_eq!(model.sibling("../textures/wall.png").as_str(), "assets/textures/wall.png");
        assert!(model.is_beneath("assets"));
        assert!(!model.is_beneath("asset"));
    }
}
