//! L-systems: bracketed, stochastic, parametric and context-sensitive, and the turtle that draws them.
//!
//! Every symbol has a key that descends from its parent's, and all chance is drawn from keys. So
//! changing one branch leaves the others as they were, and the order of rewriting does not matter.

mod context;
mod derive;
mod expression;
mod parse;
mod program;
mod turtle;

use std::fmt::{self, Display, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use wold_core::{Error, Result, TextFile};

use self::program::{Op, Register};
pub use self::turtle::Drawing;
pub(crate) use self::turtle::{NONE, Organ};
use crate::{Dna, Space};

/// A parsed L-system. `docs/l-systems.md` has the notation.
#[derive(Clone, Debug, Default)]
pub struct Grammar {
    file: PathBuf,
    text: String,
    /// Each character, with how many parameters it has. A symbol is an index into these.
    alphabet: Vec<(char, usize)>,
    /// As they stand before any operation has run.
    registers: Vec<f64>,
    /// Works out all that depends on genes alone.
    setup: Vec<Op>,
    ops: Vec<Op>,
    axiom: Successor,
    /// For each symbol, in order.
    rules: Vec<Vec<Rule>>,
    ignored: Vec<char>,
    angle: Option<Setting>,
    steps: Option<Setting>,
    tropism: Option<Setting>,
    chosen_steps: Option<u32>,
}

#[derive(Clone, Debug)]
struct Setting {
    line: usize,
    values: Vec<Register>,
}

#[derive(Clone, Debug, Default)]
struct Rule {
    /// Nearest first, as is `right`.
    left: Vec<Pattern>,
    right: Vec<Pattern>,
    /// Works out the condition and the weight.
    test: Range<usize>,
    condition: Option<Register>,
    weight: Option<Register>,
    successor: Successor,
}

/// A symbol in a context, and the first of the registers that take its parameters.
#[derive(Clone, Copy, Debug)]
struct Pattern {
    symbol: u8,
    first: Register,
}

#[derive(Clone, Debug, Default)]
struct Successor {
    line: usize,
    ops: Range<usize>,
    symbols: Vec<u8>,
    /// Those of all the symbols, in order.
    parameters: Vec<Register>,
}

/// What a grammar derives. It prints without spaces.
#[derive(Clone, Debug)]
pub struct Word<'a> {
    grammar: &'a Grammar,
    symbols: Symbols,
    seed: u32,
    space: Space,
    angle: f32,
    tropism: [f32; 4],
}

#[derive(Clone, Debug, Default)]
struct Symbols {
    codes: Vec<u8>,
    parameters: Vec<f64>,
    /// Empty for a plain grammar, which leaves nothing to chance.
    keys: Vec<u32>,
}

const OPEN: u8 = 0;
const CLOSE: u8 = 1;

impl Grammar {
    /// A longer word is refused.
    pub const MAX_SYMBOLS: usize = 5_000_000;
    /// More steps are refused.
    pub const MAX_STEPS: u32 = 1000;

    /// Reads a grammar's file.
    pub fn read(file: &Path) -> Result<Self> {
        parse::grammar(TextFile::read(file)?)
    }

    /// Reads a grammar's text. `file` is what errors call it.
    pub fn parse(file: &Path, text: impl AsRef<[u8]>) -> Result<Self> {
        parse::grammar(TextFile::decode(file, text.as_ref())?)
    }

    /// The same, taking so many steps whatever its text says.
    #[must_use]
    pub fn with_steps(self, steps: u32) -> Self {
        Self { chosen_steps: Some(steps), ..self }
    }

    /// Rewrites the axiom. Any genes that the grammar names have their defaults.
    pub fn derive(&self, seed: u32, space: Space) -> Result<Word<'_>> {
        self.derive_for(&Dna::default(), seed, space)
    }

    #[doc(hidden)]
    pub fn file(&self) -> &Path {
        &self.file
    }

    #[doc(hidden)]
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn draws_nothing(&self) -> Error {
        self.fault(
            self.axiom.line,
            "the grammar draws nothing",
            "have it step with `F`, or give it more steps",
        )
    }

    fn arity(&self, symbol: u8) -> usize {
        self.alphabet[usize::from(symbol)].1
    }

    fn fault(&self, line: usize, cause: impl Display, help: impl Display) -> Error {
        Error::new(&self.file, cause, help).at_line(line)
    }
}

impl PartialEq for Grammar {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.chosen_steps == other.chosen_steps
    }
}

impl Word<'_> {
    /// How many symbols it has.
    pub fn len(&self) -> usize {
        self.symbols.codes.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.symbols.codes.is_empty()
    }

    /// Each symbol, with its parameters.
    pub fn symbols(&self) -> impl Iterator<Item = (char, &[f64])> {
        let mut rest = &self.symbols.parameters[..];
        self.symbols.codes.iter().map(move |&code| {
            let (character, arity) = self.grammar.alphabet[usize::from(code)];
            let own;
            (own, rest) = rest.split_at(arity);
            (character, own)
        })
    }
}

impl Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (character, parameters) in self.symbols() {
            f.write_char(character)?;
            for (index, value) in parameters.iter().enumerate() {
                // Twelve digits hide the rounding in sums like 0.1 + 0.2.
                let rounded: f64 = format!("{value:.11e}").parse().unwrap_or(*value);
                write!(f, "{}{}", if index == 0 { '(' } else { ',' }, rounded + 0.0)?;
            }
            if !parameters.is_empty() {
                f.write_char(')')?;
            }
        }
        Ok(())
    }
}
