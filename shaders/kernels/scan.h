/* Running sums. A team takes one part of a row, in args.rounds rounds of SPAN neighbouring elements
 * for each member. Where a row has several parts, one run writes only each part's sum to `totals`;
 * the planner scans those, and they come back as `earlier`. */

#include "kernels/team.h"

SHARED(T items[GROUP_SIZE];);

STRUCT(Prefix, T before; T total;);

/* The sum of the members before this one, and of all. The whole workgroup must call it. */
FN Prefix team_prefix(Context context, T sum) {
    u32 member = team_member(context);
    u32 gap = U32(args.team_step);
    u32 reach = 1u;
    do {
        workgroup.items[LOCAL_ID] = sum;
        BARRIER();
        if (member >= reach) sum = add(workgroup.items[LOCAL_ID - reach * gap], sum);
        BARRIER();
        reach *= 2u;
    } while (reach < U32(args.team_size));
    workgroup.items[LOCAL_ID] = sum;
    BARRIER();
    Prefix prefix;
    prefix.before = member > 0u ? workgroup.items[LOCAL_ID - gap] : ZERO;
    prefix.total = workgroup.items[LOCAL_ID + (U32(args.team_size) - 1u - member) * gap];
    BARRIER();
    return prefix;
}

FN void scan(Context context) {
    Index part = team_number(context);
    PEEL(row, part, args.outer_length);
    Index round_length = args.team_size * U32(SPAN);
    Index first = part * args.rounds * round_length;
    bool is_real = first < args.count;
    Index start = locate_source(context, row);

    T earlier = ZERO;
#ifdef HAS_earlier
    if (is_real && part > 0u)
        earlier = read_earlier(context, locate_earlier(context, row) + part - 1u);
#endif
    T carried = ZERO;
    Index j = first + team_member(context) * U32(SPAN);
    Index rounds = args.rounds;
    do {
        T sums[SPAN];
        T sum = ZERO;
        UNROLLED (i, SPAN) {
            if (j + i < args.count)
                sum = add(sum, read_source(context, start + (j + i) * STRIDE(source, 0)));
            sums[i] = sum;
        }
        Prefix prefix = team_prefix(context, sum);
#ifdef HAS_result
        UNROLLED (i, SPAN) {
            Index at = locate_result(context, row) + (j + i) * STRIDE(result, 0);
            T within = add(carried, add(prefix.before, sums[i]));
            if (j + i < args.count) write_result(context, at, add(earlier, within));
        }
#endif
        carried = add(carried, prefix.total);
        j += round_length;
        rounds--;
    } while (rounds > 0u);
#ifdef HAS_totals
    if (is_real && team_member(context) == 0u) {
        write_totals(context, locate_totals(context, row) + part, carried);
    }
#endif
}

KERNEL_WITH_SHARED(scan)
