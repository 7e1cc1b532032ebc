//! Reads and checks a material file.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use wold_core::{Error, Result, TextFile};

use crate::{
    CookTorranceSettings, FileUsage, Fit, Glass, Highlight, MaterialDefinition, Ramp, Video,
};

/// The newest format version of a material file.
const FORMAT: i64 = 1;
/// A video's `rect` that reaches beyond this texture coordinate is most likely in pixels.
const MAX_RECT_COORDINATE: f32 = 64.0;

/// The paths in a material file as they are written, but with forward slashes.
type NamedFiles = BTreeMap<FileUsage, String>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    CookTorrance,
    Glass,
    Video,
}

/// The keys that say how to read the rest of a file.
#[derive(Deserialize)]
struct Header {
    format: Option<i64>,
    kind: Kind,
}

/// Declares the file of one kind of material: the [`Header`]'s keys, and the given optional ones.
///
/// Serde's `flatten` would lose the check for unknown keys.
macro_rules! material_file {
    ($name:ident { $($key:ident: $type:ty),* }) => {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct $name {
            #[serde(rename = "format")]
            _format: Option<i64>,
            #[serde(rename = "kind")]
            _kind: Kind,
            $($key: Option<$type>),*
        }
    };
}

material_file!(CookTorranceFile {
    color: String,
    albedo: String,
    normal: String,
    rtnl: String,
    ramp: String,
    highlight: Highlight,
    roughness: f32,
    tint: f32,
    reflectance: f32,
    lightwarp: f32,
    diffuse: f32,
    rim: f32,
    rim_power: f32
});
material_file!(GlassFile { ior: f32, color: String, depth: f32, cloudiness: f32, roughness: f32 });
material_file!(VideoFile {
    film: String,
    fit: Fit,
    rect: [f32; 4],
    aspect: f32,
    glow: f32,
    loops: bool,
    volume: f32,
    reach: f32
});

impl MaterialDefinition {
    /// Reads and checks a material file.
    ///
    /// Also returns the paths that the file names, as written. [`resolve`](crate::resolve) finds each.
    pub fn parse(text: &TextFile) -> Result<(Self, NamedFiles)> {
        let mut parser = Parser { text, files: NamedFiles::new() };
        let definition = match parser.kind()? {
            Kind::CookTorrance => Self::CookTorrance(parser.cook_torrance()?),
            Kind::Glass => Self::Glass(parser.glass()?),
            Kind::Video => Self::Video(parser.video()?),
        };
        Ok((definition, parser.files))
    }
}

/// Checks one material file's values, and collects the paths in it.
struct Parser<'a> {
    text: &'a TextFile,
    files: NamedFiles,
}

