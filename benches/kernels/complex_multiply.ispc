// Products of complex numbers whose real and imaginary parts alternate: a stride of two, in and out.

export void complex_multiply(uniform int count, const uniform float a[], const uniform float b[],
                             uniform float product[]) {
    foreach (i = 0 ... count) {
        float a_re = a[2 * i], a_im = a[2 * i + 1];
        float b_re = b[2 * i], b_im = b[2 * i + 1];
        product[2 * i] = a_re * b_re - a_im * b_im;
        product[2 * i + 1] = a_re * b_im + a_im * b_re;
    }
}
