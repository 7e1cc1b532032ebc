//! Growing and meshing plants.

use glam::{UVec2, Vec2, Vec3};
use wold_flora::{Dna, FlatMesh, Forest, GENES, Plant, PlantMesh, Planting, Sprite};

use crate::checks::{assert_in_range, assert_sound_2d, assert_sound_3d};
use crate::species;

/// The 3D mesh of seed 1, with all its detail.
fn full_mesh(dna: &Dna, age: f32) -> PlantMesh {
    dna.grow(1, age).unwrap().mesh(usize::MAX)
}

/// The y of a mesh's highest point.
fn top(mesh: &PlantMesh) -> f32 {
    let [_, high] = mesh.bounds();
    high.y
}

/// A grown plant is sound in 2D and 3D, has wood and leaves, and stands up.
fn assert_grows_well(dna: &Dna, seed: u32) {
    assert_in_range(dna);
    let what = format!("seed {seed}");
    let solid = dna.grow(seed, 1.0).unwrap().mesh(usize::MAX);
    assert_sound_3d(&solid, dna.height * 3.0, &what);
    assert_sound_2d(&dna.grow_flat(seed, 1.0).unwrap(), dna.height * 3.0, &what);
    assert!(!solid.wood.indices.is_empty(), "{what} has no wood");
    assert!(!solid.foliage.indices.is_empty(), "{what} has no foliage");
    assert!(solid.triangles() < 250_000, "{what}: {}", solid.triangles());
    assert!(top(&solid) > dna.height * 0.1, "{what} lies flat");
}

#[test]
fn thousands_of_random_genomes_are_sound() {
    for seed in 0..2000 {
        assert_grows_well(&Dna::random(seed), seed);
    }
}

#[test]
fn genomes_at_the_ends_of_every_range_are_sound_at_any_age_and_budget() {
    for seed in 0..400 {
        let mut dna = Dna::default();
        for (gene, index) in GENES.iter().zip(0..) {
            let end = wold_core::noise::hash(seed, index, 0) as usize % 2;
            gene.set(&mut dna, gene.range[end]);
        }
        assert_grows_well(&dna, seed);

        let age = (seed % 10) as f32 / 10.0;
        let budget = Plant::MIN_TRIANGLES << (seed % 9);
        let what = format!("seed {seed}, young");
        let solid = dna.grow(seed, age).unwrap().mesh(budget);
        assert_sound_3d(&solid, dna.height * 4.0, &what);
        assert_sound_2d(&dna.grow_flat(seed, age).unwrap(), dna.height * 4.0, &what);
        assert!((1..=budget).contains(&solid.triangles()), "{what}");
    }
}

#[test]
fn children_are_sound_for_a_hundred_generations() {
    let mut population: Vec<Dna> = Dna::species_names().map(species).collect();
    let count = population.len();
    for generation in 0..100 {
        let mut children = Vec::new();
        for (index, parent) in population.iter().enumerate() {
            let mate = &population[(index + 1 + generation % 5) % count];
            let child = parent.bred_with(mate, (generation * count + index) as u32);
            assert_in_range(&child);
            children.push(child);
        }
        population = children;
        assert_grows_well(&population[0], generation as u32);
    }
    for dna in &population {
        assert_grows_well(dna, 1);
    }
}

#[test]
fn a_gene_out_of_range_grows_as_the_nearest_in_range() {
    let mut out_of_range = Dna::default();
    out_of_range.branches = 1e9;
    out_of_range.sag = f32::NAN;
    out_of_range.iterations = 1.2;
    let mut in_range = Dna::default();
    in_range.branches = 120.0;
    in_range.iterations = 1.0;
    assert_eq!(full_mesh(&out_of_range, f32::NAN), full_mesh(&in_range, 1.0));
}

