// A discarded invocation still feeds derivatives.
// DISPATCH: --size 3x1
// EXPECT pixels: u8 0*4 3 0 0 255 3 0 0 255
@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    if at.x < 1 { discard; }
    var sum = 0.0;
    for (var i = 0.0; i < at.x; i += 1) { sum += 3; }
    return vec4f(dpdxFine(sum) / 255, 0, 0, 1);
}
