/* One view's accessors. Included once for each, with VIEW(name) as name_a, name_b and so on:
 * load and store move bits, and read and write move values of the kernel's lane. */

#if VIEW_BITS == 64
#define NARROW(bits) (bits)
#else
#define NARROW(bits) U32(bits)
#endif

#define BYTES U32(VIEW_BITS / 8)
#define WORDS (PACK * VIEW_BITS / 32)

#if VIEW_STRIDED
/* The first element at a row-major position among the outer axes. */
FN Index VIEW(locate)(Context context, Index outer) {
    Index at = args.VIEW(offset);
#if OUTER_RANK > 1
    UNROLL for (int axis = OUTER_RANK - 1; axis > 0; axis--) {
        PEEL(coordinate, outer, args.outer_dims[axis]);
        at += coordinate * args.VIEW(strides)[axis];
    }
#endif
    return at + outer * args.VIEW(strides)[0];
}
#endif

#ifdef VIEW_NUMBER
FN u64 VIEW(load)(Context context, Index at) {
    return U64(VIEW_ONE(load)(buffers[VIEW_NUMBER], at, BYTES));
}

FN void VIEW(store)(Context context, Index at, u64 bits) {
    VIEW_ONE(store)(buffers[VIEW_NUMBER], at, BYTES, NARROW(bits));
}
#else
/* A position may be negative, so a narrow one is widened with its sign. */
FN u64 VIEW(load)(Context context, Index at) {
    u64 sign = U64(~INDEX(0) >> 1u) + U64(1);
    return (U64(at) ^ sign) - sign;
}
#endif

#if VIEW_PACKED
FN Words VIEW(load_words)(Context context, Index at) {
    Words words;
#if WORDS == 1
    words.at[0] = load_one32(buffers[VIEW_NUMBER], at, BYTES);
#elif WORDS == 2
    u32x2 two = load_two32(buffers[VIEW_NUMBER], at, BYTES);
    words.at[0] = two.x;
    words.at[1] = two.y;
#else
    UNROLLED (i, WORDS / 4) {
        u32x4 four = load_four32(buffers[VIEW_NUMBER], at + i * 16u / BYTES, BYTES);
        words.at[4u * i] = four.x;
        words.at[4u * i + 1u] = four.y;
        words.at[4u * i + 2u] = four.z;
        words.at[4u * i + 3u] = four.w;
    }
#endif
    return words;
}

FN void VIEW(store_words)(Context context, Index at, Words words) {
#if WORDS == 1
    store_one32(buffers[VIEW_NUMBER], at, BYTES, words.at[0]);
#elif WORDS == 2
    u32x2 two;
    two.x = words.at[0];
    two.y = words.at[1];
    store_two32(buffers[VIEW_NUMBER], at, BYTES, two);
#else
    UNROLLED (i, WORDS / 4) {
        u32x4 four;
        four.x = words.at[4u * i];
        four.y = words.at[4u * i + 1u];
        four.z = words.at[4u * i + 2u];
        four.w = words.at[4u * i + 3u];
        store_four32(buffers[VIEW_NUMBER], at + i * 16u / BYTES, BYTES, four);
    }
#endif
}

FN void VIEW(store_pack)(Context context, Index at, BitsPack pack) {
    Words words;
    UNROLLED (i, WORDS) words.at[i] = 0u;
    UNROLLED (i, PACK) {
        words.at[i * BYTES / 4u] |= U32(pack.at[i]) << i * BYTES % 4u * 8u;
#if VIEW_BITS == 64
        words.at[2u * i + 1u] = U32(pack.at[i] >> 32u);
#endif
    }
    VIEW(store_words)(context, at, words);
}
#endif

/* `stride` is 1 in a packed view. */
FN BitsPack VIEW(load_pack)(Context context, Index at, Index stride) {
    BitsPack pack;
#if VIEW_PACKED
    Words words = VIEW(load_words)(context, at);
    UNROLLED (i, PACK) {
#if VIEW_BITS == 64
        pack.at[i] = U64(words.at[2u * i]) | U64(words.at[2u * i + 1u]) << 32u;
#else
        u32 mask = ~0u >> U32(32 - VIEW_BITS);
        pack.at[i] = U64(words.at[i * BYTES / 4u] >> i * BYTES % 4u * 8u & mask);
#endif
    }
#else
    UNROLLED (i, PACK) pack.at[i] = VIEW(load)(context, at + i * stride);
#endif
    return pack;
}

/* The same where fewer than PACK elements may be `left`, but one is. The last is repeated. */
FN BitsPack VIEW(load_some)(Context context, Index at, Index stride, Index left) {
    if (left >= U32(PACK)) return VIEW(load_pack)(context, at, stride);
    BitsPack pack;
    UNROLLED (i, PACK) pack.at[i] = VIEW(load)(context, at + least(INDEX(i), left - 1u) * stride);
    return pack;
}

#ifdef T
/* Casts that would do nothing are left out here, which spares the driver inlining them. */
FN T VIEW(value)(u64 bits) {
#if VIEW_FORMAT != VIEW_READ_FORMAT
    bits = cast_bits(bits, U32(VIEW_FORMAT), U32(VIEW_READ_FORMAT), CAST_DEFAULT);
#endif
#if VIEW_READ_FORMAT != LANE_FORMAT
    bits = cast_bits(bits, U32(VIEW_READ_FORMAT), U32(LANE_FORMAT), CAST_DEFAULT);
#endif
    return LANE(decode)(bits);
}

FN T VIEW(read)(Context context, Index at) { return VIEW(value)(VIEW(load)(context, at)); }

FN Pack VIEW(read_pack)(Context context, Index at, Index stride) {
    BitsPack bits = VIEW(load_pack)(context, at, stride);
    Pack pack;
    UNROLLED (i, PACK) pack.at[i] = VIEW(value)(bits.at[i]);
    return pack;
}

/* The same where fewer than PACK elements may be `left`, or none. The rest are zeros. */
FN Pack VIEW(read_some)(Context context, Index at, Index stride, Index left) {
    Pack pack;
    UNROLLED (i, PACK) pack.at[i] = ZERO;
#if VIEW_PACKED
    if (left > 0u) pack = VIEW(read_pack)(context, at, stride);
#else
    UNROLLED (i, PACK) {
        if (i < left) pack.at[i] = VIEW(read)(context, at + i * stride);
    }
#endif
    return pack;
}

FN u64 VIEW(bits)(T x) {
    u64 bits = LANE(encode)(x);
#if VIEW_FORMAT != LANE_FORMAT
    bits = cast_bits(bits, U32(LANE_FORMAT), U32(VIEW_FORMAT), CAST_DEFAULT);
#endif
    return bits;
}

FN void VIEW(write)(Context context, Index at, T x) { VIEW(store)(context, at, VIEW(bits)(x)); }

#if VIEW_PACKED
FN void VIEW(write_pack)(Context context, Index at, Pack pack) {
    BitsPack bits;
    UNROLLED (i, PACK) bits.at[i] = VIEW(bits)(pack.at[i]);
    VIEW(store_pack)(context, at, bits);
}
#endif
#endif

#undef BYTES
#undef NARROW
#undef VIEW
#undef VIEW_BITS
#undef VIEW_FORMAT
#undef VIEW_NUMBER
#undef VIEW_ONE
#undef VIEW_PACKED
#undef VIEW_READ_FORMAT
#undef VIEW_STRIDED
#undef WORDS
