//! Expressions, compiled to operations on registers.

use std::collections::HashMap;

use crate::GENES;
use crate::math::lot;

pub(super) type Register = u16;

/// A rule's parameters, its contexts' too, take the first registers.
pub(super) const MAX_PARAMETERS: usize = 32;
/// Then come the genes, and then `flat`.
pub(super) const FIRST_GENE: usize = MAX_PARAMETERS;
pub(super) const FLAT: usize = FIRST_GENE + GENES.len();

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Code {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    Less,
    AtMost,
    Equal,
    Unequal,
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

/// Each function's name and number of arguments.
pub(super) const FUNCTIONS: [(&str, usize, Code); 19] = [
    ("abs", 1, Code::Abs),
    ("floor", 1, Code::Floor),
    ("ceil", 1, Code::Ceil),
    ("round", 1, Code::Round),
    ("sqrt", 1, Code::Sqrt),
    ("exp", 1, Code::Exp),
    ("log", 1, Code::Log),
    ("sin", 1, Code::Sin),
    ("cos", 1, Code::Cos),
    ("tan", 1, Code::Tan),
    ("asin", 1, Code::Asin),
    ("acos", 1, Code::Acos),
    ("atan", 1, Code::Atan),
    ("min", 2, Code::Min),
    ("max", 2, Code::Max),
    ("random", 2, Code::Random),
    ("if", 3, Code::If),
    ("mix", 3, Code::Mix),
    ("clamp", 3, Code::Clamp),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Op {
    code: Code,
    inputs: [Register; 3],
    output: Register,
}

/// Runs `ops` for the symbol that has `key`.
#[inline]
pub(super) fn run(ops: &[Op], registers: &mut [f64], key: u32) {
    for &Op { code, inputs, output } in ops {
        let input = |index: usize| registers[usize::from(inputs[index])];
        let (a, b, c) = (input(0), input(1), input(2));
        registers[usize::from(output)] = match code {
            Code::Add => a + b,
            Code::Subtract => a - b,
            Code::Multiply => a * b,
            Code::Divide => a / b,
            Code::Remainder => libm::fmod(a, b),
            Code::Power => libm::pow(a, b),
            Code::Less => f64::from(a < b),
            Code::AtMost => f64::from(a <= b),
            Code::Equal => f64::from(a == b),
            Code::Unequal => f64::from(a != b),
            Code::And => f64::from(a != 0.0 && b != 0.0),
            Code::Or => f64::from(a != 0.0 || b != 0.0),
            Code::Min => a.min(b),
            Code::Max => a.max(b),
            Code::Abs => a.abs(),
            Code::Floor => a.floor(),
            Code::Ceil => a.ceil(),
            Code::Round => a.round(),
            Code::Sqrt => a.sqrt(),
            Code::Exp => libm::exp(a),
            Code::Log => libm::log(a),
            Code::Sin => libm::sin(a.to_radians()),
            Code::Cos => libm::cos(a.to_radians()),
            Code::Tan => libm::tan(a.to_radians()),
            Code::Asin => libm::asin(a).to_degrees(),
            Code::Acos => libm::acos(a).to_degrees(),
            Code::Atan => libm::atan(a).to_degrees(),
            Code::If => {
                if a != 0.0 {
                    b
                } else {
                    c
                }
            }
            Code::Mix => a + (b - a) * c,
            Code::Clamp => a.max(b).min(c),
            // The third input tells apart the calls on one line, and from the keys of its successors.
            Code::Random => a + (b - a) * f64::from(lot(key, c as u32)),
        };
    }
}

/// Hands out registers, and hoists whatever depends on genes alone out of the rules.
pub(super) struct Compiler {
    pub(super) registers: Vec<f64>,
    pub(super) setup: Vec<Op>,
    pub(super) ops: Vec<Op>,
    /// Whether the line is a rule, where `random` is drawn again for each symbol.
    is_in_rule: bool,
    is_constant: Vec<bool>,
    draws: u32,
    numbers: HashMap<u64, Register>,
    known: HashMap<(Code, [Register; 3]), Register>,
}

impl Compiler {
    pub(super) fn new() -> Self {
        Self {
            registers: vec![0.0; FLAT + 1],
            setup: Vec::new(),
            ops: Vec::new(),
            is_in_rule: false,
            is_constant: (0..=FLAT).map(|register| register >= FIRST_GENE).collect(),
            draws: 0,
            numbers: HashMap::new(),
            known: HashMap::new(),
        }
    }

    /// Starts on a line. Nothing that an earlier one worked out is at hand in it.
    pub(super) fn start(&mut self, is_in_rule: bool) {
        self.is_in_rule = is_in_rule;
        self.known.clear();
    }

    /// `None` when the registers have run out, as for [`Self::apply`].
    pub(super) fn number(&mut self, value: f64) -> Option<Register> {
        if let Some(&register) = self.numbers.get(&value.to_bits()) {
            return Some(register);
        }
        let register = self.allocate(value, true)?;
        self.numbers.insert(value.to_bits(), register);
        Some(register)
    }

    pub(super) fn apply(&mut self, code: Code, arguments: &[Register]) -> Option<Register> {
        let mut inputs = [0, 1, 2].map(|index| *arguments.get(index).unwrap_or(&arguments[0]));
        if code == Code::Random {
            self.draws += 1;
            inputs[2] = self.number(f64::from(u32::MAX - self.draws))?;
        }
        if let Some(&register) = self.known.get(&(code, inputs)) {
            return Some(register);
        }
        let is_constant = inputs.iter().all(|&input| self.is_constant[usize::from(input)])
            && !(code == Code::Random && self.is_in_rule);
        let output = self.allocate(0.0, is_constant)?;
        (if is_constant { &mut self.setup } else { &mut self.ops }).push(Op {
            code,
            inputs,
            output,
        });
        self.known.insert((code, inputs), output);
        Some(output)
    }

    fn allocate(&mut self, value: f64, is_constant: bool) -> Option<Register> {
        let register = Register::try_from(self.registers.len()).ok()?;
        self.registers.push(value);
        self.is_constant.push(is_constant);
        Some(register)
    }
}
