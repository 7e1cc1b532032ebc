//! Parses arithmetic and conditions by precedence climbing, and compiles them as it goes.

use wold_core::closest_word;

use super::program::{Compiler, Opcode, Register};

/// What is wrong with a line of a grammar. The caller adds the file and the line's number.
pub(super) struct SyntaxError {
    pub(super) cause: String,
    pub(super) help: String,
}

pub(super) type ParseResult<T> = Result<T, SyntaxError>;

/// Returns a [`SyntaxError`].
pub(super) fn fail<T>(cause: impl Into<String>, help: impl Into<String>) -> ParseResult<T> {
    Err(SyntaxError { cause: cause.into(), help: help.into() })
}

/// The deepest nesting of an expression. It keeps the parser's recursion within the stack.
const MAX_NESTING: usize = 64;
/// Signs and `!` bind tighter than `*`, and looser than `^`.
const UNARY_PRECEDENCE: u8 = 6;

/// A binary operator.
struct Operator {
    spelling: &'static str,
    /// A higher one binds tighter.
    precedence: u8,
    opcode: Opcode,
    /// Whether the operands change places, as `a > b` is compiled to `b < a`.
    swaps_operands: bool,
}

impl Operator {
    const fn new(spelling: &'static str, precedence: u8, opcode: Opcode) -> Self {
        Self { spelling, precedence, opcode, swaps_operands: false }
    }

    const fn swapped(self) -> Self {
        Self { swaps_operands: true, ..self }
    }
}

/// Every binary operator. A spelling comes before any other that it starts with.
const OPERATORS: &[Operator] = &[
    Operator::new("||", 1, Opcode::Or),
    Operator::new("|", 1, Opcode::Or),
    Operator::new("&&", 2, Opcode::And),
    Operator::new("&", 2, Opcode::And),
    Operator::new("<=", 3, Opcode::LessOrEqual),
    Operator::new(">=", 3, Opcode::LessOrEqual).swapped(),
    Operator::new("==", 3, Opcode::Equal),
    Operator::new("!=", 3, Opcode::NotEqual),
    Operator::new("<", 3, Opcode::Less),
    Operator::new(">", 3, Opcode::Less).swapped(),
    Operator::new("=", 3, Opcode::Equal),
    Operator::new("+", 4, Opcode::Add),
    Operator::new("-", 4, Opcode::Subtract),
    Operator::new("*", 5, Opcode::Multiply),
    Operator::new("/", 5, Opcode::Divide),
    Operator::new("%", 5, Opcode::Remainder),
    Operator::new("^", 7, Opcode::Power),
];

/// A function that expressions may call.
struct Function {
    name: &'static str,
    /// How many arguments it takes.
    arity: usize,
    opcode: Opcode,
}

const FUNCTIONS: &[Function] = &[
    Function { name: "abs", arity: 1, opcode: Opcode::Abs },
    Function { name: "floor", arity: 1, opcode: Opcode::Floor },
    Function { name: "ceil", arity: 1, opcode: Opcode::Ceil },
    Function { name: "round", arity: 1, opcode: Opcode::Round },
    Function { name: "sqrt", arity: 1, opcode: Opcode::Sqrt },
    Function { name: "exp", arity: 1, opcode: Opcode::Exp },
    Function { name: "log", arity: 1, opcode: Opcode::Log },
    Function { name: "sin", arity: 1, opcode: Opcode::Sin },
    Function { name: "cos", arity: 1, opcode: Opcode::Cos },
    Function { name: "tan", arity: 1, opcode: Opcode::Tan },
    Function { name: "asin", arity: 1, opcode: Opcode::Asin },
    Function { name: "acos", arity: 1, opcode: Opcode::Acos },
    Function { name: "atan", arity: 1, opcode: Opcode::Atan },
    Function { name: "min", arity: 2, opcode: Opcode::Min },
    Function { name: "max", arity: 2, opcode: Opcode::Max },
    Function { name: "random", arity: 2, opcode: Opcode::Random },
    Function { name: "if", arity: 3, opcode: Opcode::If },
    Function { name: "mix", arity: 3, opcode: Opcode::Mix },
    Function { name: "clamp", arity: 3, opcode: Opcode::Clamp },
];

/// A name that expressions may use: a gene, a definition, or a parameter of the rule.
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) register: Register,
}

/// Reads expressions from the start of some text. Each gives the register that will hold its value.
pub(super) struct ExpressionParser<'a> {
    /// The text that has not been read yet.
    pub(super) rest: &'a str,
    /// The variables in scope. Of two with one name, the later counts.
    pub(super) variables: &'a [Variable],
    pub(super) compiler: &'a mut Compiler,
}

/// The name that `text` starts with, which may be empty, and what follows it.
pub(super) fn split_name(text: &str) -> (&str, &str) {
    let is_in_name =
        |at: usize, c: char| c.is_alphabetic() || c == '_' || (at > 0 && c.is_numeric());
    let end = text.char_indices().find(|&(at, c)| !is_in_name(at, c));
    text.split_at(end.map_or(text.len(), |(at, _)| at))
}

