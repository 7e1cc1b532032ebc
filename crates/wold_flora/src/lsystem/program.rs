//! A register machine for a grammar's expressions, and the compiler that allocates its registers.

use std::collections::HashMap;

use super::expression::{ParseResult, fail};
use crate::GENES;
use crate::random::random_unit;

/// An index into the registers, each of which is an `f64`.
pub(super) type Register = u16;

/// A rule's parameters, its contexts' too, take the first registers.
pub(super) const MAX_PARAMETERS: usize = 32;
/// The register of the first gene. The others follow it.
pub(super) const FIRST_GENE: usize = MAX_PARAMETERS;
/// The register of `flat`, which is 1 in 2D. Literals and results follow it.
pub(super) const FLAT: usize = FIRST_GENE + GENES.len();

/// What an operation does. Truth is 1 or 0, and angles are in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Opcode {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Min,
    Max,
    Abs,
    Floor,
    Ceil,
    Round,
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    If,
    Mix,
    Clamp,
    Random,
}

/// One instruction. An input that it does not use repeats the first.
#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    opcode: Opcode,
    inputs: [Register; 3],
    output: Register,
}

/// Runs `ops` for the symbol whose random key is `key`.
#[inline]
pub(super) fn run(ops: &[Op], registers: &mut [f64], key: u32) {
    for &Op { opcode, inputs, output } in ops {
        let input = |index: usize| registers[usize::from(inputs[index])];
        let a = input(0);
        let b = input(1);
        let c = input(2);
        registers[usize::from(output)] = match opcode {
            Opcode::Add => a + b,
            Opcode::Subtract => a - b,
            Opcode::Multiply => a * b,
            Opcode::Divide => a / b,
            Opcode::Remainder => libm::fmod(a, b),
            Opcode::Power => libm::pow(a, b),
            Opcode::Less => f64::from(a < b),
            Opcode::LessOrEqual => f64::from(a <= b),
            Opcode::Equal => f64::from(a == b),
            Opcode::NotEqual => f64::from(a != b),
            Opcode::And => f64::from(a != 0.0 && b != 0.0),
            Opcode::Or => f64::from(a != 0.0 || b != 0.0),
            Opcode::Min => a.min(b),
            Opcode::Max => a.max(b),
            Opcode::Abs => a.abs(),
            Opcode::Floor => a.floor(),
            Opcode::Ceil => a.ceil(),
            Opcode::Round => a.round(),
            Opcode::Sqrt => a.sqrt(),
            Opcode::Exp => libm::exp(a),
            Opcode::Log => libm::log(a),
            Opcode::Sin => libm::sin(a.to_radians()),
            Opcode::Cos => libm::cos(a.to_radians()),
            Opcode::Tan => libm::tan(a.to_radians()),
            Opcode::Asin => libm::asin(a).to_degrees(),
            Opcode::Acos => libm::acos(a).to_degrees(),
            Opcode::Atan => libm::atan(a).to_degrees(),
            Opcode::If => {
                if a != 0.0 {
                    b
                } else {
                    c
                }
            }
            Opcode::Mix => a + (b - a) * c,
            Opcode::Clamp => a.max(b).min(c),
            // The third input tells apart the calls on one line, and from the keys of its successors.
            Opcode::Random => a + (b - a) * f64::from(random_unit(key, c as u32)),
        };
    }
}

/// What sort of line is being compiled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineKind {
    /// A setting, where `random` is drawn once for the plant.
    Setting,
    /// A rule, where `random` is drawn again for each symbol.
    Rule,
}

/// Allocates registers, shares common subexpressions, and hoists whatever depends on genes alone out of the rules.
pub(super) struct Compiler {
    /// The value of each register before any operation has run.
    pub(super) registers: Vec<f64>,
    /// The operations that run once for each plant.
    pub(super) setup_ops: Vec<Op>,
    /// The operations that run when a rule is tried or applied.
    pub(super) ops: Vec<Op>,
    line_kind: LineKind,
    /// For each register, whether it keeps its value for a whole derivation.
    is_constant: Vec<bool>,
    /// How many calls of `random` there have been.
    random_calls: u32,
    /// The register of each literal, by its bits.
    literals: HashMap<u64, Register>,
    /// The register of each result that this line has already worked out.
    subexpressions: HashMap<(Opcode, [Register; 3]), Register>,
}

impl Compiler {
    pub(super) fn new() -> Self {
        Self {
            registers: vec![0.0; FLAT + 1],
            setup_ops: Vec::new(),
            ops: Vec::new(),
            line_kind: LineKind::Setting,
            is_constant: (0..=FLAT).map(|register| register >= FIRST_GENE).collect(),
            random_calls: 0,
            literals: HashMap::new(),
            subexpressions: HashMap::new(),
        }
    }

    /// Starts on a line, which shares no subexpression with earlier ones.
    pub(super) fn start_line(&mut self, kind: LineKind) {
        self.line_kind = kind;
        self.subexpressions.clear();
    }

    /// The register that holds a literal number.
    pub(super) fn literal(&mut self, value: f64) -> ParseResult<Register> {
        if let Some(&register) = self.literals.get(&value.to_bits()) {
            return Ok(register);
        }
        let register = self.allocate(value, true)?;
        self.literals.insert(value.to_bits(), register);
        Ok(register)
    }

    /// Adds an operation on one to three arguments, and returns the register of its result.
    pub(super) fn emit(&mut self, opcode: Opcode, arguments: &[Register]) -> ParseResult<Register> {
        let mut inputs = [arguments[0]; 3];
        inputs[..arguments.len()].copy_from_slice(arguments);
        if opcode == Opcode::Random {
            // Each call gets an index of its own, far from those of a symbol's children.
            self.random_calls += 1;
            inputs[2] = self.literal(f64::from(u32::MAX - self.random_calls))?;
        }
        if let Some(&register) = self.subexpressions.get(&(opcode, inputs)) {
            return Ok(register);
        }

        let has_constant_inputs = inputs.iter().all(|&input| self.is_constant[usize::from(input)]);
        let is_drawn_per_symbol = opcode == Opcode::Random && self.line_kind == LineKind::Rule;
        let is_constant = has_constant_inputs && !is_drawn_per_symbol;
        let output = self.allocate(0.0, is_constant)?;
        let op = Op { opcode, inputs, output };
        if is_constant {
            self.setup_ops.push(op);
        } else {
            self.ops.push(op);
        }
        self.subexpressions.insert((opcode, inputs), output);
        Ok(output)
    }

    /// Adds a register that starts at `value`.
    fn allocate(&mut self, value: f64, is_constant: bool) -> ParseResult<Register> {
        let Ok(register) = Register::try_from(self.registers.len()) else {
            return fail("the grammar has more than 65,000 numbers and operations", "shorten it");
        };
        self.registers.push(value);
        self.is_constant.push(is_constant);
        Ok(register)
    }
}
