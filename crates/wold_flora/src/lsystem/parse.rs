//! Parses a grammar, line by line.

use wold_core::{Error, Result, TextFile, closest_word};

use super::expression::{ExpressionParser, ParseResult, SyntaxError, Variable, fail, split_name};
use super::program::{Compiler, FIRST_GENE, LineKind, MAX_PARAMETERS, Register};
use super::{CLOSE, Grammar, Letter, OPEN, Pattern, Rule, Setting, Successor};
use crate::GENES;

const SETTINGS: [&str; 6] = ["axiom", "angle", "steps", "ignore", "tropism", "define"];
/// The characters that cannot be symbols.
const RESERVED: &str = "()<>:,";
/// Stands for any context or condition.
const WILDCARD: &str = "*";
/// What books and word processors print, and what it stands for.
const TYPOGRAPHY: [(char, &str); 8] = [
    ('→', "->"),
    ('−', "-"),
    ('–', "-"),
    ('∧', "^"),
    ('∗', "*"),
    ('≤', "<="),
    ('≥', ">="),
    ('\u{feff}', ""),
];

struct Parser {
    /// The grammar so far, without its rules and operations.
    grammar: Grammar,
    compiler: Compiler,
    /// The genes, `flat`, the definitions so far, and then the parameters of the rule being read.
    variables: Vec<Variable>,
    /// Each rule so far, with the code of the symbol that it replaces.
    rules: Vec<(u8, Rule)>,
    /// The number of the line being read, from 1.
    line: usize,
}

/// Parses and compiles a grammar's text.
pub(super) fn parse_grammar(source: TextFile) -> Result<Grammar> {
    let mut text = source.text.replace("\r\n", "\n");
    for (printed, meant) in TYPOGRAPHY {
        text = text.replace(printed, meant);
    }

    let mut parser = Parser::new(source);
    for line in text.split(['\n', '\r']) {
        parser.line += 1;
        let without_comment = line.split('#').next().unwrap_or_default();
        if let Err(SyntaxError { cause, help }) = parser.parse_line(without_comment.trim()) {
            return Err(parser.grammar.error_at(parser.line, cause, help));
        }
    }
    parser.finish()
}

impl Parser {
    fn new(source: TextFile) -> Self {
        let brackets = ['[', ']'].map(|character| Letter { character, arity: 0 });
        let names = GENES.iter().map(|gene| gene.name).chain(["flat"]);
        let variables = names
            .zip(FIRST_GENE as Register..)
            .map(|(name, register)| Variable { name: name.into(), register });
        Self {
            grammar: Grammar {
                file: source.file,
                text: source.text,
                alphabet: brackets.into(),
                ..Grammar::default()
            },
            compiler: Compiler::new(),
            variables: variables.collect(),
            rules: Vec::new(),
            line: 0,
        }
    }

    /// The whole grammar, once every line has been read.
    fn finish(self) -> Result<Grammar> {
        if self.grammar.axiom.line == 0 {
            let help = "add a line like `axiom: F`";
            return Err(Error::new(&self.grammar.file, "the grammar has no axiom", help));
        }
        let mut rules = vec![Vec::new(); self.grammar.alphabet.len()];
        for (symbol, rule) in self.rules {
            rules[usize::from(symbol)].push(rule);
        }
        let Compiler { registers, setup_ops, ops, .. } = self.compiler;
        Ok(Grammar { registers, setup_ops, ops, rules, ..self.grammar })
    }

    /// Reads a setting, a rule or an empty line. It has been trimmed, and has no comment.
    fn parse_line(&mut self, line: &str) -> ParseResult<()> {
        if line.is_empty() {
            return Ok(());
        }
        if line.starts_with("<<<<<<<") {
            return fail(
                "a merge left conflict markers here",
                "keep one side, and delete the markers",
            );
        }

        let (name, rest) = split_name(line);
        let lowercase_name = name.to_lowercase();
        let after_colon = rest.trim_start().strip_prefix(':');
        if let Some(value) = after_colon
            && SETTINGS.contains(&lowercase_name.as_str())
        {
            return self.parse_setting(&lowercase_name, value);
        }
        if let Some((head, body)) = line.split_once("->") {
            return self.parse_rule(head, body);
        }

        // One letter and a colon is more likely a rule's symbol and condition than a misspelt setting.
        if after_colon.is_some() && name.chars().count() > 1 {
            let help = match closest_word(name, SETTINGS) {
                Some(word) => format!("did you mean `{word}`?"),
                None => format!("use one of: {}", SETTINGS.join(", ")),
            };
            return fail(format!("`{name}` is not a setting"), help);
        }
        fail(
            "this line is neither a setting nor a rule",
            "write a setting like `angle: 25`, or a rule like `F -> F[+F]`",
        )
    }

    /// Reads `name: value`, where `name` is one of [`SETTINGS`].
    fn parse_setting(&mut self, name: &str, value: &str) -> ParseResult<()> {
        self.compiler.start_line(LineKind::Setting);
        match name {
            "ignore" => {
                self.grammar.ignored.extend(value.chars().filter(|c| !c.is_whitespace()));
                Ok(())
            }
            "axiom" => self.parse_axiom(value),
            "define" => self.parse_definition(value),
            _ => self.parse_numeric_setting(name, value),
        }
    }

