"""The cheapest set of nodes that separates what is wanted from what cannot be computed again."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeVar

N = TypeVar("N", bound=Hashable)
_UNLIMITED = 1 << 200


def min_cut(
    wanted: Iterable[N], needs: Mapping[N, list[N] | None], cost: Mapping[N, int]
) -> set[N]:
    """`needs[node]` is None if the node can only be saved. A tie goes to the cut near `wanted`."""
    room: dict[Any, dict[Any, int]] = defaultdict(dict)

    def connect(start: Any, end: Any, capacity: int) -> None:
        room[start][end] = capacity
        room[end].setdefault(start, 0)

    for node in wanted:
        connect("source", (node, "in"), _UNLIMITED)
    for node, operands in needs.items():
        connect((node, "in"), (node, "out"), cost[node])
        for end in ["sink"] if operands is None else [(operand, "in") for operand in operands]:
            connect((node, "out"), end, _UNLIMITED)
    while True:
        came_from: dict[Any, Any] = {"source": None}
        queue, arrivals = deque(["source"]), []
        while queue:
            for end, capacity in room[start := queue.popleft()].items():
                if capacity and end == "sink":
                    arrivals.append(start)
                elif capacity and end not in came_from:
                    came_from[end] = start
                    queue.append(end)
        if not arrivals:
            return {n for n in needs if (n, "in") in came_from and (n, "out") not in came_from}
        for end in arrivals:
            path = []
            while came_from[end] is not None:
                path.append((came_from[end], end))
                end = came_from[end]
            flow = min(room[start][end] for start, end in path)
            for start, end in path:
                room[start][end] -= flow
                room[end][start] += flow
