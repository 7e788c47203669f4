/* A format is one u32 that says all that a cast needs to know of a dtype: its width, its fraction
 * bits and its encoding. Kernels pass formats as constants, so the tests on them fold away. */
#ifndef KEEL_MATH_FORMAT_H
#define KEEL_MATH_FORMAT_H

#define ENCODING_BOOL 0u
#define ENCODING_UNSIGNED 1u
#define ENCODING_SIGNED 2u
#define ENCODING_IEEE 3u
#define ENCODING_FINITE 4u

#define FORMAT(width, fraction, encoding) ((width) | ((fraction) << 8u) | ((encoding) << 16u))
#define FORMAT_F16 FORMAT(16u, 10u, ENCODING_IEEE)
#define FORMAT_F32 FORMAT(32u, 23u, ENCODING_IEEE)
#define FORMAT_F64 FORMAT(64u, 52u, ENCODING_IEEE)

/* The values of keel_cast_mode. */
#define CAST_DEFAULT 0u
#define CAST_WRAP 1u
#define CAST_SATURATE 2u

FN u32 format_width(u32 format) { return format & 255u; }
FN u32 format_fraction(u32 format) { return (format >> 8u) & 255u; }
FN u32 format_encoding(u32 format) { return format >> 16u; }
FN bool format_is_float(u32 format) { return format_encoding(format) >= ENCODING_IEEE; }

/* Every bit of an element. */
FN u64 format_mask(u32 format) { return ~U64(0) >> (64u - format_width(format)); }

/* The rest describe floats. Bit patterns are those of the positive value. */
FN i32 format_bias(u32 format) {
    return (1 << I32(format_width(format) - format_fraction(format) - 2u)) - 1;
}

FN u64 format_nan(u32 format) { return format_mask(format) >> 1u; }

/* What follows the largest finite value: infinity or, where there is none, NaN. */
FN u64 format_beyond(u32 format) {
    u32 fraction = format_encoding(format) == ENCODING_IEEE ? format_fraction(format) : 0u;
    return format_nan(format) >> fraction << fraction;
}

/* What a value too large for the format becomes. */
FN u64 format_overflow(u32 format, u32 mode) {
    bool infinite = format_encoding(format) == ENCODING_IEEE && mode != CAST_SATURATE;
    return format_beyond(format) - U64(infinite ? 0u : 1u);
}

#endif
