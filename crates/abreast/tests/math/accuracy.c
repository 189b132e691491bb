// Measures the errors of the math functions in functions.ispc, and fails if one is past its bound.
//
//   accuracy sample COUNT [NAME...]   special inputs and COUNT random ones, against the C library's long double
//   accuracy all-floats [NAME...]     every float, against the function's own double form
//   accuracy fast COUNT               the bounds of --math-lib=fast
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))
enum { BATCH = 4096 };

typedef void OnFloats(int count, const float *xs, const float *ys, float *out);
typedef void OnDoubles(int count, const double *xs, const double *ys, double *out);
int find_worse(int count, const float *got, const double *truth, double *worst);

#define FUNCTION(name, call, reference, low, high)                                                             \
    OnFloats name##_float, name##_uniform_float;                                                               \
    OnDoubles name##_double, name##_uniform_double;                                                            \
    static long double name##_truth(long double x, long double y) { return (void)y, reference; }
#include "functions.h"
#undef FUNCTION

typedef struct {
    const char *name, *call;
    OnFloats *floats[2];
    OnDoubles *doubles[2];
    long double (*truth)(long double x, long double y);
    double low, high;
} Function;

static const Function functions[] = {
#define FUNCTION(name, call, reference, low, high)                                                             \
    {#name, #call, {name##_float, name##_uniform_float}, {name##_double, name##_uniform_double},                \
     name##_truth, low, high},
#include "functions.h"
};

typedef struct {
    int digits, least_exponent, greatest_exponent;
} Format;
static const Format single = {FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP}, twice = {DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP};

typedef struct {
    double error, x, y;
} Worst;

static double bound(const Function *function) { return strcmp(function->name, "fmod") == 0 ? 0 : 3.5; }

// The error in ULP. A wrong sign, or a zero, infinity or NaN that is missed, is an infinite error.
static double ulp_error(long double got, long double truth, const Format *format) {
    if (isnan(truth) || isnan(got))
        return isnan(truth) && isnan(got) ? 0 : INFINITY;
    if (!signbit(truth) != !signbit(got) || ((truth == 0 || isinf(truth)) && got != truth))
        return INFINITY;
    long double limit = ldexpl(1, format->greatest_exponent);
    got = fminl(fabsl(got), limit);
    truth = fminl(fabsl(truth), limit);
    int exponent = truth == 0 ? format->least_exponent : ilogbl(truth) + 1;
    exponent = (int)fmin(fmax(exponent, format->least_exponent), format->greatest_exponent);
    return (double)ldexpl(fabsl(got - truth), format->digits - exponent);
}

// A fraction from SplitMix64, with a fixed seed.
static double fraction(void) {
    static uint64_t state;
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-53;
}

static double between(double low, double high) { return low + (high - low) * fraction(); }
static double either_sign(double x) { return fraction() < 0.5 ? x : -x; }
static double of_size(double low, double high) { return ldexp(between(1, 2), (int)floor(between(low, high))); }

// Everyday numbers, numbers of every size, and those near the places where results cancel or overflow.
static double random_input(const Function *function, const Format *format) {
    switch ((int)between(0, 8)) {
    case 0: return either_sign(of_size(format->least_exponent - format->digits, format->greatest_exponent));
    case 1: return either_sign(of_size(-format->digits - 2, 36));
    case 2: return either_sign(1 + either_sign(of_size(-format->digits, -1)));
    case 3: return (double)(floorl(of_size(0, 34)) * acosl(0));
    case 4: return either_sign(between(0, 1.1) * format->greatest_exponent * (fraction() < 0.3 ? 0.025 : 1));
    default: return between(function->low, function->high);
    }
}

static void random_inputs(const Function *function, const Format *format, double *xs, double *ys) {
    for (int i = 0; i < BATCH; ++i) {
        xs[i] = random_input(function, format);
        ys[i] = random_input(function, format);
        // Powers are hardest where the result is huge or tiny but still finite, and where the short path ends.
        if (strcmp(function->name, "pow") == 0 && i % 2 == 0)
            ys[i] = between(-1.2, 1) * format->greatest_exponent / log2(fabs(xs[i]));
        else if (strcmp(function->name, "pow") == 0 && i % 4 == 1)
            ys[i] = between(-64, 64);
        if (i % 16 == 0)
            ys[i] = round(ys[i]);
    }
}

// Every pair of special numbers. The last two are the float and the double nearest to a multiple of pi / 2.
static void special_inputs(double *xs, double *ys) {
    static const double sizes[] = {0, INFINITY, NAN, 1, 2, 3, 0.5, 1.5, FLT_MIN, FLT_MAX, FLT_TRUE_MIN, DBL_MIN,
        DBL_MAX, DBL_TRUE_MIN, 0x1p+23 + 1, 0x1p+24, 0x1p+52 + 1, 0x1p+53, 88.7, 89.4, 103.9, 709.7, 710.4, 745.1,
        0x1.f37c8ap+95, 0x1.6ac5b262ca1ffp+849};
    for (int i = 0; i < BATCH; ++i) {
        xs[i] = sizes[i / 4 % LENGTH(sizes)] * (i & 1 ? -1 : 1);
        ys[i] = sizes[i / 4 / LENGTH(sizes) % LENGTH(sizes)] * (i & 2 ? -1 : 1);
    }
}

// Runs the varying and the uniform form. In float, it first rounds the inputs in place.
static void run(const Function *function, const Format *format, double *xs, double *ys, double got[2][BATCH]) {
    static float short_xs[BATCH], short_ys[BATCH], short_got[BATCH];
    for (int form = 0; form < 2; ++form) {
        if (format == &twice) {
            function->doubles[form](BATCH, xs, ys, got[form]);
            continue;
        }
        for (int i = 0; i < BATCH; ++i) {
            xs[i] = short_xs[i] = (float)xs[i];
            ys[i] = short_ys[i] = (float)ys[i];
        }
        function->floats[form](BATCH, short_xs, short_ys, short_got);
        for (int i = 0; i < BATCH; ++i)
            got[form][i] = short_got[i];
    }
}

static Worst sample(const Function *function, const Format *format, long count) {
    static double xs[BATCH], ys[BATCH], got[2][BATCH];
    Worst worst = {0};
    for (long done = -BATCH; done < count; done += BATCH) {
        done < 0 ? special_inputs(xs, ys) : random_inputs(function, format, xs, ys);
        run(function, format, xs, ys, got);
        for (int i = 0; i < BATCH; ++i) {
            long double truth = function->truth(xs[i], ys[i]);
            double error = ulp_error(got[0][i], truth, format);
            if (memcmp(&got[0][i], &got[1][i], sizeof(double)) != 0)
                error = fmax(error, ulp_error(got[1][i], truth, format));
            if (error > worst.error)
                worst = (Worst){error, xs[i], ys[i]};
        }
    }
    return worst;
}

static Worst all_floats(const Function *function) {
    static float xs[BATCH], got[BATCH];
    static double wide_xs[BATCH], truth[BATCH];
    Worst worst = {0};
    for (uint64_t first = 0; first >> 32 == 0; first += BATCH) {
        for (uint32_t i = 0; i < BATCH; ++i) {
            uint32_t bits = (uint32_t)first + i;
            memcpy(&xs[i], &bits, sizeof bits);
            wide_xs[i] = xs[i];
        }
        function->floats[0](BATCH, xs, xs, got);
        function->doubles[0](BATCH, wide_xs, wide_xs, truth);
        int index = find_worse(BATCH, got, truth, &worst.error);
        if (index >= 0)
            worst.x = xs[index];
    }
    return worst;
}

static bool report(const Function *function, const char *type, Worst worst, double limit) {
    bool is_within = worst.error <= limit;
    printf("%-14s %-7s %-9.3g at %a, %a%s\n", function->name, type, worst.error, worst.x, worst.y,
           is_within ? "" : "  PAST ITS BOUND");
    fflush(stdout);
    return is_within;
}

static bool is_chosen(const Function *function, char **names) {
    for (char **name = names; *name; ++name)
        if (strcmp(*name, function->name) == 0)
            return true;
    return !*names;
}

// The error of a fast function is |got - truth| / max(|truth|, floor), for x and y in the ranges.
static const struct {
    const char *name;
    double x_low, x_high, y_size, floor, bound;
} fast_bounds[] = {
    {"sin", -1000, 1000, 0, 1, 2e-6}, {"cos", -1000, 1000, 0, 1, 2e-6}, {"exp", -87, 88, 0, 0, 1e-5},
    {"log", 1e-3, 8, 0, 0, 1e-5},     {"pow", 1e-3, 8, 8, 0, 5e-5},
};

static bool check_fast(const Function *function, long count) {
    static double xs[BATCH], ys[BATCH], got[2][BATCH];
    for (int row = 0; row < LENGTH(fast_bounds); ++row) {
        if (strcmp(fast_bounds[row].name, function->name) != 0)
            continue;
        Worst worst = {0};
        for (long done = 0; done < count; done += BATCH) {
            for (int i = 0; i < BATCH; ++i) {
                xs[i] = between(fast_bounds[row].x_low, fast_bounds[row].x_high);
                ys[i] = between(-1, 1) * fast_bounds[row].y_size;
            }
            run(function, &single, xs, ys, got);
            for (int i = 0; i < BATCH; ++i) {
                long double truth = function->truth(xs[i], ys[i]);
                double error = (double)(fabsl(got[i % 2][i] - truth) / fmaxl(fabsl(truth), fast_bounds[row].floor));
                if (!(error <= worst.error))
                    worst = (Worst){isnan(error) ? INFINITY : error, xs[i], ys[i]};
            }
        }
        return report(function, "fast", worst, fast_bounds[row].bound);
    }
    return true;
}

int main(int count, char **arguments) {
    bool is_within = true;
    for (const Function *function = functions; function < functions + LENGTH(functions); ++function) {
        if (count >= 3 && strcmp(arguments[1], "sample") == 0) {
            if (!is_chosen(function, arguments + 3))
                continue;
            is_within &= report(function, "float", sample(function, &single, atol(arguments[2])), bound(function));
            is_within &= report(function, "double", sample(function, &twice, atol(arguments[2])), bound(function));
        } else if (count >= 2 && strcmp(arguments[1], "all-floats") == 0) {
            if (is_chosen(function, arguments + 2) && !strstr(function->call, "(x, y)"))
                is_within &= report(function, "float", all_floats(function), bound(function));
        } else if (count == 3 && strcmp(arguments[1], "fast") == 0) {
            is_within &= check_fast(function, atol(arguments[2]));
        } else {
            fputs("usage: accuracy sample COUNT [NAME...] | all-floats [NAME...] | fast COUNT\n", stderr);
            return 2;
        }
    }
    return !is_within;
}
