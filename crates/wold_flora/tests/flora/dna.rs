use std::fs;
use std::path::Path;

use wold_flora::{Dna, GENES, Scale};

use crate::species;

pub fn assert_in_range(dna: &Dna) {
    for gene in GENES {
        let value = gene.get(dna);
        assert!(
            (gene.range[0]..=gene.range[1]).contains(&value)
                && (gene.scale != Scale::Whole || value.fract() == 0.0),
            "{} is {value}",
            gene.name
        );
    }
}

/// The mean share of a gene's range between the two.
fn distance(a: &Dna, b: &Dna) -> f32 {
    GENES
        .iter()
        .map(|gene| (gene.get(a) - gene.get(b)).abs() / (gene.range[1] - gene.range[0]))
        .sum::<f32>()
        / GENES.len() as f32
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
    let (clean, read) =
        ("height = 3\nsag = 0.5\n", |bytes: &[u8]| Dna::parse(Path::new("a"), bytes).unwrap().0);
    let utf16 = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_be_bytes).collect();
    for saved in [clean.replace('\n', "\r").into_bytes(), format!("\u{feff}{clean}").into(), utf16]
    {
        assert_eq!(read(&saved), read(clean.as_bytes()));
    }
}

#[test]
fn each_fault_names_its_line_and_what_is_allowed() {
    let faults = [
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
    for (line, words) in faults {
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
    assert_eq!(Dna::read(&path("a.toml")).unwrap_err().line, Some(2));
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
    for (name, seed) in Dna::species_names().flat_map(|name| (0..20).map(move |seed| (name, seed)))
    {
        let (own, one) = (species(name), species(name).varied(seed));
        assert!(one == own.varied(seed) && one != own.varied(seed + 1) && one != own);
        assert_eq!(
            Dna::species_names().min_by_key(|other| distance(&one, &species(other)).to_bits()),
            Some(name)
        );
        assert_eq!((one.thorns > 0.0, one.iterations), (own.thorns > 0.0, own.iterations));
    }
}

#[test]
fn children_take_after_both_parents_and_sometimes_neither() {
    let (oak, palm) = (species("oak"), species("palm"));
    let children: Vec<Dna> = (0..200).map(|seed| oak.bred_with(&palm, seed)).collect();
    let count = |test: &dyn Fn(&Dna) -> bool| children.iter().filter(|child| test(child)).count();
    assert!((70..130).contains(&count(&|child| distance(child, &oak) < distance(child, &palm))));
    assert!(
        count(&|child| child.iterations == 3.0 && child.spray_size > 0.3) > 3,
        "an oak's form with a palm's leaves"
    );
    assert!((2..30).contains(&count(&|child| child.thorns > 0.0)), "mutation");
    // From red by way of purple, and not by way of green.
    let (mut red, mut pink) = (oak.clone(), oak.clone());
    (red.petal_color, pink.petal_color) = (10.0, 330.0);
    assert!((0..200).all(|seed| !(90.0..250.0).contains(&red.bred_with(&pink, seed).petal_color)));
}
