/* What the shared maths and the kernels need from OpenCL C: the names of c.h, then those that
 * kernels/common.h describes. */
#pragma OPENCL FP_CONTRACT OFF

typedef int i32;
typedef uint u32;
typedef long i64;
typedef ulong u64;
typedef float f32;

#define FN static inline __attribute__((always_inline))
#define EXACT

#define I32(x) ((i32)(x))
#define U32(x) ((u32)(x))
#define I64(x) ((i64)(x))
#define U64(x) ((u64)(x))
#define F32(x) ((f32)(x))
#define F64(x) ((f64)(x))

#define f32_from_bits(x) as_float(U32(x))
#define f64_from_bits(x) as_double(U64(x))
#define f32_bits(x) as_uint(F32(x))
#define f64_bits(x) as_ulong(F64(x))

#define F64_LITERAL(x) x

/* mad() may lose precision and fma() may be emulated; contraction gives what the hardware has. */
FN f32 MAD_F32(f32 a, f32 b, f32 c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}

#if HAS_F64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;

FN f64 MAD_F64(f64 a, f64 b, f64 c) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + c;
}
#endif

#define SQRT_F32(x) sqrt(x)
#define SQRT_F64(x) sqrt(x)

#define HIGHEST_BIT(x) (63 - I32(clz(U64(x))))

#if CONVERTS_F16
/* The specification gives both only one right result, subnormals included. */
#define WIDEN_F16 widen_f16
#define NARROW_F16 narrow_f16

FN u32 widen_f16(u32 bits) {
    ushort stored = (ushort)bits;
    return as_uint(vload_half(0, (const private half *)&stored));
}

FN u32 narrow_f16(u32 bits) {
    ushort stored;
    vstore_half_rte(as_float(bits), 0, (private half *)&stored);
    return stored;
}
#endif

/* ---- Kernels ---- */

#define LOCAL_ID U32(get_local_id(0))
#define DISPATCH_GROUP_ID U32(get_group_id(0))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define UNROLL _Pragma("unroll")
#define INDEX(x) ((Index)(x))
#define SHARED_COMPONENT(vector, i) ((local T *)&(vector))[i]

#define STRUCT(name, fields) \
    typedef struct name {    \
        fields               \
    } name
#define SHARED(fields) STRUCT(Shared, fields)

STRUCT(Arguments, ARGUMENTS);

typedef struct Invocation {
    global uchar *bases[6]; /* GPU_MAX_BUFFERS */
    Arguments arguments;
    local void *memory;
} Invocation;

typedef const Invocation *Context;
#define buffers (context->bases)
#define args (context->arguments)
#define workgroup (*(local Shared *)context->memory)

#define ENTRY(function, declaration, memory)                                                      \
    kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void entry(                    \
        global uchar *b0, global uchar *b1, global uchar *b2, global uchar *b3, global uchar *b4, \
        global uchar *b5, Arguments arguments) {                                                  \
        declaration;                                                                              \
        const Invocation invocation = {{b0, b1, b2, b3, b4, b5}, arguments, memory};              \
        function(&invocation);                                                                    \
    }
#define KERNEL(function) ENTRY(function, (void)0, 0)
#define KERNEL_WITH_SHARED(function) ENTRY(function, local Shared memory, &memory)

#define DEFINE_ACCESS(name, Stored, Value)                                      \
    FN Value load_##name(global uchar *base, Index at, u32 size) {              \
        return *(global Stored *)(base + (size_t)at * size);                    \
    }                                                                           \
    FN void store_##name(global uchar *base, Index at, u32 size, Value value) { \
        *(global Stored *)(base + (size_t)at * size) = value;                   \
    }

#define u32x2 uint2
#define i32x4 int4
#define u32x4 uint4
#define i64x4 long4
#define u64x4 ulong4
#define f32x4 float4
#define f64x4 double4

DEFINE_ACCESS(one8, uchar, uint)
DEFINE_ACCESS(one16, ushort, uint)
DEFINE_ACCESS(one32, uint, uint)
DEFINE_ACCESS(one64, ulong, ulong)
DEFINE_ACCESS(two32, uint2, uint2)
DEFINE_ACCESS(four32, uint4, uint4)