#[test]
fn each_gene_changes_the_plant_in_2d_and_in_3d() {
    let mut base = Dna::default();
    base.flowers = 0.3;
    base.branches = 8.0;
    let solid = full_mesh(&base, 1.0);
    let textures = base.textures();
    let flat = base.grow_flat(1, 1.0).unwrap();
    // The genes of the seasons change nothing in summer.
    for gene in GENES.iter().filter(|gene| gene.group != "Seasons") {
        // Move the gene halfway to the farther end of its range.
        let [low, high] = gene.range;
        let value = gene.get(&base);
        let farther_end = if value - low > high - value { low } else { high };
        let mut dna = base.clone();
        gene.set(&mut dna, (value + farther_end) / 2.0);

        let changes_3d = full_mesh(&dna, 1.0) != solid
            || dna.sway() != base.sway()
            || dna.textures() != textures;
        assert!(changes_3d, "{} does nothing in 3D", gene.name);
        assert!(dna.grow_flat(1, 1.0).unwrap() != flat, "{} does nothing in 2D", gene.name);
        assert!(!dna.has_textures_of(&base) || dna.textures() == textures, "{}", gene.name);
    }
}

/// An FNV-1a hash, by 32-bit words, of a plant's meshes and textures.
fn hash_plant(dna: &Dna) -> u64 {
    let levels = dna.grow(5, 0.9).unwrap().levels(usize::MAX);
    let parts: Vec<_> = levels.iter().flat_map(|level| [&level.wood, &level.foliage]).collect();
    let flat = dna.grow_flat(5, 0.9).unwrap();
    let textures = dna.textures();

    let mut floats: Vec<f32> = Vec::new();
    for part in &parts {
        floats.extend(part.positions.as_flattened());
        floats.extend(part.normals.as_flattened());
        floats.extend(part.colors.as_flattened());
        for uvs in &part.uvs {
            floats.extend(uvs.as_flattened());
        }
    }
    floats.extend(flat.positions.as_flattened());

    let mut words: Vec<u32> = floats.into_iter().map(f32::to_bits).collect();
    for part in &parts {
        words.extend(&part.indices);
    }
    let pixels = textures.foliage.pixels.iter().chain(&textures.bark.pixels);
    words.extend(pixels.chain(flat.colors.as_flattened()).map(|&pixel| u32::from_le_bytes(pixel)));

    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for word in words {
        hash = (hash ^ u64::from(word)).wrapping_mul(0x100_0000_01b3);
    }
    hash
}

#[test]
fn each_species_keeps_its_pinned_hash() {
    let mut found = String::new();
    for name in Dna::species_names() {
        found += &format!("{name} {:016x}\n", hash_plant(&species(name).varied(3)));
    }
    assert!(
        found.lines().eq(include_str!("hashes.txt").lines()),
        "users' plants would change shape; if that is meant, put this in hashes.txt:\n{found}"
    );
}

/// How a sprite looks from afar.
struct Silhouette {
    /// How much it covers of each cell of a grid that is centred on the plant's foot.
    coverage: Vec<f32>,
    /// The mean of its green.
    brightness: f32,
}

impl Silhouette {
    const CELLS: u32 = 48;
    const CELLS_PER_HEIGHT: f32 = 10.0;

    /// The silhouette of a plant whose `height` gene is given.
    fn new(sprite: &Sprite, height: f32) -> Self {
        let [columns, rows] = sprite.bitmap.size;
        let [low, high] = sprite.bounds;
        let pixel_metres = (high.x - low.x) / columns as f32;
        let cells_per_pixel = (pixel_metres / height * Self::CELLS_PER_HEIGHT).powi(2);

        let mut coverage = vec![0.0; Self::CELLS.pow(2) as usize];
        let mut total_green = 0.0;
        let mut total_alpha = 0.0;
        for (index, &[_, green, _, alpha]) in sprite.bitmap.pixels.iter().enumerate() {
            let pixel = Vec2::new((index % columns) as f32, (rows - 1 - index / columns) as f32);
            let position = low + (pixel + 0.5) * pixel_metres;
            let cell = position / height * Self::CELLS_PER_HEIGHT + Self::CELLS as f32 / 2.0;
            let cell = cell.as_uvec2().min(UVec2::splat(Self::CELLS - 1));
            let alpha = f32::from(alpha) / 255.0;
            coverage[(cell.y * Self::CELLS + cell.x) as usize] += alpha * cells_per_pixel;
            total_green += f32::from(green) * alpha;
            total_alpha += alpha;
        }
        Self { coverage, brightness: total_green / total_alpha }
    }

