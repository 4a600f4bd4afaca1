//! Brace expansion, which works on a word as written.

use super::scan::construct_end;
use crate::analyse::limits::{self, Limit};

/// Stands for the numbers of a sequence that is too long to write out.
const REST_OF_SEQUENCE: &str = "${number}";

pub fn expand(word: &str) -> Result<Vec<String>, Limit> {
    let mut done = Vec::new();
    let mut pending = vec![word.to_owned()];
    let mut work = 0;
    while let Some(word) = pending.pop() {
        work += word.len();
        let Some((start, end, choices)) = first_group(&word) else {
            done.push(word);
            continue;
        };
        if done.len() + pending.len() + choices.len() > limits::BRACE_WORDS {
            return Err(Limit::Braces);
        }
        if work + choices.len() * word.len() > limits::WORK / 4 {
            return Err(Limit::Work);
        }
        pending.extend(
            choices
                .iter()
                .rev()
                .map(|choice| [&word[..start], choice, &word[end..]].concat()),
        );
    }
    Ok(done)
}

/// The bounds and choices of the group that opens first.
fn first_group(word: &str) -> Option<(usize, usize, Vec<String>)> {
    // For each open brace, its own place and those of its commas.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut first: Option<Vec<usize>> = None;
    let mut at = 0;
    while at < word.len() && (first.is_none() || !open.is_empty()) {
        match word.as_bytes()[at] {
            b'{' => open.push(vec![at]),
            b',' if let Some(marks) = open.last_mut() => marks.push(at),
            b'}' => {
                let is_group = |marks: &Vec<usize>| {
                    marks.len() > 1 || sequence(&word[marks[0] + 1..at]).is_some()
                };
                if let Some(mut marks) = open.pop().filter(is_group)
                    && first.as_ref().is_none_or(|first| marks[0] < first[0])
                {
                    marks.push(at);
                    first = Some(marks);
                }
            }
            _ => {}
        }
        at = construct_end(word, at, 0)?;
    }
    let marks = first?;
    let choices: Vec<&str> = marks
        .windows(2)
        .map(|pair| &word[pair[0] + 1..pair[1]])
        .collect();
    let choices = match choices[..] {
        [range] => sequence(range)?.collect(),
        _ => choices.into_iter().map(str::to_owned).collect(),
    };
    Some((marks[0], marks[marks.len() - 1] + 1, choices))
}

/// `1..5`, `01..10..2` or `a..e`.
fn sequence(text: &str) -> Option<impl Iterator<Item = String>> {
    let mut bounds = Some(text).filter(|text| text.len() < 64)?.splitn(3, "..");
    let (first, last) = (bounds.next()?, bounds.next()?);
    let step = bounds
        .next()
        .map_or(Some(1), |step| step.parse::<i32>().ok())?
        .unsigned_abs()
        .max(1);
    let letter = |text: &str| {
        text.parse::<char>()
            .ok()
            .filter(char::is_ascii_alphabetic)
            .map(|letter| letter as i32)
    };
    let letters = letter(first).zip(letter(last));
    let (from, to) = letters.or_else(|| first.parse().ok().zip(last.parse().ok()))?;
    let is_padded = [first, last]
        .iter()
        .any(|bound| bound.len() > 1 && bound.starts_with('0'));
    let width = if is_padded {
        first.len().max(last.len())
    } else {
        0
    };
    let count = (from.abs_diff(to) / step) as usize + 1;
    let step = i64::from(step) * if to < from { -1 } else { 1 };
    let written = (0..count.min(limits::TURNS) as i64)
        .map(move |turn| i64::from(from) + turn * step)
        .map(move |number| match letters {
            Some(_) => format!("\\{}", char::from(number as u8)),
            None => format!("{number:0width$}"),
        });
    Some(written.chain((count > limits::TURNS).then(|| REST_OF_SEQUENCE.to_owned())))
}
