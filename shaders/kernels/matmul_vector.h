/* A row of `a` times `b`, which is read once. A team shares the inner axis of COLUMNS columns; the
 * planner lays teams out so that neighbouring invocations read neighbouring memory. */

#include "kernels/matmul_operands.h"
#include "kernels/matmul_result.h"

STRUCT(Item, T at[COLUMNS];);

FN Item combine(Item a, Item b, u32 how) {
    UNROLLED (j, COLUMNS) a.at[j] = add(a.at[j], b.at[j]);
    return a;
}

#if SUBGROUP_SIZE
FN Item exchange_item(Item item, u32 mask) {
    UNROLLED (j, COLUMNS) item.at[j] = exchange(item.at[j], mask);
    return item;
}
#endif

#include "kernels/team_reduce.h"

#define STEP U32(PACKED_DEPTH != 0 ? PACK : 1)

STRUCT(Lines, Line row; Line columns[COLUMNS];);

/* Adds STEP elements of the inner axis. */
FN Item accumulate(Context context, Item sums, Lines lines, Index k) {
#if PACKED_DEPTH
    Pack left = read_pack_a(context, lines.row.start + k * STRIDE(a, 1), STRIDE(a, 1));
    UNROLLED (j, COLUMNS) {
        Pack right = read_pack_b(context, lines.columns[j].start + k, INDEX(1));
        UNROLLED (i, PACK) sums.at[j] = multiply_add(left.at[i], right.at[i], sums.at[j]);
    }
#else
    T left = element_a(context, lines.row, k);
#if PACKED_COLUMNS
    Pack right = read_pack_b(context, lines.columns[0].start + k * STRIDE(b, 0), INDEX(1));
#else
    Item right;
    UNROLLED (j, COLUMNS) right.at[j] = element_b(context, lines.columns[j], k);
#endif
    UNROLLED (j, COLUMNS) sums.at[j] = multiply_add(left, right.at[j], sums.at[j]);
#endif
    return sums;
}

FN void matmul_vector(Context context) {
    Index split = team_number(context);
    PEEL(strip, split, (args.columns + U32(COLUMNS - 1)) / U32(COLUMNS));
    PEEL(row, split, args.rows);
    PEEL(outer, split, args.outer_length);
    bool is_real = split < args.splits;
    Index column = strip * U32(COLUMNS);
    Index first = args.pass_start + split * args.split_length;
    Index end = is_real ? least(first + args.split_length, args.depth) : INDEX(0);

    Lines lines;
    lines.row = line_a(context, outer, row);
    Item sums;
    UNROLLED (j, COLUMNS) {
        lines.columns[j] = line_b(context, outer, column + j);
        sums.at[j] = ZERO;
    }
    for (Index k = first + team_member(context) * STEP; k < end; k += args.team_size * STEP) {
        sums = accumulate(context, sums, lines, k);
    }
    sums = team_reduce(context, sums, 0u);
    if (!is_real || team_member(context) != 0u) return;
    UNROLLED (j, COLUMNS) {
        if (column + j < args.columns) emit(context, split, outer, row, column + j, sums.at[j]);
    }
}

KERNEL_WITH_SHARED(matmul_vector)
