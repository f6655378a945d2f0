"""What ten times the samples, channels or files costs."""

from records import RATE, learned, paper_files, saved, tower_baseline, tower_blocks
from timing import best_costs, command, row


def tenfold(job, small, large):
    before, after = best_costs(small, large, rounds=2)
    row(job, *after, f"a tenth, and {after.megabytes / before.megabytes:.2f} × its memory", before.seconds)


def main():
    blocks, wide = tower_blocks(30), tower_baseline()
    lengths = saved("short.npy", blocks[:3]), saved("long.npy", blocks)
    tenfold("assess, 5 h × 64 channels", *(command("assess", wide, file) for file in lengths))
    learning = ("--rate", RATE, "--order", 10, "-o", "again")
    tenfold("baseline, 5 h × 64 channels", *(command("baseline", file, *learning) for file in lengths))

    widths = {channels: saved(f"wide{channels}.npy", tower_blocks(6, channels)) for channels in (12, 120)}
    tenfold("assess, 1 h × 120 channels", *(command("assess", tower_baseline(n), file) for n, file in widths.items()))
    tenfold("baseline, 1 h × 120 channels", *(command("baseline", file, *learning) for file in widths.values()))

    undamaged = [saved(f"undamaged{number}.npy", [block]) for number, block in enumerate(tower_blocks(200))]
    tenfold("baseline, 200 files of 10 min × 64", *(command("baseline", *undamaged[:n], *learning) for n in (20, 200)))
    tenfold("assess, 200 such files", *(command("assess", wide, *undamaged[:n]) for n in (20, 200)))

    files = paper_files(1000)
    small = learned("small", *files[:20])
    tenfold("assess, 1,000 files of 5,000 × 19", *(command("assess", small, *files[:n]) for n in (100, 1000)))
    for count in (200, 1000):
        counts = count // 10, count
        tenfold(f"baseline, {count} such files", *(command("baseline", *files[:n], "-o", "again") for n in counts))
