/* An elementwise program, which casts and fills are too. The planner writes `program`, from the
 * inputs' bits to the result's, and lists the inputs in FOR_EACH_INPUT.
 *
 * An invocation takes an element or, if PACKED, a pack; the last pack may be a short TAIL. */

FN void map(Context context) {
    Index outer = GLOBAL_ID * U32(PACKED != 0 ? PACK : 1);
    if (outer >= args.outer_length) return;
#if PACKED
    Index left = TAIL != 0 ? args.outer_length - outer : INDEX(PACK);
#if TAIL
#define FETCH(view) \
    BitsPack view = \
        load_some_##view(context, locate_##view(context, outer), STRIDE(view, -1), left);
#else
#define FETCH(view) \
    BitsPack view = load_pack_##view(context, locate_##view(context, outer), STRIDE(view, -1));
#endif
#define PASS(view) , view.at[i]
    FOR_EACH_INPUT(FETCH)
    BitsPack pack;
    UNROLLED (i, PACK) pack.at[i] = program(context FOR_EACH_INPUT(PASS));
    Index at = locate_result(context, outer);
    if (left >= U32(PACK)) {
        store_pack_result(context, at, pack);
    } else {
        UNROLLED (i, PACK) {
            if (i < left) store_result(context, at + i, pack.at[i]);
        }
    }
#else
#define PASS(view) , load_##view(context, locate_##view(context, outer))
    store_result(context, locate_result(context, outer), program(context FOR_EACH_INPUT(PASS)));
#endif
}

KERNEL(map)
