__attribute__((deprecated("use another"))) void old();
__attribute__((hot)) void unknown(); //~ warning: the attribute `hot` is ignored

int forgetful() {} //~ warning: has no `return`

export void lanes(varying float *uniform data) {} //~ warning: points to varying data

float lossy(float x, int n, const uniform int *uniform fixed) {
    uniform int small[2];
    small[3] = 0; //~ warning: the index 3 is outside
    uniform int *uniform loose = fixed; //~ warning: drops `const`
    n = (int16)fixed; //~ warning: a pointer does not fit
    n = 0.5; //~ warning: changes it to 0
    n /= 0; //~ warning: division by zero
    old(); //~ warning: `old` is deprecated: use another
#pragma ignore warning
    old();
    return x;
}
