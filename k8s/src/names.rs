//! The syntax of names, label keys and label values.

use crate::{FieldPath, Problem};

/// Whether `text` can name a namespace, a container or a volume.
pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_word(text)
}

/// Whether `text` can name most kinds of object.
pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_word)
}

/// Whether `text` can be the key of a label, a taint or a resource.
pub fn is_label_key(text: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && is_label_value(name);
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_name(name),
        None => is_name(text),
    }
}

/// Whether `text` can be the value of a label.
pub fn is_label_value(text: &str) -> bool {
    text.is_empty() || (text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_."))
}

fn is_dns_word(text: &str) -> bool {
    is_word(text, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

/// Whether `text` consists of `letter`s, with `joiners` only between them.
fn is_word(text: &str, letter: impl Fn(&u8) -> bool, joiners: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(&letter)
        && bytes.last().is_some_and(&letter)
        && bytes.iter().all(|byte| letter(byte) || joiners.contains(byte))
}

/// A rule for a kind of name, and how to explain it.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    accepts: fn(&str) -> bool,
    noun: &'static str,
    advice: &'static str,
}

impl Syntax {
    /// See [`is_dns_label`].
    pub const DNS_LABEL: Self = Self {
        accepts: is_dns_label,
        noun: "name",
        advice: "use at most 63 lower-case letters, digits and `-`, with a letter or digit at each end",
    };
    /// See [`is_dns_subdomain`].
    pub const DNS_SUBDOMAIN: Self = Self {
        accepts: is_dns_subdomain,
        noun: "name",
        advice: "use at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end",
    };
    /// See [`is_label_key`].
    pub const LABEL_KEY: Self = Self {
        accepts: is_label_key,
        noun: "key",
        advice: "after an optional prefix such as `example.com/`, use 1 to 63 letters, digits, `-`, `_` and `.`, \
                 with a letter or digit at each end",
    };
    /// See [`is_label_value`].
    pub const LABEL_VALUE: Self = Self {
        accepts: is_label_value,
        noun: "label value",
        advice: "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
    };
    pub(crate) const PORT_NAME: Self = Self {
        accepts: |text| {
            text.len() <= 15 && is_dns_word(text) && !text.contains("--") && text.contains(char::is_alphabetic)
        },
        noun: "port name",
        advice: "use at most 15 lower-case letters, digits and single `-` between them, with at least one letter",
    };
    pub(crate) const VARIABLE_NAME: Self = Self {
        accepts: |text| text.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'='),
        noun: "variable name",
        advice: "use printable ASCII characters other than `=`",
    };

    /// The problem with `text`, if it breaks the rule.
    pub fn check(&self, text: &str, path: impl FnOnce() -> FieldPath) -> Option<Problem> {
        (!(self.accepts)(text))
            .then(|| Problem::error(path(), format!("{text:?} is not a valid {}", self.noun)).fix(self.advice))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_accepts_its_own_names() {
        let (longest, too_long) = ("a".repeat(63), "a".repeat(64));
        // DNS label, DNS subdomain, label key, label value.
        for (text, expected) in [
            ("web-1", [true, true, true, true]),
            (&longest, [true, true, true, true]),
            (&too_long, [false, true, false, false]),
            (&"a".repeat(254), [false; 4]),
            ("", [false, false, false, true]),
            ("a.b", [false, true, true, true]),
            ("a..b", [false, false, true, true]),
            ("Web_1", [false, false, true, true]),
            ("example.com/Web", [false, false, true, false]),
            ("Example.com/web", [false; 4]),
            ("a/b/c", [false; 4]),
            ("a/", [false; 4]),
            ("-a", [false; 4]),
            ("a-", [false; 4]),
            ("é", [false; 4]),
        ] {
            let verdicts = [is_dns_label, is_dns_subdomain, is_label_key, is_label_value].map(|rule| rule(text));
            assert_eq!(verdicts, expected, "{text}");
        }
    }
}
