//! Rewrites an axiom into a word.
//!
//! There are three ways, which give the same word. A grammar takes the fastest that its rules allow.

use std::ops::Range;

use glam::Vec3A;
use wold_core::{Error, Result};

use super::context::ContextIndex;
use super::program::{FIRST_GENE, FLAT, run};
use super::{Grammar, Rule, Setting, Successor, SymbolString, Word};
use crate::random::{child_key, random_unit};
use crate::{Dna, GENES, Space};

const DEFAULT_ANGLE: f64 = 25.0;
const DEFAULT_STEPS: f64 = 4.0;
/// Straight down, with no strength.
const DEFAULT_TROPISM: [f64; 4] = [0.0, -1.0, 0.0, 0.0];
/// The most symbols written, rules tried and operations run. It stops grammars that churn without growing.
const MAX_WORK: usize = 100_000_000;
/// Indexing one symbol's neighbours costs about as much as this many operations.
const CONTEXT_WORK: usize = 4;

/// The state of one derivation.
struct Rewriter<'a> {
    grammar: &'a Grammar,
    registers: Vec<f64>,
    steps: u32,
    /// The work done so far, against [`MAX_WORK`].
    work: usize,
}

/// What is left to expand of one successor, in a depth-first derivation.
struct Expansion<'a> {
    symbols: &'a [u8],
    /// Where those symbols' parameters are on the parameter stack.
    parameters: Range<usize>,
    /// The random key of the symbol that the successor replaces.
    key: u32,
    steps_left: u32,
}

/// Whether a rule applies to a symbol.
enum RuleMatch {
    No,
    Unweighted,
    Weighted(f64),
}

impl Grammar {
    /// Rewrites the axiom, with the genes of `dna`.
    pub(crate) fn derive_for(&self, dna: &Dna, seed: u32, space: Space) -> Result<Word<'_>> {
        let registers = self.initial_registers(dna, seed, space);
        let [angle] = self.read_setting(self.angle.as_ref(), &registers, [DEFAULT_ANGLE])?;
        let tropism = self.read_setting(self.tropism.as_ref(), &registers, DEFAULT_TROPISM)?;
        let [x, y, z, tropism_strength] = tropism.map(|value| value as f32);
        let steps = self.step_count(&registers)?;

        let mut rewriter = Rewriter { grammar: self, registers, steps, work: 0 };
        let axiom_key = child_key(seed, 1);
        let mut axiom = SymbolString::default();
        rewriter.append(&self.axiom, axiom_key, &mut axiom)?;
        let symbols = if self.is_context_sensitive() {
            rewriter.derive_breadth_first(axiom)?
        } else if self.is_d0l() {
            rewriter.derive_by_table(axiom.codes)?
        } else {
            rewriter.derive_depth_first(axiom_key)?
        };
        Ok(Word {
            grammar: self,
            symbols,
            seed,
            space,
            angle: angle as f32,
            tropism_direction: Vec3A::new(x, y, z),
            tropism_strength,
        })
    }

    /// The registers with the genes loaded, and all that depends on genes alone worked out.
    fn initial_registers(&self, dna: &Dna, seed: u32, space: Space) -> Vec<f64> {
        let mut registers = self.registers.clone();
        for (register, gene) in registers[FIRST_GENE..].iter_mut().zip(GENES) {
            *register = f64::from(gene.get(dna));
        }
        registers[FLAT] = f64::from(space == Space::Flat);
        run(&self.setup_ops, &mut registers, child_key(seed, 0));
        registers
    }

    /// How many steps to take: the caller's choice, or else the grammar's own.
    fn step_count(&self, registers: &[f64]) -> Result<u32> {
        let [own_steps] = self.read_setting(self.steps.as_ref(), registers, [DEFAULT_STEPS])?;
        let steps = self.steps_override.map_or(own_steps, f64::from);
        if (0.0..=f64::from(Self::MAX_STEPS)).contains(&steps) {
            return Ok(steps.round() as u32);
        }
        let cause = format!("it cannot take {steps} steps");
        let help = format!("the limit is from 0 to {}", Self::MAX_STEPS);
        Err(match (&self.steps, self.steps_override) {
            (Some(setting), None) => self.error_at(setting.line, cause, help),
            _ => Error::new(&self.file, cause, help),
        })
    }

    /// The values of a setting, or `default` if the grammar leaves it out.
    fn read_setting<const N: usize>(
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
            Err(self.not_finite_error(*line))
        }
    }

    fn is_context_sensitive(&self) -> bool {
        self.rules.iter().flatten().any(|rule| !rule.left.is_empty() || !rule.right.is_empty())
    }

    /// Whether a context-free grammar is a D0L-system: it has no parameters, conditions or weights.
    fn is_d0l(&self) -> bool {
        let is_unconditional = |rule: &Rule| rule.condition.is_none() && rule.weight.is_none();
        self.alphabet.iter().all(|letter| letter.arity == 0)
            && self.rules.iter().flatten().all(is_unconditional)
    }

    fn not_finite_error(&self, line: usize) -> Error {
        self.error_at(
            line,
            "a value comes out infinite, or as no number",
            "look for a division by 0, or the root of a negative number",
        )
    }
}

