// RUN: --target=sse4.2-i32x4 --enable-llvm-intrinsics
// RUN: --target=avx2-i32x8 --enable-llvm-intrinsics -O0
// The check value of CRC-32C, which is that of the text "123456789".
export void run() {
    uniform uint crc = 0xffffffff;
    for (uniform uint8 digit = 49; digit <= 57; ++digit)
        crc = @llvm.x86.sse42.crc32.32.8(crc, digit);
    print("%\n", ~crc);
}
