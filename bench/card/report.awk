# Joins timings into a Markdown table, with a column for each file, which is named after its side.
# A line is: the work's name, its seconds and, where that is plain, its amount and its unit. Tabs
# part them. A rate's share is of the best "limit:" line that has its unit.
BEGIN { FS = "\t" }

NF >= 2 && $2 > 0 {
    side = FILENAME
    sub(/.*\//, "", side)
    if (!(side in known_side)) { known_side[side]; sides[++side_count] = side }
    if (!($1 in known_row)) { known_row[$1]; rows[++row_count] = $1 }
    seconds[$1, side] = $2
    if ($3 > 0) { amount[$1] = $3; unit[$1] = $4 }
    if ($1 ~ /^limit:/ && $3 / $2 > limit[$4]) limit[$4] = $3 / $2
}

function cell(row, side,    time, text, rate, symbol) {
    if (!((row, side) in seconds)) return "–"
    time = seconds[row, side]
    text = time < 1e-3 ? sprintf("%.1f µs", time * 1e6) : sprintf("%.2f ms", time * 1e3)
    if (row in amount) {
        rate = amount[row] / time
        split(unit[row], symbol, " ")
        text = text sprintf(", %.1f G%s/s", rate / 1e9, symbol[1])
        if (limit[unit[row]] > 0) text = text sprintf(" (%.0f%%)", 100 * rate / limit[unit[row]])
    }
    if (side != "PyTorch" && (row, "PyTorch") in seconds)
        text = text sprintf(", %.2f× PyTorch", seconds[row, "PyTorch"] / time)
    return text
}

END {
    header = "| Work |"
    rule = "|---|"
    for (j = 1; j <= side_count; j++) { header = header " " sides[j] " |"; rule = rule "---:|" }
    print row_count ? header "\n" rule : "Nothing was measured."
    for (i = 1; i <= row_count; i++) {
        line = "| " rows[i] " |"
        for (j = 1; j <= side_count; j++) line = line " " cell(rows[i], sides[j]) " |"
        print line
    }
}
