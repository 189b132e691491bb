// An override with an id has its name too.
// FLAGS: --samples 4 --spec kept=19
// DISPATCH: --size 1x1
// EXPECT pixels: u8 128*4
@id(7) override kept = 0u;
struct Out { @location(0) colour: vec4f, @builtin(sample_mask) mask: u32 }
@fragment fn main(@builtin(sample_mask) mask: u32) -> Out { return Out(vec4f(1), mask & kept); }
