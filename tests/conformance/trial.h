/* The words that cases are written in. A case is a function of a trial: one run on one device. It
 * releases nothing, since the trial owns its tensors and arrays, and its first failure ends it. */
#ifndef KEEL_CONFORMANCE_TRIAL_H
#define KEEL_CONFORMANCE_TRIAL_H

#include "conformance.h"
#include "oracle.h"

#include <keel/keel.h>
#include <math.h>
#include <setjmp.h>

#define COUNT(items) ((int)(sizeof(items) / sizeof((items)[0])))

typedef struct trial {
    keel_device *device;
    /* The rest is private. */
    uint64_t random, sampler;
    conformance_effort effort;
    int64_t spent;
    bool has_sampled;
    char input[256];
    struct block *blocks;
    keel_scope scope;
    conformance_text *failure;
    jmp_buf exit;
} trial;

/* A file in cases/ ends with GROUP(its name, CASE(a function), ...), and has a line in suite.c. */
typedef struct named_case {
    const char *name;
    void (*run)(trial *t);
} named_case;

typedef struct case_group {
    const char *name;
    const named_case *cases;
    int count;
} case_group;

#define CASE(function) \
    { #function, function }
#define GROUP(name, ...)                                    \
    static const named_case name##_cases[] = {__VA_ARGS__}; \
    const case_group name##_group = {#name, name##_cases, COUNT(name##_cases)}

/* ---- The trial ---- */

bool trial_run(named_case which, keel_device *device, conformance_effort effort,
               conformance_text *failure);

/* Says what the checks that follow are given, for a failure's message. */
void given(trial *t, const char *format, ...) KEEL_PRINTF(2, 3);

#define pair_text(pair) keel_shape_text(keel_shape_of(pair, 2))

_Noreturn void fail_trial(trial *t, const char *format, ...) KEEL_PRINTF(2, 3);

/* Ends the case, which has passed so far, if that many more elements are past the budget. */
void spend(trial *t, int64_t elements);

/* Zeroed memory for `count` items. */
void *allocate(trial *t, int64_t count, size_t size);

/* Releases every tensor, array and allocation so far, for loops over large inputs. */
void tidy(trial *t);

/* The same sequence in every run of a case. */
uint64_t random_bits(trial *t);
int64_t random_below(trial *t, int64_t limit);
int64_t random_between(trial *t, int64_t lowest, int64_t highest);
keel_shape random_shape(trial *t, int rank, int64_t smallest, int64_t largest);

/* Whether to check the next of many alike inputs, each of which may cost a GPU a new kernel. It is
 * true the first time, and then as often as the run asks for. The choice differs by case and
 * device. */
bool sampled(trial *t);

/* ---- Arrays on the host ---- */

/* Row-major values. Those of an input are ones that its dtype holds; those of an expected result
 * may be finer. */
typedef struct array {
    keel_dtype dtype;
    keel_shape shape;
    int64_t length;
    real *values;
} array;

int64_t length_of(keel_shape shape);

array zero_array(trial *t, keel_dtype dtype, keel_shape shape);

array filled_array(trial *t, keel_dtype dtype, keel_shape shape, real value);

/* ARRAY(t, KEEL_F32, KEEL_SHAPE(2), 0.1, NAN): each number is rounded to the dtype. */
array array_of(trial *t, keel_dtype dtype, keel_shape shape, const real *values, int count);
#define ARRAY(t, dtype, shape, ...) \
    array_of(t, dtype, shape, (const real[]){__VA_ARGS__}, COUNT(((const real[]){__VA_ARGS__})))

/* 0, 1, 2 and so on, rounded to the dtype. */
array counting_array(trial *t, keel_dtype dtype, keel_shape shape);

/* Uniform from `low` to `high`, rounded to the dtype. */
array uniform_array(trial *t, keel_dtype dtype, keel_shape shape, real low, real high);

/* Floats from -1 to 1; integers and bools from their whole range. */
array random_array(trial *t, keel_dtype dtype, keel_shape shape);

/* Whole numbers from -3 to 3, whose sums and products a float holds exactly in any order. */
array small_array(trial *t, keel_dtype dtype, keel_shape shape);

/* Random values, half of which are zeros, ends of the range, subnormals, infinities and NaNs. */
array special_array(trial *t, keel_dtype dtype, keel_shape shape);

/* ---- Finding elements ---- */

/* The coordinates of row-major position `index`, and the element at such coordinates. */
keel_shape position_in(keel_shape shape, int64_t index);
real *element_at(array a, keel_shape position);

/* The elements first + i * step, for i below size, lie along one axis. */
typedef struct line {
    int64_t first, step, size;
} line;

/* An axis may count from the end. There are no lines in an empty shape. */
int64_t line_count(keel_shape shape, int axis);
line line_at(keel_shape shape, int axis, int64_t index);

/* The shape that a reduction leaves, and [its length, count]: what each of its elements reduces. */
keel_shape reduced_shape(keel_shape shape, keel_axes axes, bool keep);
array reduced_rows(trial *t, array a, keel_axes axes);

/* The shape with its first axis, its last or both left out. */
keel_shape without_ends(keel_shape shape, bool first, bool last);

/* The shape that two broadcast to. */
keel_shape broadcast_shape(keel_shape a, keel_shape b);

/* The element of `a` that broadcasting to `shape` puts at row-major position `index`. */
real broadcast_at(array a, keel_shape shape, int64_t index);
array broadcast_array(trial *t, array a, keel_shape shape);

/* ---- Between the host and the device ---- */

typedef enum layout {
    LAYOUT_PLAIN,
    LAYOUT_OFFSET,     /* contiguous, from an odd element of its storage */
    LAYOUT_TRANSPOSED, /* the first axis varies fastest */
    LAYOUT_REVERSED,   /* every stride is negative */
    LAYOUT_STEPPED,    /* a gap after each element and each row */
    LAYOUT_COUNT,
    LAYOUT_BROADCAST = LAYOUT_COUNT /* a stride of zero along each axis whose values repeat */
} layout;

const char *layout_name(layout how);

/* "f32[2,3] (reversed)" */
keel_text array_text(array a, layout how);

/* Any layout. For LAYOUT_BROADCAST, it makes the values of `a` repeat along an axis. */
layout random_layout(trial *t, array a);

/* A tensor with the array's values. What its storage holds between them is NaN, or all ones. */
keel_tensor *place_as(trial *t, array a, layout how);
keel_tensor *place(trial *t, array a);

void *fetch_bytes(trial *t, const keel_tensor *tensor);
array fetch(trial *t, const keel_tensor *tensor);

/* ---- Checks ---- */

#define expect(t, condition) \
    ((condition) ? (void)0 : fail_trial(t, "line %d: %s is false", __LINE__, #condition))

void expect_ok(trial *t, keel_status status);

/* An error tensor with that status, and `words` in its message. */
void expect_error(trial *t, const keel_tensor *tensor, keel_status status, const char *words);

/* The tensor is on the trial's device, with that dtype and shape. */
void expect_form(trial *t, const keel_tensor *tensor, keel_dtype dtype, keel_shape shape);

/* Each of these also checks the form. NaN matches NaN, and an infinity only itself. */

/* The expected values rounded to the dtype, a zero's sign included. */
void expect_equal(trial *t, const keel_tensor *tensor, array expected);

/* No further from the expected values than `absolute` plus `ulps` steps of the dtype. */
void expect_close(trial *t, const keel_tensor *tensor, array expected, real absolute, real ulps);

/* The same, with an absolute bound for each element. */
void expect_within(trial *t, const keel_tensor *tensor, array expected, array bounds, real ulps);

#endif
