//! Integers of each size, halves, doubles, matrices and GLSL.std.450.

use half::f16;

use super::{assert_columns, at_width, compute, dispatch, floats_of, load, noise, store_columns};

/// `None` where any result will do, so long as nothing traps.
type Model = fn(u32, u32) -> Option<u32>;

fn dot(a: u32, b: u32, extend: [fn(u8) -> i32; 2]) -> i32 {
    a.to_le_bytes().into_iter().zip(b.to_le_bytes()).map(|(a, b)| extend[0](a) * extend[1](b)).sum()
}

const SIGNED: fn(u8) -> i32 = |byte| (byte as i8).into();
const UNSIGNED: fn(u8) -> i32 = |byte| byte.into();

fn half_of(bits: u32) -> f16 {
    f16::from_f32((bits & 1023) as f32 / 16.0)
}

const INTEGER_CASES: &[(&str, Model)] = &[
    ("a / b", |a, b| a.checked_div(b)),
    ("a % b", |a, b| a.checked_rem(b)),
    ("int(a) / int(b)", |a, b| (a as i32).checked_div(b as i32).map(|it| it as u32)),
    ("int(a) % 7", |a, _| Some((a as i32).rem_euclid(7) as u32)),
    ("a << b", |a, b| a.checked_shl(b)),
    ("int(a) >> b", |a, b| (a as i32).checked_shr(b).map(|it| it as u32)),
    ("uint(uintBitsToFloat(a))", |a, _| (0.0..4e9).contains(&f32::from_bits(a)).then(|| f32::from_bits(a) as u32)),
    ("uint8_t(a) * uint8_t(b)", |a, b| Some((a as u8).wrapping_mul(b as u8).into())),
    ("int8_t(a) / int8_t(b)", |a, b| (a as i8).checked_div(b as i8).map(|it| it as u32)),
    ("int16_t(a) >> 3", |a, _| Some((a as i16 >> 3) as u32)),
    ("max(uint16_t(a), uint16_t(b))", |a, b| Some((a as u16).max(b as u16).into())),
    ("(uint64_t(a) * b + a) >> 20", |a, b| Some(((u64::from(a) * u64::from(b) + u64::from(a)) >> 20) as u32)),
    ("pack64(uvec2(a, b)) % 1000003ul", |a, b| Some(((u64::from(b) << 32 | u64::from(a)) % 1000003) as u32)),
    ("unpack8(a).z", |a, _| Some(a.to_le_bytes()[2].into())),
    ("bitCount(a)", |a, _| Some(a.count_ones())),
    ("bitfieldReverse(a)", |a, _| Some(a.reverse_bits())),
    ("findLSB(a)", |a, _| Some(if a == 0 { u32::MAX } else { a.trailing_zeros() })),
    ("findMSB(int(a))", |a, _| Some((if (a as i32) < 0 { !a } else { a }).checked_ilog2().unwrap_or(u32::MAX))),
    ("bitfieldExtract(int(a), 5, int(b & 15))", |a, b| {
        Some(((a as i64) << (59 - (b & 15)) >> (64 - (b & 15)).min(63)) as u32 * (b & 15).min(1))
    }),
    ("bitfieldExtract(a, 0, 32)", |a, _| Some(a)),
    ("bitfieldInsert(a, b, 4, 8)", |a, b| Some(a & !0xff0 | (b & 0xff) << 4)),
    ("carry(a, b)", |a, b| Some(a.overflowing_add(b).1.into())),
    ("high(a, b)", |a, b| Some(((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32)),
    ("sign(int(a))", |a, _| Some((a as i32).signum() as u32)),
    ("dotPacked4x8EXT(a, b)", |a, b| Some(dot(a, b, [UNSIGNED; 2]) as u32)),
    ("dotEXT(unpack8(int(a)), unpack8(b))", |a, b| Some(dot(a, b, [SIGNED, UNSIGNED]) as u32)),
    ("dotPacked4x8AccSatEXT(int(a), int(b), int(a))", |a, b| {
        Some(dot(a, b, [SIGNED; 2]).saturating_add(a as i32) as u32)
    }),
    ("halfBitsToUint16(to_half(a) * to_half(b))", |a, b| Some((half_of(a) * half_of(b)).to_bits().into())),
    ("packHalf2x16(vec2(a & 1023, b & 1023) / 16.0)", |a, b| {
        Some(u32::from(half_of(a).to_bits()) | u32::from(half_of(b).to_bits()) << 16)
    }),
    ("packUnorm4x8(unpackUnorm4x8(a).wzyx)", |a, _| Some(a.swap_bytes())),
    ("packSnorm2x16(unpackSnorm2x16(a | 0x10001u))", |a, _| Some(a | 0x10001)),
    ("unpackDouble2x32(sqrt(double(a)) / 3.0lf).x", |a, _| Some((f64::from(a).sqrt() / 3.0).to_bits() as u32)),
    ("uvec4(a, b, 7, 9)[b & 3]", |a, b| Some([a, b, 7, 9][b as usize & 3])),
    ("cases(a, b)", |a, b| {
        Some(match a % 7 {
            0 => b.wrapping_add(1).wrapping_mul(3),
            1 | 4 => b.wrapping_mul(3),
            2 => 77,
            5 => b ^ 5,
            _ => (b >> 1) ^ 5,
        })
    }),
];

#[test]
fn integers_and_small_types_match_their_models() {
    let expressions: Vec<&str> = INTEGER_CASES.iter().map(|(text, _)| *text).collect();
    let source = compute(&format!(
        "layout(local_size_x = 8) in;
        layout(binding = 0) buffer In {{ uvec2 pairs[]; }};
        layout(binding = 1) buffer Out {{ uint results[][{}]; }};
        uint carry(uint a, uint b) {{ uint c; uaddCarry(a, b, c); return c; }}
        int high(uint a, uint b) {{ int h, l; imulExtended(int(a), int(b), h, l); return h; }}
        float16_t to_half(uint a) {{ return float16_t(a & 1023) / 16.0hf; }}
        uint cases(uint a, uint b) {{
            switch (a % 7) {{ case 0: b++; case 1: case 4: b *= 3; break; case 2: return 77; default: b >>= 1; case 5: b ^= 5; }}
            return b;
        }}
        void main() {{ uint i = gl_GlobalInvocationID.x, a = pairs[i].x, b = pairs[i].y; {} }}",
        expressions.len(),
        store_columns(&expressions)
    ));
    let edges = [0, 1, 5, 31, 32, 0x80, 0x7fff_ffff, 0x8000_0000, u32::MAX, 0x4f00_0001];
    let pairs: Vec<u32> =
        edges.iter().flat_map(|&a| edges.map(|b| [a, b])).flatten().chain(noise(1).take(120)).collect();
    let results = vec![0; 160 * expressions.len()];
    let results = &dispatch(&load(&source, &at_width(8)), [20, 1, 1], &[&pairs, &results])[1];
    assert_columns(results, &expressions, |row, column| INTEGER_CASES[column].1(pairs[2 * row], pairs[2 * row + 1]));
}

/// The expression, its model for `x` from 0.1 to 0.9 and `y` from -3 to 3, and the error that it may have.
type FloatCase = (&'static str, fn(f64, f64) -> f64, f64);

const FLOAT_CASES: &[FloatCase] = &[
    ("sin(y)", |_, y| y.sin(), 1e-5),
    ("cos(y)", |_, y| y.cos(), 1e-5),
    ("tan(x)", |x, _| x.tan(), 1e-6),
    ("asin(x)", |x, _| x.asin(), 1e-6),
    ("acos(x)", |x, _| x.acos(), 1e-6),
    ("atan(y) + atan(y, x)", |x, y| y.atan() + y.atan2(x), 1e-6),
    ("sinh(y) + cosh(x) * tanh(y)", |x, y| y.sinh() + x.cosh() * y.tanh(), 1e-6),
    ("asinh(y) + acosh(x + 2) + atanh(x)", |x, y| y.asinh() + (x + 2.0).acosh() + x.atanh(), 1e-6),
    ("exp(y) + exp2(y)", |_, y| y.exp() + y.exp2(), 4e-7),
    ("log(x) + log2(x)", |x, _| x.ln() + x.log2(), 4e-7),
    ("pow(x, y)", |x, y| x.powf(y), 1e-6),
    ("inversesqrt(x)", |x, _| x.sqrt().recip(), 2.4e-7),
    ("fract(y) + sign(y) + trunc(y) + ceil(y)", |_, y| y - y.floor() + y.signum() + y.trunc() + y.ceil(), 1e-6),
    ("mod(y, 0.75)", |_, y| y.rem_euclid(0.75), 1e-6),
    ("degrees(x) + radians(y)", |x, y| x.to_degrees() + y.to_radians(), 1e-6),
    ("mix(y, 2.0, x) + step(x, y)", |x, y| y + (2.0 - y) * x + f64::from(y >= x), 1e-6),
    ("smoothstep(0.0, 2.0, y)", |_, y| (y / 2.0).clamp(0.0, 1.0).powi(2) * (3.0 - y.clamp(0.0, 2.0)), 1e-6),
    ("fraction(y)", |_, y| y.fract() * 10.0 + y.trunc(), 1e-6),
    (
        "distance(vec3(x, y, 1), vec3(2)) + normalize(vec2(x, y)).x",
        |x, y| (x - 2.0).hypot(y - 2.0).hypot(1.0) + x / x.hypot(y),
        1e-6,
    ),
    ("cross(vec3(x, y, 1), vec3(2, 3, x)).y", |x, _| 2.0 - x * x, 1e-6),
    ("reflect(vec2(x, y), vec2(0, 1)).y + faceforward(x, y, 1.0)", |x, y| -y - x * y.signum(), 1e-6),
    ("refract(vec2(x, -sqrt(1 - x * x)), vec2(0, 1), 0.5).y", |x, _| -(1.0 - x * x / 4.0).sqrt(), 1e-6),
    ("determinant(mat3(x, 1, 0, y, 2, 0, 5, 6, 3))", |x, y| 3.0 * (2.0 * x - y), 2e-6),
    ("(inverse(matrix(x, y)) * (matrix(x, y) * vec4(1, y, 3, x))).y", |_, y| y, 1e-5),
    ("(vec2(x, y) * transpose(mat2x3(1, 2, 3, 4, 5, 6))).z", |x, y| 3.0 * x + 6.0 * y, 2e-6),
    ("(outerProduct(vec2(x, y), vec3(1, 2, 3)) * mat2x3(1, 0, 0, 0, 1, 1))[1].y", |_, y| 5.0 * y, 1e-6),
    ("float(exp(float16_t(x)))", |x, _| x.exp(), 2e-3),
];

#[test]
fn float_functions_match_their_models() {
    let stores: String =
        FLOAT_CASES.iter().enumerate().map(|(at, (text, ..))| format!("results[i][{at}] = {text};")).collect();
    let source = compute(&format!(
        "layout(local_size_x = 8) in;
        layout(binding = 0) buffer In {{ vec2 pairs[]; }};
        layout(binding = 1) buffer Out {{ float results[][{}]; }};
        float fraction(float y) {{ float whole, rest = modf(y, whole); return rest * 10 + whole; }}
        mat4 matrix(float x, float y) {{ return mat4(9, x, 1, 0, y, 8, 0, 1, 1, 2, 7, x, 0, y, 1, 9); }}
        void main() {{ uint i = gl_GlobalInvocationID.x; float x = pairs[i].x, y = pairs[i].y; {stores} }}",
        FLOAT_CASES.len()
    ));
    let units = noise(2).map(|bits| bits as f32 / u32::MAX as f32).zip([(0.1, 0.8), (-3.0, 6.0)].into_iter().cycle());
    let pairs: Vec<u32> =
        units.map(|(unit, (start, length)): (f32, (f32, f32))| (start + unit * length).to_bits()).take(128).collect();
    let results = &dispatch(&load(&source, &at_width(8)), [8, 1, 1], &[&pairs, &vec![0; 64 * FLOAT_CASES.len()]])[1];
    for (pair, row) in floats_of(&pairs).chunks(2).zip(floats_of(results).chunks(FLOAT_CASES.len())) {
        for (&got, (text, model, error)) in row.iter().zip(FLOAT_CASES) {
            let wanted = model(pair[0].into(), pair[1].into());
            assert!(
                (f64::from(got) - wanted).abs() <= error * wanted.abs().max(1.0),
                "`{text}` of {pair:?} is {got}, not {wanted}"
            );
        }
    }
}
