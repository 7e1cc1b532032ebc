//! Parses a grammar, line by line.

use wold_core::{Error, Result, TextFile, closest_word};

use super::expression::{Parsed, Reader, fail, split_name};
use super::program::{Compiler, FIRST_GENE, MAX_PARAMETERS, Register};
use super::{CLOSE, Grammar, OPEN, Pattern, Rule, Setting, Successor};
use crate::GENES;

const SETTINGS: [&str; 6] = ["axiom", "angle", "steps", "ignore", "tropism", "define"];
const RESERVED: &str = "()<>:,";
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
    grammar: Grammar,
    compiler: Compiler,
    names: Vec<(String, Register)>,
    rules: Vec<(u8, Rule)>,
    line: usize,
}

pub(super) fn grammar(source: TextFile) -> Result<Grammar> {
    let names = GENES.iter().map(|gene| gene.name).chain(["flat"]).map(String::from);
    let mut parser = Parser {
        grammar: Grammar {
            file: source.file,
            alphabet: vec![('[', 0), (']', 0)],
            ..Grammar::default()
        },
        compiler: Compiler::new(),
        names: names.zip(FIRST_GENE as Register..).collect(),
        rules: Vec::new(),
        line: 0,
    };
    let plain =
        TYPOGRAPHY.iter().fold(source.text.replace("\r\n", "\n"), |text, (printed, meant)| {
            text.replace(*printed, meant)
        });
    for line in plain.split(['\n', '\r']) {
        parser.line += 1;
        parser
            .line(line.split('#').next().unwrap_or_default().trim())
            .map_err(|(cause, help)| parser.grammar.fault(parser.line, cause, help))?;
    }
    let Parser { grammar, compiler: Compiler { registers, setup, ops, .. }, rules: listed, .. } =
        parser;
    if grammar.axiom.line == 0 {
        return Err(Error::new(
            &grammar.file,
            "the grammar has no axiom",
            "add a line like `axiom: F`",
        ));
    }
    let mut rules = vec![Vec::new(); grammar.alphabet.len()];
    for (symbol, rule) in listed {
        rules[usize::from(symbol)].push(rule);
    }
    Ok(Grammar { text: source.text, registers, setup, ops, rules, ..grammar })
}

impl Parser {
    fn line(&mut self, line: &str) -> Parsed<()> {
        let (name, rest) = split_name(line);
        let setting = rest.trim_start().strip_prefix(':').map(|value| (name.to_lowercase(), value));
        match (setting, line.split_once("->")) {
            _ if line.is_empty() => Ok(()),
            _ if line.starts_with("<<<<<<<") => {
                fail("a merge left conflict markers here", "keep one side, and delete the markers")
            }
            (Some((name, value)), _) if SETTINGS.contains(&name.as_str()) => {
                self.setting(&name, value)
            }
            (_, Some((head, body))) => self.rule(head, body),
            (Some(_), None) if name.chars().count() > 1 => fail(
                format!("`{name}` is not a setting"),
                closest_word(name, SETTINGS).map_or_else(
                    || format!("use one of: {}", SETTINGS.join(", ")),
                    |word| format!("did you mean `{word}`?"),
                ),
            ),
            _ => fail(
                "this line is neither a setting nor a rule",
                "write a setting like `angle: 25`, or a rule like `F -> F[+F]`",
            ),
        }
    }

    fn setting(&mut self, name: &str, value: &str) -> Parsed<()> {
        self.compiler.start(false);
        let repeated = |line: usize| {
            fail(format!("`{name}` is already set, on line {line}"), "keep one of the two")
        };
        match name {
            "ignore" => self.grammar.ignored.extend(value.chars().filter(|c| !c.is_whitespace())),
            "axiom" if self.grammar.axiom.line > 0 => return repeated(self.grammar.axiom.line),
            "axiom" if value.trim().is_empty() => {
                return fail("the axiom is empty", "give it a symbol, like `axiom: F`");
            }
            "axiom" => self.grammar.axiom = self.successor(value)?,
            "define" => {
                let (defined, rest) = split_name(value.trim_start());
                let Some(value) =
                    rest.trim_start().strip_prefix('=').filter(|_| !defined.is_empty())
                else {
                    return fail(
                        "the definition is not a name and a value",
                        "write it like `define: shrink = 0.7`",
                    );
                };
                let register = self.values(value, 1)?[0];
                self.names.push((defined.into(), register));
            }
            _ => {
                let setting = Setting {
                    line: self.line,
                    values: self.values(value, if name == "tropism" { 4 } else { 1 })?,
                };
                let Grammar { angle, steps, tropism, .. } = &mut self.grammar;
                let slot = match name {
                    "angle" => angle,
                    "steps" => steps,
                    _ => tropism,
                };
                if let Some(earlier) = slot.replace(setting) {
                    return repeated(earlier.line);
                }
            }
        }
        Ok(())
    }

    fn values(&mut self, text: &str, count: usize) -> Parsed<Vec<Register>> {
        let values =
            Reader { rest: text, names: &self.names, compiler: &mut self.compiler }.whole_list()?;
        let help = if count == 1 {
            "write one, with a point before any decimals"
        } else {
            "write x, y, z and the strength"
        };
        if values.len() == count {
            Ok(values)
        } else {
            fail(format!("`{}` is {} values", text.trim(), values.len()), help)
        }
    }

