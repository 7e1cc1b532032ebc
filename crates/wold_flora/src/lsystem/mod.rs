//! L-systems: bracketed, stochastic, parametric and context-sensitive, and the turtle that draws them.
//!
//! [`parse`] compiles a text into a [`Grammar`], [`derive`](mod@derive) rewrites its axiom into a
//! [`Word`], and [`turtle`] turns that into a [`Drawing`].
//!
//! Every symbol has a key that is hashed from its parent's, and all random numbers come from keys. So
//! changing one branch leaves the others as they were, and the order of rewriting does not matter.

mod context;
mod derive;
mod drawing;
mod expression;
mod parse;
mod program;
mod turtle;

use std::fmt::{self, Display, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use glam::Vec3A;
use wold_core::{Error, Result, TextFile};

pub use self::drawing::Drawing;
pub(crate) use self::drawing::{Axis, Organ};
use self::program::{Op, Register};
use crate::{Dna, Space};

/// An index that names nothing.
pub(crate) const NONE: u32 = u32::MAX;
/// The code of `[` in every alphabet.
const OPEN: u8 = 0;
/// The code of `]` in every alphabet.
const CLOSE: u8 = 1;

/// A parsed L-system. `docs/l-systems.md` has the notation.
#[derive(Clone, Debug, Default)]
pub struct Grammar {
    file: PathBuf,
    text: String,
    /// Every symbol that the grammar uses. A symbol's code is its index here.
    alphabet: Vec<Letter>,
    /// The registers before any operation has run. The grammar's literal numbers are among them.
    registers: Vec<f64>,
    /// The operations that depend on genes alone, and run once.
    setup_ops: Vec<Op>,
    /// The operations of all rules, which name ranges of these.
    ops: Vec<Op>,
    axiom: Successor,
    /// For each symbol's code, the rules that may replace it, in the text's order.
    rules: Vec<Vec<Rule>>,
    /// The characters that context matching passes over.
    ignored: Vec<char>,
    angle: Option<Setting>,
    steps: Option<Setting>,
    tropism: Option<Setting>,
    /// The steps that [`Self::with_steps`] asked for.
    steps_override: Option<u32>,
}

/// A symbol of the alphabet. `A(x)` and `A(x,y)` are different letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Letter {
    character: char,
    /// How many parameters it has.
    arity: usize,
}

/// A line such as `angle: 25`, and the registers that will hold its values.
#[derive(Clone, Debug)]
struct Setting {
    line: usize,
    values: Vec<Register>,
}

/// A production: `left < symbol > right : condition -> successor : weight`.
#[derive(Clone, Debug, Default)]
struct Rule {
    /// The left context, nearest first.
    left: Vec<Pattern>,
    /// The right context, nearest first.
    right: Vec<Pattern>,
    /// The operations that work out the condition and the weight.
    guard_ops: Range<usize>,
    condition: Option<Register>,
    weight: Option<Register>,
    successor: Successor,
}

/// A symbol that a rule matches.
#[derive(Clone, Copy, Debug)]
struct Pattern {
    /// The symbol's code.
    symbol: u8,
    /// The first of the registers that take its parameters.
    first_register: Register,
}

/// What a rule puts in its symbol's place, or the axiom.
#[derive(Clone, Debug, Default)]
struct Successor {
    /// Its line in the text, from 1. It is 0 for an axiom that has not been set.
    line: usize,
    /// The operations that work out its parameters.
    ops: Range<usize>,
    /// The codes of its symbols.
    symbols: Vec<u8>,
    /// The registers that hold the parameters of all its symbols, in order.
    parameters: Vec<Register>,
}

/// The string of symbols that a grammar derives. It prints without spaces.
#[derive(Clone, Debug)]
pub struct Word<'a> {
    grammar: &'a Grammar,
    symbols: SymbolString,
    seed: u32,
    space: Space,
    /// Degrees, for a turn with no parameter.
    angle: f32,
    tropism_direction: Vec3A,
    tropism_strength: f32,
}

/// A sequence of symbols, as a struct of arrays.
#[derive(Clone, Debug, Default)]
struct SymbolString {
    /// Each symbol's index in the alphabet.
    codes: Vec<u8>,
    /// The parameters of all the symbols, in order.
    parameters: Vec<f64>,
    /// Each symbol's random key. It is empty for a D0L-system, which leaves nothing to chance.
    keys: Vec<u32>,
}

impl SymbolString {
    fn with_capacity(capacity: usize) -> Self {
        Self {
            codes: Vec::with_capacity(capacity),
            parameters: Vec::with_capacity(capacity),
            keys: Vec::with_capacity(capacity),
        }
    }

    #[inline]
    fn push(&mut self, code: u8, parameters: &[f64], key: u32) {
        self.codes.push(code);
        self.keys.push(key);
        // There are few, so pushing each is faster than a copy of unknown length.
        for &value in parameters {
            self.parameters.push(value);
        }
    }
}

impl Grammar {
    /// A word with more symbols than this is refused.
    pub const MAX_SYMBOLS: usize = 5_000_000;
    /// A derivation with more steps than this is refused.
    pub const MAX_STEPS: u32 = 1000;

    /// Reads a grammar's file.
    pub fn read(file: &Path) -> Result<Self> {
        parse::parse_grammar(TextFile::read(file)?)
    }

    /// Reads a grammar's text. `file` is what errors call it.
    pub fn parse(file: &Path, text: impl AsRef<[u8]>) -> Result<Self> {
        parse::parse_grammar(TextFile::decode(file, text.as_ref())?)
    }

    /// Makes the grammar take so many steps, whatever its text says.
    #[must_use]
    pub fn with_steps(self, steps: u32) -> Self {
        Self { steps_override: Some(steps), ..self }
    }

    /// Rewrites the axiom. Any genes that the grammar names have their defaults.
    pub fn derive(&self, seed: u32, space: Space) -> Result<Word<'_>> {
        self.derive_for(&Dna::default(), seed, space)
    }

    /// The path that the grammar was read from, or the name that [`Self::parse`] was given.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// The text that the grammar was parsed from.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn draws_nothing_error(&self) -> Error {
        self.error_at(
            self.axiom.line,
            "the grammar draws nothing",
            "have it step with `F`, or give it more steps",
        )
    }

    /// How many parameters the symbol with this code has.
    fn arity(&self, code: u8) -> usize {
        self.alphabet[usize::from(code)].arity
    }

    fn error_at(&self, line: usize, cause: impl Display, help: impl Display) -> Error {
        Error::new(&self.file, cause, help).at_line(line)
    }
}

impl PartialEq for Grammar {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.steps_override == other.steps_override
    }
}

impl Word<'_> {
    /// How many symbols the word has.
    pub fn len(&self) -> usize {
        self.symbols.codes.len()
    }

    /// Whether the word has no symbols.
    pub fn is_empty(&self) -> bool {
        self.symbols.codes.is_empty()
    }

    /// Each symbol, with its parameters.
    pub fn symbols(&self) -> impl Iterator<Item = (char, &[f64])> {
        let mut remaining = self.symbols.parameters.as_slice();
        self.symbols.codes.iter().map(move |&code| {
            let Letter { character, arity } = self.grammar.alphabet[usize::from(code)];
            let (parameters, rest) = remaining.split_at(arity);
            remaining = rest;
            (character, parameters)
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
                let separator = if index == 0 { '(' } else { ',' };
                // Adding 0 turns −0 into 0.
                write!(f, "{separator}{}", rounded + 0.0)?;
            }
            if !parameters.is_empty() {
                f.write_char(')')?;
            }
        }
        Ok(())
    }
}
