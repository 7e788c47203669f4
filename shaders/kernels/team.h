/* A workgroup as teams of args.team_size invocations, args.team_step apart, each of which shares
 * one row. */

/* This invocation's place in its team. */
FN u32 team_member(Context context) {
    return (LOCAL_ID / U32(args.team_step)) & (U32(args.team_size) - 1u);
}

/* This team's place among those of all workgroups. */
FN Index team_number(Context context) {
    u32 teams = U32(GROUP_SIZE) / U32(args.team_size);
    u32 team = args.team_step == 1u ? LOCAL_ID / U32(args.team_size) : LOCAL_ID & (teams - 1u);
    return GROUP_ID * teams + team;
}