    /// The intersection of two silhouettes over their union.
    fn overlap(&self, other: &Self) -> f32 {
        let cells = self.coverage.iter().zip(&other.coverage);
        let intersection: f32 = cells.clone().map(|(a, b)| a.min(*b)).sum();
        let union: f32 = cells.map(|(a, b)| a.max(*b)).sum();
        intersection / union
    }
}

#[test]
fn each_level_of_detail_keeps_the_outline_and_brightness_of_the_one_before() {
    for name in ["oak", "birch", "pine", "spruce", "willow", "cherry", "bush"] {
        let dna = species(name);
        let textures = dna.textures();
        let levels = dna.grow(1, 1.0).unwrap().levels(20_000);
        assert!(levels[0].triangles() <= 20_000);
        assert!(levels[3].triangles() <= 500);
        let silhouettes: Vec<_> = levels
            .iter()
            .map(|level| Silhouette::new(&level.sprite(&textures, 128), dna.height))
            .collect();
        for (level, [finer, coarser]) in silhouettes.array_windows().enumerate() {
            let overlap = finer.overlap(coarser);
            let brightness = coarser.brightness / finer.brightness;
            assert!(overlap > 0.7, "{name}, after level {level}: {overlap}");
            assert!((0.9..1.1).contains(&brightness), "{name}, after level {level}: {brightness}");
        }
    }
}

#[test]
fn a_budget_is_kept_and_used() {
    let oak = species("oak").grow(1, 1.0).unwrap();
    for budget in [24, 100, 1000, 3000, 10_000] {
        let triangles = oak.mesh(budget).triangles();
        assert!((budget * 7 / 10..=budget).contains(&triangles), "{budget}: {triangles}");
    }
}

#[test]
fn growth_is_smooth_and_leaves_come_before_flowers() {
    for name in ["oak", "palm", "wildflower"] {
        let dna = species(name);
        let seedling = full_mesh(&dna, 0.0);
        assert!(top(&seedling) < dna.height * 0.05);
        assert!(seedling.foliage.indices.is_empty());

        let mut before = top(&seedling);
        for age in (1..=100).map(|step| step as f32 / 100.0) {
            let after = top(&full_mesh(&dna, age));
            let growth = (after - before) / dna.height;
            assert!((-0.002..0.035).contains(&growth), "{name} at {age}: {before} to {after}");
            before = after;
        }

        // It is the same individual a moment earlier, as another seed is not.
        let silhouette = |seed: u32, age: f32| {
            Silhouette::new(&dna.grow_flat(seed, age).unwrap().sprite(256), dna.height)
        };
        for age in [0.5, 0.75, 1.0] {
            let own = silhouette(1, age);
            let younger = own.overlap(&silhouette(1, age - 0.005));
            let stranger = own.overlap(&silhouette(2, age));
            assert!(younger > 0.88, "{name} at {age}: {younger}");
            assert!(stranger < younger - 0.08, "{name} at {age}: {younger}, {stranger}");
        }
    }

    // The flower is in the bottom right quarter of the foliage texture.
    let wildflower = species("wildflower");
    let has_flowers = |age: f32| {
        let [uvs, _] = full_mesh(&wildflower, age).foliage.uvs;
        uvs.iter().any(|&[u, v]| u > 0.5 && v > 0.5)
    };
    assert!(!full_mesh(&wildflower, 0.3).foliage.indices.is_empty());
    assert!(!has_flowers(0.55));
    assert!(has_flowers(1.0));
}

#[test]
fn a_tree_of_more_than_65535_vertices_keeps_right_indices() {
    let grammar = crate::grammar("axiom: A\nsteps: 10\nA -> F[+A]/(120)[+A]/(120)[+A]~").unwrap();
    let mut dna = Dna::default();
    dna.grammar = Some(grammar.into());
    let mesh = full_mesh(&dna, 1.0);
    for part in [&mesh.wood, &mesh.foliage] {
        assert!(part.positions.len() > 70_000, "{}", part.positions.len());
        let highest_index = *part.indices.iter().max().unwrap() as usize;
        assert!(highest_index >= part.positions.len() - 2);
        // An index that had wrapped would stretch its triangle across the tree.
        let (triangles, _) = part.indices.as_chunks::<3>();
        for triangle in triangles {
            let [a, b, c] = triangle.map(|index| Vec3::from(part.positions[index as usize]));
            assert!(a.distance(b).max(a.distance(c)) < dna.height * 0.25);
        }
    }
}

