use glam::{Vec2, Vec3};
use wold_flora::{Dna, FlatMesh, Forest, GENES, Geometry, Plant, PlantMesh, Sprite};

use crate::dna::assert_in_range;
use crate::species;

fn whole(dna: &Dna, age: f32) -> PlantMesh {
    dna.grow(1, age).unwrap().mesh(usize::MAX)
}

/// Whole, finite, with unit normals, and no farther than `reach` from its foot.
pub fn check(solid: &PlantMesh, flat: &FlatMesh, reach: f32, what: &str) {
    for Geometry { indices, positions, normals, tangents, uvs, colors, .. } in
        [&solid.wood, &solid.foliage]
    {
        assert_eq!(
            [normals.len(), uvs[0].len(), uvs[1].len(), colors.len()],
            [positions.len(); 4],
            "{what}"
        );
        assert!(
            indices.len() % 3 == 0
                && indices.iter().all(|&index| (index as usize) < positions.len()),
            "{what}"
        );
        assert!(
            positions.iter().all(|&at| Vec3::from(at).length() < reach),
            "{what}: too large, or not finite"
        );
        let directions = normals
            .iter()
            .map(|&normal| Vec3::from(normal))
            .chain(tangents.iter().map(|tangent| Vec3::from_slice(tangent)));
        assert!(
            directions.into_iter().all(|direction| (direction.length() - 1.0).abs() < 4e-4),
            "{what}: not of unit length"
        );
        assert!(uvs[0].as_flattened().iter().all(|value| value.is_finite()), "{what}");
        assert!(
            uvs[1]
                .as_flattened()
                .iter()
                .chain(colors.as_flattened())
                .all(|value| (0.0..=1.0).contains(value)),
            "{what}"
        );
    }
    assert_eq!(
        [flat.colors.len(), flat.distances.len(), flat.sways.len(), flat.phases.len()],
        [flat.positions.len(); 4],
        "{what}"
    );
    assert!(flat.indices.iter().all(|&index| (index as usize) < flat.positions.len()), "{what}");
    assert!(
        flat.positions.iter().all(|&at| Vec2::from(at).length() < reach),
        "{what}: too large in 2D, or not finite"
    );
    assert!(
        flat.distances.iter().all(|value| (0.0..=1.0).contains(value))
            && flat.sways.as_flattened().iter().all(|value| value.is_finite()),
        "{what}"
    );
}

fn check_grown(dna: &Dna, seed: u32) {
    assert_in_range(dna);
    let (solid, flat) =
        (dna.grow(seed, 1.0).unwrap().mesh(usize::MAX), dna.grow_flat(seed, 1.0).unwrap());
    check(&solid, &flat, dna.height * 3.0, &format!("seed {seed}"));
    assert!(
        !solid.wood.indices.is_empty()
            && !solid.foliage.indices.is_empty()
            && solid.triangles() < 250_000,
        "seed {seed}: {}",
        solid.triangles()
    );
    assert!(solid.bounds()[1].y > dna.height * 0.1, "seed {seed} lies flat");
}

#[test]
fn thousands_of_random_genomes_are_sound() {
    (0..2000).for_each(|seed| check_grown(&Dna::random(seed), seed));
}

#[test]
fn genomes_at_the_ends_of_every_range_are_sound_at_any_age_and_budget() {
    for seed in 0..400 {
        let mut dna = Dna::default();
        for (gene, index) in GENES.iter().zip(0..) {
            gene.set(&mut dna, gene.range[wold_core::noise::hash(seed, index, 0) as usize % 2]);
        }
        check_grown(&dna, seed);
        let (age, budget) = ((seed % 10) as f32 / 10.0, Plant::MIN_TRIANGLES << (seed % 9));
        let solid = dna.grow(seed, age).unwrap().mesh(budget);
        check(
            &solid,
            &dna.grow_flat(seed, age).unwrap(),
            dna.height * 4.0,
            &format!("seed {seed}, young"),
        );
        assert!((1..=budget).contains(&solid.triangles()), "seed {seed}");
    }
}

