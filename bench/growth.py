#!/usr/bin/env python3
"""Shows how a report's time and memory grow when its input grows tenfold."""

import inputs
from measure import parse_tools, print_heading, print_row, timed_in_turn


def main() -> None:
    tools = parse_tools(__doc__)
    pairs = {
        "1 and 10 million samples": [inputs.chains(tools, count) for count in (1, 10)],
        "1,000 and 10,000 processes": [inputs.many(tools, "processes", count)
                                       for count in (1000, 10_000)],
        "5,000 and 50,000 mappings": [inputs.many(tools, "mappings", count)
                                      for count in (5000, 50_000)],
    }
    print_heading("`report` on", "The smaller", "The larger", "Growth in time")
    for name, recordings in pairs.items():
        small, large = timed_in_turn(*([tools.kymo, "report", "-i", str(path)]
                                       for path in recordings))
        print_row(name, small, large, f"{large.seconds / small.seconds:.1f}×")


if __name__ == "__main__":
    main()
