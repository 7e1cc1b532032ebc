//! Lays a world's rivers and lakes out on its ground, and bakes their surfaces and the map of its sea.

mod sea_bed;
mod shores;

pub(crate) use self::shores::ShoreOverlay;

use rayon::prelude::*;
use wold_core::{Error, ObjectId, Result};
use wold_format::{ChunkFile, ChunkIndex, ChunkInfo, FileKind, Section, sections};
use wold_source::layers::GeneratorShape;
use wold_terrain::primitives::StampPrimitive;
use wold_terrain::stamps::Owner;
use wold_terrain::{Area, Terrain};
use wold_water::{BakedWater, Body, Network, Problem, WaterSheet};

use crate::inputs::BakeInputs;
use crate::level::GeneratorSource;
use crate::{BakeContext, BakeStep};

/// The material of a bed that names none, if the world has it.
const USUAL_BED: &str = "gravel";

/// All of a world's rivers and lakes, with their final heights.
pub(crate) struct WaterStep<'a> {
    pub(crate) network: Network<'a>,
    /// The table of each of the network's rivers.
    rivers: Vec<GeneratorSource<'a>>,
    /// The table of each of its lakes.
    lakes: Vec<GeneratorSource<'a>>,
}

impl<'a> WaterStep<'a> {
    /// Lays every river and lake over the `untouched` ground. What cannot be as it was drawn goes to `errors`.
    pub(crate) fn lay_out(
        inputs: &BakeInputs<'a>,
        untouched: &Terrain,
        errors: &mut Vec<Error>,
    ) -> Self {
        let mut sources: Vec<_> = GeneratorSource::in_scope(inputs)
            .filter(|source| source.generator.is_water())
            .collect();
        // They then come out the same, whichever files they are in.
        sources.sort_by_key(|source| source.generator.id);
        let mut rivers = (Vec::new(), Vec::new());
        let mut lakes = (Vec::new(), Vec::new());
        for source in sources {
            match &source.generator.shape {
                GeneratorShape::River(design, _) => rivers.extend([(source, design)]),
                GeneratorShape::Lake(design, _) => lakes.extend([(source, design)]),
                _ => {}
            }
        }
        let (rivers, river_designs) = rivers;
        let (lakes, lake_designs) = lakes;

        let sea_level = inputs.world.sky().sea_level.map(f64::from);
        let network = Network::lay_out(&river_designs, &lake_designs, sea_level, untouched);
        let step = Self { network, rivers, lakes };
        errors.extend(step.network.problems().iter().map(|&problem| step.error_for(problem)));
        step
    }

    fn error_for(&self, problem: Problem) -> Error {
        match problem {
            Problem::Uphill(river, metres) => {
                let cause =
                    format!("it runs uphill: its mouth lies {metres:.1} m above its source");
                self.rivers[river].error(
                    "points",
                    &cause,
                    "reverse its points, which go from source to mouth",
                )
            }
            Problem::Spills(lake, at) => {
                let cause = format!(
                    "it would spill at {:.0},{:.0}, where the ground is only {:.1} m high",
                    at.x, at.z, at.y
                );
                self.lakes[lake].error(
                    "level",
                    &cause,
                    "lower its `level`, draw its outline over higher ground, or give it `dam = true`",
                )
            }
        }
    }

    /// The primitives that carve all beds and banks. `materials` are the names of the world's.
    pub(crate) fn primitives(&self, materials: &[String]) -> Vec<StampPrimitive> {
        let rivers = (0..).map(Body::River).zip(&self.rivers);
        let lakes = (0..).map(Body::Lake).zip(&self.lakes);
        let of_body = |(body, source): (Body, &GeneratorSource)| {
            let name = match &source.generator.shape {
                GeneratorShape::River(_, Some(name)) | GeneratorShape::Lake(_, Some(name)) => name,
                _ => USUAL_BED,
            };
            let material =
                materials.iter().position(|known| known == name).map(|index| index as u8);
            self.network.primitives(body, Owner::Object(source.generator.id), material)
        };
        rivers.chain(lakes).flat_map(of_body).collect()
    }
}

impl BakeStep for WaterStep<'_> {
    fn section(&self) -> &str {
        sections::WATER
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        let context = &*context;
        let write = |water: BakedWater, area: Area, bytes: u64| -> Result<ChunkInfo> {
            let file = ChunkFile(vec![(ObjectId::new(sections::WATER), water)]).to_file()?;
            Ok(ChunkInfo {
                id: context.store.put(FileKind::Custom, file.encode())?.id,
                area,
                bytes,
            })
        };
        let mut chunks = Vec::new();
        if let Some(bed) = sea_bed::bake(context)? {
            let area = bed.area();
            let bytes = bed.bytes();
            chunks.push(write(BakedWater::SeaBed(bed), area, bytes)?);
        }
        let sheets = self.network.sheets().into_par_iter().map(|sheet| {
            let area = WaterSheet::area_of(sheet.square());
            let bytes = sheet.bytes();
            write(BakedWater::Sheet(sheet), area, bytes)
        });
        chunks.extend(sheets.collect::<Result<Vec<_>>>()?);
        if chunks.is_empty() {
            return Ok(None);
        }

        let root =
            context.store.put(FileKind::Custom, ChunkIndex { chunks }.to_file()?.encode())?;
        let section = Section::new(root.id).with_count("rivers", self.rivers.len() as u64);
        Ok(Some(section.with_count("lakes", self.lakes.len() as u64)))
    }
}
