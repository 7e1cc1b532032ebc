//! `wold material`.

use std::collections::BTreeSet;
use std::convert::identity;
use std::io::Cursor;
use std::path::{Path, PathBuf};

use anyhow::Result;
use image::GrayImage;
use wold_core::{Error, replace_file};
use wold_material::FILM_EXTENSION;
use wold_material::pack::{self, Pbr};
use wold_mesh::TextureSlot;
use wold_mesh::tools::GltfFile;

use super::{has_extension, print_path};
use crate::output::{Output, model_files};

const DEFAULT_ROUGHNESS: f32 = 0.3;
const DEFAULT_REFLECTANCE: f32 = 0.04;
/// The reflectance that white stands for.
const MAX_REFLECTANCE: f32 = 10.0;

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

/// Writes the bytes that `make` gives to a file that must have `extension`, and prints its path.
fn write(output: &Output, extension: &str, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<()> {
    let file = output.file();
    if !has_extension(file, extension) {
        let cause = format!("this is written as a .{extension} file");
        return Err(Error::new(file, cause, format!("end the name in .{extension}")).into());
    }
    replace_file(&output.check()?, &make()?)?;
    print_path(file)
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

    /// The four channels that the chosen material of a model stands for.
    fn channels_of_model(&self, model: &Path) -> wold_core::Result<[GrayImage; 4]> {
        let scene = GltfFile::open_standalone(model)?.read()?;
        let names: BTreeSet<&str> = scene.materials.iter().map(|(name, _)| name.as_str()).collect();
        let is_chosen = |name: &str| match &self.slot {
            Some(slot) => slot == name,
            None => names.len() == 1,
        };
        let Some((_, material)) = scene.materials.iter().find(|(name, _)| is_chosen(name)) else {
            let cause = match &self.slot {
                Some(slot) => format!("there is no material `{slot}`"),
                None => "the model has several materials".to_owned(),
            };
            let help = format!("give --slot one of: {}", Vec::from_iter(names).join(", "));
            return Err(Error::new(model, cause, help));
        };
        let image = material
            .map(TextureSlot::MetallicRoughness)
            .map(|map| &scene.images[map.image].bytes[..]);
        // Fresnel's reflectance at normal incidence, from the index of refraction.
        let reflectance =
            material.specular.0 * ((material.ior - 1.0) / (material.ior + 1.0)).powi(2);
        Pbr { metallic_roughness: ([material.metallic, material.roughness], image), reflectance }
            .channels(model)
    }

    /// Encodes the texture: the model's channels or the defaults, with the given ones in their place.
    fn png(&self) -> Result<Vec<u8>> {
        let [mut red, mut green, mut blue, mut alpha] = match &self.model {
            Some(model) => self.channels_of_model(model)?,
            None => [
                pack::encode_roughness(DEFAULT_ROUGHNESS),
                0.0,
                pack::encode_reflectance(DEFAULT_REFLECTANCE),
                0.0,
            ]
            .map(pack::constant),
        };
        if let Some(given) = &self.roughness {
            red = self.channel(given, 1.0, pack::encode_roughness)?;
        }
        if let Some(given) = &self.tint {
            green = self.channel(given, 1.0, identity)?;
        }
        if let Some(given) = &self.reflectance {
            blue = self.channel(given, MAX_REFLECTANCE, pack::encode_reflectance)?;
        }
        if let Some(given) = &self.lightwarp {
            alpha = self.channel(given, 1.0, identity)?;
        }
        let mut png = Cursor::new(Vec::new());
        pack::join([red, green, blue, alpha]).write_to(&mut png, image::ImageFormat::Png)?;
        Ok(png.into_inner())
    }

    /// Reads a channel that is `given` as an image's path, or as a number from 0 to `max`.
    ///
    /// `encode` turns such a number into the channel's value.
    fn channel(
        &self,
        given: &str,
        max: f32,
        encode: fn(f32) -> f32,
    ) -> wold_core::Result<GrayImage> {
        let Ok(number) = given.parse::<f32>() else { return pack::read_channel(Path::new(given)) };
        if !(0.0..=max).contains(&number) {
            let cause = format!("{number} is not from 0 to {max}");
            return Err(Error::new(&self.output, cause, "give another number, or an image"));
        }
        Ok(pack::constant(encode(number)))
    }
}
