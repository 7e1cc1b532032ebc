//! DNA files, variation and breeding.

use std::fs;
use std::path::Path;

use wold_flora::{Dna, GENES};

use crate::checks::assert_in_range;
use crate::species;

/// The mean difference between two plants' genes, as a share of each gene's range.
fn distance(a: &Dna, b: &Dna) -> f32 {
    let differences = GENES.iter().map(|gene| {
        let [low, high] = gene.range;
        (gene.get(a) - gene.get(b)).abs() / (high - low)
    });
    differences.sum::<f32>() / GENES.len() as f32
}

#[test]
fn a_file_gives_back_exactly_what_was_written() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/plant.toml");
    assert_in_range(&Dna::default());
    for seed in 0..40 {
        let mut dna = Dna::random(seed);
        dna.sag = 1.0 / (seed + 3) as f32;
        dna.write(&file).unwrap();
        assert_eq!(Dna::read(&file).unwrap(), dna);
    }
}

#[test]
fn saving_over_a_file_keeps_its_comments_and_line_ends() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.toml");
    fs::write(&file, "# By the gate\r\nsag = 0.5 # heavy\r\n").unwrap();
    species("oak").write(&file).unwrap();
    let text = fs::read_to_string(&file).unwrap();
    assert!(
        text.starts_with("# By the gate\r\nsag = 0.08 # heavy\r\n") && text.contains("format = 1"),
        "{text}"
    );
    assert_eq!(Dna::read(&file).unwrap(), species("oak"));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "height = 3\nsag = 0.5\n";
    let read = |bytes: &[u8]| Dna::parse(Path::new("a"), bytes).unwrap();
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    for saved in [clean.replace('\n', "\r").into_bytes(), format!("\u{feff}{clean}").into(), utf16]
    {
        assert_eq!(read(&saved), read(clean.as_bytes()));
    }
}

#[test]
fn each_error_names_its_line_and_what_is_allowed() {
    let mistakes = [
        ("brnach_angle = 30", "did you mean `branch_angle`"),
        ("base_colour = 30", "did you mean `base_color`"),
        ("zzz = 1", "use one of: height"),
        ("branch_angle = 200", "from 15 to 125"),
        ("sag = nan", "from 0 to 1"),
        ("sag = \"much\"", "from 0 to 1"),
        ("iterations = 2.5", "whole number from 0 to 4"),
        ("sag = 0,5", "correct `sag = 0,5`"),
        ("height = 2", "duplicate"),
        ("sag\u{a0}= 1", "no-break space"),
        ("format = 2", "update Wold"),
        ("format = 0", "format = 1"),
        ("grammar = 3", "in quotes"),
    ];
    for (line, words) in mistakes {
        let error = Dna::parse(Path::new("a.toml"), format!("height = 3\n\n{line}\n"))
            .unwrap_err()
            .to_string();
        assert!(error.starts_with("a.toml:3: ") && error.contains(words), "{line}: {error}");
    }
}

#[test]
fn a_named_grammar_is_fed_the_genes_and_follows_its_dna_to_other_folders() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("a.toml"), "\ngrammar = 'comb.lsys'\npetal_count = 7").unwrap();
    let missing = Dna::read(&path("a.toml")).unwrap_err();
    assert_eq!(missing.line, Some(2));
    assert_eq!(missing.kind, wold_core::ErrorKind::NotFound);
    fs::write(path("comb.lsys"), "axiom: A(0)\nsteps: 30\nA(n) : n < petal_count -> F[+@]A(n+1)")
        .unwrap();
    let dna = Dna::read(&path("a.toml")).unwrap();
    assert_eq!(dna.grow(1, 1.0).unwrap().mesh(usize::MAX).foliage.indices.len(), 7 * 4 * 3);

    dna.write(&path("out/deep/b.toml")).unwrap();
    assert!(
        fs::read_to_string(path("out/deep/b.toml"))
            .unwrap()
            .contains("grammar = \"../../comb.lsys\"")
    );
    // With its file gone, the grammar is saved too, and not over another.
    fs::rename(path("comb.lsys"), path("moved")).unwrap();
    fs::write(path("out/comb.lsys"), "axiom: G").unwrap();
    dna.write(&path("out/c.toml")).unwrap();
    assert_eq!(Dna::read(&path("out/c.toml")).unwrap(), dna);
    assert_eq!(fs::read(path("out/comb.lsys")).unwrap(), b"axiom: G");
}

#[test]
fn individuals_differ_and_are_nearest_their_own_species() {
    for name in Dna::species_names() {
        let parent = species(name);
        for seed in 0..20 {
            let individual = parent.varied(seed);
            assert_eq!(individual, parent.varied(seed));
            assert_ne!(individual, parent.varied(seed + 1));
            assert_ne!(individual, parent);
            let nearest = Dna::species_names()
                .min_by_key(|other| distance(&individual, &species(other)).to_bits());
            assert_eq!(nearest, Some(name));
            assert_eq!(individual.thorns > 0.0, parent.thorns > 0.0);
            assert_eq!(individual.iterations, parent.iterations);
        }
    }
}

#[test]
fn children_take_after_both_parents_and_sometimes_neither() {
    let oak = species("oak");
    let palm = species("palm");
    let children: Vec<Dna> = (0..200).map(|seed| oak.bred_with(&palm, seed)).collect();
    let count = |test: &dyn Fn(&Dna) -> bool| children.iter().filter(|child| test(child)).count();
    assert!((70..130).contains(&count(&|child| distance(child, &oak) < distance(child, &palm))));
    assert!(
        count(&|child| child.iterations == 3.0 && child.spray_size > 0.3) > 3,
        "an oak's form with a palm's leaves"
    );
    assert!((2..30).contains(&count(&|child| child.thorns > 0.0)), "mutation");
    // From red by way of purple, and not by way of green.
    let mut red = oak.clone();
    red.petal_color = 10.0;
    let mut pink = oak.clone();
    pink.petal_color = 330.0;
    assert!((0..200).all(|seed| !(90.0..250.0).contains(&red.bred_with(&pink, seed).petal_color)));
}

#[test]
fn the_genes_of_the_seasons_change_nothing_in_summer_and_a_file_without_them_is_evergreen() {
    let (old, _) = Dna::parse(std::path::Path::new("old.toml"), "format = 1\nheight = 9").unwrap();
    assert_eq!((old.leaf_fall, old.spring_blossom), (0.0, 0.0));

    let mut seasonal = old.clone();
    seasonal.leaf_fall = 1.0;
    seasonal.autumn_color = 5.0;
    seasonal.spring_blossom = 1.0;
    assert!(seasonal.textures() == old.textures());
    let [old, seasonal] = [old, seasonal].map(|dna| dna.varied(3).grow(3, 1.0).unwrap().mesh(4000));
    assert!(old.wood == seasonal.wood && old.foliage == seasonal.foliage);
}