impl<'a> Rewriter<'a> {
    /// Derives a D0L-system, where each symbol always becomes the same, by looking successors up in a table.
    fn derive_by_table(&mut self, mut codes: Vec<u8>) -> Result<SymbolString> {
        let every_code: Vec<u8> = (0..=u8::MAX).collect();
        let mut successors: Vec<&[u8]> = Vec::with_capacity(self.grammar.rules.len());
        for (rules, itself) in self.grammar.rules.iter().zip(every_code.chunks(1)) {
            successors.push(rules.first().map_or(itself, |rule| &rule.successor.symbols));
        }

        for _ in 0..self.steps {
            let length = codes.iter().map(|&code| successors[usize::from(code)].len()).sum();
            self.work += length;
            self.check_limits(length)?;
            let mut next = Vec::with_capacity(length);
            for code in codes {
                // Most symbols become one, and a push is much faster than a copy of unknown length.
                match successors[usize::from(code)] {
                    &[single] => next.push(single),
                    several => next.extend_from_slice(several),
                }
            }
            codes = next;
        }
        Ok(SymbolString { codes, ..SymbolString::default() })
    }

    /// Derives a context-free grammar by following each symbol to the last step, so that what has
    /// stopped changing is written once.
    fn derive_depth_first(&mut self, axiom_key: u32) -> Result<SymbolString> {
        let grammar = self.grammar;
        let mut word = SymbolString::with_capacity(4096);
        let mut suspended = Vec::new();
        let mut parameter_stack = Vec::new();
        self.evaluate_parameters(&grammar.axiom, axiom_key, &mut parameter_stack)?;
        let mut current = Expansion {
            symbols: &grammar.axiom.symbols,
            parameters: 0..parameter_stack.len(),
            key: axiom_key,
            steps_left: self.steps,
        };
        loop {
            while let Some((&code, rest)) = current.symbols.split_first() {
                // Take the next symbol and its parameters.
                let key = child_key(current.key, current.symbols.len() as u32);
                let parameters =
                    &parameter_stack[current.parameters.start..][..grammar.arity(code)];
                current.parameters.start += parameters.len();
                current.symbols = rest;

                // A symbol that no rule rewrites is final.
                let rules = &grammar.rules[usize::from(code)];
                let rule = if rules.is_empty() || current.steps_left == 0 {
                    None
                } else {
                    self.choose_rule(rules, parameters, key, |_, _| true)?
                };
                let Some(Rule { successor, .. }) = rule else {
                    word.push(code, parameters, key);
                    continue;
                };

                // Descend into the successor, whose parameters take the place of finished expansions'.
                let first_parameter = current.parameters.end;
                parameter_stack.truncate(first_parameter);
                self.work += successor.symbols.len();
                self.evaluate_parameters(successor, key, &mut parameter_stack)?;
                self.check_limits(word.codes.len())?;
                let inner = Expansion {
                    symbols: &successor.symbols,
                    parameters: first_parameter..parameter_stack.len(),
                    key,
                    steps_left: current.steps_left - 1,
                };
                let outer = std::mem::replace(&mut current, inner);
                if !rest.is_empty() {
                    suspended.push(outer);
                }
            }
            let Some(outer) = suspended.pop() else { break };
            current = outer;
        }
        self.check_limits(word.codes.len())?;
        Ok(word)
    }

    /// Derives a context-sensitive grammar, by rewriting the whole word at each step.
    fn derive_breadth_first(&mut self, mut word: SymbolString) -> Result<SymbolString> {
        let grammar = self.grammar;
        for _ in 0..self.steps {
            let context = ContextIndex::new(grammar, &word);
            let mut next = SymbolString::default();
            let mut first_parameter = 0;
            for (index, (&code, &key)) in word.codes.iter().zip(&word.keys).enumerate() {
                let parameters = &word.parameters[first_parameter..][..grammar.arity(code)];
                first_parameter += parameters.len();
                let rules = &grammar.rules[usize::from(code)];
                let has_context =
                    |rule: &Rule, registers: &mut [f64]| context.matches(index, rule, registers);
                match self.choose_rule(rules, parameters, key, has_context)? {
                    Some(rule) => self.append(&rule.successor, key, &mut next)?,
                    None => next.push(code, parameters, key),
                }
                self.work += CONTEXT_WORK;
                self.check_limits(next.codes.len())?;
            }
            word = next;
        }
        Ok(word)
    }

