// The parser goes on after an error, and what it skipped causes no further ones.
int missing_semicolon() {
    int a = 1 //~ error: expected `;` after `1`
    return a;
}

int several(int x) {
    int lost = (x + ; //~ error: expected an expression, found `;`
    for (int i = 0 i < x; ++i) { //~ error: expected `;`, found `i`
        x += i;
    }
    char c = 0; //~ error: unknown type `char`
    x = 'cd'; //~ error: not one character
    return lost + c + absent; //~ error: `absent` is not declared
}

uniform int suffix = 1lul; //~ error: invalid suffix
uniform int64 huge = 0x1ffffffffffffffff; //~ error: does not fit in 64 bits
uniform double point = 1d; //~ error: needs a decimal point
uniform float loose = 1f; //~ warning: should have a decimal point
const uniform untyped = 1; //~ warning: `int` is assumed
struct Bits { int x : 3; }; //~ error: no bit fields
extern "SYCL" void device(); //~ error: GPU targets

void pragmas(uniform int n) {
#pragma unroll(0) //~ error: positive count
    while (n) {}
#pragma nounroll //~ error: a loop must follow
    n = 1;
#pragma omp parallel //~ warning: unknown pragma
    print("\q"); //~ error: unknown escape
}