    fn parse_axiom(&mut self, text: &str) -> ParseResult<()> {
        if self.grammar.axiom.line > 0 {
            return already_set("axiom", self.grammar.axiom.line);
        }
        if text.trim().is_empty() {
            return fail("the axiom is empty", "give it a symbol, like `axiom: F`");
        }
        self.grammar.axiom = self.parse_successor(text)?;
        Ok(())
    }

    /// Reads the `name = value` of a `define:`.
    fn parse_definition(&mut self, text: &str) -> ParseResult<()> {
        let (name, rest) = split_name(text.trim_start());
        match rest.trim_start().strip_prefix('=') {
            Some(value) if !name.is_empty() => {
                let register = self.parse_value(value)?;
                self.variables.push(Variable { name: name.into(), register });
                Ok(())
            }
            _ => fail(
                "the definition is not a name and a value",
                "write it like `define: shrink = 0.7`",
            ),
        }
    }

    /// Reads the value of `angle`, `steps` or `tropism`.
    fn parse_numeric_setting(&mut self, name: &str, text: &str) -> ParseResult<()> {
        let values = if name == "tropism" {
            self.parse_values(text, 4, "write x, y, z and the strength")?
        } else {
            vec![self.parse_value(text)?]
        };
        let setting = match name {
            "angle" => &mut self.grammar.angle,
            "steps" => &mut self.grammar.steps,
            _ => &mut self.grammar.tropism,
        };
        match setting.replace(Setting { line: self.line, values }) {
            Some(earlier) => already_set(name, earlier.line),
            None => Ok(()),
        }
    }

    /// Compiles `text` as exactly one expression.
    fn parse_value(&mut self, text: &str) -> ParseResult<Register> {
        let values = self.parse_values(text, 1, "write one, with a point before any decimals")?;
        Ok(values[0])
    }

    /// Compiles `text` as exactly `count` expressions. `help` is for any other number of them.
    fn parse_values(&mut self, text: &str, count: usize, help: &str) -> ParseResult<Vec<Register>> {
        let values = self.expression_parser(text).list_to_end()?;
        if values.len() != count {
            return fail(format!("`{}` is {} values", text.trim(), values.len()), help);
        }
        Ok(values)
    }

    fn expression_parser<'a>(&'a mut self, text: &'a str) -> ExpressionParser<'a> {
        ExpressionParser { rest: text, variables: &self.variables, compiler: &mut self.compiler }
    }

    /// Reads a rule, whose `head` is `left < symbol > right : condition` and whose `body` is `successor : weight`.
    fn parse_rule(&mut self, head: &str, body: &str) -> ParseResult<()> {
        self.compiler.start_line(LineKind::Rule);
        let (head, condition) = head.split_once(':').unwrap_or((head, WILDCARD));
        let (left, head) = head.split_once('<').unwrap_or((WILDCARD, head));
        let (predecessor, right) = head.split_once('>').unwrap_or((head, WILDCARD));
        let mut rule = Rule::default();

        // The patterns bring their parameters into scope, until the end of the rule.
        let scope_start = self.variables.len();
        let symbol = self.parse_predecessor(predecessor, scope_start)?;
        if left.contains(['[', ']']) {
            return fail(
                "a left context has a bracket",
                "leave it out: that context is the path down to the root",
            );
        }
        check_balanced(right)?;
        if left.trim() != WILDCARD {
            rule.left = self.parse_patterns(left, scope_start)?;
            rule.left.reverse();
        }
        if right.trim() != WILDCARD {
            rule.right = self.parse_patterns(right, scope_start)?;
        }

        let first_guard_op = self.compiler.ops.len();
        if condition.trim() != WILDCARD {
            rule.condition = Some(self.parse_value(condition)?);
        }
        let mut successor = body;
        if let Some((before_weight, weight)) = body.split_once(':') {
            successor = before_weight;
            rule.weight = Some(self.parse_value(weight)?);
        }
        rule.guard_ops = first_guard_op..self.compiler.ops.len();

        rule.successor = self.parse_successor(successor)?;
        self.variables.truncate(scope_start);
        self.rules.push((symbol, rule));
        Ok(())
    }

    /// Reads the symbol that a rule replaces, and returns its code.
    fn parse_predecessor(&mut self, text: &str, scope_start: usize) -> ParseResult<u8> {
        match self.parse_patterns(text, scope_start)?[..] {
            [Pattern { symbol, .. }] if symbol != OPEN && symbol != CLOSE => Ok(symbol),
            _ => fail(
                format!("a rule cannot replace `{}`", text.trim()),
                "name one symbol, not a bracket; a symbol is one character, and context goes outside `<` and `>`",
            ),
        }
    }

