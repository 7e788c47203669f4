"""The results as a table, and a summary of them."""

from statistics import geometric_mean

from common.report import table

from operations.measure import Result
from operations.sides import KEEL, LIMIT, PEERS

DASH = "–"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return DASH
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    value = seconds * scale
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f} {unit}"


def rate(work: dict[str, int], seconds: float) -> str:
    if "flops" in work:
        return f"{work['flops'] / seconds / 1e9:.0f} GFLOP/s"
    return f"{(work.get('read', 0) + work.get('write', 0)) / seconds / 1e9:.0f} GB/s"


def cells(result: Result, peers: list[str], limited: bool) -> list[str]:
    ratio, limit = result.ratio(), result.seconds.get(LIMIT)
    line = [result.row.name, *(duration(result.seconds.get(side)) for side in (KEEL, *peers))]
    if peers:
        line.append(f"{ratio:.2f}×" if ratio else DASH)
    if limit is None:
        return [*line, DASH, DASH] if limited else line
    return [*line, rate(result.work, limit), f"{limit / result.seconds[KEEL]:.0%}"]


def results_table(results: list[Result], peers: list[str]) -> str:
    limited = any(LIMIT in result.seconds for result in results)
    header = ["Work", KEEL, *peers, *["Best peer / Keel"] * bool(peers)]
    header += [LIMIT, "Keel's share"] * limited
    return table(header, [cells(result, peers, limited) for result in results])


def listing(claim: str, entries: list[str]) -> str:
    if not entries:
        return f"{claim}: none."
    return "\n".join([f"{claim}: {len(entries)}.\n", *(f"- {entry}" for entry in entries)])


def summary(results: list[Result]) -> list[str]:
    """Paragraphs; there are none without a peer."""
    compared = sorted((ratio, r.row.name) for r in results if (ratio := r.ratio()))
    if not compared:
        return []
    means = f"{geometric_mean(ratio for ratio, _ in compared):.2f}× the best peer of each row"
    pytorch = PEERS["pytorch"].title
    if pytorch in results[0].seconds:
        ratios = (r.seconds[pytorch] / r.seconds[KEEL] for r in results)
        means += f", and {geometric_mean(ratios):.2f}× PyTorch"
    short = [
        f"{r.row.name}: {r.seconds[LIMIT] / r.seconds[KEEL]:.0%}"
        for r in results
        if r.peers() and 2 * r.seconds.get(LIMIT, 0) > min(r.peers().values())
        if r.seconds[LIMIT] < 0.9 * r.seconds[KEEL]
    ]
    losses = [f"{name}: {ratio:.2f}×" for ratio, name in compared if ratio < 1]
    paragraphs = [
        f"Over {len(compared)} rows, the geometric mean of Keel's speed is {means}.",
        listing("Rows where Keel is slower than a peer", losses),
        listing("Rows where a peer passes half of the limit, and Keel is under 90% of it", short),
    ]
    return paragraphs if any(LIMIT in r.seconds for r in results) else paragraphs[:2]
