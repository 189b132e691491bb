//! The `BIND` and `EXPECT` lines of a shader: what its resources hold before a dispatch, and after.

use std::fs;
use std::path::Path;

/// What `EXPECT` calls the image that a fragment shader draws.
const PIXELS: &str = "pixels";

#[derive(Default)]
pub struct Resources {
    inputs: Vec<Contents>,
    outputs: Vec<Contents>,
    /// How far a float may be from the one expected.
    pub tolerance: f64,
}

struct Contents {
    resource: String,
    /// `u`, `i` or `f`.
    kind: char,
    bytes: usize,
    /// Of an image, as in NumPy.
    shape: Option<String>,
    values: Vec<f64>,
}

impl Contents {
    /// From `TYPE[SHAPE] VALUES`.
    fn parse(resource: &str, text: &str) -> Option<Contents> {
        let mut words = text.split_whitespace();
        let ty = words.next()?;
        let (ty, shape) =
            ty.strip_suffix(']').and_then(|it| it.split_once('[')).map_or((ty, None), |(ty, it)| (ty, Some(it.into())));
        ["u8", "i8", "u16", "i16", "u32", "i32", "f32", "f64"].contains(&ty).then_some(())?;
        let values = words.map(numbers).collect::<Option<Vec<_>>>()?.concat();
        Some(Contents {
            resource: resource.into(),
            kind: ty.chars().next()?,
            bytes: ty[1..].parse::<usize>().ok()? / 8,
            shape,
            values,
        })
    }

    fn encode(&self, value: f64) -> Vec<u8> {
        match (self.kind, self.bytes) {
            ('f', 4) => (value as f32).to_le_bytes().into(),
            ('f', _) => value.to_le_bytes().into(),
            _ => (value as i64).to_le_bytes()[..self.bytes].into(),
        }
    }

    fn decode(&self, bytes: &[u8]) -> f64 {
        let (bits, spare) = (bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)), 64 - 8 * self.bytes);
        match (self.kind, self.bytes) {
            ('f', 4) => f32::from_bits(bits as u32).into(),
            ('f', _) => f64::from_bits(bits),
            ('i', _) => ((bits << spare) as i64 >> spare) as f64,
            _ => bits as f64,
        }
    }

    /// The extension and the bytes of a file that holds it.
    fn file(&self) -> (&'static str, Vec<u8>) {
        let data = self.values.iter().flat_map(|&value| self.encode(value)).collect::<Vec<u8>>();
        let Some(shape) = &self.shape else { return ("bin", data) };
        let header =
            format!("{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({shape},), }}\n", self.kind, self.bytes);
        ("npy", [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), &data].concat())
    }
}

/// A number, `FIRST..PAST` or `NUMBER*TIMES`.
fn numbers(word: &str) -> Option<Vec<f64>> {
    if let Some((first, past)) = word.split_once("..") {
        return Some((first.parse::<i32>().ok()?..past.parse().ok()?).map(f64::from).collect());
    }
    let (number, times) = word.split_once('*').unwrap_or((word, "1"));
    let number = match number.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok()?.into(),
        None => number.parse().ok()?,
    };
    Some(vec![number; times.parse().ok()?])
}

impl Resources {
    /// `keyword` is `BIND RESOURCE` or `EXPECT RESOURCE`. A further line for a resource goes on where the last ended.
    pub fn add(&mut self, keyword: &str, text: &str) -> Option<()> {
        let (verb, resource) = keyword.split_once(' ')?;
        (if verb == "BIND" { &mut self.inputs } else { &mut self.outputs }).push(Contents::parse(resource, text)?);
        Some(())
    }

    pub fn expects_any(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// Writes the inputs to a folder, and gives the flags that bind them and save the outputs there.
    /// A resource that is only expected starts as zeros.
    pub fn flags(&self, folder: &Path) -> Vec<String> {
        let mut flags = Vec::new();
        let path = |name: String| folder.join(name).display().to_string();
        for (number, parts) in by_resource(&self.inputs).enumerate() {
            let input = path(format!("in{number}.{}", parts[0].file().0));
            fs::write(&input, parts.iter().flat_map(|part| part.file().1).collect::<Vec<_>>()).unwrap();
            flags.push(format!("--bind={}={input}", parts[0].resource));
        }
        for (number, parts) in by_resource(&self.outputs).enumerate() {
            let (resource, output) = (&parts[0].resource, path(format!("out{number}")));
            if resource != PIXELS && self.inputs.iter().all(|input| input.resource != *resource) {
                let zeros = path(format!("zeros{number}"));
                fs::write(&zeros, vec![0; size(parts)]).unwrap();
                flags.push(format!("--bind={resource}={zeros}"));
            }
            flags.push(if resource == PIXELS {
                format!("--save-image={output}")
            } else {
                format!("--save={resource}={output}")
            });
        }
        flags
    }

    pub fn check(&self, folder: &Path) -> Result<(), String> {
        for (number, parts) in by_resource(&self.outputs).enumerate() {
            let (resource, saved) =
                (&parts[0].resource, fs::read(folder.join(format!("out{number}"))).map_err(|it| it.to_string())?);
            if saved.len() != size(parts) {
                return Err(format!("`{resource}` has {} bytes, not {}", saved.len(), size(parts)));
            }
            let mut rest = &saved[..];
            for part in parts {
                let bytes = rest.split_off(..part.bytes * part.values.len()).unwrap();
                let found: Vec<f64> = bytes.chunks(part.bytes).map(|it| part.decode(it)).collect();
                let expected: Vec<f64> = part.values.iter().map(|&it| part.decode(&part.encode(it))).collect();
                let agree =
                    |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= self.tolerance || (a.is_nan() && b.is_nan());
                if !found.iter().zip(&expected).all(agree) {
                    return Err(format!("in `{resource}`:\nexpected {expected:?}\n   found {found:?}"));
                }
            }
        }
        Ok(())
    }
}

fn by_resource(lines: &[Contents]) -> impl Iterator<Item = &[Contents]> {
    lines.chunk_by(|a, b| a.resource == b.resource)
}

fn size(parts: &[Contents]) -> usize {
    parts.iter().map(|part| part.bytes * part.values.len()).sum()
}