    /// Reads symbols with named parameters, such as `A(x,y)B`. The rule's own variables start at `scope_start`.
    fn parse_patterns(&mut self, mut text: &str, scope_start: usize) -> ParseResult<Vec<Pattern>> {
        let mut patterns = Vec::new();
        while let Some(character) = take_symbol(&mut text)? {
            let first_variable = self.variables.len();
            if let Some(inside) = text.trim_start().strip_prefix('(') {
                let Some((names, rest)) = inside.split_once(')') else {
                    return fail("a `(` is never closed", "add its `)`");
                };
                for name in names.split(',') {
                    self.declare_parameter(name.trim(), scope_start)?;
                }
                text = rest;
            }
            let arity = self.variables.len() - first_variable;
            patterns.push(Pattern {
                symbol: self.intern(Letter { character, arity })?,
                first_register: (first_variable - scope_start) as Register,
            });
        }
        Ok(patterns)
    }

    /// Gives the next register to a parameter of the rule whose own variables start at `scope_start`.
    fn declare_parameter(&mut self, name: &str, scope_start: usize) -> ParseResult<()> {
        let (_, after_name) = split_name(name);
        if name.is_empty() || !after_name.is_empty() {
            return fail(
                format!("`{name}` is not a parameter's name"),
                "name it, and test it in a condition, like `A(x) : x == 1 -> B`",
            );
        }
        let parameters = &self.variables[scope_start..];
        if parameters.iter().any(|parameter| parameter.name == name) {
            return fail(format!("two parameters are called `{name}`"), "rename one");
        }
        if parameters.len() == MAX_PARAMETERS {
            return fail(
                format!("the rule has more than {MAX_PARAMETERS} parameters"),
                "use fewer",
            );
        }
        let register = parameters.len() as Register;
        self.variables.push(Variable { name: name.into(), register });
        Ok(())
    }

    /// Reads symbols whose parameters are expressions, such as `F(x*2)[+A]`.
    fn parse_successor(&mut self, mut text: &str) -> ParseResult<Successor> {
        check_balanced(text)?;
        let first_op = self.compiler.ops.len();
        let mut symbols = Vec::new();
        let mut parameters = Vec::new();
        while let Some(character) = take_symbol(&mut text)? {
            let mut parser = self.expression_parser(text);
            let arguments = if parser.eat("(") { parser.arguments(0)? } else { Vec::new() };
            let bytes_read = text.len() - parser.rest.len();
            text = &text[bytes_read..];
            symbols.push(self.intern(Letter { character, arity: arguments.len() })?);
            parameters.extend(arguments);
        }
        Ok(Successor {
            line: self.line,
            ops: first_op..self.compiler.ops.len(),
            symbols,
            parameters,
        })
    }

    /// The code of a letter, which joins the alphabet if it is new.
    fn intern(&mut self, letter: Letter) -> ParseResult<u8> {
        let Letter { character, arity } = letter;
        let max_arity = if matches!(character, '[' | ']') { 0 } else { MAX_PARAMETERS };
        if arity > max_arity {
            return fail(
                format!("`{character}` has {arity} parameters"),
                format!("a symbol takes up to {MAX_PARAMETERS}, and a bracket none"),
            );
        }
        let alphabet = &mut self.grammar.alphabet;
        let index = alphabet.iter().position(|&known| known == letter).unwrap_or(alphabet.len());
        let Ok(code) = u8::try_from(index) else {
            return fail(
                "the grammar has more than 256 different symbols",
                "use parameters to tell them apart",
            );
        };
        if index == alphabet.len() {
            alphabet.push(letter);
        }
        Ok(code)
    }
}

/// Fails for a setting that `earlier_line` has set too.
fn already_set(name: &str, earlier_line: usize) -> ParseResult<()> {
    fail(format!("`{name}` is already set, on line {earlier_line}"), "keep one of the two")
}

/// Takes the next symbol's character off the start of `text`, unless only spaces are left.
fn take_symbol(text: &mut &str) -> ParseResult<Option<char>> {
    let mut characters = text.trim_start().chars();
    let next = characters.next();
    *text = characters.as_str();
    match next {
        Some(character) if RESERVED.contains(character) || character.is_control() => fail(
            format!("`{}` cannot be a symbol", character.escape_default()),
            format!(
                "a symbol is any one character but `#` and `{RESERVED}`; give each rule a line of its own"
            ),
        ),
        next => Ok(next),
    }
}

/// Fails unless every `[` and `{` in `text` is closed, and every `]` and `}` closes one.
fn check_balanced(text: &str) -> ParseResult<()> {
    for (open, close) in [('[', ']'), ('{', '}')] {
        let help = || format!("give every `{open}` a `{close}` on the same line");
        let mut depth = 0_usize;
        for character in text.chars() {
            if character == open {
                depth += 1;
            } else if character == close {
                if depth == 0 {
                    return fail(format!("unbalanced bracket: a `{close}` closes nothing"), help());
                }
                depth -= 1;
            }
        }
        if depth > 0 {
            return fail(format!("unbalanced bracket: a `{open}` is never closed"), help());
        }
    }
    Ok(())
}
