//! `wold material`.

use std::io::{Cursor, Write, stdout};
use std::path::{Path, PathBuf};

use anyhow::Result;
use image::GrayImage;
use wold_core::{Error, replace_file};
use wold_material::FILM_EXTENSION;
use wold_material::pack::{self, Pbr};
use wold_mesh::Slot;
use wold_mesh::tools::GltfFile;

use crate::output::{Output, model_files};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Build an RTNL texture from four images, or from a glTF's PBR maps
    #[command(
        after_help = "Examples:\n  wold material pack --roughness exponent.png --tint gold.png --reflectance 0.04 -o rtnl.png\n  wold material pack knight.glb --slot armour -o rtnl.png"
    )]
    Pack(Pack),
    /// Convert a clip for a game that has no baked world; a bake does this by itself
    #[command(after_help = "Example:\n  wold material film news.mp4 -o assets/news.wfilm")]
    Film {
        /// Whatever ffmpeg reads
        clip: PathBuf,
        /// The file to write
        #[arg(short, long, value_name = "F.wfilm")]
        output: PathBuf,
        /// Replace the file even if it is of another kind, an input, or the source of an import
        #[arg(long)]
        force: bool,
    },
}

#[derive(clap::Args)]
#[command(
    next_help_heading = "Each channel is an image, whose red is copied, or a number as in a material file"
)]
pub(crate) struct Pack {
    /// A model, whose material gives the channels that are left out
    #[arg(help_heading = None::<&str>)]
    model: Option<PathBuf>,
    /// That material's name [default: the only one]
    #[arg(long, value_name = "NAME", requires = "model", help_heading = None::<&str>)]
    slot: Option<String>,
    /// The PNG file to write
    #[arg(short, long, value_name = "F.png", help_heading = None::<&str>)]
    output: PathBuf,
    /// Replace the file even if it is of another kind, an input, or the source of an import
    #[arg(long, help_heading = None::<&str>)]
    force: bool,
    /// Black is rough, as in a Phong exponent texture [default: 0.3]
    #[arg(long, value_name = "R")]
    roughness: Option<String>,
    /// [default: 0]
    #[arg(long, value_name = "G")]
    tint: Option<String>,
    /// White is 10 [default: 0.04]
    #[arg(long, value_name = "B")]
    reflectance: Option<String>,
    /// [default: 0]
    #[arg(long, value_name = "A")]
    lightwarp: Option<String>,
}

fn write(output: &Output, ending: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    let file = output.file();
    if !file.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending)) {
        return Err(Error::new(
            file,
            format!("this is written as a .{ending} file"),
            format!("end the name in .{ending}"),
        )
        .into());
    }
    replace_file(&output.check()?, &make()?)?;
    Ok(writeln!(stdout(), "{}", file.display())?)
}

impl Command {
    pub(super) fn run(&self) -> Result<()> {
        match self {
            Self::Film { clip, output, force } => {
                let output = Output::new(output, *force).reading([clip]);
                write(&output, FILM_EXTENSION, || Ok(wold_film::convert(clip)?))
            }
            Self::Pack(args) => {
                let output = Output::new(&args.output, args.force).reading(args.inputs()?);
                write(&output, "png", || args.png())
            }
        }
    }
}

impl Pack {
    /// The images that it is given, and the files that its model names.
    fn inputs(&self) -> wold_core::Result<Vec<PathBuf>> {
        let channels = [&self.roughness, &self.tint, &self.reflectance, &self.lightwarp];
        let mut inputs: Vec<PathBuf> = channels.into_iter().flatten().map(PathBuf::from).collect();
        if let Some(model) = &self.model {
            inputs.extend(model_files(model)?);
        }
        Ok(inputs)
    }

    fn of_model(&self, model: &Path) -> wold_core::Result<[GrayImage; 4]> {
        let scene = GltfFile::open(model, &model.with_file_name(""))?.read()?;
        let names = std::collections::BTreeSet::from_iter(
            scene.materials.iter().map(|(name, _)| name.as_str()),
        );
        let found = scene
            .materials
            .iter()
            .find(|(name, _)| self.slot.as_ref().map_or(names.len() == 1, |slot| slot == name));
        let cause = self.slot.as_ref().map_or("the model has several materials".into(), |slot| {
            format!("there is no material `{slot}`")
        });
        let (_, material) = found.ok_or_else(|| {
            Error::new(
                model,
                cause,
                format!("give --slot one of: {}", Vec::from_iter(names.iter().copied()).join(", ")),
            )
        })?;
        let image =
            material.map(Slot::MetallicRoughness).map(|map| &scene.images[map.image].bytes[..]);
        let reflectance =
            material.specular.0 * ((material.ior - 1.0) / (material.ior + 1.0)).powi(2);
        Pbr { metallic_roughness: ([material.metallic, material.roughness], image), reflectance }
            .channels(model)
    }

    fn png(&self) -> Result<Vec<u8>> {
        let mut channels = match &self.model {
            Some(model) => self.of_model(model)?,
            None => [pack::red(0.3), 0.0, pack::blue(0.04), 0.0].map(pack::constant),
        };
        for (index, given) in [&self.roughness, &self.tint, &self.reflectance, &self.lightwarp]
            .into_iter()
            .enumerate()
        {
            let (Some(given), most) = (given, if index == 2 { 10.0 } else { 1.0 }) else {
                continue;
            };
            channels[index] = match given.parse::<f32>() {
                Err(_) => pack::channel(given.as_ref())?,
                Ok(number) if (0.0..=most).contains(&number) => {
                    pack::constant([pack::red(number), number, pack::blue(number), number][index])
                }
                Ok(number) => {
                    return Err(Error::new(
                        &self.output,
                        format!("{number} is not from 0 to {most}"),
                        "give another number, or an image",
                    )
                    .into());
                }
            };
        }
        let mut png = Cursor::new(Vec::new());
        pack::join(channels).write_to(&mut png, image::ImageFormat::Png)?;
        Ok(png.into_inner())
    }
}
