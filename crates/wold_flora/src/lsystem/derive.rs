//! Rewrites an axiom into a word.

use std::ops::Range;

use wold_core::{Error, Result};

use super::context::Neighbours;
use super::program::{FIRST_GENE, FLAT, run};
use super::{Grammar, Rule, Setting, Successor, Symbols, Word};
use crate::math::{descend, lot};
use crate::{Dna, GENES, Space};

const DEFAULT_ANGLE: f64 = 25.0;
const DEFAULT_STEPS: f64 = 4.0;
/// Symbols written, rules tried and operations run. It stops grammars that churn without growing.
const MAX_WORK: usize = 100_000_000;

struct Machine<'a> {
    grammar: &'a Grammar,
    registers: Vec<f64>,
    steps: u32,
    work: usize,
}

/// What is left of a successor that is being followed.
struct Frame<'a> {
    symbols: &'a [u8],
    /// Where their parameters are held.
    parameters: Range<usize>,
    key: u32,
    steps: u32,
}

impl Grammar {
    pub(crate) fn derive_for(&self, dna: &Dna, seed: u32, space: Space) -> Result<Word<'_>> {
        let mut registers = self.registers.clone();
        for (register, gene) in registers[FIRST_GENE..].iter_mut().zip(GENES) {
            *register = f64::from(gene.get(dna));
        }
        registers[FLAT] = f64::from(space == Space::Flat);
        run(&self.setup, &mut registers, descend(seed, 0));
        let [angle] = self.setting(self.angle.as_ref(), &registers, [DEFAULT_ANGLE])?;
        let tropism = self.setting(self.tropism.as_ref(), &registers, [0.0, -1.0, 0.0, 0.0])?;
        let [own_steps] = self.setting(self.steps.as_ref(), &registers, [DEFAULT_STEPS])?;
        let wanted = self.chosen_steps.map_or(own_steps, f64::from);
        if !(0.0..=f64::from(Self::MAX_STEPS)).contains(&wanted) {
            let mut error = Error::new(
                &self.file,
                format!("it cannot take {wanted} steps"),
                format!("the limit is from 0 to {}", Self::MAX_STEPS),
            );
            error.line = self
                .steps
                .as_ref()
                .filter(|_| self.chosen_steps.is_none())
                .map(|setting| setting.line);
            return Err(error);
        }
        let mut machine =
            Machine { grammar: self, registers, steps: wanted.round() as u32, work: 0 };
        let mut axiom = Symbols::default();
        machine.write(&self.axiom, descend(seed, 1), &mut axiom)?;
        let rules = || self.rules.iter().flatten();
        let symbols = if rules().any(|rule| !rule.left.is_empty() || !rule.right.is_empty()) {
            machine.step_by_step(axiom)?
        } else if self.alphabet.iter().all(|&(_, arity)| arity == 0)
            && rules().all(|rule| rule.condition.or(rule.weight).is_none())
        {
            machine.plainly(axiom.codes)?
        } else {
            machine.depth_first(descend(seed, 1))?
        };
        Ok(Word {
            grammar: self,
            symbols,
            seed,
            space,
            angle: angle as f32,
            tropism: tropism.map(|value| value as f32),
        })
    }

    fn setting<const N: usize>(
        &self,
        setting: Option<&Setting>,
        registers: &[f64],
        default: [f64; N],
    ) -> Result<[f64; N]> {
        let Some(Setting { line, values }) = setting else { return Ok(default) };
        let values = std::array::from_fn(|index| registers[usize::from(values[index])]);
        if values.iter().all(|value| value.is_finite()) {
            Ok(values)
        } else {
            Err(self.not_a_number(*line))
        }
    }

    fn not_a_number(&self, line: usize) -> Error {
        self.fault(
            line,
            "a value comes out infinite, or as no number",
            "look for a division by 0, or the root of a negative number",
        )
    }
}

impl<'a> Machine<'a> {
    /// With no parameters, chance or context, each symbol always becomes the same.
    fn plainly(&mut self, mut codes: Vec<u8>) -> Result<Symbols> {
        let all: Vec<u8> = (0..=u8::MAX).collect();
        let successors: Vec<&[u8]> = (self.grammar.rules.iter().zip(all.chunks(1)))
            .map(|(rules, itself)| rules.first().map_or(itself, |rule| &rule.successor.symbols))
            .collect();
        for _ in 0..self.steps {
            let length = codes.iter().map(|&code| successors[usize::from(code)].len()).sum();
            self.work += length;
            self.check(length)?;
            let mut next = Vec::with_capacity(length);
            for code in codes {
                match successors[usize::from(code)] {
                    &[single] => next.push(single),
                    several => next.extend_from_slice(several),
                }
            }
            codes = next;
        }
        Ok(Symbols { codes, ..Symbols::default() })
    }