#[test]
fn children_are_sound_for_a_hundred_generations() {
    let mut herd: Vec<Dna> = Dna::species_names().map(species).collect();
    for generation in 0..100 {
        let count = herd.len();
        herd = (0..count)
            .map(|own| {
                herd[own].bred_with(
                    &herd[(own + 1 + generation % 5) % count],
                    (generation * count + own) as u32,
                )
            })
            .collect();
        herd.iter().for_each(assert_in_range);
        check_grown(&herd[0], generation as u32);
    }
    herd.iter().for_each(|dna| check_grown(dna, 1));
}

#[test]
fn a_gene_out_of_range_grows_as_the_nearest_in_range() {
    let (mut wild, mut tame) = (Dna::default(), Dna::default());
    (wild.branches, wild.sag, wild.iterations) = (1e9, f32::NAN, 1.2);
    (tame.branches, tame.iterations) = (120.0, 1.0);
    assert_eq!(whole(&wild, f32::NAN), whole(&tame, 1.0));
}

#[test]
fn each_gene_changes_the_plant_in_2d_and_in_3d() {
    let mut base = Dna::default();
    (base.flowers, base.branches) = (0.3, 8.0);
    let (solid, textures, flat) =
        (whole(&base, 1.0), base.textures(), base.grow_flat(1, 1.0).unwrap());
    let mut idle_in_2d = Vec::new();
    for gene in GENES {
        let (mut dna, [low, high]) = (base.clone(), gene.range);
        let farther = if gene.get(&base) - low > high - gene.get(&base) { low } else { high };
        gene.set(&mut dna, (gene.get(&base) + farther) / 2.0);
        assert!(
            whole(&dna, 1.0) != solid || dna.sway() != base.sway() || dna.textures() != textures,
            "{}",
            gene.name
        );
        assert!(!dna.has_textures_of(&base) || dna.textures() == textures, "{}", gene.name);
        idle_in_2d.extend((dna.grow_flat(1, 1.0).unwrap() == flat).then_some(gene.name));
    }
    assert_eq!(idle_in_2d, [""; 0]);
}

#[test]
fn each_species_keeps_its_pinned_hash() {
    let hash = |name: &str| {
        let dna = species(name).varied(3);
        let (levels, flat, textures) = (
            dna.grow(5, 0.9).unwrap().levels(usize::MAX),
            dna.grow_flat(5, 0.9).unwrap(),
            dna.textures(),
        );
        let parts = || levels.iter().flat_map(|level| [&level.wood, &level.foliage]);
        let floats = parts().flat_map(|part| {
            [
                part.positions.as_flattened(),
                part.normals.as_flattened(),
                part.colors.as_flattened(),
                part.uvs[0].as_flattened(),
                part.uvs[1].as_flattened(),
            ]
        });
        let pixels = textures
            .foliage
            .pixels
            .iter()
            .chain(&textures.bark.pixels)
            .chain(flat.colors.as_flattened());
        let words = floats
            .chain([flat.positions.as_flattened()])
            .flatten()
            .map(|value| value.to_bits())
            .chain(parts().flat_map(|part| part.indices.clone()))
            .chain(pixels.map(|&pixel| u32::from_le_bytes(pixel)));
        format!(
            "{name} {:016x}\n",
            words.fold(0xcbf2_9ce4_8422_2325_u64, |hash, word| (hash ^ u64::from(word))
                .wrapping_mul(0x100_0000_01b3))
        )
    };
    let found: String = Dna::species_names().map(hash).collect();
    assert!(
        found.lines().eq(include_str!("hashes.txt").lines()),
        "users' plants would change shape; if that is meant, put this in hashes.txt:\n{found}"
    );
}

