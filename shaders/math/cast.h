/* Every cast, in integer arithmetic, so that no processor's or driver's rounding matters. Values
 * come and go as their stored bits, zero-extended. It follows format.h. A prelude defines WIDEN_F16
 * and NARROW_F16 where the device guarantees the same bits from an instruction. */
#ifndef KEEL_MATH_CAST_H
#define KEEL_MATH_CAST_H

/* ---- Floats of up to 32 bits, in 32-bit arithmetic: the casts that models spend time in ---- */

/* The f32 with the same value. */
FN u32 widen_float(u32 bits, u32 from) {
    u32 width = format_width(from);
    u32 fraction = format_fraction(from);
    if (format_bias(from) == 127) return bits << (32u - width);
#ifdef WIDEN_F16
    if (from == FORMAT_F16) return WIDEN_F16(bits);
#endif

    u32 magnitude = bits & U32(format_nan(from));
    u32 normal = (magnitude << (23u - fraction)) + (U32(127 - format_bias(from)) << 23u);
    /* A subnormal is a small integer, which converts exactly, times a power of two. */
    u32 scale = (U32(format_bias(from)) + fraction - 1u) << 23u;
    u32 subnormal = f32_bits(F32(I32(magnitude))) - (magnitude == 0u ? 0u : scale);
    u32 special = 0x7F800000u | (magnitude << (23u - fraction));
    u32 result = magnitude < (1u << fraction) ? subnormal : normal;
    result = magnitude >= U32(format_beyond(from)) ? special : result;
    return result | (bits >> (width - 1u) << 31u);
}

/* An f32 in a narrower format. */
FN u32 narrow_float(u32 bits, u32 to, u32 mode) {
#ifdef NARROW_F16
    if (to == FORMAT_F16 && mode != CAST_SATURATE) return NARROW_F16(bits);
#endif
    u32 magnitude = bits & 0x7FFFFFFFu;
    u32 shift = 23u - format_fraction(to);
    u32 aligned = magnitude;
    if (format_bias(to) != 127) {
        /* Below exponent 1 the result is subnormal: the leading bit shows, and more bits go. */
        i32 exponent = I32(magnitude >> 23u) - 127 + format_bias(to);
        i32 above = exponent > 1 ? exponent - 1 : 0;
        aligned = (U32(above) << 23u) + ((magnitude & 0x7FFFFFu) | 0x800000u);
        shift += U32(above + 1 - exponent);
        shift = shift < 25u ? shift : 25u;
    }
    /* A carry out of the fraction goes on into the exponent, as it should. */
    u32 rounded = (aligned + (0x7FFFFFFFu >> (32u - shift)) + ((aligned >> shift) & 1u)) >> shift;
    u32 overflow = U32(format_overflow(to, mode));
    rounded = rounded < overflow ? rounded : overflow;
    rounded = magnitude > 0x7F800000u ? U32(format_nan(to)) : rounded;
    return rounded | (bits >> 31u << (format_width(to) - 1u));
}

/* ---- Any number, as a sign, a 64-bit significand and a power of two ---- */

/* significand * 2^exponent, rounded to nearest even. */
FN u64 round_to_float(u64 significand, i32 exponent, u32 to, u32 mode) {
    i32 highest = HIGHEST_BIT(significand | U64(1));
    u64 top = significand << U32(63 - highest);
    /* Two spare bits leave room for the carry and for a shift that drops everything. What falls off
     * the end is remembered in the last bit. */
    u64 aligned = (top >> 2u) | U64((top & U64(3)) != U64(0) ? 1u : 0u);
    i32 biased = exponent + highest + format_bias(to);
    i32 above = biased > 1 ? biased - 1 : 0;
    i32 dropped = 61 - I32(format_fraction(to)) + (above + 1 - biased);
    u32 shift = U32(dropped < 63 ? dropped : 63);
    u64 bias = (~U64(0) >> (65u - shift)) + ((aligned >> shift) & U64(1));
    u64 rounded = (U64(above) << format_fraction(to)) + ((aligned + bias) >> shift);
    u64 overflow = format_overflow(to, mode);
    rounded = rounded < overflow ? rounded : overflow;
    return significand == U64(0) ? U64(0) : rounded;
}

