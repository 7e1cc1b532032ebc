//! Reads and checks a material file.

use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use wold_core::{Error, Result, TextFile};

use crate::definition::Named;
use crate::{Definition, Fit, Glass, Highlight, Ramp, Shiny, Usage, Video};

const FORMAT: i64 = 1;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    CookTorrance,
    Glass,
    Video,
}

#[derive(Deserialize)]
struct Head {
    format: Option<i64>,
    kind: Kind,
}

/// A struct with an optional field for each key of one kind.
macro_rules! written {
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

written!(WrittenShiny {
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
written!(WrittenGlass { ior: f32, color: String, depth: f32, cloudiness: f32, roughness: f32 });
written!(WrittenVideo {
    film: String,
    fit: Fit,
    rect: [f32; 4],
    aspect: f32,
    glow: f32,
    loops: bool,
    volume: f32,
    reach: f32
});

/// What each key that may name a file says.
type Keys = Vec<(Usage, Option<String>)>;

struct Checker<'a>(&'a TextFile);

impl Checker<'_> {
    fn fault(&self, key: &str, cause: &str, help: &str) -> Error {
        self.0.at_keys(key, Error::new(&self.0.file, cause, help))
    }

    fn number(
        &self,
        key: &str,
        value: Option<f32>,
        usual: f32,
        [low, high]: [f32; 2],
    ) -> Result<f32> {
        Some(value.unwrap_or(usual)).filter(|value| (low..=high).contains(value)).ok_or_else(|| {
            self.fault(key, &format!("`{key}` is not from {low} to {high}"), "correct the value")
        })
    }

    fn color(&self, written: Option<String>) -> Result<Option<[f32; 3]>> {
        let parse = |written: String| {
            let digits = written.trim().trim_start_matches('#');
            // Parsing alone would let a `+` through.
            let is_six = digits.len() == 6 && !digits.starts_with('+');
            let [_, rgb @ ..] =
                u32::from_str_radix(digits, 16).ok().filter(|_| is_six)?.to_be_bytes();
            Some(rgb.map(wold_mesh::from_srgb))
        };
        written
            .map(|written| {
                parse(written).ok_or_else(|| {
                    self.fault(
                        "color",
                        "`color` is not six hexadecimal digits",
                        "write it like \"#6b8e3a\"",
                    )
                })
            })
            .transpose()
    }

    fn shiny(&self, written: WrittenShiny) -> Result<(Definition, Keys)> {
        let constants = [
            ("roughness", written.roughness),
            ("tint", written.tint),
            ("reflectance", written.reflectance),
            ("lightwarp", written.lightwarp),
        ];
        if let Some((key, _)) =
            constants.iter().find(|(_, value)| value.is_some() && written.rtnl.is_some())
        {
            return Err(self.fault(
                key,
                &format!("`{key}` would do nothing, since `rtnl` has a channel for it"),
                "take one of the two out",
            ));
        }
        let (usual, ramp) = (Shiny::default(), written.ramp.as_deref().and_then(Ramp::named));
        if ramp.is_none() && written.ramp.as_ref().is_some_and(|name| !name.contains('.')) {
            return Err(self.fault(
                "ramp",
                "there is no such ramp",
                "use `skin`, `feathers` or an image's path",
            ));
        }
        let shiny = Shiny {
            color: self.color(written.color)?,
            roughness: self.number("roughness", written.roughness, usual.roughness, [0.0, 1.0])?,
            tint: self.number("tint", written.tint, usual.tint, [0.0, 1.0])?,
            reflectance: self.number(
                "reflectance",
                written.reflectance,
                usual.reflectance,
                [0.0, 10.0],
            )?,
            lightwarp: self.number("lightwarp", written.lightwarp, usual.lightwarp, [0.0, 1.0])?,
            diffuse: self.number("diffuse", written.diffuse, usual.diffuse, [0.0, 1.0])?,
            rim: self.number("rim", written.rim, usual.rim, [0.0, 10.0])?,
            rim_power: self.number("rim_power", written.rim_power, usual.rim_power, [0.5, 64.0])?,
            ramp,
            highlight: written.highlight.unwrap_or_default(),
        };
        let files = vec![
            (Usage::Albedo, written.albedo),
            (Usage::Normal, written.normal),
            (Usage::Rtnl, written.rtnl),
            (Usage::Ramp, written.ramp.filter(|_| ramp.is_none())),
        ];
        Ok((Definition::CookTorrance(shiny), files))
    }

    fn glass(&self, written: WrittenGlass) -> Result<Definition> {
        let usual = Glass::default();
        Ok(Definition::Glass(Glass {
            ior: self.number("ior", written.ior, usual.ior, [1.0, 4.0])?,
            color: self.color(written.color)?.unwrap_or(usual.color),
            depth: self.number("depth", written.depth, usual.depth, [0.0001, 1000.0])?,
            cloudiness: self.number(
                "cloudiness",
                written.cloudiness,
                usual.cloudiness,
                [0.0, 1.0],
            )?,
            roughness: self.number("roughness", written.roughness, usual.roughness, [0.0, 1.0])?,
        }))
    }

    fn video(&self, written: &WrittenVideo) -> Result<Definition> {
        let usual = Video::default();
        let rect @ [left, top, right, bottom] = written.rect.unwrap_or(usual.rect);
        if written.film.is_none() {
            return Err(self.fault("kind", "a video needs a `film`", "add film = \"clip.mp4\""));
        } else if !(rect.iter().all(|side| side.abs() <= 64.0) && left != right && top != bottom) {
            return Err(self.fault(
                "rect",
                "`rect` is not a rectangle of texture coordinates",
                "write [left, top, right, bottom], from 0 to 1",
            ));
        }
        Ok(Definition::Video(Video {
            fit: written.fit.unwrap_or_default(),
            rect,
            aspect: written
                .aspect
                .map(|aspect| self.number("aspect", Some(aspect), 1.0, [0.01, 100.0]))
                .transpose()?,
            glow: self.number("glow", written.glow, usual.glow, [0.0, 100.0])?,
            loops: written.loops.unwrap_or(usual.loops),
            volume: self.number("volume", written.volume, usual.volume, [0.0, 10.0])?,
            reach: self.number("reach", written.reach, usual.reach, [0.1, 100_000.0])?,
        }))
    }
}

impl Definition {
    /// Also gives the files that it names, as it writes them.
    pub fn parse(text: &TextFile) -> Result<(Self, Named)> {
        let check = Checker(text);
        let (definition, files) = match text
            .parse(FORMAT, |head: &Head| head.format.unwrap_or(FORMAT))
            .map_err(|mut fault| {
                if fault.cause.starts_with("missing key") {
                    fault.help = "add kind = \"cook-torrance\", \"glass\" or \"video\"".into();
                }
                fault
            })?
            .kind
        {
            Kind::CookTorrance => check.shiny(text.parse(FORMAT, |_| FORMAT)?)?,
            Kind::Glass => (check.glass(text.parse(FORMAT, |_| FORMAT)?)?, Vec::new()),
            Kind::Video => {
                let written = text.parse(FORMAT, |_| FORMAT)?;
                (check.video(&written)?, vec![(Usage::Film, written.film)])
            }
        };
        Ok((
            definition,
            files
                .into_iter()
                .filter_map(|(usage, path)| Some((usage, path?.trim().replace('\\', "/"))))
                .collect(),
        ))
    }
}

/// Where a path in the material `file` leads. It counts from that file's folder, unless it starts with `assets/` as a world's do.
pub fn resolve(file: &Path, written: &str) -> PathBuf {
    let assets = file.ancestors().skip(1).find(|folder| folder.ends_with("assets"));
    let (mut path, rest) = match written.strip_prefix("assets/").zip(assets) {
        Some((rest, assets)) => (assets.to_owned(), rest),
        None => (file.with_file_name(""), written),
    };
    for part in Path::new(rest).components().filter(|part| *part != Component::CurDir) {
        if part == Component::ParentDir && path.file_name().is_some() {
            path.pop();
        } else {
            path.push(part);
        }
    }
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<(Definition, Named)> {
        Definition::parse(&TextFile::decode("m.toml".as_ref(), text.as_bytes())?)
    }

    #[test]
    fn a_file_as_windows_saves_it_reads_the_same() {
        let clean =
            parse("kind = \"cook-torrance\"\nrim = 1\nalbedo = \"a/b.png\"\ncolor = \"#ff0000\"\n")
                .unwrap();
        assert_eq!(parse("\u{feff}kind = 'cook-torrance'\r\nrim = 1.0\r\nalbedo = 'a\\b.png '\r\ncolor = 'FF0000'").unwrap(), clean);
        assert_eq!(
            clean.0,
            Definition::CookTorrance(Shiny {
                rim: 1.0,
                color: Some([1.0, 0.0, 0.0]),
                ..Shiny::default()
            })
        );
    }

    #[test]
    fn each_fault_has_its_line_and_its_mend() {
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
            let fault = parse(text).unwrap_err().to_string();
            assert!(fault.contains(words), "{fault}");
        }
    }

    #[test]
    fn paths_count_from_the_file_or_from_the_world() {
        for written in ["../films/a.mp4", "assets/films/a.mp4", "./../films/a.mp4"] {
            assert_eq!(
                resolve("w/assets/looks/m.toml".as_ref(), written),
                Path::new("w/assets/films/a.mp4")
            );
        }
    }
}
