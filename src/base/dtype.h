/* What the library knows of dtypes beyond the public header. */
#ifndef KEEL_BASE_DTYPE_H
#define KEEL_BASE_DTYPE_H

#include "prelude/c.h"

#include "math/format.h"
#include <keel/dtype.h>

static inline bool dtype_is_valid(keel_dtype dtype) { return (unsigned)dtype < KEEL_DTYPE_COUNT; }

/* The dtype as the shared maths describes it. An invalid one is an unsigned byte. */
FN u32 dtype_format(keel_dtype dtype) {
    static const u32 formats[] = {
#define X(NAME, name, type, encoding, fraction) \
    FORMAT(8u * (u32)sizeof(type), fraction##u, ENCODING_##encoding),
        KEEL_DTYPES(X)
#undef X
    };
    return dtype_is_valid(dtype) ? formats[dtype] : FORMAT(8u, 0u, ENCODING_UNSIGNED);
}

FN size_t dtype_size(keel_dtype dtype) { return format_width(dtype_format(dtype)) / 8; }

FN bool dtype_is_float(keel_dtype dtype) { return format_is_float(dtype_format(dtype)); }

/* The dtype that kernels compute in: f32, f64, i32, u32, i64 or u64. */
FN keel_dtype dtype_lane(keel_dtype dtype) {
    if (dtype_size(dtype) >= 4) return dtype;
    if (dtype_is_float(dtype)) return KEEL_F32;
    return format_encoding(dtype_format(dtype)) == ENCODING_SIGNED ? KEEL_I32 : KEEL_U32;
}

/* The unsigned dtype of the same size. */
FN keel_dtype dtype_of_bits(keel_dtype dtype) {
    size_t size = dtype_size(dtype);
    return size == 1 ? KEEL_U8 : size == 2 ? KEEL_U16 : size == 4 ? KEEL_U32 : KEEL_U64;
}

/* KEEL_CAST_DEFAULT where `mode` makes no difference to this pair, so that they share a kernel. */
FN keel_cast_mode dtype_effective_mode(keel_dtype from, keel_dtype to, keel_cast_mode mode) {
    if (from == KEEL_BOOL || to == KEEL_BOOL) return KEEL_CAST_DEFAULT;
    bool float_to_int = dtype_is_float(from) && !dtype_is_float(to);
    return mode == (float_to_int ? KEEL_CAST_WRAP : KEEL_CAST_SATURATE) ? mode : KEEL_CAST_DEFAULT;
}

/* Saturating changes even a float that keeps its dtype, if it is infinite. */
FN bool cast_changes_bits(keel_dtype from, keel_dtype to, keel_cast_mode mode) {
    return from != to || (mode == KEEL_CAST_SATURATE && dtype_is_float(to));
}

/* Whether the bits of `from`, which is valid, may be read as `to`. */
keel_status dtype_check_bitcast(keel_dtype from, keel_dtype to);

/* The narrowest dtype of their kind that holds both, or KEEL_DTYPE_COUNT if there is none. */
keel_dtype dtype_promote(keel_dtype a, keel_dtype b);

#endif
