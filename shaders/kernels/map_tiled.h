/* The same as map.h, where the first input runs down the last two axes while the result runs
 * across them. A workgroup turns a square of that input round in shared memory, so that both are
 * moved in whole lines. */

#define ROWS_AT_ONCE (GROUP_SIZE / SIDE)

#if KEPT_BITS == 64
#define Kept u64
#define KEPT(bits) (bits)
#else
#define Kept u32
#define KEPT(bits) U32(bits)
#endif

/* The padding spreads a column over the memory's banks. */
SHARED(Kept tile[SIDE][SIDE + 1];);

#define AT(view, row, column) \
    locate_##view(context, matrix) + (row)*STRIDE(view, 0) + (column)*STRIDE(view, 1)

FN void map_tiled(Context context) {
    Index matrix = GROUP_ID;
    PEEL(across, matrix, (args.columns + U32(SIDE - 1)) / U32(SIDE));
    PEEL(down, matrix, (args.rows + U32(SIDE - 1)) / U32(SIDE));
    u32 x = LOCAL_ID % U32(SIDE);

    UNROLLED (i, SIDE / ROWS_AT_ONCE) {
        u32 y = i * U32(ROWS_AT_ONCE) + LOCAL_ID / U32(SIDE);
        Index row = down * U32(SIDE) + x;
        Index column = across * U32(SIDE) + y;
        if (row < args.rows && column < args.columns)
            workgroup.tile[x][y] = KEPT(load_v0(context, AT(v0, row, column)));
    }
    BARRIER();
    UNROLLED (i, SIDE / ROWS_AT_ONCE) {
        u32 y = i * U32(ROWS_AT_ONCE) + LOCAL_ID / U32(SIDE);
        Index row = down * U32(SIDE) + y;
        Index column = across * U32(SIDE) + x;
        if (row < args.rows && column < args.columns) {
#define FETCH(view) u64 view = load_##view(context, AT(view, row, column));
#define PASS(view) , view
            FOR_EACH_OTHER_INPUT(FETCH)
            u64 v0 = U64(workgroup.tile[y][x]);
            store_result(context, AT(result, row, column), program(context FOR_EACH_INPUT(PASS)));
        }
    }
}

KERNEL_WITH_SHARED(map_tiled)
