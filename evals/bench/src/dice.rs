//! Seeded choices.

use std::ops::Range;

const WORDS: [&str; 24] = [
    "amber", "birch", "cedar", "delta", "ember", "fjord", "gravel", "harbor", "indigo", "juniper", "kestrel",
    "lantern", "meadow", "nickel", "orchard", "pebble", "quartz", "raven", "saffron", "thistle", "umber", "velvet",
    "walnut", "zephyr",
];

pub(crate) struct Dice(fastrand::Rng);

impl Dice {
    pub(crate) fn new(task: &str, seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(task.bytes().fold(seed, |mixed, byte| mixed.rotate_left(7) ^ u64::from(byte))))
    }

    pub(crate) fn number(&mut self, range: Range<u32>) -> u32 {
        self.0.u32(range)
    }

    pub(crate) fn one_in(&mut self, odds: u32) -> bool {
        self.number(0..odds) == 0
    }

    /// Drawn as a `u32`, so that a seed means the same on every platform.
    pub(crate) fn index(&mut self, length: usize) -> usize {
        self.number(0..u32::try_from(length).unwrap_or(u32::MAX)) as usize
    }

    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.index(choices.len())].clone()
    }

    /// `N` distinct choices.
    pub(crate) fn several<T: Clone, const N: usize>(&mut self, choices: &[T]) -> [T; N] {
        let mut left = choices.to_vec();
        std::array::from_fn(|_| left.swap_remove(self.index(left.len())))
    }

    pub(crate) fn words<const N: usize>(&mut self) -> [&'static str; N] {
        self.several(&WORDS)
    }

    /// A value that cannot be guessed, such as `raven-48213`.
    pub(crate) fn code(&mut self) -> String {
        format!("{}-{}", self.pick(&WORDS), self.number(10_000..100_000))
    }
}
