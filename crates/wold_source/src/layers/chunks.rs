//! Cuts a large layer file into chunks, each a valid layer file by itself.
//!
//! Parsing TOML takes 20 to 50 times a text's size in memory, so a large file is read, searched
//! and split a chunk at a time. Cuts fall between top-level tables, whether those are written under
//! `[[object]]` headers or inline in `object = [...]`. Finding them takes only a scan for strings,
//! comments and brackets; the TOML parser still sees every byte.

use std::collections::{BTreeMap, BTreeSet};

/// A chunk ends at the first table after this many bytes.
const CHUNK_BYTES: usize = 1 << 20;

/// Some consecutive top-level tables of a layer file, with their comments.
#[derive(Debug)]
pub(super) struct Chunk {
    /// Its text, with any inline array that was cut opened and closed again.
    pub(super) text: String,
    /// How many of the file's lines end before it starts.
    pub(super) lines_before: usize,
    /// Whether it has the file's `format` key.
    pub(super) has_format: bool,
}

/// A place where a chunk starts or ends.
#[derive(Clone, Copy, Debug)]
struct Cut<'a> {
    offset: usize,
    /// The key of the inline array that it lies in, if any.
    array: Option<&'a str>,
}

/// The chunks of a text, in order. A small text has one, which is the text itself.
pub(super) fn chunks(text: &str) -> impl Iterator<Item = Chunk> {
    chunks_of_size(text, CHUNK_BYTES)
}

/// The chunks of a text, each of which ends at the first table after `chunk_bytes`.
fn chunks_of_size(text: &str, chunk_bytes: usize) -> impl Iterator<Item = Chunk> {
    let mut scanner = Scanner { text, chunk_bytes, at: 0, cuts: Vec::new(), format_offset: None };
    if scanner.scan().is_none() {
        // The text is invalid, and the parser can best say why if it sees all of it.
        scanner.cuts.clear();
    }
    let Scanner { mut cuts, format_offset, .. } = scanner;
    cuts.push(Cut { offset: text.len(), array: None });

    let mut start = Cut { offset: 0, array: None };
    let mut lines_before = 0;
    cuts.into_iter().map(move |end| {
        let range = start.offset..end.offset;
        let body = &text[range.clone()];
        let opening = start.array.map_or(String::new(), |key| format!("{key} = ["));
        let closing = if end.array.is_some() { "]" } else { "" };
        let chunk = Chunk {
            text: format!("{opening}{body}{closing}"),
            lines_before,
            has_format: format_offset.is_some_and(|offset| range.contains(&offset)),
        };
        lines_before += body.matches('\n').count();
        start = end;
        chunk
    })
}

/// Walks through a text statement by statement. Its methods return `None` where the text is not valid.
struct Scanner<'a> {
    text: &'a str,
    chunk_bytes: usize,
    /// The offset of the next byte.
    at: usize,
    cuts: Vec<Cut<'a>>,
    format_offset: Option<usize>,
}

impl<'a> Scanner<'a> {
    /// Walks through the whole text, and notes where to cut it and where its `format` is.
    fn scan(&mut self) -> Option<()> {
        // Keys before the first header belong to the file itself.
        let mut root_keys = BTreeSet::new();
        // For each kind of table, how many cuts there were when its latest `[[header]]` was read.
        let mut cuts_at_header: BTreeMap<&str, usize> = BTreeMap::new();
        loop {
            // Comments go with the table below them.
            let comments_start = self.at;
            self.skip_blanks_and_comments();
            let statement = &self.text[self.at..];
            if statement.is_empty() {
                return Some(());
            }
            let (key, after_key) = first_key(statement.trim_start_matches('['));
            let mut array = None;
            if statement.starts_with("[[") && after_key.starts_with(']') {
                if root_keys.contains(key) {
                    return None;
                }
                self.offer_cut(Cut { offset: comments_start, array: None });
                cuts_at_header.insert(key, self.cuts.len());
            } else if statement.starts_with('[') {
                // `[object.properties]` adds to the latest object, however far above that is.
                self.cuts.truncate(*cuts_at_header.get(key)?);
            } else if cuts_at_header.is_empty() {
                if !root_keys.insert(key) {
                    return None;
                }
                if key == "format" {
                    self.format_offset = Some(self.at);
                }
                let value = after_key.strip_prefix('=')?.trim_start();
                array = value.starts_with('[').then_some(key);
            }
            self.skip_statement(array)?;
        }
    }

    /// Moves past a header, or a key and its value. It may cut between the elements of `array`.
    fn skip_statement(&mut self, array: Option<&'a str>) -> Option<()> {
        let mut depth = 0_usize;
        while let Some(&byte) = self.text.as_bytes().get(self.at) {
            match byte {
                b'"' | b'\'' => self.skip_string(byte)?,
                b'#' => self.skip_to_line_end(),
                _ => self.at += 1,
            }
            match byte {
                b'[' | b'{' => depth += 1,
                b']' | b'}' => depth = depth.checked_sub(1)?,
                b'\n' if depth == 0 => break,
                b',' if depth == 1 && array.is_some() => {
                    // A comment at the end of the line goes with the element before it.
                    let rest = self.text[self.at..].trim_start_matches([' ', '\t']);
                    if rest.starts_with('#') {
                        self.skip_to_line_end();
                        self.at = self.text.len().min(self.at + 1);
                    }
                    self.offer_cut(Cut { offset: self.at, array });
                }
                _ => {}
            }
        }
        (depth == 0).then_some(())
    }