    /// With no context, each symbol is followed to the last step by itself, so what has stopped
    /// changing is written once.
    fn depth_first(&mut self, key: u32) -> Result<Symbols> {
        let grammar = self.grammar;
        let mut word = Symbols {
            codes: Vec::with_capacity(4096),
            parameters: Vec::with_capacity(4096),
            keys: Vec::with_capacity(4096),
        };
        let (mut open, mut held) = (Vec::new(), Vec::new());
        self.evaluate(&grammar.axiom, key, &mut held)?;
        let mut frame = Frame {
            symbols: &grammar.axiom.symbols,
            parameters: 0..held.len(),
            key,
            steps: self.steps,
        };
        loop {
            while let Some((&code, rest)) = frame.symbols.split_first() {
                let key = descend(frame.key, frame.symbols.len() as u32);
                let parameters = &held[frame.parameters.start..][..grammar.arity(code)];
                frame.parameters.start += parameters.len();
                frame.symbols = rest;
                let rules = &grammar.rules[usize::from(code)];
                let rule = if rules.is_empty() || frame.steps == 0 {
                    None
                } else {
                    self.choose(rules, parameters, key, |_, _| true)?
                };
                if let Some(Rule { successor, .. }) = rule {
                    let first = frame.parameters.end;
                    held.truncate(first);
                    self.work += successor.symbols.len();
                    self.evaluate(successor, key, &mut held)?;
                    self.check(word.codes.len())?;
                    let inner = Frame {
                        symbols: &successor.symbols,
                        parameters: first..held.len(),
                        key,
                        steps: frame.steps - 1,
                    };
                    let outer = std::mem::replace(&mut frame, inner);
                    if !rest.is_empty() {
                        open.push(outer);
                    }
                } else {
                    word.codes.push(code);
                    word.keys.push(key);
                    parameters.iter().for_each(|&value| word.parameters.push(value));
                }
            }
            let Some(outer) = open.pop() else { break };
            frame = outer;
        }
        self.check(word.codes.len()).map(|()| word)
    }

    fn step_by_step(&mut self, mut word: Symbols) -> Result<Symbols> {
        let grammar = self.grammar;
        for _ in 0..self.steps {
            let (neighbours, mut next) = (Neighbours::new(grammar, &word), Symbols::default());
            let mut rest = &word.parameters[..];
            for (index, (&code, &key)) in word.codes.iter().zip(&word.keys).enumerate() {
                let parameters;
                (parameters, rest) = rest.split_at(grammar.arity(code));
                let fits =
                    |rule: &Rule, registers: &mut [f64]| neighbours.matches(index, rule, registers);
                match self.choose(&grammar.rules[usize::from(code)], parameters, key, fits)? {
                    Some(rule) => self.write(&rule.successor, key, &mut next)?,
                    None => {
                        next.codes.push(code);
                        next.keys.push(key);
                        next.parameters.extend(parameters);
                    }
                }
                // Indexing a symbol's neighbours costs about as much as this many operations.
                self.work += 4;
                self.check(next.codes.len())?;
            }
            word = next;
        }
        Ok(word)
    }

    /// The first rule that applies or, if that has a weight, one of all with weights that do.
    /// It leaves the registers ready for that rule's successor.
    #[inline]
    fn choose(
        &mut self,
        rules: &'a [Rule],
        parameters: &[f64],
        key: u32,
        fits: impl Fn(&Rule, &mut [f64]) -> bool,
    ) -> Result<Option<&'a Rule>> {
        let Self { grammar, registers, work, .. } = self;
        registers.iter_mut().zip(parameters).for_each(|(register, value)| *register = *value);
        let mut applies = |rule: &Rule| {
            *work += 1 + rule.test.len();
            fits(rule, registers).then_some(())?;
            run(&grammar.ops[rule.test.clone()], registers, key);
            let value = |register: u16| registers[usize::from(register)];
            rule.condition
                .is_none_or(|condition| value(condition) != 0.0)
                .then(|| rule.weight.map(value))
        };
        let (mut chosen, mut total) = (None, None);
        for (index, rule) in rules.iter().enumerate() {
            match applies(rule) {
                Some(None) if total.is_none() => return Ok(Some(rule)),
                Some(Some(weight)) if !(0.0..f64::INFINITY).contains(&weight) => {
                    return Err(grammar.fault(
                        rule.successor.line,
                        format!("the weight is {weight}"),
                        "make it 0 or more",
                    ));
                }
                // Each takes the place of those before it by its share of the weight so far.
                Some(Some(weight)) => {
                    let sum = *total.insert(total.unwrap_or(0.0) + weight);
                    if f64::from(lot(!key, index as u32)) * sum < weight {
                        chosen = Some(rule);
                    }
                }
                _ => {}
            }
        }
        Ok(chosen.filter(|rule| applies(rule).is_some()))
    }

    #[inline]
    fn evaluate(
        &mut self,
        successor: &Successor,
        key: u32,
        parameters: &mut Vec<f64>,
    ) -> Result<()> {
        run(&self.grammar.ops[successor.ops.clone()], &mut self.registers, key);
        self.work += successor.ops.len() + successor.parameters.len();
        let first = parameters.len();
        parameters.extend(
            successor.parameters.iter().map(|&register| self.registers[usize::from(register)]),
        );
        if parameters[first..].iter().all(|value| value.is_finite()) {
            Ok(())
        } else {
            Err(self.grammar.not_a_number(successor.line))
        }
    }

    fn write(&mut self, successor: &Successor, key: u32, word: &mut Symbols) -> Result<()> {
        self.work += successor.symbols.len();
        word.codes.extend(&successor.symbols);
        word.keys
            .extend((1..=successor.symbols.len() as u32).rev().map(|index| descend(key, index)));
        self.evaluate(successor, key, &mut word.parameters)
    }

    #[inline]
    fn check(&self, length: usize) -> Result<()> {
        if length <= Grammar::MAX_SYMBOLS && self.work <= MAX_WORK {
            Ok(())
        } else {
            Err(self.explosion(length))
        }
    }

    #[cold]
    fn explosion(&self, length: usize) -> Error {
        let (limit, unit) = if length > Grammar::MAX_SYMBOLS {
            (Grammar::MAX_SYMBOLS, "symbols")
        } else {
            (MAX_WORK, "operations")
        };
        let cause =
            format!("in {} steps the grammar passes the limit of {limit} {unit}", self.steps);
        let line =
            self.grammar.steps.as_ref().map_or(self.grammar.axiom.line, |setting| setting.line);
        self.grammar.fault(line, cause, "take fewer steps, or shorten the rules")
    }
}
