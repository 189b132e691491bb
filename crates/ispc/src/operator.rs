//! The operators of the language.

macro_rules! binary_operators {
    ($($precedence:literal: $($name:ident $symbol:literal)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Binary { $($($name,)*)* }

        impl Binary {
            pub fn from_symbol(symbol: &str) -> Option<Binary> {
                match symbol { $($($symbol => Some(Binary::$name),)*)* _ => None }
            }

            pub fn symbol(self) -> &'static str {
                match self { $($(Binary::$name => $symbol,)*)* }
            }

            /// Higher binds tighter.
            pub fn precedence(self) -> u8 {
                match self { $($(Binary::$name)|* => $precedence,)* }
            }
        }
    };
}

binary_operators! {
    1: LogicalOr "||";
    2: LogicalAnd "&&";
    3: Or "|";
    4: Xor "^";
    5: And "&";
    6: Equal "==" NotEqual "!=";
    7: Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=";
    8: ShiftLeft "<<" ShiftRight ">>";
    9: Add "+" Subtract "-";
    10: Multiply "*" Divide "/" Remainder "%";
}

impl Binary {
    pub fn is_comparison(self) -> bool {
        use Binary::*;
        matches!(self, Equal | NotEqual | Less | Greater | LessEqual | GreaterEqual)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Binary::LogicalAnd | Binary::LogicalOr)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Binary::ShiftLeft | Binary::ShiftRight)
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Binary::And | Binary::Or | Binary::Xor)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Binary::Divide | Binary::Remainder)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unary {
    Plus,
    Negate,
    Not,
    Complement,
}

impl Unary {
    pub fn symbol(self) -> &'static str {
        match self {
            Unary::Plus => "+",
            Unary::Negate => "-",
            Unary::Not => "!",
            Unary::Complement => "~",
        }
    }
}

/// Whether a function may be named `operator` and this symbol.
pub fn is_overloadable(symbol: &str) -> bool {
    matches!(symbol, "=" | "++" | "--" | "!" | "~")
        || Binary::from_symbol(symbol).is_some()
        || symbol.strip_suffix('=').and_then(Binary::from_symbol).is_some()
}
