// ISPC code calls an exported function under its own mask, as it calls any other.
export void store_ones(uniform int out[]) { out[programIndex] = 1; }

export void store_twos(uniform int out[], uniform int count) {
    foreach (i = 0 ... count)
        out[i] = 2;
}

export void run() {
    uniform int out[programCount] = {0};
    if (programIndex == 3) {
        store_ones(out);
        store_twos(out, 2);
    }
    print("% % % %\n", out[0], out[1], out[2], out[3]);
}
