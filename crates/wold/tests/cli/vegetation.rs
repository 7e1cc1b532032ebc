//! Vegetation layers, and the commands that paint, place and erase.

use wold_vegetation::species::Species;

use crate::support::{Desk, material_at};

const STONES: &str =
    "\n[[vegetation]]\nname = \"stones\"\nspecies = \"rock\"\nvariants = 1\ndensity = 0.02\n";

/// A flat world `w` with no vegetation but `tables`.
fn world(tables: &str) -> Desk {
    let desk = Desk::new();
    desk.ok("new w --size 600 --spacing 2 --flat 3 --bare");
    desk.append("w/world.toml", tables);
    desk
}

/// The instances that `wold near` lists in the world `w`, the nearest first.
fn near(desk: &Desk, at: &str, radius: f64) -> Vec<serde_json::Value> {
    desk.json(&format!("near w --at {at} --radius {radius} --json"))["instances"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn a_new_world_is_wooded_unless_it_is_bare_and_bakes_alike_on_any_threads() {
    let desk = Desk::new();
    desk.ok("new w --size 1500 --spacing 2");
    desk.ok("bake w -o one --jobs 1");
    desk.ok("bake w -o three --jobs 3");
    assert!(desk.files("one") == desk.files("three"));
    let info = desk.json("info one --json");
    assert!(info["instances"].as_u64().unwrap() > 3000, "{info}");
    assert!(info["vegetation"].as_array().unwrap().len() >= 6, "{info}");
    let world = desk.open_baked("one");
    for instance in world.vegetation(world.terrain().area()).unwrap() {
        assert!(instance.placement.position.y > -1.0, "something grows in the sea");
    }
    desk.ok("check one");

    desk.write("a.r32", [0; 4 * 9 * 9]);
    let is_wooded =
        |world: &str| desk.text(&format!("{world}/world.toml")).contains("[[vegetation]]");
    desk.ok("new x --size 50 --bare");
    assert!(!is_wooded("x"));
    desk.ok("import y a.r32 --bare");
    assert!(!is_wooded("y"));
    desk.ok("import z a.r32");
    assert!(is_wooded("z"));
}

#[test]
fn an_error_in_a_layer_is_named_with_its_line() {
    let desk = world(STONES);
    let valid = desk.text("w/world.toml");
    let mistakes = [
        ("density = 0.02", "density = 1e9", "square metre"),
        ("density = 0.02", "density = nan", "square metre"),
        ("density = 0.02", "density = -1", "square metre"),
        ("density = 0.02", "density = 0.5\nspacing = 10", "at most 0.006"),
        ("species = \"rock\"", "species = \"oka\"", "did you mean `oak`"),
        ("species = \"rock\"", "species = \"plants/gone.toml\"", "does not exist"),
        ("species = \"rock\"", "model = \"../elsewhere.glb\"", "outside"),
        ("variants = 1", "variants = 9", "1 to 8"),
        ("variants = 1", "materials = [\"gras\"]", "did you mean `grass`"),
        ("variants = 1", "scale = [2, 1]", "[least, most]"),
        ("variants = 1", "scale = [900, 1000]", "from its foot"),
        ("variants = 1", "colors = [\"red\", \"#00ff00\"]", "two colours"),
        ("variants = 1", "blades = 5", "detail = true"),
        (
            "variants = 1",
            "companions = { layer = \"stone\", count = 2, radius = 3 }",
            "did you mean `stones`",
        ),
        ("variants = 1", "densty = 2", "did you mean `density`"),
        ("name = \"stones\"", "name = \"grass\"", "has this name"),
    ];
    for (right, wrong, words) in mistakes {
        let line = valid.lines().position(|line| line == right).unwrap() + 1;
        desk.write("w/world.toml", valid.replace(right, wrong));
        for command in ["bake w", "check w"] {
            desk.refuses(command, &[&format!("world.toml:{line}:"), words]);
        }
        assert!(!desk.path("w/baked").exists());
    }
}

#[test]
fn paint_adds_and_clears_and_can_be_taken_off_again() {
    let desk = world(&format!(
        "{STONES}probability = 0.25\nmaterials = [\"grass\", \"meadow\", \"heath\"]\n"
    ));
    let wild = near(&desk, "512,300", 60.0);
    desk.ok("paint w stones --at 512,300 --radius 90");
    assert!(near(&desk, "512,300", 60.0).len() > 3 * wild.len());
    desk.ok("paint w stones --at 512,300 --radius 90 --strength 0");
    assert_eq!(near(&desk, "512,300", 60.0).len(), 0);
    desk.ok("paint w stones --at 512,300 --radius 90 --unpaint");
    assert_eq!(near(&desk, "512,300", 60.0), wild);

    desk.ok("paint w snow --at 512,300 --radius 90");
    desk.ok("paint w gravel --at 512,300 --radius 20");
    assert_eq!(near(&desk, "512,300", 60.0).len(), 0);
    let baked = desk.open_baked("w/baked");
    assert_eq!(
        [505.0, 515.0, 470.0, 560.0].map(|x| material_at(&baked, [x, 300.0])),
        ["gravel", "gravel", "snow", "snow"]
    );

    let files = desk.files("w/terrain");
    desk.refuses("paint w stnoes --at 5,5 --radius 9", &["did you mean `stones`"]);
    desk.refuses("paint w stones --at -500,5 --radius 9", &["outside the world"]);
    desk.refuses("paint w stones --at 5,5 --radius 0.1", &["between the samples"]);
    desk.refuses("paint w stones --at 5,5 --radius 9 --strength 2", &["--strength"]);
    assert!(desk.files("w/terrain") == files);
    desk.write("w/terrain/paint/1_0.wpaint", &desk.read("w/terrain/paint/0_0.wpaint")[..50]);
    for command in ["check w", "bake w", "paint w stones --at 520,300 --radius 5"] {
        desk.refuses(command, &["1_0.wpaint", "damaged"]);
    }
}

#[test]
fn single_instances_are_placed_erased_and_restored() {
    let desk = world(STONES);
    let before = near(&desk, "100,100", 30.0);
    let [x, _, z] = [0, 1, 2].map(|axis| before[0]["at"][axis].as_f64().unwrap());
    let clearing = desk.stdout(&format!("erase w --at {x},{z}"));
    assert_eq!(near(&desk, "100,100", 30.0), before[1..]);
    let plant = desk.stdout(&format!("place w stones --at {x},{z} --scale 3"));
    let placed = &near(&desk, "100,100", 30.0)[0];
    assert!(placed["at"] == before[0]["at"]);
    assert!(
        placed["height_m"].as_f64() > before[0]["height_m"].as_f64().map(|height| 2.0 * height)
    );
    desk.ok(&format!("remove w {plant}"));
    desk.ok(&format!("remove w {clearing}"));
    assert_eq!(near(&desk, "100,100", 30.0), before);

    desk.refuses("erase w --at 5,5 --only stone", &["did you mean `stones`"]);
    desk.refuses("place w stones --at 5,5 --scale 9", &["0.25 to 4"]);
    let many: String = (0..20_000)
        .map(|index| {
            format!(
                "[[plant]]\nid = \"p{index}\"\nvegetation = \"stones\"\nat = [{}, {}]\n",
                400.0 + f64::from(index % 200) * 0.7,
                400 + index / 200
            )
        })
        .collect();
    let count = |desk: &Desk| desk.json("info w --json")["instances"].as_u64().unwrap();
    let scattered = count(&desk);
    desk.write("w/layers/many.toml", &many);
    assert_eq!(count(&desk), scattered + 20_000);
    desk.write(
        "w/layers/many.toml",
        many.replacen("\"p1\"\nvegetation = \"stones\"", "\"p1\"\nvegetation = \"stomes\"", 1),
    );
    desk.refuses("bake w", &["many.toml:7:", "plant `p1`", "did you mean `stones`"]);
}

/// Bakes the world `w`, and gives its first vegetation layer and that layer's species.
fn species(desk: &Desk) -> (wold_vegetation::VegetationLayer, Species) {
    let world = desk.bake();
    let layer = world.vegetation_layers().unwrap()[0].clone();
    let species = world.read(layer.species).unwrap();
    (layer, species)
}

#[test]
fn a_gltf_plant_gets_levels_wind_lasting_cover_an_impostor_and_a_trunk() {
    let desk =
        world("\n[[vegetation]]\nname = \"own\"\nmodel = \"assets/tree.glb\"\ndensity = 0.001\n");
    std::fs::create_dir(desk.path("w/assets")).unwrap();
    desk.ok("plant export oak -o w/assets/tree.glb");
    let (layer, derived) = species(&desk);
    let triangles: Vec<usize> =
        derived.variants[0].iter().map(|mesh| mesh.indices.len() / 3).collect();
    assert!(triangles.len() == 4, "{triangles:?}");
    assert!(triangles.windows(2).all(|pair| pair[1] < pair[0] * 7 / 10), "{triangles:?}");
    let vertices = &derived.variants[0][0].vertices;
    assert!(
        vertices
            .iter()
            .filter(|vertex| vertex.position[1] < 0.05)
            .all(|vertex| vertex.wind_and_textures[..2] == [0, 0])
    );
    assert!(vertices.iter().any(|vertex| vertex.wind_and_textures[0] > 200));
    assert!(layer.summary.sway.min_element() > 0.0);
    let shape = &layer.summary.variant_bounds[0];
    assert!(shape.solid.is_some(), "{shape:?}");
    assert!((0.3..1.2).contains(&shape.foot_radius), "{shape:?}");
    assert!(shape.radius > 6.0, "{shape:?}");
    let cover = |bitmap: &wold_flora::Bitmap| {
        bitmap.pixels.iter().filter(|pixel| pixel[3] >= 128).count() as f64
            / bitmap.pixels.len() as f64
    };
    let leaves = derived.textures.iter().find(|texture| cover(texture.bitmap()) < 0.9).unwrap();
    for texture in [leaves, &derived.impostors[0]] {
        let levels = texture.mipmaps();
        assert!(cover(&levels[0]) > 0.1);
        assert!((cover(&levels[4]) / cover(&levels[0]) - 1.0).abs() < 0.1);
    }

    desk.append("w/world.toml", "wind_weights = true\n");
    let (_, weighted) = species(&desk);
    assert_ne!(weighted.variants[0][0].vertices, *vertices);
    desk.write("w/assets/tree.glb", wold_sample::hut(1));
    desk.refuses("bake w", &["tree.glb", "wind_weights"]);
    desk.write("w/assets/tree.glb", &wold_sample::hut(1)[..300]);
    desk.refuses("check w", &["tree.glb"]);
}

#[test]
fn a_change_to_a_dna_file_regrows_its_layer() {
    let desk = world(
        "\n[[vegetation]]\nname = \"own\"\nspecies = \"plants/own.toml\"\n\
         density = 0.001\nvariants = 2\nage = [0.3, 1]\n",
    );
    desk.ok("plant new bush -o w/plants/own.toml");
    let (layer, _) = species(&desk);
    let low = layer.summary;
    assert!(low.variant_bounds[1].heights[1] < low.variant_bounds[0].heights[1]);
    assert!(low.variant_bounds[0].solid.is_none());
    desk.replace("w/plants/own.toml", "height = 1.6", "height = 6");
    let (regrown, _) = species(&desk);
    assert!(regrown.summary.height() > 3.0 * low.height());
}
