/* Moves one operand's tile to shared memory, by way of registers. Included for `a` and for `b`,
 * with OPERAND(name) as name_a or name_b, SIDE as the invocations along that side of the workgroup,
 * LINES as its rows or columns, and ALONG_DEPTH if the inner axis is the one closest in memory.
 *
 * A vector of the tile holds one depth of four of an invocation's lines. A PACKED operand is read
 * four neighbours at once: along the depth, those go to four vectors. */

#define ACROSS (SIDE * BLOCK / 4)
#define ROUNDS ((ACROSS * DEPTH + GROUP_SIZE - 1) / GROUP_SIZE)
#define SCATTERS (PACKED != 0 && ALONG_DEPTH != 0)

STRUCT(OPERAND(Lines), Line at[ROUNDS][4];);
STRUCT(OPERAND(Fetched), Quad at[ROUNDS];);

/* Line i of the invocation at a place of that side. Neighbours stay neighbours in memory. */
FN u32 OPERAND(own_line)(u32 place, u32 i) {
    if (PACKED != 0 && ALONG_DEPTH == 0) return (i / 4u * U32(SIDE) + place) * 4u + i % 4u;
    return i * U32(SIDE) + place;
}

/* Where the four elements that this invocation moves in a round belong. For those that scatter,
 * the place is a line. */
FN Slot OPERAND(slot)(u32 round) {
    u32 number = round * U32(GROUP_SIZE) + LOCAL_ID;
    u32 depths = U32(SCATTERS ? DEPTH / 4 : DEPTH);
    Slot slot;
    slot.exists = ACROSS * DEPTH % GROUP_SIZE == 0 || number < U32(ACROSS * DEPTH);
    slot.depth = ALONG_DEPTH != 0 ? number % depths * (U32(DEPTH) / depths) : number / U32(ACROSS);
    slot.place = ALONG_DEPTH != 0 ? number / depths : number % U32(ACROSS);
    return slot;
}

FN OPERAND(Lines) OPERAND(find)(Context context, Index outer, Index first) {
    OPERAND(Lines) lines;
    UNROLLED (i, 4 * ROUNDS) {
        u32 place = OPERAND(slot)(i / 4u).place;
        u32 own = OPERAND(own_line)(place % U32(SIDE), place / U32(SIDE) * 4u + i % 4u);
        Index line = first + (SCATTERS ? place : own);
        if (PACKED != 0 && ALONG_DEPTH == 0) line = least(line, LINES - 4u);
        lines.at[i / 4u][i % 4u] = OPERAND(line)(context, outer, line);
    }
    return lines;
}

/* What lies at `end` of the inner axis, or past it, is zero. */
FN OPERAND(Fetched) OPERAND(fetch)(Context context, OPERAND(Lines) lines, Index k, Index end) {
    OPERAND(Fetched) fetched;
    UNROLLED (round, ROUNDS) {
        Slot slot = OPERAND(slot)(round);
        UNROLLED (i, 4) fetched.at[round].at[i] = ZERO;
        if (slot.exists && k + slot.depth < end) {
#if PACKED
            Index at = lines.at[round][0].start + (k + slot.depth) * DEPTH_STRIDE;
            fetched.at[round] = OPERAND(read_pack)(context, at, INDEX(1));
#else
            UNROLLED (i, 4) {
                fetched.at[round].at[i] =
                    OPERAND(element)(context, lines.at[round][i], k + slot.depth);
            }
#endif
        }
    }
    return fetched;
}

FN void OPERAND(share)(Context context, OPERAND(Fetched) fetched) {
    UNROLLED (round, ROUNDS) {
        Slot slot = OPERAND(slot)(round);
#if SCATTERS
        u32 own = slot.place / U32(SIDE);
        u32 vector = own / 4u * U32(SIDE) + slot.place % U32(SIDE);
        if (slot.exists) {
            UNROLLED (i, 4) {
                SHARED_COMPONENT(workgroup.OPERAND(tile)[slot.depth + i][vector], own % 4u) =
                    fetched.at[round].at[i];
            }
        }
#else
        if (slot.exists)
            workgroup.OPERAND(tile)[slot.depth][slot.place] = vector_of(fetched.at[round]);
#endif
    }
}

#undef ACROSS
#undef ALONG_DEPTH
#undef DEPTH_STRIDE
#undef LINES
#undef OPERAND
#undef PACKED
#undef ROUNDS
#undef SCATTERS
#undef SIDE
