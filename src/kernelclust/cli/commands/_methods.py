"""`kernelclust methods`."""

import json

from rich.console import Console

from kernelclust.cli._options import AsJson


def methods(as_json: AsJson = False) -> None:
    """List the methods that `cluster` and `compare` know.

    A family's name stands for all its methods in `compare --methods`.

    \b
    Example:
      kernelclust methods --json
    """
    from kernelclust._utils import terminal
    from kernelclust.report import _tables as grids
    from kernelclust.selection import all_methods

    records = [
        {
            "name": method.name,
            "family": method.family,
            "summary": method.summary,
            "needs_k": method.needs_k,
            "swept": list(method.grid),
            "max_rows": method.max_rows,
        }
        for method in all_methods()
    ]
    if as_json:
        print(json.dumps(records, indent=2))
    else:
        terminal.write(terminal.table(grids.methods(records)), Console())
