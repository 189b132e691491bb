//! A conversion of C's `printf`, for a number of 64 bits.

use std::fmt;

use crate::Scalar;

const FLAGS: &str = "-+ #0";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    /// Which of [`FLAGS`] it has.
    flags: [bool; FLAGS.len()],
    width: Option<u8>,
    precision: Option<u8>,
    letter: char,
}

impl Conversion {
    /// `layout` is the flags, the width and the precision, as in `-8.3`.
    pub fn new(layout: &str, letter: char) -> Option<Conversion> {
        let (flags, numbers) = layout.split_at(layout.find(|it| !FLAGS.contains(it)).unwrap_or(layout.len()));
        let (width, precision) = numbers.split_once('.').map_or((numbers, None), |(width, rest)| (width, Some(rest)));
        let number = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse().ok() };
        "diouxXaAeEfFgG".contains(letter).then_some(Conversion {
            flags: std::array::from_fn(|at| flags.contains(&FLAGS[at..=at])),
            width: Some(number(width)?).filter(|&width| width > 0),
            precision: if let Some(digits) = precision { Some(number(digits)?) } else { None },
            letter,
        })
    }

    /// The inverse of its text.
    pub fn parse(text: &str) -> Option<Conversion> {
        let letter = text.chars().next_back()?;
        Conversion::new(text.strip_prefix('%')?.strip_suffix(letter)?.trim_end_matches('l'), letter)
    }

    /// The type that it takes.
    pub fn scalar(self) -> Scalar {
        if "diouxX".contains(self.letter) { Scalar::I64 } else { Scalar::F64 }
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self.letter, 'd' | 'i')
    }
}

/// As C takes it: `%08llx`.
impl fmt::Display for Conversion {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let flags: String = FLAGS.chars().zip(self.flags).filter_map(|(flag, is_set)| is_set.then_some(flag)).collect();
        write!(out, "%{flags}")?;
        self.width.map_or(Ok(()), |width| write!(out, "{width}"))?;
        self.precision.map_or(Ok(()), |precision| write!(out, ".{precision}"))?;
        write!(out, "{}{}", if self.scalar().is_int() { "ll" } else { "" }, self.letter)
    }
}
