struct Point { float x, y; };
struct Shared { uniform int count; };
enum Colour { RED };

void change(float &x);
int choose(int16 x);
int choose(int64 x);
task void work();

void conversions(float real, bool flag, uniform float data[], void *raw, float<3> vector) {
    uniform float one = real; //~ error: cannot convert `varying float` to `uniform float`
    Colour colour = 1; //~ error: cannot convert
    uniform int *other = data; //~ error: cannot convert
    float<2> shorter = vector; //~ error: cannot convert
    real = flag + 1; //~ error: `+` cannot apply to `varying bool` and `uniform int32`
    real = real % 2; //~ error: `%` cannot apply
    real = vector.w; //~ error: has no component `w`
    ++raw; //~ error: allows no arithmetic
    *raw; //~ error: pointer to `void`
}

void places(const Point point, Point *pointer, uniform Shared all[], uniform float data[], int index) {
    point.x = 1; //~ error: cannot assign to `const varying float`
    pointer.x = 1; //~ error: has no members
    pointer->z = 1; //~ error: has no member `z`
    index + 1 = 2; //~ error: no lvalue
    &(index + 1); //~ error: has no address
    index[0]; //~ error: cannot index
    Shared each = all[index]; //~ error: its member `count` is uniform
    change(data[index]); //~ error: one address for the whole gang
    point + point; //~ error: `+` cannot apply to
    idnex = 1; //~ error: `idnex` is not declared
}

void calls(int8 small, float real) {
    choose(small); //~ error: fits several functions equally
    choose(&real); //~ error: no function fits the call
    change(); //~ error: takes 1 argument, not 0
    real(); //~ error: no function
    work(); //~ error: `launch` it
    launch change(real); //~ error: needs a `task` function
    real = taskIndex; //~ error: `taskIndex` is not declared
    print("% %\n", real); //~ error: the format has 2, the call 1
    real = @llvm.sqrt(real); //~ error: not enabled
}