    fn rule(&mut self, head: &str, body: &str) -> Parsed<()> {
        self.compiler.start(true);
        let (head, condition) = head.split_once(':').unwrap_or((head, "*"));
        let (left, head) = head.split_once('<').unwrap_or(("*", head));
        let (head, right) = head.split_once('>').unwrap_or((head, "*"));
        let outer = self.names.len();
        let symbol = match self.patterns(head, outer)?[..] {
            [Pattern { symbol, .. }] if symbol != OPEN && symbol != CLOSE => symbol,
            _ => {
                return fail(
                    format!("a rule cannot replace `{}`", head.trim()),
                    "name one symbol, not a bracket; a symbol is one character, and context goes outside `<` and `>`",
                );
            }
        };
        if left.contains(['[', ']']) {
            return fail(
                "a left context has a bracket",
                "leave it out: that context is the path down to the root",
            );
        }
        balanced(right)?;
        let mut rule = Rule::default();
        for (text, patterns) in [(left, &mut rule.left), (right, &mut rule.right)] {
            if text.trim() != "*" {
                *patterns = self.patterns(text, outer)?;
            }
        }
        rule.left.reverse();
        let (body, weight) =
            body.split_once(':').map_or((body, None), |(body, weight)| (body, Some(weight)));
        let first = self.compiler.ops.len();
        let mut single = |text: Option<&str>| {
            text.map(|text| self.values(text, 1).map(|values| values[0])).transpose()
        };
        rule.condition = single(Some(condition).filter(|text| text.trim() != "*"))?;
        rule.weight = single(weight)?;
        rule.test = first..self.compiler.ops.len();
        rule.successor = self.successor(body)?;
        self.names.truncate(outer);
        self.rules.push((symbol, rule));
        Ok(())
    }

    /// Symbols with named parameters, which join the names after the first `outer`.
    fn patterns(&mut self, mut text: &str, outer: usize) -> Parsed<Vec<Pattern>> {
        let mut patterns = Vec::new();
        while let Some(character) = next_symbol(&mut text)? {
            let first = self.names.len() - outer;
            if let Some(inside) = text.trim_start().strip_prefix('(') {
                let Some((list, rest)) = inside.split_once(')') else {
                    return fail("a `(` is never closed", "add its `)`");
                };
                for name in list.split(',').map(str::trim) {
                    if name.is_empty() || !split_name(name).1.is_empty() {
                        return fail(
                            format!("`{name}` is not a parameter's name"),
                            "name it, and test it in a condition, like `A(x) : x == 1 -> B`",
                        );
                    } else if self.names[outer..].iter().any(|(known, _)| known == name) {
                        return fail(format!("two parameters are called `{name}`"), "rename one");
                    } else if self.names.len() - outer == MAX_PARAMETERS {
                        return fail(
                            format!("the rule has more than {MAX_PARAMETERS} parameters"),
                            "use fewer",
                        );
                    }
                    self.names.push((name.into(), (self.names.len() - outer) as Register));
                }
                text = rest;
            }
            patterns.push(Pattern {
                symbol: self.symbol(character, self.names.len() - outer - first)?,
                first: first as Register,
            });
        }
        Ok(patterns)
    }

    fn successor(&mut self, mut text: &str) -> Parsed<Successor> {
        balanced(text)?;
        let mut successor =
            Successor { line: self.line, ops: self.compiler.ops.len()..0, ..Successor::default() };
        while let Some(character) = next_symbol(&mut text)? {
            let mut reader =
                Reader { rest: text, names: &self.names, compiler: &mut self.compiler };
            let arguments = if reader.take("(") { reader.arguments(0)? } else { Vec::new() };
            text = &text[text.len() - reader.rest.len()..];
            successor.symbols.push(self.symbol(character, arguments.len())?);
            successor.parameters.extend(arguments);
        }
        successor.ops.end = self.compiler.ops.len();
        Ok(successor)
    }

    fn symbol(&mut self, character: char, arity: usize) -> Parsed<u8> {
        if arity > if "[]".contains(character) { 0 } else { MAX_PARAMETERS } {
            return fail(
                format!("`{character}` has {arity} parameters"),
                format!("a symbol takes up to {MAX_PARAMETERS}, and a bracket none"),
            );
        }
        let alphabet = &mut self.grammar.alphabet;
        let index =
            alphabet.iter().position(|&known| known == (character, arity)).unwrap_or_else(|| {
                alphabet.push((character, arity));
                alphabet.len() - 1
            });
        u8::try_from(index).or_else(|_| {
            fail(
                "the grammar has more than 256 different symbols",
                "use parameters to tell them apart",
            )
        })
    }
}

fn next_symbol(text: &mut &str) -> Parsed<Option<char>> {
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

fn balanced(text: &str) -> Parsed<()> {
    for (open, close) in [('[', ']'), ('{', '}')] {
        let depth = text.chars().try_fold(0_usize, |depth, c| {
            (depth + usize::from(c == open)).checked_sub(usize::from(c == close))
        });
        let help = format!("give every `{open}` a `{close}` on the same line");
        match depth {
            None => return fail(format!("unbalanced bracket: a `{close}` closes nothing"), help),
            Some(1..) => {
                return fail(format!("unbalanced bracket: a `{open}` is never closed"), help);
            }
            Some(0) => {}
        }
    }
    Ok(())
}