#[test]
fn wood_faces_outwards_and_foliage_is_lit_as_a_crown() {
    let PlantMesh { wood, foliage, .. } = full_mesh(&species("oak"), 1.0);
    let (triangles, _) = wood.indices.as_chunks::<3>();
    let faces_out = |triangle: &&[u32; 3]| {
        let [a, b, c] = triangle.map(|index| Vec3::from(wood.positions[index as usize]));
        (b - a).cross(c - a).dot(wood.normals[triangle[0] as usize].into()) > 0.0
    };
    assert!(triangles.iter().filter(faces_out).count() * 100 > triangles.len() * 99);

    let from_heart = |vertex: usize| Vec3::from(foliage.positions[vertex]) - Vec3::Y * 7.0;
    let vertices = 0..foliage.positions.len();
    let outer: Vec<usize> = vertices.clone().filter(|&at| from_heart(at).length() > 7.0).collect();
    let inner: Vec<usize> = vertices.filter(|&at| from_heart(at).length() < 4.0).collect();
    let outwardness =
        |vertex: usize| from_heart(vertex).normalize().dot(foliage.normals[vertex].into());
    let green = |vertex: usize| foliage.colors[vertex][1];
    assert!(mean(&outer, outwardness) > 0.7);
    assert!(mean(&inner, green) < 0.65 * mean(&outer, green));
}

/// The mean of some value over vertices.
fn mean(vertices: &[usize], value: impl Fn(usize) -> f32) -> f32 {
    vertices.iter().map(|&vertex| value(vertex)).sum::<f32>() / vertices.len() as f32
}

#[test]
fn roots_spread_and_stay_still_while_tips_sway_most() {
    let mut dna = species("oak");
    let PlantMesh { wood, foliage, .. } = full_mesh(&dna, 1.0);
    let [_, wood_wind] = &wood.uvs;
    for (&[_, y, _], weights) in wood.positions.iter().zip(wood_wind) {
        assert!(y > 0.5 || *weights == [0.0; 2]);
    }
    let [_, foliage_wind] = &foliage.uvs;
    assert!(foliage_wind.iter().any(|&[sway, flutter]| sway > 0.7 && flutter == 1.0));

    let spread_on_ground = |dna: &Dna| {
        let positions = full_mesh(dna, 1.0).wood.positions;
        let on_ground = positions.into_iter().filter(|&[_, y, _]| y < 0.1);
        on_ground.map(|[x, _, z]| x.hypot(z)).fold(0.0, f32::max)
    };
    let with_roots = spread_on_ground(&dna);
    dna.roots = 0.0;
    assert!(with_roots > 2.0 * spread_on_ground(&dna));
}

#[test]
fn a_forest_is_one_mesh_of_different_plants_with_young_ones_beside_the_large() {
    let plants = Forest::new(10, 300.0, 4).plant(&species("birch"));
    let (large, young) = plants.split_at(10);
    for plant in large {
        assert!(plant.age > 0.8);
        assert!((0.0..300.0).contains(&plant.position.x));
    }
    assert!(young.len() >= 10);
    for plant in young {
        let is_beside =
            |other: &Planting| (1.0..5.0).contains(&plant.position.distance(other.position));
        assert!(plant.age <= 0.5);
        assert!(large.iter().any(is_beside));
    }
    for plant in &plants {
        assert_eq!(plants.iter().filter(|other| other.dna == plant.dna).count(), 1);
    }

    let all = FlatMesh::of(&plants).unwrap();
    let last = FlatMesh::of(&plants[plants.len() - 1..]).unwrap();
    let corners = |mesh: &FlatMesh| {
        Vec::from_iter(mesh.indices.iter().map(|&index| mesh.positions[index as usize]))
    };
    assert!(all.positions.len() > 65_535);
    assert!(corners(&all).ends_with(&corners(&last)));
    let [low, high] = last.sprite(64).bounds;
    assert!(
        high.x - low.x < 8.0 && low.x > 8.0,
        "a sprite is cropped to its plants, wherever they stand"
    );
}
