//! Parses arithmetic and conditions.

use wold_core::closest_word;

use super::program::{Code, Compiler, FUNCTIONS, Register};

/// A fault's cause and mend.
pub(super) type Parsed<T> = Result<T, (String, String)>;

const MAX_NESTING: usize = 64;
const UNARY: u8 = 6;
/// Each operator's spelling and precedence, and whether its sides swap. Longer spellings come first.
const OPERATORS: [(&str, u8, Code, bool); 17] = [
    ("||", 1, Code::Or, false),
    ("|", 1, Code::Or, false),
    ("&&", 2, Code::And, false),
    ("&", 2, Code::And, false),
    ("<=", 3, Code::AtMost, false),
    (">=", 3, Code::AtMost, true),
    ("==", 3, Code::Equal, false),
    ("!=", 3, Code::Unequal, false),
    ("<", 3, Code::Less, false),
    (">", 3, Code::Less, true),
    ("=", 3, Code::Equal, false),
    ("+", 4, Code::Add, false),
    ("-", 4, Code::Subtract, false),
    ("*", 5, Code::Multiply, false),
    ("/", 5, Code::Divide, false),
    ("%", 5, Code::Remainder, false),
    ("^", 7, Code::Power, false),
];

pub(super) fn fail<T>(cause: impl Into<String>, help: impl Into<String>) -> Parsed<T> {
    Err((cause.into(), help.into()))
}

/// What is left of a line, and what its names mean. Of two alike, the later counts.
pub(super) struct Reader<'a> {
    pub(super) rest: &'a str,
    pub(super) names: &'a [(String, Register)],
    pub(super) compiler: &'a mut Compiler,
}

/// The name that `text` starts with, which may be empty, and what follows it.
pub(super) fn split_name(text: &str) -> (&str, &str) {
    let end = text
        .char_indices()
        .find(|&(at, c)| !(c.is_alphabetic() || c == '_' || (at > 0 && c.is_numeric())));
    text.split_at(end.map_or(text.len(), |(at, _)| at))
}

impl Reader<'_> {
    /// Passes over `word` if it comes next.
    pub(super) fn take(&mut self, word: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(word).map(|rest| self.rest = rest).is_some()
    }

    /// Expressions with commas between them, to the end of the text.
    pub(super) fn whole_list(&mut self) -> Parsed<Vec<Register>> {
        let values = self.list(0)?;
        if self.rest.is_empty() { Ok(values) } else { self.unexpected("an operator, or the end") }
    }

    /// Expressions with commas between them, and the parenthesis that closes them.
    pub(super) fn arguments(&mut self, nesting: usize) -> Parsed<Vec<Register>> {
        let values = self.list(nesting)?;
        if self.take(")") { Ok(values) } else { self.unexpected("an operator, `,` or `)`") }
    }

    fn list(&mut self, nesting: usize) -> Parsed<Vec<Register>> {
        let mut values = vec![self.binary(0, nesting)?];
        while self.take(",") {
            values.push(self.binary(0, nesting)?);
        }
        Ok(values)
    }

    fn unexpected<T>(&self, allowed: &str) -> Parsed<T> {
        let found: String = self.rest.trim().chars().take(20).collect();
        let cause = if found.is_empty() {
            "an expression ends too soon".into()
        } else {
            format!("`{found}` is not understood")
        };
        fail(cause, format!("write {allowed} there"))
    }

    fn binary(&mut self, least: u8, nesting: usize) -> Parsed<Register> {
        if nesting > MAX_NESTING {
            return fail(
                format!("an expression is nested more than {MAX_NESTING} deep"),
                "name its parts with `define:`",
            );
        }
        let mut left = self.operand(nesting + 1)?;
        loop {
            self.rest = self.rest.trim_start();
            let next = OPERATORS.iter().find(|(spelling, ..)| self.rest.starts_with(spelling));
            let Some(&(spelling, precedence, code, swaps)) =
                next.filter(|(_, precedence, ..)| *precedence >= least)
            else {
                return Ok(left);
            };
            self.take(spelling);
            // Powers alone group from the right.
            let right = self.binary(precedence + u8::from(code != Code::Power), nesting + 1)?;
            left = self.apply(code, &if swaps { [right, left] } else { [left, right] })?;
        }
    }

    fn operand(&mut self, nesting: usize) -> Parsed<Register> {
        for (sign, code) in [("-", Code::Subtract), ("+", Code::Add), ("!", Code::Equal)] {
            if self.take(sign) {
                let inputs = [room(self.compiler.number(0.0))?, self.binary(UNARY, nesting)?];
                return self.apply(code, &inputs);
            }
        }
        if self.take("(") {
            let inner = self.binary(0, nesting)?;
            return if self.take(")") { Ok(inner) } else { self.unexpected("an operator or `)`") };
        }
        let (name, rest) = split_name(self.rest);
        if name.is_empty() {
            return self.number();
        }
        self.rest = rest;
        if self.take("(") {
            return self.call(name, nesting);
        }
        if let Some(&(_, register)) = self.names.iter().rev().find(|(known, _)| known == name) {
            return Ok(register);
        }
        let help = match closest_word(name, self.names.iter().map(|(known, _)| known.as_str())) {
            Some(word) => format!("did you mean `{word}`?"),
            None => "use a parameter of the rule, a name from an earlier `define:`, or a gene; `wold plant genes` lists them".into(),
        };
        fail(format!("`{name}` is not a parameter, a defined name or a gene"), help)
    }

    fn number(&mut self) -> Parsed<Register> {
        let mut previous = ' ';
        let end = self.rest.find(|c: char| {
            let is_part = c.is_ascii_digit()
                || ".eE".contains(c)
                || ("+-".contains(c) && "eE".contains(previous));
            previous = c;
            !is_part
        });
        let (digits, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        let Some(value) = digits.parse().ok().filter(|value: &f64| value.is_finite()) else {
            return self.unexpected("a number, a name or `(`");
        };
        self.rest = rest;
        room(self.compiler.number(value))
    }

    fn call(&mut self, name: &str, nesting: usize) -> Parsed<Register> {
        let Some(&(_, arity, code)) = FUNCTIONS.iter().find(|(known, ..)| *known == name) else {
            return fail(
                format!("`{name}` is not a function"),
                format!("use one of: {}", FUNCTIONS.map(|(name, ..)| name).join(", ")),
            );
        };
        let arguments = self.arguments(nesting)?;
        if arguments.len() != arity {
            return fail(
                format!("`{name}` is given {} values", arguments.len()),
                format!("give it {arity}"),
            );
        }
        self.apply(code, &arguments)
    }

    fn apply(&mut self, code: Code, arguments: &[Register]) -> Parsed<Register> {
        room(self.compiler.apply(code, arguments))
    }
}

fn room(register: Option<Register>) -> Parsed<Register> {
    register.map_or_else(
        || fail("the grammar has more than 65,000 numbers and operations", "shorten it"),
        Ok,
    )
}
