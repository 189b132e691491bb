struct Opaque;
struct Point { float x, y; };

Opaque opaque; //~ error: which has no size
void nothing; //~ error: which has no size
float unsized[]; //~ error: which has no size
float negative[-1]; //~ error: must be from 1
uniform int8 vast[1 << 30][1 << 30]; //~ error: passes the limit
unsigned float sign; //~ error: applies only to integers
uniform varying int both; //~ error: cannot be used together
inline int not_a_function; //~ error: applies only to functions
int &unbound; //~ error: needs an initialiser
soa<3> Point odd[2]; //~ error: power of two
Point<2> not_a_number; //~ error: a short vector holds numbers
__attribute__((aligned(6))) uniform int crooked; //~ error: power of two
enum Wide { WIDE = 0x100000000 }; //~ error: must fit in 32 bits
struct Twice { int a, a; }; //~ error: already has a member `a`

uniform int counter;
uniform int counter; //~ error: already declared
extern uniform float counter; //~ error: declared again as `uniform float`
uniform int copy = counter; //~ error: must be known at compile time
uniform int two[2] = {1, 2, 3}; //~ error: at most 2 values
uniform int ragged[][] = {{1}, {2, 3}}; //~ error: different lengths
int lanes = {1, 2, 3}; //~ error: one for each of 8 lanes

int defined() { return 0; }
int defined() { return 1; } //~ error: already defined
float defined(); //~ error: declared again
task int result(); //~ error: must return `void`
void defaults(int a = 1, int b); //~ error: needs a default
export void from_c(float x); //~ error: cannot take `varying float`
export void plain(uniform int x);
export void plain(uniform float x); //~ error: cannot be overloaded

void locals() {
    Opaque broken; //~ error: which has no size
    broken = 1;
    int twice;
    float twice; //~ error: already declared
}