/// Which cells of a 48 by 48 grid over the grown plant a sprite mostly covers, and its mean brightness.
fn silhouette(sprite: &Sprite, height: f32) -> (Vec<f32>, f32) {
    let ([width, rows], [low, high]) = (sprite.bitmap.size, sprite.bounds);
    let (mut cells, mut light, pixel) =
        (vec![0.0; 48 * 48], Vec2::ZERO, (high.x - low.x) / width as f32);
    for (index, color) in sprite.bitmap.pixels.iter().enumerate() {
        let at = low
            + (Vec2::new((index % width) as f32, (rows - 1 - index / width) as f32) + 0.5) * pixel;
        let cell = (at / height * 10.0 + 24.0).as_uvec2().min([47; 2].into());
        let alpha = f32::from(color[3]) / 255.0;
        cells[(cell.y * 48 + cell.x) as usize] += alpha * (pixel / height * 10.0).powi(2);
        light += Vec2::new(f32::from(color[1]), 1.0) * alpha;
    }
    (cells, light.x / light.y)
}

fn overlap(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a.min(*b)).sum::<f32>()
        / a.iter().zip(b).map(|(a, b)| a.max(*b)).sum::<f32>()
}

#[test]
fn each_level_of_detail_keeps_the_outline_and_brightness_of_the_one_before() {
    for name in ["oak", "birch", "pine", "spruce", "willow", "cherry", "bush"] {
        let (dna, textures) = (species(name), species(name).textures());
        let levels = dna.grow(1, 1.0).unwrap().levels(20_000);
        assert!(levels[0].triangles() <= 20_000 && levels[3].triangles() <= 500);
        let seen: Vec<_> = levels
            .iter()
            .map(|level| silhouette(&level.sprite(&textures, 128), dna.height))
            .collect();
        for (level, pair) in seen.windows(2).enumerate() {
            let (shared, brightness) = (overlap(&pair[0].0, &pair[1].0), pair[1].1 / pair[0].1);
            assert!(
                shared > 0.7 && (0.9..1.1).contains(&brightness),
                "{name}, after level {level}: {shared}, {brightness}"
            );
        }
    }
}

#[test]
fn a_budget_is_kept_and_used() {
    let oak = species("oak").grow(1, 1.0).unwrap();
    for budget in [24, 100, 1000, 3000, 10_000] {
        assert!(
            (budget * 7 / 10..=budget).contains(&oak.mesh(budget).triangles()),
            "{budget}: {}",
            oak.mesh(budget).triangles()
        );
    }
}

#[test]
fn growth_is_smooth_and_leaves_come_before_flowers() {
    for name in ["oak", "palm", "wildflower"] {
        let dna = species(name);
        let mut before = whole(&dna, 0.0).bounds()[1].y;
        assert!(before < dna.height * 0.05 && whole(&dna, 0.0).foliage.indices.is_empty());
        for age in (1..=100).map(|step| step as f32 / 100.0) {
            let top = whole(&dna, age).bounds()[1].y;
            assert!(
                (-0.002..0.035).contains(&((top - before) / dna.height)),
                "{name} at {age}: {before} to {top}"
            );
            before = top;
        }
        // It is the same individual a moment earlier, as another seed is not.
        let outline = |seed: u32, age: f32| {
            silhouette(&dna.grow_flat(seed, age).unwrap().sprite(256), dna.height).0
        };
        for age in [0.5, 0.75, 1.0] {
            let [younger, stranger] = [outline(1, age - 0.005), outline(2, age)]
                .map(|other| overlap(&outline(1, age), &other));
            assert!(
                younger > 0.88 && stranger < younger - 0.08,
                "{name} at {age}: {younger}, {stranger}"
            );
        }
    }
    let flowers = |age: f32| {
        whole(&species("wildflower"), age).foliage.uvs[0]
            .iter()
            .filter(|uv| uv[0] > 0.5 && uv[1] > 0.5)
            .count()
    };
    assert!(
        flowers(0.55) == 0
            && flowers(1.0) > 0
            && !whole(&species("wildflower"), 0.3).foliage.indices.is_empty()
    );
}

#[test]
fn a_tree_of_more_than_65535_vertices_keeps_right_indices() {
    let mut dna = Dna::default();
    dna.grammar = Some(
        crate::grammar("axiom: A\nsteps: 10\nA -> F[+A]/(120)[+A]/(120)[+A]~").unwrap().into(),
    );
    let mesh = whole(&dna, 1.0);
    for part in [&mesh.wood, &mesh.foliage] {
        assert!(part.positions.len() > 70_000, "{}", part.positions.len());
        assert!(
            part.indices
                .iter()
                .max()
                .is_some_and(|&last| last as usize >= part.positions.len() - 2)
        );
        let side = |a: u32, b: u32| {
            Vec3::from(part.positions[a as usize]).distance(part.positions[b as usize].into())
        };
        assert!(
            part.indices
                .chunks(3)
                .all(|corners| side(corners[0], corners[1]).max(side(corners[0], corners[2]))
                    < dna.height * 0.25)
        );
    }
}

