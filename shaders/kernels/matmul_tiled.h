/* A workgroup multiplies tiles that it has copied to shared memory. It is a grid of GROUP_ROWS by
 * GROUP_COLUMNS invocations, and each keeps BLOCK by BLOCK sums in registers. The next tiles are on
 * their way from memory while these are multiplied. */

#include "kernels/matmul_operands.h"
#include "kernels/matmul_result.h"

#define GROUP_COLUMNS (GROUP_SIZE / GROUP_ROWS)
#define TILE_ROWS (GROUP_ROWS * BLOCK)
#define TILE_COLUMNS (GROUP_COLUMNS * BLOCK)

/* The padding spreads a transposing copy over the memory's banks. */
SHARED(Vector tile_a[DEPTH][TILE_ROWS / 4 + 1]; Vector tile_b[DEPTH][TILE_COLUMNS / 4 + 1];);

STRUCT(Slot, bool exists; u32 depth; u32 place;);
STRUCT(Sums, T at[BLOCK][BLOCK];);

#define OPERAND(name) name##_a
#define SIDE GROUP_ROWS
#define ALONG_DEPTH A_ALONG_DEPTH
#define PACKED A_PACKED
#define LINES args.rows
#define DEPTH_STRIDE STRIDE(a, 1)
#include "kernels/matmul_tile.h"

#define OPERAND(name) name##_b
#define SIDE GROUP_COLUMNS
#define ALONG_DEPTH B_ALONG_DEPTH
#define PACKED B_PACKED
#define LINES args.columns
#define DEPTH_STRIDE STRIDE(b, 0)
#include "kernels/matmul_tile.h"

#define PLACE_Y (LOCAL_ID / U32(GROUP_COLUMNS))
#define PLACE_X (LOCAL_ID % U32(GROUP_COLUMNS))

FN Sums multiply_tiles(Context context, Sums sums) {
#if BLOCK == 8 /* left as a loop, PoCL saves all 64 sums to memory on each trip */
    UNROLL
#endif
    for (int d = 0; d < DEPTH; d++) {
        Quad left[BLOCK / 4];
        Quad right[BLOCK / 4];
        UNROLLED (i, BLOCK / 4) {
            left[i] = quad_of(workgroup.tile_a[d][PLACE_Y + i * GROUP_ROWS]);
            right[i] = quad_of(workgroup.tile_b[d][PLACE_X + i * GROUP_COLUMNS]);
        }
        UNROLLED (i, BLOCK) {
            UNROLLED (j, BLOCK) {
                sums.at[i][j] =
                    multiply_add(left[i / 4u].at[i % 4u], right[j / 4u].at[j % 4u], sums.at[i][j]);
            }
        }
    }
    return sums;
}

FN void matmul_tiled(Context context) {
    Index split = GROUP_ID;
    PEEL(tile_row, split, (args.rows + U32(TILE_ROWS - 1)) / U32(TILE_ROWS));
    PEEL(tile_column, split, (args.columns + U32(TILE_COLUMNS - 1)) / U32(TILE_COLUMNS));
    PEEL(outer, split, args.outer_length);
    Index k = args.pass_start + split * args.split_length;
    Index end = least(k + args.split_length, args.depth);
    Lines_a rows = find_a(context, outer, tile_row * U32(TILE_ROWS));
    Lines_b columns = find_b(context, outer, tile_column * U32(TILE_COLUMNS));

    Sums sums;
    UNROLLED (i, BLOCK * BLOCK) sums.at[i / BLOCK][i % BLOCK] = ZERO;
    Fetched_a next_a = fetch_a(context, rows, k, end);
    Fetched_b next_b = fetch_b(context, columns, k, end);
    do {
        share_a(context, next_a);
        share_b(context, next_b);
        BARRIER();
        k += U32(DEPTH);
        next_a = fetch_a(context, rows, k, end);
        next_b = fetch_b(context, columns, k, end);
        sums = multiply_tiles(context, sums);
        BARRIER();
    } while (k < end);

    UNROLLED (i, BLOCK * BLOCK) {
        Index row = tile_row * U32(TILE_ROWS) + own_line_a(PLACE_Y, i / BLOCK);
        Index column = tile_column * U32(TILE_COLUMNS) + own_line_b(PLACE_X, i % BLOCK);
        if (row < args.rows && column < args.columns) {
            emit(context, split, outer, row, column, sums.at[i / BLOCK][i % BLOCK]);
        }
    }
}

KERNEL_WITH_SHARED(matmul_tiled)
