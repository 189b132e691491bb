// A helper runs what follows `discard`.
// DISPATCH: --size 2x1
// EXPECT pixels: u8 0*4 7*4
@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
    var x = 9.0;
    loop { if at.x < 1 { discard; x = 2.0; break; } if at.x > 1 { break; } }
    return vec4f(dpdx(x) / 255);
}
