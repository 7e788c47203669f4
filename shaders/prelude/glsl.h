/* What the shared maths and the kernels need from GLSL: the names of c.h, then those that
 * kernels/common.h describes. */
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_spirv_intrinsics : require
#if CONVERTS_F16 || MATRICES_F16
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#if SUBGROUP_SIZE
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#endif
#if MATRICES_F16 || MATRICES_BF16
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#endif
#if MATRICES_BF16
#extension GL_EXT_bfloat16 : require
#endif

/* SignedZeroInfNanPreserve, for f32. The compiler keeps one use of a mode, so the driver adds the
 * other widths. */
spirv_execution_mode(capabilities = [4466], 4461, 32);

#if CONVERTS_F16
/* DenormPreserve and RoundingModeRTE, with which a conversion has only one right result. */
spirv_execution_mode(capabilities = [4464], 4459, 16);
spirv_execution_mode(capabilities = [4467], 4462, 16);
#define WIDEN_F16(bits) floatBitsToUint(float(unpackFloat2x16(bits).x))
#define NARROW_F16(bits) packFloat2x16(f16vec2(uintBitsToFloat(bits), 0.0))
#endif

#define i32 int
#define u32 uint
#define i64 int64_t
#define u64 uint64_t
#define f32 float
#define f64 double

#define FN
#define EXACT precise

#define I32(x) int(x)
#define U32(x) uint(x)
#define I64(x) int64_t(x)
#define U64(x) uint64_t(x)
#define F32(x) float(x)
#define F64(x) double(x)

#define f32_from_bits(x) uintBitsToFloat(x)
#define f64_from_bits(x) uint64BitsToDouble(x)
#define f32_bits(x) floatBitsToUint(x)
#define f64_bits(x) doubleBitsToUint64(x)

/* The suffix is added as the text is put together. */
#define F64_LITERAL(x) x

#define MAD_F32(a, b, c) fma(a, b, c)
#define MAD_F64(a, b, c) fma(a, b, c)
#define SQRT_F32(x) sqrt(x)
#define SQRT_F64(x) sqrt(x)

i32 HIGHEST_BIT(u64 x) {
    return U32(x >> 32u) != 0u ? 32 + findMSB(U32(x >> 32u)) : findMSB(U32(x));
}

/* ---- Kernels ---- */

layout(local_size_x = GROUP_SIZE) in;

#if SUBGROUP_SIZE
/* Subgroups are full, but nothing says which invocations they hold, so those are numbered anew. */
#define LOCAL_ID (gl_SubgroupID * U32(SUBGROUP_SIZE) + gl_SubgroupInvocationID)
#define EXCHANGE(bits, mask) subgroupShuffleXor(bits, mask)
#else
#define LOCAL_ID gl_LocalInvocationID.x
#endif
#define DISPATCH_GROUP_ID gl_WorkGroupID.x
#define BARRIER() barrier()
#define UNROLL [[unroll]]
#define INDEX(x) Index(x)
#define SHARED_COMPONENT(vector, i) vector[i]

#define STRUCT(name, fields) \
    struct name {            \
        fields               \
    }
#define SHARED(fields)      \
    STRUCT(Shared, fields); \
    shared Shared workgroup

STRUCT(Arguments, ARGUMENTS);

#if ARGUMENTS_INLINE
layout(push_constant, std430) uniform Push {
    u64 buffers[BUFFER_COUNT];
    Arguments args;
};
#define FETCH_ARGUMENTS()
#else
layout(buffer_reference, std430, buffer_reference_align = 16) readonly buffer Stored {
    Arguments arguments;
};
layout(push_constant, std430) uniform Push {
    u64 buffers[BUFFER_COUNT];
    Stored stored;
};
Arguments args;
#define FETCH_ARGUMENTS() args = stored.arguments
#endif

/* Everything that a context leads to is global here. */
#define Context int
#define KERNEL(function)   \
    void main() {          \
        FETCH_ARGUMENTS(); \
        function(0);       \
    }
#define KERNEL_WITH_SHARED(function) KERNEL(function)

/* Addresses are computed in 64 bits: some drivers index an array with 32-bit byte offsets. */
#define DEFINE_ACCESS(name, Stored, Value, alignment)                                            \
    layout(buffer_reference, std430, buffer_reference_align = alignment) buffer name##_pointer { \
        Stored value;                                                                            \
    };                                                                                           \
    Value load_##name(u64 base, Index at, u32 size) {                                            \
        return Value(name##_pointer(base + U64(at) * size).value);                               \
    }                                                                                            \
    void store_##name(u64 base, Index at, u32 size, Value value) {                               \
        name##_pointer(base + U64(at) * size).value = Stored(value);                             \
    }

#define u32x2 uvec2
#define i32x4 ivec4
#define u32x4 uvec4
#define i64x4 i64vec4
#define u64x4 u64vec4
#define f32x4 vec4
#define f64x4 dvec4

DEFINE_ACCESS(one8, uint8_t, u32, 1)
DEFINE_ACCESS(one16, uint16_t, u32, 2)
DEFINE_ACCESS(one32, u32, u32, 4)
DEFINE_ACCESS(one64, u64, u64, 8)
DEFINE_ACCESS(two32, u32x2, u32x2, 8)
DEFINE_ACCESS(four32, u32x4, u32x4, 16)