    /// Moves past a string of any of TOML's four kinds, from its opening `quote`.
    fn skip_string(&mut self, quote: u8) -> Option<()> {
        let bytes = self.text.as_bytes();
        let is_multiline = bytes[self.at..].starts_with(&[quote; 3]);
        let delimiter = &[quote; 3][..if is_multiline { 3 } else { 1 }];
        self.at += delimiter.len();
        while !bytes.get(self.at..)?.starts_with(delimiter) {
            match *bytes.get(self.at)? {
                b'\\' if quote == b'"' => self.at += 2,
                b'\n' if !is_multiline => return None,
                _ => self.at += 1,
            }
        }
        self.at += delimiter.len();
        // A multi-line string may end in quotes of its own, just before the closing three.
        while is_multiline && bytes.get(self.at) == Some(&quote) {
            self.at += 1;
        }
        Some(())
    }

    fn skip_blanks_and_comments(&mut self) {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b'#') => self.skip_to_line_end(),
                Some(byte) if byte.is_ascii_whitespace() => self.at += 1,
                _ => return,
            }
        }
    }

    fn skip_to_line_end(&mut self) {
        self.at = self.text[self.at..].find('\n').map_or(self.text.len(), |end| self.at + end);
    }

    /// Cuts here if the chunk so far is large enough.
    fn offer_cut(&mut self, cut: Cut<'a>) {
        let chunk_start = self.cuts.last().map_or(0, |last| last.offset);
        if cut.offset - chunk_start >= self.chunk_bytes {
            self.cuts.push(cut);
        }
    }
}

/// The first word of a dotted key, without quotes, and the text after it.
fn first_key(text: &str) -> (&str, &str) {
    const PADDING: [char; 4] = [' ', '\t', '"', '\''];
    let text = text.trim_start_matches(PADDING);
    let is_in_key = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let length = text.bytes().take_while(is_in_key).count();
    (&text[..length], text[length..].trim_start_matches(PADDING))
}

#[cfg(test)]
mod tests {
    use toml::{Table, Value};

    use super::*;

    /// Cuts wherever it can, checks that the chunks together mean what the text does, and counts them.
    #[track_caller]
    fn count_chunks(text: &str) -> usize {
        let mut joined = Table::new();
        let chunks: Vec<Chunk> = chunks_of_size(text, 1).collect();
        for chunk in &chunks {
            let table: Table = chunk.text.parse().unwrap();
            assert_eq!(chunk.has_format, table.contains_key("format"));
            for (key, value) in table {
                match (joined.get_mut(&key), value) {
                    (Some(Value::Array(earlier)), Value::Array(more)) => earlier.extend(more),
                    (_, value) => assert!(joined.insert(key, value).is_none()),
                }
            }
        }
        assert_eq!(joined, text.parse::<Table>().unwrap());
        let comments: usize = chunks.iter().map(|chunk| chunk.text.matches('#').count()).sum();
        assert_eq!(comments, text.matches('#').count());
        chunks.len()
    }

    #[test]
    fn headers_are_cut_apart_but_not_their_lookalikes_in_strings_and_arrays() {
        let text = r#"format = 1
            # It's the first. [[object]]
            [[object]]
            id = "a \" [ é"
            note = '''
            [[object]]
            it's ''''
            path = 'C:\'
            empty = ""
            nested = [
            [[1]]
            ]
            [object.properties.Door]
            text = """ \""" [[zone]] """""
            [[ "prefab" ]] # ]
            [[prefab.part]]
            [[object]]"#;
        assert_eq!(count_chunks(text), 4);
        assert_eq!(count_chunks(&text.replace('\n', "\r\n")), 4);
    }

    #[test]
    fn custom_kinds_are_cut_apart_too() {
        assert_eq!(count_chunks("[[sound_area]]\n[[sound_path]]\n[[sound_area]]"), 3);
    }

    #[test]
    fn inline_arrays_are_cut_between_their_tables() {
        let text = "zone = [{ box = [1, 2] }, { name = 'a, b' }]\nformat = 1\nobject = [\n  { at = [1, 2], id = '}' }, # one, ]\n  { id = 'b' },\n]\n[[stamp]]";
        assert_eq!(count_chunks(text), 5);
        let lines = chunks_of_size(text, 1).map(|chunk| chunk.lines_before);
        assert_eq!(lines.collect::<Vec<_>>(), [0, 0, 4, 4, 6]);
    }

    #[test]
    fn a_table_stays_with_the_keys_that_are_added_to_it_further_down() {
        let text = "[[object]]\n[[object]]\n[[zone]]\n[[zone]]\n[object.properties]\n[[zone]]";
        assert_eq!(count_chunks(text), 3);
    }

    #[test]
    fn text_that_only_cutting_would_make_valid_stays_whole() {
        for text in [
            "object = [{}, {}]\n[[object]]",
            "object = [{}, {}]\nobject = [{}]",
            "[[zone]]\n[[zone]]\nname = 'open\n[[zone]]",
            "[[zone]]\n[[zone]]\nbox = [\n[[zone]]",
            "[[zone]]\n[[zone]]\nname = \"\\",
        ] {
            let chunks: Vec<String> = chunks_of_size(text, 1).map(|chunk| chunk.text).collect();
            assert_eq!(chunks, [text]);
        }
    }
}
