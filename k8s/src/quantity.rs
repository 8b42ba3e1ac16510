//! Amounts of a resource, such as `500m` or `1Gi`.

use std::{cmp::Ordering, fmt, str::FromStr};

use serde_json::Value;

const NANOS: u128 = 1_000_000_000;
const NANOS_PER_MILLI: u128 = 1_000_000;
/// Suffixes for the powers of 1000, from a billionth up.
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/// Suffixes for the powers of 1024.
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];

/// An amount, exact to a billionth. Quantities compare by value and print in Kubernetes' canonical form.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    nanos: i128,
    notation: Notation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Notation {
    Decimal,
    Binary,
    Exponent,
}

/// Why text is not a [`Quantity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QuantityError {
    /// It is not a number with a known suffix.
    #[error("not a quantity such as 500m, 2 or 1Gi")]
    Malformed,
    /// It is beyond about 10^29, or has more than 38 digits.
    #[error("too large or too precise for a quantity")]
    OutOfRange,
}

impl Quantity {
    /// Reads a JSON string or number.
    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => text.trim().parse().ok(),
            Value::Number(number) if number.is_f64() => number.as_f64()?.to_string().parse().ok(),
            Value::Number(number) => {
                Some(Self { nanos: number.as_i128()? * NANOS as i128, notation: Notation::Decimal })
            }
            _ => None,
        }
    }

    /// The amount in thousandths, rounded away from zero.
    pub fn milli(&self) -> i128 {
        self.nanos.unsigned_abs().div_ceil(NANOS_PER_MILLI) as i128 * self.nanos.signum()
    }

    /// The amount as the API server stores it in a list of resources.
    pub(crate) fn rounded_to_milli(self) -> Self {
        Self { nanos: self.milli().saturating_mul(NANOS_PER_MILLI as i128), ..self }
    }
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
        let (number, suffix) = unsigned.split_at(end);
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if text.is_empty() || fraction.contains('.') {
            return Err(QuantityError::Malformed);
        }
        let (notation, factor, exponent) = parse_suffix(suffix).ok_or(QuantityError::Malformed)?;
        let nanos = nanos(whole, fraction, factor, exponent).ok_or(QuantityError::OutOfRange)?;
        let nanos = if notation == Notation::Binary { nanos.min(i128::from(i64::MAX) * NANOS as i128) } else { nanos };
        Ok(Self { nanos: if text.starts_with('-') { -nanos } else { nanos }, notation })
    }
}

/// The notation of a suffix, and its worth as a factor and a power of ten.
fn parse_suffix(suffix: &str) -> Option<(Notation, u128, i64)> {
    let position = |suffixes: &[&str]| suffixes.iter().position(|known| *known == suffix);
    if let Some(power) = position(&DECIMAL) {
        Some((Notation::Decimal, 1, power as i64 * 3 - 9))
    } else if let Some(power) = position(&BINARY) {
        Some((Notation::Binary, 1 << (10 * power), 0))
    } else {
        Some((Notation::Exponent, 1, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()))
    }
}

/// `whole.fraction * factor * 10^exponent` in billionths, rounded up.
fn nanos(whole: &str, fraction: &str, factor: u128, exponent: i64) -> Option<i128> {
    let fraction = fraction.trim_end_matches('0');
    let mut digits = whole.bytes().chain(fraction.bytes()).map(|digit| u128::from(digit - b'0'));
    let mantissa = digits.try_fold(0u128, |sum, digit| sum.checked_mul(10)?.checked_add(digit))?.checked_mul(factor)?;
    let shift = exponent + 9 - fraction.len() as i64;
    let scale = 10u128.saturating_pow(shift.unsigned_abs().min(40) as u32);
    if shift < 0 { mantissa.div_ceil(scale) } else { mantissa.checked_mul(scale)? }.try_into().ok()
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = self.nanos.unsigned_abs();
        let sign = if self.nanos < 0 { "-" } else { "" };
        if size == 0 {
            return f.write_str("0");
        }
        if self.notation == Notation::Binary && size >= 1024 * NANOS && size.is_multiple_of(NANOS) {
            let (mantissa, power) = factor_out(size / NANOS, 1024, BINARY.len());
            return write!(f, "{sign}{mantissa}{}", BINARY[power]);
        }
        let is_exponent = self.notation == Notation::Exponent;
        let (mantissa, power) = factor_out(size, 1000, if is_exponent { usize::MAX } else { DECIMAL.len() });
        match power as i64 * 3 - 9 {
            exponent if is_exponent && exponent != 0 => write!(f, "{sign}{mantissa}e{exponent}"),
            _ => write!(f, "{sign}{mantissa}{}", DECIMAL[power]),
        }
    }
}

/// Splits `size` into a mantissa and the highest power of `base`, below `powers`, that divides it.
fn factor_out(mut size: u128, base: u128, powers: usize) -> (u128, usize) {
    let mut power = 0;
    while power + 1 < powers && size.is_multiple_of(base) {
        size /= base;
        power += 1;
    }
    (size, power)
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.nanos == other.nanos
    }
}

impl Eq for Quantity {}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        self.nanos.cmp(&other.nanos)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn prints_the_canonical_form() {
        for (written, canonical) in [
            ("0.5", "500m"),
            (".5", "500m"),
            ("1000m", "1"),
            ("2000", "2k"),
            ("1024", "1024"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("0.5Ki", "512"),
            ("0.1Mi", "104857600m"),
            ("1E", "1E"),
            ("1Ei", "1Ei"),
            ("9Ei", "9223372036854775807"),
            ("1e4", "10e3"),
            ("10E-1", "1"),
            ("-1.5", "-1500m"),
            ("0Gi", "0"),
            ("0.1n", "1n"),
            ("1e-999", "1e-9"),
        ] {
            assert_eq!(written.parse::<Quantity>().unwrap().to_string(), canonical, "{written}");
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in ["", "lots", "1K", "1GB", "1 Gi", "1.2.3", "1e", "1e1.5", "--1", "1é"] {
            assert_eq!(text.parse::<Quantity>(), Err(QuantityError::Malformed), "{text}");
        }
        assert_eq!("1e999".parse::<Quantity>(), Err(QuantityError::OutOfRange));
    }

    #[test]
    fn numbers_and_strings_compare_by_value() {
        let read = |value| Quantity::from_value(&value).unwrap();
        assert_eq!(read(json!(0.5)), read(json!("500m")));
        assert_eq!(read(json!(1024)), read(json!("1Ki")));
        assert!(read(json!("1G")) < read(json!("1Gi")));
        assert_eq!(read(json!("1100u")).milli(), 2);
    }
}
