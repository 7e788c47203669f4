/* Combining the items of a team's members: within each subgroup, and then through shared memory,
 * which a team that is not SPREAD beyond one subgroup does without.
 *
 * The includer defines `Item`, `combine(Item, Item, u32 how)` and, for subgroups,
 * `exchange_item(Item, u32 mask)`. TEAM_MEMORY may list further fields of `workgroup`. */

#include "kernels/team.h"

#ifndef TEAM_MEMORY
#define TEAM_MEMORY
#endif

SHARED(Item items[SPREAD != 0 ? GROUP_SIZE : 1]; TEAM_MEMORY);

/* Combines this invocation's item with every `step`-th member's after it, below `end`, if it is
 * among the first `leaders`. */
FN Item team_follow(Context context, Item item, u32 leaders, u32 step, u32 end, u32 how) {
    u32 member = team_member(context);
    for (u32 other = step; member < leaders && member + other < end; other += step) {
        item = combine(item, workgroup.items[LOCAL_ID + other * U32(args.team_step)], how);
    }
    return item;
}

/* Without subgroups, items are combined in this many strands, and then the strands are. */
#define STRANDS 16u

/* Gives member 0 the combination of the team's items. The whole workgroup must call it. */
FN Item team_reduce(Context context, Item item, u32 how) {
    u32 size = U32(args.team_size);
#if SUBGROUP_SIZE
    u32 gap = U32(args.team_step);
    UNROLL for (u32 mask = 1u; mask < U32(SUBGROUP_SIZE); mask *= 2u) {
        if (mask >= gap && mask < gap * size) item = combine(item, exchange_item(item, mask), how);
    }
#endif
#if SPREAD
    workgroup.items[LOCAL_ID] = item;
    BARRIER();
#if SUBGROUP_SIZE
    item = team_follow(context, item, 1u, max(U32(SUBGROUP_SIZE) / gap, 1u), size, how);
#else
    item = team_follow(context, item, STRANDS, STRANDS, size, how);
    if (team_member(context) < STRANDS) workgroup.items[LOCAL_ID] = item;
    BARRIER();
    item = team_follow(context, item, 1u, 1u, min(size, STRANDS), how);
#endif
#endif
    return item;
}

/* The same for every member, if `combine` commutes, and it may be called again. */
FN Item team_combine(Context context, Item item, u32 how) {
    item = team_reduce(context, item, how);
#if SPREAD
    if (team_member(context) == 0u) workgroup.items[LOCAL_ID] = item;
    BARRIER();
    item = workgroup.items[LOCAL_ID - team_member(context) * U32(args.team_step)];
    BARRIER();
#endif
    return item;
}