impl Parser<'_> {
    /// Reads the file's `kind`, and refuses a newer format.
    fn kind(&self) -> Result<Kind> {
        match self.text.parse(FORMAT, |header: &Header| header.format.unwrap_or(FORMAT)) {
            Ok(header) => Ok(header.kind),
            Err(mut error) => {
                // `kind` is the only key that can be missing.
                if error.cause.starts_with("missing key") {
                    error.help = r#"add kind = "cook-torrance", "glass" or "video""#.into();
                }
                Err(error)
            }
        }
    }

    /// Reads all of the file's keys, once [`Self::kind`] has checked its format.
    fn keys<T: DeserializeOwned>(&self) -> Result<T> {
        self.text.parse(FORMAT, |_| FORMAT)
    }

    fn cook_torrance(&mut self) -> Result<CookTorranceSettings> {
        let file: CookTorranceFile = self.keys()?;
        self.refuse_keys_that_rtnl_overrides(&file)?;
        self.add_file(FileUsage::Albedo, file.albedo);
        self.add_file(FileUsage::Normal, file.normal);
        self.add_file(FileUsage::Rtnl, file.rtnl);

        let mut material = CookTorranceSettings {
            ramp: self.ramp(file.ramp)?,
            color: self.color(file.color)?,
            highlight: file.highlight.unwrap_or_default(),
            ..CookTorranceSettings::default()
        };
        self.set(&mut material.roughness, "roughness", file.roughness, 0.0..=1.0)?;
        self.set(&mut material.tint, "tint", file.tint, 0.0..=1.0)?;
        self.set(&mut material.reflectance, "reflectance", file.reflectance, 0.0..=10.0)?;
        self.set(&mut material.lightwarp, "lightwarp", file.lightwarp, 0.0..=1.0)?;
        self.set(&mut material.diffuse, "diffuse", file.diffuse, 0.0..=1.0)?;
        self.set(&mut material.rim, "rim", file.rim, 0.0..=10.0)?;
        self.set(&mut material.rim_power, "rim_power", file.rim_power, 0.5..=64.0)?;
        Ok(material)
    }

    /// Fails if a file has an RTNL texture, and also a constant for one of its channels.
    fn refuse_keys_that_rtnl_overrides(&self, file: &CookTorranceFile) -> Result<()> {
        let constants = [
            ("roughness", file.roughness),
            ("tint", file.tint),
            ("reflectance", file.reflectance),
            ("lightwarp", file.lightwarp),
        ];
        for (key, constant) in constants {
            if constant.is_some() && file.rtnl.is_some() {
                let cause = format!("`{key}` would do nothing, since `rtnl` has a channel for it");
                return Err(self.error(key, cause, "take one of the two out"));
            }
        }
        Ok(())
    }

    /// The built-in ramp that `written` names. A path is recorded as a file instead.
    fn ramp(&mut self, written: Option<String>) -> Result<Option<Ramp>> {
        let Some(written) = written else { return Ok(None) };
        if let Some(ramp) = Ramp::named(&written) {
            return Ok(Some(ramp));
        }
        let is_path = written.contains('.');
        if !is_path {
            let help = "use `skin`, `feathers` or an image's path";
            return Err(self.error("ramp", "there is no such ramp", help));
        }
        self.add_file(FileUsage::Ramp, Some(written));
        Ok(None)
    }

    fn glass(&self) -> Result<Glass> {
        let file: GlassFile = self.keys()?;
        let mut glass = Glass::default();
        self.set(&mut glass.ior, "ior", file.ior, 1.0..=4.0)?;
        if let Some(color) = self.color(file.color)? {
            glass.color = color;
        }
        self.set(&mut glass.depth, "depth", file.depth, 0.0001..=1000.0)?;
        self.set(&mut glass.cloudiness, "cloudiness", file.cloudiness, 0.0..=1.0)?;
        self.set(&mut glass.roughness, "roughness", file.roughness, 0.0..=1.0)?;
        Ok(glass)
    }

    fn video(&mut self) -> Result<Video> {
        let file: VideoFile = self.keys()?;
        if file.film.is_none() {
            return Err(self.error("kind", "a video needs a `film`", r#"add film = "clip.mp4""#));
        }
        self.add_file(FileUsage::Film, file.film);

        let mut video = Video::default();
        video.fit = file.fit.unwrap_or(video.fit);
        video.loops = file.loops.unwrap_or(video.loops);
        if let Some(rect) = file.rect {
            video.rect = self.rect(rect)?;
        }
        if let Some(aspect) = file.aspect {
            video.aspect = Some(self.in_range("aspect", aspect, 0.01..=100.0)?);
        }
        self.set(&mut video.glow, "glow", file.glow, 0.0..=100.0)?;
        self.set(&mut video.volume, "volume", file.volume, 0.0..=10.0)?;
        self.set(&mut video.reach, "reach", file.reach, 0.1..=100_000.0)?;
        Ok(video)
    }

    /// Checks that a video's `rect` is in texture coordinates, and has an area.
    fn rect(&self, rect: [f32; 4]) -> Result<[f32; 4]> {
        let [left, top, right, bottom] = rect;
        let is_in_range = rect.iter().all(|side| side.abs() <= MAX_RECT_COORDINATE);
        if !is_in_range || left == right || top == bottom {
            let cause = "`rect` is not a rectangle of texture coordinates";
            return Err(self.error("rect", cause, "write [left, top, right, bottom], from 0 to 1"));
        }
        Ok(rect)
    }

    /// The linear colour that the `color` key gives, if the file has one.
    fn color(&self, written: Option<String>) -> Result<Option<[f32; 3]>> {
        let Some(written) = written else { return Ok(None) };
        let Some(srgb) = parse_hex_color(&written) else {
            let cause = "`color` is not six hexadecimal digits";
            return Err(self.error("color", cause, "write it like \"#6b8e3a\""));
        };
        Ok(Some(srgb.map(wold_mesh::from_srgb)))
    }

    /// Overwrites `field` with the number under `key`, if the file has one. It must lie in `range`.
    fn set(
        &self,
        field: &mut f32,
        key: &str,
        written: Option<f32>,
        range: RangeInclusive<f32>,
    ) -> Result<()> {
        if let Some(number) = written {
            *field = self.in_range(key, number, range)?;
        }
        Ok(())
    }

    fn in_range(&self, key: &str, number: f32, range: RangeInclusive<f32>) -> Result<f32> {
        if !range.contains(&number) {
            let cause = format!("`{key}` is not from {} to {}", range.start(), range.end());
            return Err(self.error(key, cause, "correct the value"));
        }
        Ok(number)
    }

    /// Records the path under a key, if the file has one.
    fn add_file(&mut self, usage: FileUsage, written: Option<String>) {
        // This is no `WorldPath`: normalising would drop the `./` that tells `./assets/` from `assets/`.
        if let Some(path) = written {
            self.files.insert(usage, path.trim().replace('\\', "/"));
        }
    }

    /// An error at the line of `key`.
    fn error(&self, key: &str, cause: impl Display, help: &str) -> Error {
        self.text.at_keys(key, Error::new(&self.text.file, cause, help))
    }
}

/// The red, green and blue in `#rrggbb`, where the `#` is optional.
fn parse_hex_color(text: &str) -> Option<[u8; 3]> {
    let digits = text.trim().trim_start_matches('#');
    // Parsing alone would let a `+` through.
    if digits.len() != 6 || digits.starts_with('+') {
        return None;
    }
    let [_, rgb @ ..] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some(rgb)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<(MaterialDefinition, NamedFiles)> {
        MaterialDefinition::parse(&TextFile::decode("m.toml".as_ref(), text.as_bytes())?)
    }

    #[test]
    fn a_file_as_windows_saves_it_reads_the_same() {
        let clean =
            parse("kind = \"cook-torrance\"\nrim = 1\nalbedo = \"a/b.png\"\ncolor = \"#ff0000\"\n")
                .unwrap();
        let windows = "\u{feff}kind = 'cook-torrance'\r\nrim = 1.0\r\nalbedo = 'a\\b.png '\r\ncolor = 'FF0000'";
        assert_eq!(parse(windows).unwrap(), clean);
        let (definition, _) = clean;
        let expected = CookTorranceSettings {
            rim: 1.0,
            color: Some([1.0, 0.0, 0.0]),
            ..CookTorranceSettings::default()
        };
        assert_eq!(definition, MaterialDefinition::CookTorrance(expected));
    }

    #[test]
    fn each_error_has_its_line_and_its_help() {
        for (text, words) in [
            ("rim = 1", "add kind ="),
            ("kind = 'glas'", "did you mean `glass`"),
            ("kind = 'glass'\nrim = 1", "m.toml:2: unknown key `rim`"),
            ("kind = 'glass'\nior = nan", "m.toml:2: `ior` is not from 1 to 4"),
            (
                "kind = 'cook-torrance'\nrtnl = 'a.png'\ntint = 1",
                "m.toml:3: `tint` would do nothing",
            ),
            ("kind = 'cook-torrance'\nramp = 'skn'", "`skin`"),
            ("kind = 'glass'\ncolor = '+ff000'", "m.toml:2: `color` is not six"),
            ("kind = 'video'", "needs a `film`"),
            ("kind = 'video'\nfilm = 'a'\nrect = [0, 0, 512, 256]", "from 0 to 1"),
            ("format = 2\nkind = 'hologram'", "update Wold"),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}
