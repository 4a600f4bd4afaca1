//! The one pass over a text, which hands each cue to the finder that knows what may follow it.
//!
//! Time is linear because a finder looks only a bounded way from its cue, or else returns how far it has read, and
//! is not called again before there. Every range that it reports starts and ends beside an ASCII character.

use std::ops::Range;

use super::{assignments, commands, formats, names, urls};

pub type Secrets = Vec<Range<usize>>;

/// A place where one of a finder's cues stands, in either case.
#[derive(Clone, Copy)]
pub struct Cue<'a> {
    pub text: &'a [u8],
    pub at: usize,
    pub word: &'static str,
}

impl<'a> Cue<'a> {
    pub fn end(self) -> usize {
        self.at + self.word.len()
    }

    pub fn before(self, reach: usize) -> &'a [u8] {
        &self.text[self.at.saturating_sub(reach)..self.at]
    }

    pub fn has_exact_case(self) -> bool {
        self.text[self.at..].starts_with(self.word.as_bytes())
    }

    /// No letter comes before it, other than the last of an escape: `\n`, `%3D`, or a terminal's colour.
    pub fn starts_word(self) -> bool {
        match self.before(3) {
            [.., b'\\', _] | [b'%', _, _] | [.., b'0'..=b'9' | b'[', b'm' | b'K'] => true,
            before => !before.last().is_some_and(u8::is_ascii_alphabetic),
        }
    }
}

type Finder = fn(Cue, &mut Secrets) -> Option<usize>;

const FINDERS: [(&[&str], Finder); 8] = [
    (names::WORDS, assignments::find),
    (formats::DISTINCT_PREFIXES, formats::find_distinct),
    (formats::COMMON_PREFIXES, formats::find_common),
    (formats::KEY_HEADERS, formats::find_private_key),
    (&["://"], urls::find_credentials),
    (urls::WEBHOOKS, urls::find_webhook),
    (commands::PROGRAMS, commands::find_arguments),
    (&["echo ", "printf "], commands::find_piped),
];

const SLOT_BITS: u32 = 12;

/// A hash of three bytes that ignores case.
const fn slot(bytes: &[u8]) -> usize {
    let folded = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]) | 0x20_2020;
    (folded.wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOT_BITS)) as usize
}

/// For each slot, a bit for each finder that has a cue which starts so.
static CUED: [u8; 1 << SLOT_BITS] = {
    let (mut cued, mut finder) = ([0; 1 << SLOT_BITS], 0);
    while finder < FINDERS.len() {
        let mut words = FINDERS[finder].0;
        while let [word, rest @ ..] = words {
            cued[slot(word.as_bytes())] |= 1 << finder;
            words = rest;
        }
        finder += 1;
    }
    cued
};

/// The places where a cue may start, each with a bit for each finder that it may belong to.
pub fn candidates(text: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    text.windows(3)
        .map(|bytes| CUED[slot(bytes)])
        .enumerate()
        .filter(|(_, finders)| *finders != 0)
}

pub fn secrets(text: &[u8]) -> Secrets {
    let (mut secrets, mut read) = (Vec::new(), [0; FINDERS.len()]);
    for (at, mut finders) in candidates(text) {
        while finders != 0 {
            let index = finders.trailing_zeros() as usize;
            finders &= finders - 1;
            if at >= read[index] {
                let (words, find) = FINDERS[index];
                let mut cues = words.iter().filter(|word| starts_with(&text[at..], word));
                read[index] = cues
                    .find_map(|word| find(Cue { text, at, word }, &mut secrets))
                    .unwrap_or(at);
            }
        }
    }
    secrets
}

/// In either case, like the next three.
pub fn starts_with(text: &[u8], word: &str) -> bool {
    text.get(..word.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()))
}

pub fn ends_with(text: &[u8], word: &str) -> bool {
    text.len()
        .checked_sub(word.len())
        .is_some_and(|at| starts_with(&text[at..], word))
}

pub fn contains(text: &[u8], word: &str) -> bool {
    (0..text.len()).any(|at| starts_with(&text[at..], word))
}

/// `words` are separated by spaces.
pub fn is_one_of(text: &[u8], words: &str) -> bool {
    words
        .as_bytes()
        .split(|byte| *byte == b' ')
        .any(|word| text.eq_ignore_ascii_case(word))
}

/// Where the bytes from `at` on stop fitting.
pub fn skip(text: &[u8], at: usize, fits: impl Fn(u8) -> bool) -> usize {
    at + text[at..].iter().take_while(|byte| fits(**byte)).count()
}

/// The text without what lies more than `reach` after `at`.
pub fn bounded(text: &[u8], at: usize, reach: usize) -> &[u8] {
    &text[..text.len().min(at + reach)]
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

/// Past blanks, continued lines and a terminal's colours, also as JSON text spells them.
pub fn skip_blanks(text: &[u8], mut at: usize) -> usize {
    const BLANKS: [&str; 7] = [" ", "\t", "\\t", "\\\n", "\\\r\n", r"\\\n", r"\\\r\n"];
    loop {
        let found = |starts: &[&str]| {
            starts
                .iter()
                .find(|it| text[at..].starts_with(it.as_bytes()))
                .map(|it| it.len())
        };
        if let Some(length) = found(&BLANKS) {
            at += length;
        } else if let Some(length) = found(&["\x1b[", r"\u001b["]) {
            at = skip(text, at + length, |byte| {
                byte.is_ascii_digit() || byte == b';'
            });
            at += usize::from(text.get(at).is_some_and(u8::is_ascii_alphabetic));
        } else {
            return at;
        }
    }
}
