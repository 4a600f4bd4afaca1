//! Random choices that can be recorded and played again, which is how a failing line is made smaller.

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How many smaller lists of rolls are tried for one failing line.
const SHRINK_ATTEMPTS: usize = 1_000;

/// The number at `index` in the random sequence of `seed`. It is a hash, so a seed means the same lines for ever.
pub fn random(seed: u64, index: usize) -> u64 {
    xxh3_64_with_seed(&(index as u64).to_le_bytes(), seed)
}

/// Generators put their simplest choice at roll 0, so fewer and lower rolls give a simpler line.
pub struct Dice {
    /// `None` when playing recorded rolls. Past their end, every roll is 0.
    seed: Option<u64>,
    rolls: Vec<usize>,
    next: usize,
}

impl Dice {
    pub fn seeded(seed: u64) -> Self {
        Self {
            seed: Some(seed),
            rolls: Vec::new(),
            next: 0,
        }
    }

    pub fn replaying(rolls: &[usize]) -> Self {
        Self {
            seed: None,
            rolls: rolls.to_vec(),
            next: 0,
        }
    }

    /// A number from 0 to `sides - 1`.
    pub fn roll(&mut self, sides: usize) -> usize {
        if let Some(seed) = self.seed {
            let roll = random(seed, self.next) % sides as u64;
            self.rolls.push(roll as usize);
        }
        let roll = self.rolls.get(self.next).copied().unwrap_or(0);
        self.next += 1;
        roll % sides
    }

    pub fn one_in(&mut self, sides: usize) -> bool {
        self.roll(sides) == sides - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())]
    }

    pub fn into_rolls(self) -> Vec<usize> {
        self.rolls
    }
}

/// Drops and zeroes rolls for as long as `is_better` accepts the result, and returns the last list that it accepted.
pub fn shrink(mut rolls: Vec<usize>, mut is_better: impl FnMut(&[usize]) -> bool) -> Vec<usize> {
    let mut attempts = 0;
    loop {
        let before = rolls.clone();
        for width in [16, 8, 5, 4, 3, 2, 1] {
            for start in (0..rolls.len()).rev() {
                if start + width > rolls.len() || attempts > SHRINK_ATTEMPTS {
                    continue;
                }
                let mut dropped = rolls.clone();
                dropped.drain(start..start + width);
                let mut zeroed = rolls.clone();
                zeroed[start..start + width].fill(0);
                attempts += 1;
                if is_better(&dropped) {
                    rolls = dropped;
                } else if is_better(&zeroed) {
                    rolls = zeroed;
                }
            }
        }
        if rolls == before {
            return rolls;
        }
    }
}