#[test]
fn wood_faces_outwards_and_foliage_is_lit_as_a_crown() {
    let PlantMesh { wood, foliage, .. } = whole(&species("oak"), 1.0);
    let faces_out = |corners: &&[u32]| {
        let [a, b, c] =
            [0, 1, 2].map(|corner| Vec3::from(wood.positions[corners[corner] as usize]));
        (b - a).cross(c - a).dot(wood.normals[corners[0] as usize].into()) > 0.0
    };
    assert!(wood.indices.chunks(3).filter(faces_out).count() * 300 > wood.indices.len() * 99);
    let mean = |far: bool, value: &dyn Fn(usize, Vec3) -> f32| {
        let out = |vertex: usize| Vec3::from(foliage.positions[vertex]) - Vec3::Y * 7.0;
        let values: Vec<f32> = (0..foliage.positions.len())
            .filter(
                |&vertex| if far { out(vertex).length() > 7.0 } else { out(vertex).length() < 4.0 },
            )
            .map(|vertex| value(vertex, out(vertex).normalize()))
            .collect();
        values.iter().sum::<f32>() / values.len() as f32
    };
    assert!(mean(true, &|vertex, out| out.dot(foliage.normals[vertex].into())) > 0.7);
    assert!(
        mean(false, &|vertex, _| foliage.colors[vertex][1])
            < 0.65 * mean(true, &|vertex, _| foliage.colors[vertex][1])
    );
}

#[test]
fn roots_spread_and_stay_still_while_tips_sway_most() {
    let mut dna = species("oak");
    let spread = |dna: &Dna| {
        whole(dna, 1.0)
            .wood
            .positions
            .iter()
            .filter(|at| at[1] < 0.1)
            .map(|at| at[0].hypot(at[2]))
            .fold(0.0, f32::max)
    };
    let PlantMesh { wood, foliage, .. } = whole(&dna, 1.0);
    assert!(
        wood.positions
            .iter()
            .zip(&wood.uvs[1])
            .all(|(at, weights)| at[1] > 0.5 || *weights == [0.0; 2])
    );
    assert!(foliage.uvs[1].iter().any(|weights| weights[0] > 0.7 && weights[1] == 1.0));
    let rooted = spread(&dna);
    dna.roots = 0.0;
    assert!(rooted > 2.0 * spread(&dna));
}

#[test]
fn a_forest_is_one_mesh_of_different_plants_with_young_ones_beside_the_large() {
    let plants = Forest::new(10, 300.0, 4).plant(&species("birch"));
    let (large, young) = plants.split_at(10);
    assert!(
        young.len() >= 10
            && large
                .iter()
                .all(|plant| plant.age > 0.8 && (0.0..300.0).contains(&plant.position.x))
    );
    assert!(young.iter().all(|plant| {
        plant.age <= 0.5
            && large
                .iter()
                .any(|other| (1.0..5.0).contains(&plant.position.distance(other.position)))
    }));
    assert!(
        plants
            .iter()
            .all(|plant| plants.iter().filter(|other| other.dna == plant.dna).count() == 1)
    );
    let (all, last) =
        (FlatMesh::of(&plants).unwrap(), FlatMesh::of(&plants[plants.len() - 1..]).unwrap());
    let corners = |mesh: &FlatMesh| {
        Vec::from_iter(mesh.indices.iter().map(|&index| mesh.positions[index as usize]))
    };
    let [low, high] = last.sprite(64).bounds;
    assert!(
        high.x - low.x < 8.0 && low.x > 8.0,
        "a sprite is cropped to its plants, wherever they stand"
    );
    assert!(all.positions.len() > 65_535 && corners(&all).ends_with(&corners(&last)));
}
