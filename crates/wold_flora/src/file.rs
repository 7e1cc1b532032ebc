//! DNA as a TOML file.

use std::fmt::Write;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use toml_edit::{Item, Value};
use wold_core::{Error, IoContext, Result, TextFile, closest_word, replace_file};

use crate::{Dna, GENES, Gene, Grammar, Scale};

const FORMAT: i64 = 1;

impl Dna {
    /// Reads a DNA file, and the grammar that it names.
    pub fn read(file: &Path) -> Result<Self> {
        Self::from_source(&TextFile::read(file)?)
    }

    /// The same as [`Self::read`], for text that is at hand.
    #[doc(hidden)]
    pub fn from_source(source: &TextFile) -> Result<Self> {
        let file = &source.file;
        let (mut dna, grammar) = Self::from_text(source)?;
        if let Some(name) = grammar {
            let path = file.with_file_name("").join(&name);
            if !path.is_file() {
                let error = Error::new(
                    file,
                    format!("there is no grammar at `{name}`"),
                    "give its path from this file's folder",
                );
                return Err(source.at_keys("grammar", error));
            }
            dna.grammar = Some(Arc::new(Grammar::read(&path)?));
        }
        Ok(dna)
    }

    /// Reads a DNA file's text, which errors call `file`. It gives the path of the grammar that
    /// the text names, from the file's folder, for the caller to load into [`Self::grammar`].
    pub fn parse(file: &Path, text: impl AsRef<[u8]>) -> Result<(Self, Option<String>)> {
        Self::from_text(&TextFile::decode(file, text.as_ref())?)
    }

    /// Writes a DNA file whole or not at all. One that is there keeps its comments and order.
    pub fn write(&self, file: &Path) -> Result<()> {
        let folder = file.with_file_name("");
        fs::create_dir_all(&folder).in_file(&folder)?;
        replace_file(file, self.text_for(file, TextFile::read(file).ok())?.as_bytes())
    }

    /// Whether a file holds the genes and the grammar that [`Self::write`] would put there.
    pub fn is_in_file(&self, file: &Path) -> bool {
        Self::read(file).is_ok_and(|stored| stored == self.clamped())
    }

    /// What [`Self::write`] puts in a file that holds `earlier`.
    #[doc(hidden)]
    pub fn text_for(&self, file: &Path, earlier: Option<TextFile>) -> Result<String> {
        let dna = self.clamped();
        let grammar =
            self.grammar.as_ref().map(|grammar| name_grammar(grammar, file)).transpose()?;
        Ok(match earlier.filter(|source| Self::from_text(source).is_ok()) {
            None => dna.to_toml(grammar.as_deref()),
            Some(source) => source.edited(|document| {
                let genes = GENES.iter().map(|gene| (gene.name, gene.value(&dna)));
                document.retain(|key, _| key != "grammar" || grammar.is_some());
                for (key, mut value) in [("format", FORMAT.into())]
                    .into_iter()
                    .chain(genes)
                    .chain(grammar.map(|name| ("grammar", name.into())))
                {
                    if let Some(old) = document.get(key).and_then(Item::as_value) {
                        *value.decor_mut() = old.decor().clone();
                    }
                    document[key] = value.into();
                }
            })?,
        })
    }

    fn to_toml(&self, grammar: Option<&str>) -> String {
        let mut text = format!("format = {FORMAT}\n");
        if let Some(name) = grammar {
            writeln!(text, "grammar = {}", Value::from(name)).ok();
        }
        for group in GENES.chunk_by(|a, b| a.group == b.group) {
            writeln!(text, "\n# {}", group[0].group).ok();
            for gene in group {
                let ([low, high], setting) =
                    (gene.range, format!("{} = {}", gene.name, gene.value(self)));
                writeln!(text, "{setting:<26} # {low} to {high}. {}", gene.description).ok();
            }
        }
        text
    }

    fn from_text(source: &TextFile) -> Result<(Self, Option<String>)> {
        let table = source.table(FORMAT)?;
        let (mut dna, mut grammar) = (Self::default(), None);
        let fault = |key: &str, cause: String, help: &str| {
            source.at_keys(key, Error::new(&source.file, cause, help))
        };
        if table.is_empty() {
            return Err(Error::new(
                &source.file,
                "the file has no genes",
                "start one with `wold plant new oak -o FILE`",
            ));
        }
        for (key, value) in &table {
            match key.as_str() {
                "format" if value.as_integer() == Some(FORMAT) => {}
                "format" => {
                    return Err(fault(
                        key,
                        format!("{value} is not a format version"),
                        "write `format = 1`",
                    ));
                }
                "grammar" => {
                    let name = value.as_str().ok_or_else(|| {
                        fault(key, format!("`grammar` is {value}"), "write a path in quotes")
                    })?;
                    grammar = Some(name.replace('\\', "/"));
                }
                _ => {
                    let Some(gene) = GENES.iter().find(|gene| gene.name == key) else {
                        let names: Vec<&str> = GENES.iter().map(|gene| gene.name).collect();
                        let help = closest_word(key, names.iter().copied()).map_or_else(
                            || format!("use one of: {}", names.join(", ")),
                            |word| {
                                format!("did you mean `{word}`? `wold plant genes` lists them all")
                            },
                        );
                        return Err(fault(key, format!("unknown gene `{key}`"), &help));
                    };
                    let number = value
                        .as_float()
                        .or(value.as_integer().map(|whole| whole as f64))
                        .unwrap_or(f64::NAN) as f32;
                    gene.set(&mut dna, number);
                    if gene.get(&dna) != number {
                        let ([low, high], kind) = (
                            gene.range,
                            if gene.scale == Scale::Whole { "whole number" } else { "number" },
                        );
                        return Err(fault(
                            key,
                            format!("`{key}` cannot be {value}"),
                            &format!("write a {kind} from {low} to {high}"),
                        ));
                    }
                }
            }
        }
        Ok((dna, grammar))
    }
}

impl Gene {
    fn value(&self, dna: &Dna) -> Value {
        // By way of text, which has the fewest digits that give the same `f32`.
        self.get(dna).to_string().parse().unwrap_or_else(|_| f64::from(self.get(dna)).into())
    }
}

/// The path from a DNA file's folder to its grammar. One with no file gets a copy beside the DNA.
fn name_grammar(grammar: &Grammar, dna_file: &Path) -> Result<String> {
    let holds_it =
        |file: &Path| TextFile::read(file).is_ok_and(|source| source.text == grammar.text());
    let folder = dna_file.with_file_name("").join(".");
    let folder = fs::canonicalize(&folder).in_file(&folder)?;
    let on_this_drive = |file: &PathBuf| file.components().next() == folder.components().next();
    let file = match fs::canonicalize(grammar.file()).ok().filter(on_this_drive) {
        Some(file) => file,
        None => {
            let stem = grammar.file().file_stem().unwrap_or_default().to_string_lossy();
            let mut names = (1..).map(|n| {
                folder.join(if n == 1 {
                    format!("{stem}.lsys")
                } else {
                    format!("{stem}-{n}.lsys")
                })
            });
            let file = names.find(|file| !file.exists() || holds_it(file)).unwrap_or_default();
            replace_file(&file, grammar.text().as_bytes())?;
            file
        }
    };
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let steps = folder
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(file.components().skip(shared));
    Ok(steps.map(|step| step.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/"))
}
