/* A product on the device's matrix units, which only Vulkan offers. They take f16 or bf16, and keep
 * sums in f32. A workgroup is two by two subgroups, and each has BLOCK by BLOCK matrices of sums.
 * The next tiles are on their way from memory while these are multiplied. */

#include "kernels/matmul_result.h"

#if MATRICES_F16
#define Narrow float16_t
#else
#define Narrow bfloat16_t
#endif

#define Left coopmat<Narrow, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_DEPTH, gl_MatrixUseA>
#define Right coopmat<Narrow, gl_ScopeSubgroup, MATRIX_DEPTH, MATRIX_COLUMNS, gl_MatrixUseB>
#define Sums coopmat<f32, gl_ScopeSubgroup, MATRIX_ROWS, MATRIX_COLUMNS, gl_MatrixUseAccumulator>

#define TILE_ROWS (2 * BLOCK * MATRIX_ROWS)
#define TILE_COLUMNS (2 * BLOCK * MATRIX_COLUMNS)
#define AREA (MATRIX_ROWS * MATRIX_COLUMNS)

/* A tile lies as its operand does, in runs of packs. One more pack spreads runs over the banks. */
#define RUNS(along_depth, lines) (along_depth != 0 ? lines : DEPTH)
#define PITCH(along_depth, lines) ((along_depth != 0 ? DEPTH : lines) / PACK + 1)
#define TILE_PACKS(along_depth, lines) (RUNS(along_depth, lines) * PITCH(along_depth, lines))

SHARED(u32x4 tile_a[TILE_PACKS(A_ALONG_DEPTH, TILE_ROWS)];
       u32x4 tile_b[TILE_PACKS(B_ALONG_DEPTH, TILE_COLUMNS)]; f32 sums[4 * AREA];);

#define OPERAND(name) name##_a
#define ALONG_DEPTH A_ALONG_DEPTH
#define PACKED A_PACKED
#define TILE_LINES TILE_ROWS
#define LINES args.rows
#define LINE_STRIDE STRIDE(a, 0)
#define DEPTH_STRIDE STRIDE(a, 1)
#include "kernels/matmul_matrices_tile.h"

#define OPERAND(name) name##_b
#define ALONG_DEPTH B_ALONG_DEPTH
#define PACKED B_PACKED
#define TILE_LINES TILE_COLUMNS
#define LINES args.columns
#define LINE_STRIDE STRIDE(b, 1)
#define DEPTH_STRIDE STRIDE(b, 0)
#include "kernels/matmul_matrices_tile.h"

#define LAYOUT(by_rows) \
    (by_rows ? gl_CooperativeMatrixLayoutRowMajor : gl_CooperativeMatrixLayoutColumnMajor)

/* Where this subgroup's matrix of that number starts in the tile. */
FN u32 own_row(u32 i) { return (gl_SubgroupID / 2u * BLOCK + i) * MATRIX_ROWS; }
FN u32 own_column(u32 j) { return (gl_SubgroupID % 2u * BLOCK + j) * MATRIX_COLUMNS; }

FN void multiply_tiles(inout Sums sums[BLOCK * BLOCK]) {
    UNROLLED (step, DEPTH / MATRIX_DEPTH) {
        Right right[BLOCK];
        UNROLLED (j, BLOCK) {
            coopMatLoad(right[j], workgroup.tile_b, place_b(own_column(j), step * MATRIX_DEPTH),
                        PITCH(B_ALONG_DEPTH, TILE_COLUMNS), LAYOUT(B_ALONG_DEPTH == 0));
        }
        UNROLLED (i, BLOCK) {
            Left left;
            coopMatLoad(left, workgroup.tile_a, place_a(own_row(i), step * MATRIX_DEPTH),
                        PITCH(A_ALONG_DEPTH, TILE_ROWS), LAYOUT(A_ALONG_DEPTH != 0));
            UNROLLED (j, BLOCK)
                sums[i * BLOCK + j] = coopMatMulAdd(left, right[j], sums[i * BLOCK + j]);
        }
    }
}

/* Only the driver knows which invocation holds which sum, so they leave through shared memory. */
FN void emit_matrix(Context context, Sums sums, Index split, Index outer, Index top, Index left) {
    u32 own = gl_SubgroupID * AREA;
    coopMatStore(sums, workgroup.sums, own, MATRIX_COLUMNS, LAYOUT(true));
    BARRIER();
    for (u32 at = gl_SubgroupInvocationID; at < AREA; at += SUBGROUP_SIZE) {
        Index row = top + at / MATRIX_COLUMNS;
        Index column = left + at % MATRIX_COLUMNS;
        if (row < args.rows && column < args.columns)
            emit(context, split, outer, row, column, workgroup.sums[own + at]);
    }
    BARRIER();
}

FN void matmul_matrices(Context context) {
    Index split = GROUP_ID;
    PEEL(top, split, (args.rows + U32(TILE_ROWS - 1)) / U32(TILE_ROWS));
    PEEL(left, split, (args.columns + U32(TILE_COLUMNS - 1)) / U32(TILE_COLUMNS));
    PEEL(outer, split, args.outer_length);
    top *= U32(TILE_ROWS);
    left *= U32(TILE_COLUMNS);
    Index k = args.pass_start + split * args.split_length;
    Index end = least(k + args.split_length, args.depth);

    Sums sums[BLOCK * BLOCK];
    UNROLLED (i, BLOCK * BLOCK) sums[i] = Sums(0.0);
    Fetched_a next_a = fetch_a(context, outer, top, k, end);
    Fetched_b next_b = fetch_b(context, outer, left, k, end);
    do {
        share_a(next_a);
        share_b(next_b);
        BARRIER();
        k += U32(DEPTH);
        next_a = fetch_a(context, outer, top, k, end);
        next_b = fetch_b(context, outer, left, k, end);
        multiply_tiles(sums);
        BARRIER();
    } while (k < end);

    UNROLLED (i, BLOCK * BLOCK) {
        emit_matrix(context, sums[i], split, outer, top + own_row(i / BLOCK),
                    left + own_column(i % BLOCK));
    }
}

KERNEL_WITH_SHARED(matmul_matrices)
