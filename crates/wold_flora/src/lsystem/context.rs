//! Finds a symbol's neighbours in a word, across its branches.

use super::{CLOSE, Grammar, NONE, OPEN, Pattern, Rule, Symbols};

/// A word, indexed so that neighbours are found without scanning.
pub(super) struct Neighbours<'a> {
    grammar: &'a Grammar,
    word: &'a Symbols,
    links: Vec<Links>,
}

#[derive(Clone, Copy)]
struct Links {
    /// The symbol before it on the way to the root.
    before: u32,
    /// From here on, the first symbol or bracket that is not ignored.
    heeded: u32,
    /// The same, passing over branches too.
    onward: u32,
    /// The bracket that closes the branch that it is in.
    end: u32,
    first_parameter: u32,
}

impl<'a> Neighbours<'a> {
    pub(super) fn new(grammar: &'a Grammar, word: &'a Symbols) -> Self {
        let is_ignored: Vec<bool> = grammar
            .alphabet
            .iter()
            .map(|(character, _)| grammar.ignored.contains(character))
            .collect();
        let unlinked =
            Links { before: NONE, heeded: NONE, onward: NONE, end: NONE, first_parameter: 0 };
        let mut links = vec![unlinked; word.codes.len() + 1];
        let (mut stack, mut before, mut first_parameter) = (Vec::new(), NONE, 0);
        for (index, &code) in word.codes.iter().enumerate() {
            links[index] = Links { before, first_parameter, ..unlinked };
            first_parameter += grammar.arity(code) as u32;
            match code {
                OPEN => stack.push(before),
                CLOSE => before = stack.pop().unwrap_or(NONE),
                _ if is_ignored[usize::from(code)] => {}
                _ => before = index as u32,
            }
        }
        for (index, &code) in word.codes.iter().enumerate().rev() {
            let (own, next) = (index as u32, links[index + 1]);
            let (heeded, onward, end) = match code {
                CLOSE => (own, own, own),
                OPEN => {
                    let past = links[next.end as usize + 1];
                    (own, past.onward, past.end)
                }
                _ if is_ignored[usize::from(code)] => (next.heeded, next.onward, next.end),
                _ => (own, own, next.end),
            };
            links[index] = Links { heeded, onward, end, ..links[index] };
        }
        Self { grammar, word, links }
    }

    /// Whether the symbol at `index` has the rule's contexts, whose parameters go into `registers`.
    pub(super) fn matches(&self, index: usize, rule: &Rule, registers: &mut [f64]) -> bool {
        let mut bind = |at: u32, pattern: &Pattern| {
            self.word.codes.get(at as usize).filter(|&&code| code == pattern.symbol)?;
            let (first, arity) = (
                self.links[at as usize].first_parameter as usize,
                self.grammar.arity(pattern.symbol),
            );
            registers[usize::from(pattern.first)..][..arity]
                .copy_from_slice(&self.word.parameters[first..][..arity]);
            Some(at as usize)
        };
        rule.left
            .iter()
            .try_fold(index, |at, pattern| bind(self.links[at].before, pattern))
            .is_some()
            && (rule.right.iter())
                .try_fold(index, |at, pattern| {
                    let next = self.links[at + 1];
                    bind(
                        match pattern.symbol {
                            OPEN => next.heeded,
                            CLOSE => next.end,
                            _ => next.onward,
                        },
                        pattern,
                    )
                })
                .is_some()
    }
}
