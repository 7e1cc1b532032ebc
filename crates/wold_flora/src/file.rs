//! DNA as a TOML file.

use std::fmt::Write;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use toml_edit::{DocumentMut, Item, Value};
use wold_core::{Error, ErrorKind, IoContext, Result, TextFile, closest_word, replace_file};

use crate::{Dna, GENES, Gene, Grammar, Scale};

/// The version of the file format.
const FORMAT: i64 = 1;

impl Dna {
    /// Reads a DNA file, and the grammar that it names.
    pub fn read(file: &Path) -> Result<Self> {
        Self::from_source(&TextFile::read(file)?)
    }

    /// Parses a DNA file that is already in memory, and reads the grammar that it names from disk.
    pub fn from_source(source: &TextFile) -> Result<Self> {
        let (mut dna, grammar_path) = Self::from_text(source)?;
        if let Some(name) = grammar_path {
            let path = source.file.with_file_name("").join(&name);
            if !path.is_file() {
                let cause = format!("there is no grammar at `{name}`");
                let help = "give its path from this file's folder";
                return Err(
                    key_error(source, "grammar", cause, help).with_kind(ErrorKind::NotFound)
                );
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

    /// Writes a DNA file atomically. A file that is already there keeps its comments and order.
    pub fn write(&self, file: &Path) -> Result<()> {
        let folder = file.with_file_name("");
        fs::create_dir_all(&folder).in_file(&folder)?;
        let text = self.text_for(file, TextFile::read(file).ok())?;
        replace_file(file, text.as_bytes())
    }

    /// Whether a file holds the genes and the grammar that [`Self::write`] would put there.
    pub fn is_in_file(&self, file: &Path) -> bool {
        Self::read(file).is_ok_and(|stored| stored == self.clamped())
    }

    /// The text that [`Self::write`] would put in `file`, whose present text is `earlier`.
    ///
    /// If the grammar has no file that the text can name, this writes one beside `file`.
    pub fn text_for(&self, file: &Path, earlier: Option<TextFile>) -> Result<String> {
        let dna = self.clamped();
        let grammar_path = match &self.grammar {
            Some(grammar) => Some(grammar_path_from(file, grammar)?),
            None => None,
        };
        match earlier {
            Some(source) if Self::from_text(&source).is_ok() => {
                source.edited(|document| dna.update_document(document, grammar_path.as_deref()))
            }
            _ => Ok(dna.to_toml(grammar_path.as_deref())),
        }
    }

    /// Puts every gene into an existing file's document.
    fn update_document(&self, document: &mut DocumentMut, grammar_path: Option<&str>) {
        set_keeping_comments(document, "format", FORMAT.into());
        for gene in GENES {
            set_keeping_comments(document, gene.name, gene.toml_value(self));
        }
        match grammar_path {
            Some(path) => set_keeping_comments(document, "grammar", path.into()),
            None => document.retain(|key, _| key != "grammar"),
        }
    }

    /// The text of a new file, with each gene's range and description as a comment.
    fn to_toml(&self, grammar_path: Option<&str>) -> String {
        let mut text = format!("format = {FORMAT}\n");
        if let Some(path) = grammar_path {
            writeln!(text, "grammar = {}", Value::from(path)).ok();
        }
        for group in GENES.chunk_by(|a, b| a.group == b.group) {
            writeln!(text, "\n# {}", group[0].group).ok();
            for gene in group {
                let [low, high] = gene.range;
                let setting = format!("{} = {}", gene.name, gene.toml_value(self));
                writeln!(text, "{setting:<26} # {low} to {high}. {}", gene.description).ok();
            }
        }
        text
    }

    /// The genes in a file, and the path of the grammar that it names.
    fn from_text(source: &TextFile) -> Result<(Self, Option<String>)> {
        let table = source.table(FORMAT)?;
        if table.is_empty() {
            let help = "start one with `wold plant new oak -o FILE`";
            return Err(Error::new(&source.file, "the file has no genes", help));
        }

        let mut dna = Self::default();
        let mut grammar_path = None;
        for (key, value) in &table {
            match key.as_str() {
                "format" => {
                    if value.as_integer() != Some(FORMAT) {
                        let cause = format!("{value} is not a format version");
                        return Err(key_error(source, key, cause, "write `format = 1`"));
                    }
                }
                "grammar" => {
                    let Some(path) = value.as_str() else {
                        let cause = format!("`grammar` is {value}");
                        return Err(key_error(source, key, cause, "write a path in quotes"));
                    };
                    grammar_path = Some(path.replace('\\', "/"));
                }
                _ => {
                    let gene = find_gene(source, key)?;
                    let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
                    let number = number.unwrap_or(f64::NAN) as f32;
                    // Setting clamps and rounds, so a value that is not allowed reads back differently.
                    gene.set(&mut dna, number);
                    if gene.get(&dna) != number {
                        let cause = format!("`{key}` cannot be {value}");
                        return Err(key_error(source, key, cause, &gene.range_help()));
                    }
                }
            }
        }
        Ok((dna, grammar_path))
    }
}

impl Gene {
    /// The gene's value in `dna`, as a file has it.
    fn toml_value(&self, dna: &Dna) -> Value {
        // Going by way of text gives the fewest digits that read back as the same `f32`.
        let value = self.get(dna);
        value.to_string().parse().unwrap_or_else(|_| f64::from(value).into())
    }

    /// The help for a value that the gene cannot have.
    fn range_help(&self) -> String {
        let [low, high] = self.range;
        let kind = if self.scale == Scale::Whole { "whole number" } else { "number" };
        format!("write a {kind} from {low} to {high}")
    }
}

/// An error on the line of `key`.
fn key_error(source: &TextFile, key: &str, cause: String, help: &str) -> Error {
    source.at_keys(key, Error::new(&source.file, cause, help))
}

/// The gene that `key` names, or an error that suggests one.
fn find_gene(source: &TextFile, key: &str) -> Result<&'static Gene> {
    if let Some(gene) = GENES.iter().find(|gene| gene.name == key) {
        return Ok(gene);
    }
    let names: Vec<&str> = GENES.iter().map(|gene| gene.name).collect();
    let help = match closest_word(key, names.iter().copied()) {
        Some(word) => format!("did you mean `{word}`? `wold plant genes` lists them all"),
        None => format!("use one of: {}", names.join(", ")),
    };
    Err(key_error(source, key, format!("unknown gene `{key}`"), &help))
}

/// Sets a key, and keeps the spacing and the comment around its old value.
fn set_keeping_comments(document: &mut DocumentMut, key: &str, mut value: Value) {
    if let Some(old) = document.get(key).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    document[key] = value.into();
}

/// The path from a DNA file's folder to its grammar.
///
/// A grammar whose file is gone, or is on another drive, gets a copy beside the DNA.
fn grammar_path_from(dna_file: &Path, grammar: &Grammar) -> Result<String> {
    let folder = dna_file.with_file_name("").join(".");
    let folder = fs::canonicalize(&folder).in_file(&folder)?;
    let is_on_same_drive = |file: &Path| file.components().next() == folder.components().next();
    let grammar_file = match fs::canonicalize(grammar.file()) {
        Ok(file) if is_on_same_drive(&file) => file,
        _ => save_grammar_copy(grammar, &folder)?,
    };
    Ok(relative_path(&folder, &grammar_file))
}

/// Writes a grammar into `folder`, under the first numbered name that holds no other file.
fn save_grammar_copy(grammar: &Grammar, folder: &Path) -> Result<PathBuf> {
    let holds_grammar =
        |file: &Path| TextFile::read(file).is_ok_and(|source| source.text == grammar.text());
    let stem = grammar.file().file_stem().unwrap_or_default().to_string_lossy();
    let mut file = folder.join(format!("{stem}.lsys"));
    let mut number = 1;
    while file.exists() && !holds_grammar(&file) {
        number += 1;
        file = folder.join(format!("{stem}-{number}.lsys"));
    }
    replace_file(&file, grammar.text().as_bytes())?;
    Ok(file)
}

/// The path from `folder` to `file`, with forward slashes. Both are canonical.
fn relative_path(folder: &Path, file: &Path) -> String {
    let shared = file.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    let down = file.components().skip(shared);
    let steps: Vec<_> = up.chain(down).map(|step| step.as_os_str().to_string_lossy()).collect();
    steps.join("/")
}