impl ExpressionParser<'_> {
    /// Passes over any spaces, and over `token` if it comes next. It returns whether it did come.
    pub(super) fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    /// Reads expressions with commas between them, to the end of the text.
    pub(super) fn list_to_end(&mut self) -> ParseResult<Vec<Register>> {
        let values = self.list(0)?;
        if self.rest.is_empty() { Ok(values) } else { self.expected("an operator, or the end") }
    }

    /// Reads expressions with commas between them, and the parenthesis that closes them.
    pub(super) fn arguments(&mut self, nesting: usize) -> ParseResult<Vec<Register>> {
        let values = self.list(nesting)?;
        if self.eat(")") { Ok(values) } else { self.expected("an operator, `,` or `)`") }
    }

    /// Reads one or more expressions with commas between them.
    fn list(&mut self, nesting: usize) -> ParseResult<Vec<Register>> {
        let mut values = vec![self.expression(0, nesting)?];
        while self.eat(",") {
            values.push(self.expression(0, nesting)?);
        }
        Ok(values)
    }

    /// Reads an expression, up to the first operator that binds looser than `min_precedence`.
    fn expression(&mut self, min_precedence: u8, nesting: usize) -> ParseResult<Register> {
        if nesting > MAX_NESTING {
            return fail(
                format!("an expression is nested more than {MAX_NESTING} deep"),
                "name its parts with `define:`",
            );
        }
        let mut left = self.operand(nesting + 1)?;
        while let Some(operator) = self.peek_operator()
            && operator.precedence >= min_precedence
        {
            self.eat(operator.spelling);
            // Powers alone group from the right.
            let groups_from_left = operator.opcode != Opcode::Power;
            let right_precedence = operator.precedence + u8::from(groups_from_left);
            let right = self.expression(right_precedence, nesting + 1)?;
            let operands = if operator.swaps_operands { [right, left] } else { [left, right] };
            left = self.compiler.emit(operator.opcode, &operands)?;
        }
        Ok(left)
    }

    /// Passes over any spaces, and finds the operator that comes next.
    fn peek_operator(&mut self) -> Option<&'static Operator> {
        self.rest = self.rest.trim_start();
        OPERATORS.iter().find(|operator| self.rest.starts_with(operator.spelling))
    }

    /// Reads a number, a variable, a call, an expression in parentheses, or any of those after a unary operator.
    fn operand(&mut self, nesting: usize) -> ParseResult<Register> {
        // The unary operators are compiled to `0 - x`, `0 + x` and `0 == x`.
        for (sign, opcode) in [("-", Opcode::Subtract), ("+", Opcode::Add), ("!", Opcode::Equal)] {
            if self.eat(sign) {
                let zero = self.compiler.literal(0.0)?;
                let operand = self.expression(UNARY_PRECEDENCE, nesting)?;
                return self.compiler.emit(opcode, &[zero, operand]);
            }
        }
        if self.eat("(") {
            let inner = self.expression(0, nesting)?;
            return if self.eat(")") { Ok(inner) } else { self.expected("an operator or `)`") };
        }
        let (name, rest) = split_name(self.rest);
        if name.is_empty() {
            return self.number();
        }
        self.rest = rest;
        if self.eat("(") { self.call(name, nesting) } else { self.look_up(name) }
    }

    /// The register of the variable that is called `name`.
    fn look_up(&self, name: &str) -> ParseResult<Register> {
        if let Some(variable) = self.variables.iter().rfind(|variable| variable.name == name) {
            return Ok(variable.register);
        }
        let known = self.variables.iter().map(|variable| variable.name.as_str());
        let help = match closest_word(name, known) {
            Some(word) => format!("did you mean `{word}`?"),
            None => "use a parameter of the rule, a name from an earlier `define:`, or a gene; `wold plant genes` lists them".into(),
        };
        fail(format!("`{name}` is not a parameter, a defined name or a gene"), help)
    }

    /// Reads a literal number, such as `.5` or `1e-3`.
    fn number(&mut self) -> ParseResult<Register> {
        let mut previous = ' ';
        let end = self.rest.find(|c: char| {
            let is_exponent_sign = "+-".contains(c) && "eE".contains(previous);
            previous = c;
            !(c.is_ascii_digit() || ".eE".contains(c) || is_exponent_sign)
        });
        let (digits, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        match digits.parse::<f64>() {
            Ok(value) if value.is_finite() => {
                self.rest = rest;
                self.compiler.literal(value)
            }
            _ => self.expected("a number, a name or `(`"),
        }
    }

    /// Reads the arguments of a call, whose name and `(` have been read.
    fn call(&mut self, name: &str, nesting: usize) -> ParseResult<Register> {
        let Some(function) = FUNCTIONS.iter().find(|function| function.name == name) else {
            let names: Vec<&str> = FUNCTIONS.iter().map(|function| function.name).collect();
            return fail(
                format!("`{name}` is not a function"),
                format!("use one of: {}", names.join(", ")),
            );
        };
        let arguments = self.arguments(nesting)?;
        if arguments.len() != function.arity {
            return fail(
                format!("`{name}` is given {} values", arguments.len()),
                format!("give it {}", function.arity),
            );
        }
        self.compiler.emit(function.opcode, &arguments)
    }

    /// Fails at the unread text, and says what is `allowed` there.
    fn expected<T>(&self, allowed: &str) -> ParseResult<T> {
        let found: String = self.rest.trim().chars().take(20).collect();
        let cause = if found.is_empty() {
            "an expression ends too soon".into()
        } else {
            format!("`{found}` is not understood")
        };
        fail(cause, format!("write {allowed} there"))
    }
}
