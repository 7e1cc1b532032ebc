//! Matches a rule's left and right context against a symbol's neighbours, across branches.

use super::{CLOSE, Grammar, NONE, OPEN, Pattern, Rule, SymbolString};

/// A word, indexed so that neighbours are found without scanning.
pub(super) struct ContextIndex<'a> {
    grammar: &'a Grammar,
    word: &'a SymbolString,
    /// The links of each symbol, and one more entry for the end of the word.
    links: Vec<Links>,
}

/// Where one symbol's neighbours are. Each is an index into the word, or [`NONE`].
#[derive(Clone, Copy)]
struct Links {
    /// The symbol before this one on the way to the root.
    previous: u32,
    /// From here on, the first symbol or bracket that is not ignored.
    next_unignored: u32,
    /// From here on, the first symbol or closing bracket that is neither ignored nor in a side branch.
    next_on_axis: u32,
    /// The bracket that closes the branch that this symbol is in.
    branch_end: u32,
    /// Where this symbol's parameters start among the word's.
    first_parameter: u32,
}

impl Links {
    const UNLINKED: Self = Self {
        previous: NONE,
        next_unignored: NONE,
        next_on_axis: NONE,
        branch_end: NONE,
        first_parameter: 0,
    };
}

impl<'a> ContextIndex<'a> {
    pub(super) fn new(grammar: &'a Grammar, word: &'a SymbolString) -> Self {
        let is_ignored: Vec<bool> = grammar
            .alphabet
            .iter()
            .map(|letter| grammar.ignored.contains(&letter.character))
            .collect();
        let mut index = Self { grammar, word, links: vec![Links::UNLINKED; word.codes.len() + 1] };
        index.link_backwards(&is_ignored);
        index.link_forwards(&is_ignored);
        index
    }

    /// Finds each symbol's left neighbour and its parameters, in one pass from the start.
    fn link_backwards(&mut self, is_ignored: &[bool]) {
        let mut branch_points = Vec::new();
        let mut previous = NONE;
        let mut first_parameter = 0;
        for (index, &code) in self.word.codes.iter().enumerate() {
            self.links[index] = Links { previous, first_parameter, ..Links::UNLINKED };
            first_parameter += self.grammar.arity(code) as u32;
            match code {
                OPEN => branch_points.push(previous),
                CLOSE => previous = branch_points.pop().unwrap_or(NONE),
                _ if is_ignored[usize::from(code)] => {}
                _ => previous = index as u32,
            }
        }
    }

    /// Finds each symbol's right neighbours, in one pass from the end.
    fn link_forwards(&mut self, is_ignored: &[bool]) {
        for (index, &code) in self.word.codes.iter().enumerate().rev() {
            let here = index as u32;
            let next = self.links[index + 1];
            let found = match code {
                CLOSE => {
                    Links { next_unignored: here, next_on_axis: here, branch_end: here, ..next }
                }
                OPEN => {
                    let after_branch = self.links[next.branch_end as usize + 1];
                    Links { next_unignored: here, ..after_branch }
                }
                _ if is_ignored[usize::from(code)] => next,
                _ => Links { next_unignored: here, next_on_axis: here, ..next },
            };
            let links = &mut self.links[index];
            links.next_unignored = found.next_unignored;
            links.next_on_axis = found.next_on_axis;
            links.branch_end = found.branch_end;
        }
    }

    /// Whether the symbol at `index` has the rule's contexts, whose parameters go into `registers`.
    pub(super) fn matches(&self, index: usize, rule: &Rule, registers: &mut [f64]) -> bool {
        let mut at = index;
        for pattern in &rule.left {
            at = self.links[at].previous as usize;
            if !self.bind(at, pattern, registers) {
                return false;
            }
        }

        let mut at = index;
        for pattern in &rule.right {
            let next = self.links[at + 1];
            at = match pattern.symbol {
                OPEN => next.next_unignored,
                CLOSE => next.branch_end,
                _ => next.next_on_axis,
            } as usize;
            if !self.bind(at, pattern, registers) {
                return false;
            }
        }
        true
    }

    /// Whether the word has the pattern's symbol at `index`. If so, its parameters go into the pattern's registers.
    #[inline]
    fn bind(&self, index: usize, pattern: &Pattern, registers: &mut [f64]) -> bool {
        if self.word.codes.get(index) != Some(&pattern.symbol) {
            return false;
        }
        let arity = self.grammar.arity(pattern.symbol);
        let parameters =
            &self.word.parameters[self.links[index].first_parameter as usize..][..arity];
        registers[usize::from(pattern.first_register)..][..arity].copy_from_slice(parameters);
        true
    }
}
