// Under the default flags, indices of every type reach past 2 GiB and past 4 GiB. Few pages are touched.
// RUN: --target=sse2-i32x4 -O2
// RUN: --target=avx2-i32x8 -O0
// RUN: --target=avx2-i32x8 -O1
// RUN: --target=avx2-i32x8 -O2 --addressing=32
// RUN: --target=avx512skx-x16 -O2
// RUN: --target=neon-i32x4 -O2
extern "C" void *uniform mmap(void *uniform, uniform uint64, uniform int, uniform int, uniform int, uniform int64);

struct Rgb { uint8 r, g, b; };
struct Point { float x, y, z; };
typedef uint8 Row[70000];

uniform uint32 far = 3000000000u, top = 0xfffffff0u;
uniform int large = 1500000000;

static void show(int sum) { print("%\n", reduce_add(sum)); }

export void run() {
    // Private, anonymous, and with no swap reserved.
    uniform uint8 *uniform bytes = (uniform uint8 *uniform)mmap(NULL, 20000000000ull, 3, 0x4022, -1, 0);
    for (uniform uint64 i = 0; i < 100; i++)
        bytes[far + i] = i;

    int sum = 0;
    foreach (i = 0 ... 70) {
        size_t at = far + i * i % 97;
        sum += bytes[at];
    }
    show(sum);

    sum = 0;
    foreach (i = 0 ... 70)
        sum += bytes[far + i] + *(bytes + far + 99 - (uint32)(i * i % 97));
    show(sum);

    // The last 16 bytes below 4 GiB, and then the first 21.
    foreach (i = 0 ... 37)
        bytes[top + i] = i + 1;
    print("% % % %\n", bytes[0xfffffff0ull], bytes[0xffffffffull], bytes[0], bytes[0x100000000ull]);
    sum = 0;
    foreach (i = 0 ... 37)
        sum += bytes[top + i];
    show(sum);

    uniform Rgb *uniform pixels = (uniform Rgb *uniform)bytes;
    uniform Point *uniform points = (uniform Point *uniform)bytes;
    foreach (i = 0 ... 30) {
        int at = large + i * i % 31;
        pixels[at].g = i * i % 31;
        points[at].z = i * i % 31;
    }
    print("% %\n", bytes[3ull * (large + 25) + 1], *(uniform float *uniform)&bytes[12ull * (large + 25) + 8]);
    sum = 0;
    foreach (i = 0 ... 30)
        sum += pixels[large + i * i % 31].g + points[large + i * i % 31].z;
    show(sum);

    uniform Row *uniform rows = (uniform Row *uniform)bytes;
    foreach (i = 0 ... 9)
        rows[large / 7500 + i * i][large / 30000 + i * i] = i;
    print("%\n", bytes[70000ull * 200064 + 50064]);

    print("% %\n", &bytes[5000000000ull] - bytes, sizeof(uniform ptrdiff_t));
}
