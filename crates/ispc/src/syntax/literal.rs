//! The values of numbers and strings.

use crate::constant::Constant;
use crate::types::Scalar;

/// The value and type of a number, or what is wrong with it.
pub fn number(text: &str) -> Result<(Constant, Scalar), String> {
    if text.starts_with('\'') {
        return character(text);
    }
    let (radix, digits) = match text.get(..2) {
        Some("0x" | "0X") => (16, &text[2..]),
        Some("0b" | "0B") => (2, &text[2..]),
        _ => (10, text),
    };
    let result = match radix {
        16 if digits.contains(['p', 'P']) => hexadecimal_float(digits),
        10 if digits.contains(['.', 'e', 'E', 'd', 'D', 'f', 'F']) => decimal_float(digits),
        _ => integer(digits, radix),
    };
    result.map_err(|cause| format!("the number `{text}` {cause}"))
}

/// As in C it is an `int`. That of a byte is never negative.
fn character(quoted: &str) -> Result<(Constant, Scalar), String> {
    let mut bytes = Vec::new();
    string(quoted, &mut bytes)?;
    let &[byte] = &bytes[..] else { return Err(format!("{quoted} is not one character of one byte")) };
    Ok((Constant::Integer(byte.into()), Scalar::Int32))
}

type Number = Result<(Constant, Scalar), &'static str>;

const MALFORMED: &str = "is malformed";

fn integer(text: &str, radix: u32) -> Number {
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_digit(radix)).unwrap_or(text.len()));
    if digits.is_empty() {
        return Err(MALFORMED);
    }
    let (scale, suffix) = match suffix.bytes().next() {
        Some(b'k') => (1 << 10, &suffix[1..]),
        Some(b'M') => (1 << 20, &suffix[1..]),
        Some(b'G') => (1 << 30, &suffix[1..]),
        _ => (1, suffix),
    };
    // The manual says that there are no octal numbers, but ispc reads them as C does.
    let is_octal = radix == 10 && digits.starts_with('0') && !digits.contains(['8', '9']);
    let radix = if is_octal { 8 } else { radix };
    let value = u64::from_str_radix(digits, radix).ok().and_then(|value| value.checked_mul(scale));
    let value = i128::from(value.ok_or("does not fit in 64 bits")?);
    let length = suffix.strip_prefix(['u', 'U']).or_else(|| suffix.strip_suffix(['u', 'U']));
    let candidates: &[Scalar] = match (length.is_some(), length.unwrap_or(suffix)) {
        (false, "" | "l" | "L") => &[Scalar::Int32, Scalar::Uint32, Scalar::Int64],
        (false, "ll" | "LL") => &[Scalar::Int64],
        (true, "" | "l" | "L") => &[Scalar::Uint32],
        (true, "ll" | "LL") => &[],
        _ => return Err("has an invalid suffix"),
    };
    let scalar = candidates.iter().copied().find(|scalar| scalar.wrap(value) == value).unwrap_or(Scalar::Uint64);
    Ok((Constant::Integer(value), scalar))
}

fn float_suffix(text: &str) -> (&str, Option<Scalar>) {
    let suffixes = [
        ("f16", Scalar::Float16),
        ("F16", Scalar::Float16),
        ("f", Scalar::Float),
        ("F", Scalar::Float),
        ("d", Scalar::Double),
        ("D", Scalar::Double),
    ];
    let stripped = suffixes.into_iter().find_map(|(suffix, scalar)| Some((text.strip_suffix(suffix)?, Some(scalar))));
    stripped.unwrap_or((text, None))
}

fn decimal_float(text: &str) -> Number {
    let (body, suffix) = float_suffix(text);
    let is_fortran = suffix.is_none() && body.contains(['d', 'D']);
    let scalar = if is_fortran { Scalar::Double } else { suffix.unwrap_or(Scalar::Float) };
    let body = if is_fortran { body.replace(['d', 'D'], "e") } else { body.to_owned() };
    if scalar != Scalar::Float && !body.contains(['.', 'e', 'E']) {
        return Err("needs a decimal point");
    }
    // Rounding through `f64` could differ in the last bit.
    let value = if scalar == Scalar::Float { body.parse::<f32>().map(f64::from) } else { body.parse() };
    Ok((Constant::Float(scalar.round(value.map_err(|_| MALFORMED)?)), scalar))
}

fn hexadecimal_float(text: &str) -> Number {
    let (mantissa, exponent) = text.split_once(['p', 'P']).ok_or(MALFORMED)?;
    let (exponent, suffix) = float_suffix(exponent);
    let mut exponent = i64::from(exponent.parse::<i32>().map_err(|_| MALFORMED)?);
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    if !matches!(whole, "0" | "1") {
        return Err("must start with `0x0` or `0x1`");
    }
    let mut bits = u128::from(whole == "1");
    for digit in fraction.chars() {
        let digit = u128::from(digit.to_digit(16).ok_or(MALFORMED)?);
        if bits >> 120 == 0 {
            bits = bits << 4 | digit;
            exponent -= 4;
        } else {
            bits |= u128::from(digit != 0);
        }
    }
    // In two steps, since the whole power of two may be out of range when the result is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    let value = bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    let scalar = suffix.unwrap_or(Scalar::Float);
    Ok((Constant::Float(scalar.round(value)), scalar))
}

/// Appends the bytes of a quoted string to `bytes`, or says what is wrong with it.
pub fn string(quoted: &str, bytes: &mut Vec<u8>) -> Result<(), String> {
    let mut rest = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend_from_slice(plain.as_bytes());
        let (byte, length) = match escape.chars().next().unwrap_or(' ') {
            c @ ('\\' | '"' | '\'' | '?') => (c as u8, 1),
            'a' => (7, 1),
            'b' => (8, 1),
            'f' => (12, 1),
            'n' => (b'\n', 1),
            'r' => (b'\r', 1),
            't' => (b'\t', 1),
            'v' => (11, 1),
            '0'..='7' => numeric_escape(escape, 8, 3)?,
            'x' => numeric_escape(&escape[1..], 16, 2).map(|(byte, length)| (byte, length + 1))?,
            other => return Err(format!("unknown escape `\\{other}` in a string")),
        };
        bytes.push(byte);
        rest = &escape[length..];
    }
    bytes.extend_from_slice(rest.as_bytes());
    Ok(())
}

fn numeric_escape(text: &str, radix: u32, most_digits: usize) -> Result<(u8, usize), String> {
    let length = text.chars().take(most_digits).take_while(|c| c.is_digit(radix)).count();
    let byte = u8::from_str_radix(&text[..length], radix).map_err(|_| "a numeric escape must give one byte")?;
    Ok((byte, length))
}