FN u64 clamp_to_int(bool negative, u64 magnitude, u32 to) {
    bool is_signed = format_encoding(to) == ENCODING_SIGNED;
    u64 highest = format_mask(to) >> (is_signed ? 1u : 0u);
    u64 lowest = is_signed ? highest + U64(1) : U64(0);
    u64 limit = negative ? lowest : highest;
    u64 clamped = magnitude < limit ? magnitude : limit;
    return (negative ? U64(0) - clamped : clamped) & format_mask(to);
}

/* From an f32 or an f64. */
FN u64 cast_wide_float(u64 bits, u32 from, u32 to, u32 mode) {
    u32 fraction = format_fraction(from);
    u64 magnitude = bits & format_nan(from);
    if (format_encoding(to) == ENCODING_BOOL) return U64(magnitude != U64(0) ? 1u : 0u);

    u64 sign = bits >> (format_width(from) - 1u);
    i32 biased = I32(magnitude >> fraction);
    i32 above = biased > 1 ? biased - 1 : 0;
    u64 significand = magnitude - (U64(above) << fraction);
    i32 power = above + 1 - format_bias(from); /* of a normal number's leading bit */
    i32 exponent = power - I32(fraction);
    bool is_nan = magnitude > format_beyond(from);

    if (format_is_float(to)) {
        u64 rounded = round_to_float(significand, exponent, to, mode);
        rounded = magnitude == format_beyond(from) ? format_overflow(to, mode) : rounded;
        return (is_nan ? format_nan(to) : rounded) | (sign << (format_width(to) - 1u));
    }

    u64 left = exponent < 64 ? significand << (U32(exponent) & 63u) : U64(0);
    u64 right = significand >> U32(exponent > -63 ? -exponent & 63 : 63);
    u64 whole = exponent >= 0 ? left : right; /* the low 64 bits of the integer part */
    bool negative = sign != U64(0);
    u64 result = clamp_to_int(negative, power < 64 ? whole : ~U64(0), to);
    if (mode == CAST_WRAP) {
        /* The low bits of 2^127 - 1 are all set, and those of -2^127 all clear. */
        u64 positive = power < 127 ? whole : ~U64(0);
        result = (negative ? U64(0) - whole : positive) & format_mask(to);
    }
    return is_nan ? U64(0) : result;
}

/* An integer or a bool in 64 bits. */
FN u64 widen_int(u64 bits, u32 from) {
    if (format_encoding(from) != ENCODING_SIGNED) return bits;
    u64 sign = U64(1) << (format_width(from) - 1u);
    return (bits ^ sign) - sign;
}

FN u64 cast_int(u64 bits, u32 from, u32 to, u32 mode) {
    if (format_encoding(to) == ENCODING_BOOL) return U64(bits != U64(0) ? 1u : 0u);

    u64 wide = widen_int(bits, from);
    u64 sign = format_encoding(from) == ENCODING_SIGNED ? wide >> 63u : U64(0);
    u64 magnitude = sign != U64(0) ? U64(0) - wide : wide;
    if (format_is_float(to)) {
        return round_to_float(magnitude, 0, to, mode) | (sign << (format_width(to) - 1u));
    }
    if (mode == CAST_SATURATE) return clamp_to_int(sign != U64(0), magnitude, to);
    return wide & format_mask(to);
}

FN u64 cast_bits(u64 bits, u32 from, u32 to, u32 mode) {
    if (from == to && mode != CAST_SATURATE) return bits;
    if (!format_is_float(from)) return cast_int(bits, from, to, mode);
    if (from == FORMAT_F64) return cast_wide_float(bits, FORMAT_F64, to, mode);

    u32 single = widen_float(U32(bits), from);
    if (to == FORMAT_F32) {
        bool clamps = mode == CAST_SATURATE && (single & 0x7FFFFFFFu) == 0x7F800000u;
        return U64(single - (clamps ? 1u : 0u));
    }
    if (format_is_float(to) && to != FORMAT_F64) return U64(narrow_float(single, to, mode));
    return cast_wide_float(U64(single), FORMAT_F32, to, mode);
}

#endif
