//! What to write in place of the names that C has and ISPC lacks.

use crate::stdlib;

const OTHERS: &[(&str, &str)] = &[
    ("fabs", "abs"),
    ("labs", "abs"),
    ("llabs", "abs"),
    ("fmax", "max"),
    ("fmin", "min"),
    ("rint", "round"),
    ("nearbyint", "round"),
    ("printf", "print"),
    ("malloc", "new"),
    ("free", "delete"),
    ("M_PI", "PI"),
];

/// C's functions for `float` end in `f`, where ISPC's have overloads.
pub fn counterpart(name: &str) -> Option<&str> {
    let renamed = |name: &str| OTHERS.iter().find(|it| it.0 == name).map(|it| it.1);
    let stem = name.strip_suffix('f');
    renamed(name).or(stem.and_then(renamed)).or(stem.filter(|it| !stdlib::units_defining(it).is_empty()))
}
