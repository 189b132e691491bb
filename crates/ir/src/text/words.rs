//! The keywords that the printer and the parser share.

use crate::shader::ShaderOp;
use crate::{AtomicOp, BranchHint, Convention, Extension, Fill, Flags, Form, Inlining, Linkage, Mode, PrintAs, Stream};

/// A choice that is written as one word. The empty word is the default, and is left out.
pub(super) trait Word: Copy + PartialEq + 'static {
    const WORDS: &[(Self, &str)];

    fn word(self) -> &'static str {
        Self::WORDS.iter().find(|(choice, _)| *choice == self).map_or("", |(_, word)| word)
    }
}

macro_rules! words {
    ($($ty:ident { $($choice:ident $word:literal),* })*) => {$(
        impl Word for $ty {
            const WORDS: &[(Self, &str)] = &[$(($ty::$choice, $word)),*];
        }
    )*};
}

words! {
    Form { Lane "lane", Gang "gang" }
    Linkage { Internal "", External "external", Weak "weak", Exported "exported" }
    Inlining { Auto "", Preferred "inline", Eager "eager", Never "noinline" }
    Convention { C "", VectorCall "vectorcall", RegCall "regcall" }
    Extension { None "", Signed "signext", Zero "zeroext" }
    BranchHint { None "", Coherent "coherent", Rare "rare", Likely "likely" }
    Fill { Any "", Whole "whole", Remainder "remainder" }
    Stream { Out "", Error "stderr" }
    Flags { NO_SIGNED_WRAP "nsw", NO_UNSIGNED_WRAP "nuw", CONTRACT "contract", FAST "fast", EXACT_IF_ACTIVE "exact" }
    PrintAs { Bool "bool", Signed "signed", Unsigned "unsigned", Float "float", Pointer "pointer" }
    Mode {
        Local "local", Global "global", Constant "constant", Generic "generic", Shared "shared", Buffer "buffer",
        SystemValue "system"
    }
    ShaderOp {
        InBounds "in_bounds", Copy "copy", Address "address", Size "size", Count "count", Holds "holds", Read "read",
        Field "field", ImageSize "image_size", ImageLevels "image_levels", ImageSamples "image_samples",
        ImageRead "image_read", ImageWrite "image_write", TexelAddress "texel_address", Sample "sample",
        SampleImplicit "sample_implicit", Gather "gather"
    }
    AtomicOp {
        Add "add", Sub "sub", And "and", Or "or", Xor "xor", SMin "smin", SMax "smax", UMin "umin", UMax "umax",
        FAdd "fadd", FSub "fsub", FMin "fmin", FMax "fmax", Exchange "exchange", Load "load", Store "store",
        CompareExchange "compare_exchange"
    }
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.')
}
