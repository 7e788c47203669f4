/* What every kernel can use. src/device/gpu/source.c puts a kernel's text together in this order:
 * its definitions, a prelude, the maths of each lane with lane.h, this file, view.h for each view,
 * and the kernel's own file.
 *
 * From the planner and the prelude:
 *   Index                  u32 where everything fits, else u64; negative strides wrap around
 *   T, LANE(name)          the lane that the kernel computes in, if it has one
 *   Vector                 four T, as x, y, z and w, which shared memory moves in one access
 *   PACK                   the neighbours that a packed view moves at once: 4, 8 or 16
 *   args.NAME              an argument; any function that takes `Context context` can read it
 *   HAS_NAME               defined for each view that is present
 *   GROUP_SIZE, LOCAL_ID   a power of two, as low as 1, and this invocation's place in the group
 *   SUBGROUP_SIZE          0, or how many neighbouring invocations can EXCHANGE a u32
 *   SHARED(fields)         declares `workgroup`, a structure in the group's memory
 *   KERNEL(function)       the entry point; KERNEL_WITH_SHARED if there is a `workgroup`
 *
 * An invocation makes at most GPU_LOOP_LIMIT trips through all its loops, not counting those marked
 * UNROLL; the planner splits longer work. Such a loop makes at least one trip: Mesa unrolls neither
 * one that makes none, nor any loop around it. */

#define GROUP_ID (args.first_group + INDEX(DISPATCH_GROUP_ID))
#define GLOBAL_ID (GROUP_ID * INDEX(GROUP_SIZE) + INDEX(LOCAL_ID))

#define UNROLLED(i, count) UNROLL for (u32 i = 0u; i < U32(count); i++)

/* Of a view's own axis; -1 is the last outer axis. */
#define STRIDE(view, axis) args.strides_##view[OUTER_RANK + (axis)]

STRUCT(BitsPack, u64 at[PACK];);
STRUCT(Words, u32 at[2 * PACK];); /* a pack as memory holds it */

/* Given a comparison instead, LLVM makes saturating subtractions, which Oclgrind cannot run. */
FN Index least(Index a, Index b) { return min(a, b); }

/* How far it is from `first` to `end`; 0 if that is already past. */
FN Index remaining(Index first, Index end) { return end - least(first, end); }

/* Takes the fastest coordinate off a row-major position. */
#define PEEL(name, position, size)  \
    Index name = position % (size); \
    position /= (size)

#ifdef T
STRUCT(Quad, T at[4];);
#if PACK == 4
#define Pack Quad
#else
STRUCT(Pack, T at[PACK];);
#endif

FN Quad quad_of(Vector vector) {
    Quad quad;
    quad.at[0] = vector.x;
    quad.at[1] = vector.y;
    quad.at[2] = vector.z;
    quad.at[3] = vector.w;
    return quad;
}

FN Vector vector_of(Quad quad) {
    Vector vector;
    vector.x = quad.at[0];
    vector.y = quad.at[1];
    vector.z = quad.at[2];
    vector.w = quad.at[3];
    return vector;
}

#define ZERO LANE(decode)(U64(0))

/* Integers go through the formulas, which wrap. */
FN T add(T a, T b) { return LANE(formula_add)(a, b); }

#if SUBGROUP_SIZE
/* What the invocation gives whose LOCAL_ID differs in the bits of `mask`, which is below
 * SUBGROUP_SIZE. The whole subgroup must call these. */
FN u64 exchange_bits(u64 bits, u32 mask) {
    return U64(EXCHANGE(U32(bits), mask)) | U64(EXCHANGE(U32(bits >> 32u), mask)) << 32u;
}

FN T exchange(T x, u32 mask) {
#if LANE_BITS == 32
    return EXCHANGE(x, mask);
#else
    return LANE(decode)(exchange_bits(LANE(encode)(x), mask));
#endif
}
#endif

FN T multiply_add(T a, T b, T c) {
#if !LANE_FLOAT
    return add(LANE(formula_mul)(a, b), c);
#elif LANE_BITS == 32
    return MAD_F32(a, b, c);
#else
    return MAD_F64(a, b, c);
#endif
}

#if LANE_FLOAT
#define ONE LANE(decode)(U64(format_bias(U32(LANE_FORMAT))) << format_fraction(U32(LANE_FORMAT)))
#define MINUS_INFINITY_BITS (format_beyond(U32(LANE_FORMAT)) | (U64(1) << U32(LANE_BITS - 1)))
#define MINUS_INFINITY LANE(decode)(MINUS_INFINITY_BITS)

FN bool is_minus_infinity(T x) { return LANE(encode)(x) == MINUS_INFINITY_BITS; }
#endif
#endif
