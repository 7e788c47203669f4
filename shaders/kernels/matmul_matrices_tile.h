/* Moves the bits of one operand's tile to shared memory, by way of registers, eight elements at a
 * time. matmul_matrices.h includes it for `a` and for `b`. */

#define RUN_PACKS ((ALONG_DEPTH != 0 ? DEPTH : TILE_LINES) / PACK)
#define PACKS (TILE_LINES * DEPTH / PACK)
#define ROUNDS ((PACKS + GROUP_SIZE - 1) / GROUP_SIZE)

STRUCT(OPERAND(Fetched), u32x4 at[ROUNDS];);

/* The pack of the tile that starts at a line and a depth. */
FN u32 OPERAND(place)(u32 line, u32 depth) {
    u32 pitch = U32(PITCH(ALONG_DEPTH, TILE_LINES));
    return ALONG_DEPTH != 0 ? line * pitch + depth / PACK : depth * pitch + line / PACK;
}

/* The line and the depth of the pack that this invocation moves in a round. */
FN u32x2 OPERAND(slot)(u32 round) {
    u32 number = min(round * U32(GROUP_SIZE) + LOCAL_ID, U32(PACKS - 1));
    u32x2 slot = u32x2(number / RUN_PACKS, number % RUN_PACKS * PACK);
    return ALONG_DEPTH != 0 ? slot : slot.yx;
}

/* What lies past the last line, or at `end` of the inner axis or past it, is zero. */
FN OPERAND(Fetched) OPERAND(fetch)(Context context, Index outer, Index first, Index k, Index end) {
    OPERAND(Fetched) fetched;
    UNROLLED (round, ROUNDS) {
        Index line = first + OPERAND(slot)(round).x;
        Index depth = k + OPERAND(slot)(round).y;
        Index at = OPERAND(locate)(context, outer) + line * LINE_STRIDE + depth * DEPTH_STRIDE;
        fetched.at[round] = u32x4(0u);
        if (line < LINES && depth < end) {
#if PACKED
            Words words = OPERAND(load_words)(context, at);
            fetched.at[round] = u32x4(words.at[0], words.at[1], words.at[2], words.at[3]);
#else
            Index left = ALONG_DEPTH != 0 ? end - depth : LINES - line;
            Index stride = ALONG_DEPTH != 0 ? DEPTH_STRIDE : LINE_STRIDE;
            UNROLLED (i, PACK) {
                u32 bits = i < left ? U32(OPERAND(load)(context, at + i * stride)) : 0u;
                fetched.at[round][i / 2u] |= bits << i % 2u * 16u;
            }
#endif
        }
    }
    return fetched;
}

FN void OPERAND(share)(OPERAND(Fetched) fetched) {
    UNROLLED (round, ROUNDS) {
        u32x2 slot = OPERAND(slot)(round);
        if (PACKS % GROUP_SIZE == 0 || round * U32(GROUP_SIZE) + LOCAL_ID < U32(PACKS))
            workgroup.OPERAND(tile)[OPERAND(place)(slot.x, slot.y)] = fetched.at[round];
    }
}

#undef ALONG_DEPTH
#undef DEPTH_STRIDE
#undef LINES
#undef LINE_STRIDE
#undef OPERAND
#undef PACKED
#undef PACKS
#undef ROUNDS
#undef RUN_PACKS
#undef TILE_LINES