    /// The first rule that applies or, if that has a weight, a random one of all with weights that apply.
    ///
    /// It leaves the registers ready for that rule's successor.
    #[inline]
    fn choose_rule(
        &mut self,
        rules: &'a [Rule],
        parameters: &[f64],
        key: u32,
        has_context: impl Fn(&Rule, &mut [f64]) -> bool,
    ) -> Result<Option<&'a Rule>> {
        for (register, &value) in self.registers.iter_mut().zip(parameters) {
            *register = value;
        }

        let mut chosen = None;
        let mut total_weight = None;
        for (index, rule) in rules.iter().enumerate() {
            match self.try_rule(rule, key, &has_context) {
                RuleMatch::Unweighted if total_weight.is_none() => return Ok(Some(rule)),
                RuleMatch::Unweighted | RuleMatch::No => {}
                RuleMatch::Weighted(weight) => {
                    if !(0.0..f64::INFINITY).contains(&weight) {
                        let cause = format!("the weight is {weight}");
                        let line = rule.successor.line;
                        return Err(self.grammar.error_at(line, cause, "make it 0 or more"));
                    }
                    // Reservoir sampling: each rule replaces the choice by its share of the weight so far.
                    let total = total_weight.unwrap_or(0.0) + weight;
                    total_weight = Some(total);
                    if f64::from(random_unit(!key, index as u32)) * total < weight {
                        chosen = Some(rule);
                    }
                }
            }
        }

        // Later rules have overwritten the registers, so the chosen one is tried again to fill them.
        let Some(rule) = chosen else { return Ok(None) };
        match self.try_rule(rule, key, &has_context) {
            RuleMatch::No => Ok(None),
            _ => Ok(Some(rule)),
        }
    }

    /// Checks a rule's context and condition for the symbol whose parameters are in the registers.
    #[inline]
    fn try_rule(
        &mut self,
        rule: &Rule,
        key: u32,
        has_context: &impl Fn(&Rule, &mut [f64]) -> bool,
    ) -> RuleMatch {
        self.work += 1 + rule.guard_ops.len();
        if !has_context(rule, &mut self.registers) {
            return RuleMatch::No;
        }
        run(&self.grammar.ops[rule.guard_ops.clone()], &mut self.registers, key);
        if rule.condition.is_some_and(|condition| self.registers[usize::from(condition)] == 0.0) {
            return RuleMatch::No;
        }
        match rule.weight {
            Some(weight) => RuleMatch::Weighted(self.registers[usize::from(weight)]),
            None => RuleMatch::Unweighted,
        }
    }

    /// Works out the parameters of a successor's symbols, and appends them to `parameters`.
    #[inline]
    fn evaluate_parameters(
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
            Err(self.grammar.not_finite_error(successor.line))
        }
    }

    /// Appends to `word` the successor of the symbol that has `key`.
    fn append(&mut self, successor: &Successor, key: u32, word: &mut SymbolString) -> Result<()> {
        let length = successor.symbols.len();
        self.work += length;
        word.codes.extend(&successor.symbols);
        // Children are numbered from the end, as a depth-first derivation numbers them.
        word.keys.extend((1..=length as u32).rev().map(|index| child_key(key, index)));
        self.evaluate_parameters(successor, key, &mut word.parameters)
    }

    /// Fails if the word's `length` or the work done has passed its limit.
    #[inline]
    fn check_limits(&self, length: usize) -> Result<()> {
        if length <= Grammar::MAX_SYMBOLS && self.work <= MAX_WORK {
            Ok(())
        } else {
            Err(self.limit_error(length))
        }
    }

    #[cold]
    fn limit_error(&self, length: usize) -> Error {
        let limit = if length > Grammar::MAX_SYMBOLS {
            format!("{} symbols", Grammar::MAX_SYMBOLS)
        } else {
            format!("{MAX_WORK} operations")
        };
        let cause = format!("in {} steps the grammar passes the limit of {limit}", self.steps);
        let line =
            self.grammar.steps.as_ref().map_or(self.grammar.axiom.line, |setting| setting.line);
        self.grammar.error_at(line, cause, "take fewer steps, or shorten the rules")
    }
}
