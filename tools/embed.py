#!/usr/bin/env python3
"""Turn a text file into a C string named after it: flame_graph.js becomes flame_graph_js."""

import sys
from pathlib import Path


def main(source: Path, target: Path) -> None:
    name = source.name.replace(".", "_")
    data = source.read_bytes()
    rows = (data[start:start + 20] for start in range(0, len(data), 20))
    literal = "\n".join('\t"' + "".join(f"\\{byte:03o}" for byte in row) + '"' for row in rows)
    target.write_text(f"extern const char {name}[];\nconst char {name}[] =\n{literal};\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
