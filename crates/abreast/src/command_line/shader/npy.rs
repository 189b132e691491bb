//! NumPy's files of one array: a magic string, a dictionary in Python's syntax, and the numbers.

use crate::shader::Encoding;

use super::contents::{Contents, Memory, Number, Shape};

const MAGIC: &[u8] = b"\x93NUMPY";
const KINDS: [(char, Encoding); 3] = [('u', Encoding::Unsigned), ('i', Encoding::Signed), ('f', Encoding::Float)];

pub fn decode(file: &[u8]) -> Result<Contents, String> {
    let parts = match file.strip_prefix(MAGIC) {
        Some(&[1, _, a, b, ref rest @ ..]) => rest.split_at_checked(u16::from_le_bytes([a, b]).into()),
        Some(&[2 | 3, _, a, b, c, d, ref rest @ ..]) => {
            rest.split_at_checked(u32::from_le_bytes([a, b, c, d]) as usize)
        }
        _ => None,
    };
    let (header, data) = parts.ok_or("it is not a .npy file")?;
    let header = String::from_utf8_lossy(header).replace([' ', '\n'], "");
    let between = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);
    if !header.contains("'fortran_order':False") {
        return Err("its array is in Fortran's order; save `numpy.ascontiguousarray` of it".into());
    }
    // An array of records is taken as its bytes.
    let Some(description) = between("'descr':'", '\'') else {
        // A type follows a name and a comma.
        let mut types = header.split(",'").filter_map(|rest| Some(rest.split_once('\'')?.0));
        if let Some(description) = types.find(|it| it.starts_with('>') || it.starts_with("|O")) {
            return Err(format!("a field's type `{description}` is not a little-endian number"));
        }
        return Ok(Contents { bytes: Memory::copy_of(data)?, ..Contents::default() });
    };
    let number =
        number(description).ok_or_else(|| format!("its type `{description}` is not a little-endian number"))?;
    let lengths =
        between("'shape':(", ')').and_then(|text| text.split_terminator(',').map(|it| it.parse().ok()).collect());
    let lengths: Vec<usize> = lengths.ok_or("it has no shape")?;
    if lengths.iter().try_fold(number.bytes, |size, &length| size.checked_mul(length)) != Some(data.len()) {
        return Err(format!("its {} bytes of data do not fit the shape {lengths:?}", data.len()));
    }
    Ok(Contents { bytes: Memory::copy_of(data)?, shape: Some(Shape { number, lengths }), ..Contents::default() })
}

fn number(description: &str) -> Option<Number> {
    let description = description.strip_prefix(['<', '|'])?.replace("b1", "u1");
    let (encoding, bytes) =
        KINDS.iter().find_map(|&(kind, encoding)| Some((encoding, description.strip_prefix(kind)?.parse().ok()?)))?;
    (matches!(bytes, 2 | 4 | 8) || (bytes == 1 && encoding != Encoding::Float)).then_some(Number { encoding, bytes })
}

pub fn encode(Shape { number, lengths }: &Shape, data: &[u8]) -> Vec<u8> {
    let kind = KINDS.iter().find(|(_, encoding)| *encoding == number.encoding).map_or('u', |&(kind, _)| kind);
    let lengths: String = lengths.iter().map(|length| format!("{length}, ")).collect();
    let header = format!("{{'descr': '<{kind}{}', 'fortran_order': False, 'shape': ({lengths}), }}", number.bytes);
    // The data starts at a multiple of 64 bytes.
    let length = (MAGIC.len() + 4 + header.len() + 1).next_multiple_of(64) - MAGIC.len() - 4;
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), format!("{header:0$}\n", length - 1).as_bytes(), data].concat()
}
