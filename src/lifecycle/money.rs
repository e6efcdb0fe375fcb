//! Dollars and tokens.

use std::fmt;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// An amount of US dollars. It is a plain number in files, and whole millionths in memory, so that
/// sums come out the same every time a log is folded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "f64", try_from = "f64")]
pub struct Usd(u64);

const MILLIONTHS: u64 = 1_000_000;
const LARGEST_AMOUNT: f64 = 1e9;

impl Usd {
    pub const ZERO: Self = Self(0);
    pub const MAX: Self = Self::dollars(LARGEST_AMOUNT as u64);

    pub const fn dollars(dollars: u64) -> Self {
        Self(dollars * MILLIONTHS)
    }

    pub const fn cents(cents: u64) -> Self {
        Self(cents * (MILLIONTHS / 100))
    }

    pub fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self((self.0 as f64 * factor).round() as u64)
    }
}

impl TryFrom<f64> for Usd {
    type Error = String;

    fn try_from(dollars: f64) -> Result<Self, String> {
        if !(0.0..=LARGEST_AMOUNT).contains(&dollars) {
            return Err(format!("{dollars} is not an amount of dollars from 0 to {LARGEST_AMOUNT}"));
        }
        Ok(Self((dollars * MILLIONTHS as f64).round() as u64))
    }
}

impl From<Usd> for f64 {
    fn from(amount: Usd) -> Self {
        amount.0 as f64 / MILLIONTHS as f64
    }
}

impl std::str::FromStr for Usd {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().trim_start_matches('$').parse::<f64>();
        number.map_err(|_| format!("`{text}` is not an amount such as 25 or 7.50"))?.try_into()
    }
}

impl Add for Usd {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Usd {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&format!("${:.2}", f64::from(*self)))
    }
}

/// What one job has used so far. Each report replaces the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    pub cost: Usd,
    /// False while the model has done work that `cost` does not cover yet.
    pub complete: bool,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Usage {
    /// The tokens that no dollar figure accounts for.
    pub fn unpriced_tokens(&self) -> u64 {
        let unpriced = !self.complete && self.cost == Usd::ZERO;
        if unpriced { self.input_tokens.saturating_add(self.output_tokens) } else { 0 }
    }
}

/// What one job has used so far, from an agent that knows no dollars.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// All of the input, of which `cached_input` is a part.
    pub input: u64,
    pub cached_input: u64,
    pub output: u64,
    /// False while the model has done work that these do not cover yet.
    pub complete: bool,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: Usd,
    /// The same as `input` if it is not given.
    pub cached_input: Option<Usd>,
    pub output: Usd,
}

impl Tokens {
    pub fn at(self, prices: Option<Prices>) -> Usage {
        let cost = prices.map(|Prices { input, cached_input, output }| {
            let of = |tokens: u64, price: Usd| Usd(tokens.saturating_mul(price.0).div_ceil(1_000_000));
            let fresh = self.input.saturating_sub(self.cached_input);
            of(fresh, input) + of(self.cached_input, cached_input.unwrap_or(input)) + of(self.output, output)
        });
        let nothing = self.input == 0 && self.output == 0;
        Usage {
            cost: cost.unwrap_or_default(),
            complete: self.complete && (cost.is_some() || nothing),
            input_tokens: self.input,
            output_tokens: self.output,
        }
    }
}

/// How much of a subscription's allowance is used, in whichever of its windows is fullest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quota {
    pub used_percent: u8,
    pub resets_at: Option<jiff::Timestamp>,
}
