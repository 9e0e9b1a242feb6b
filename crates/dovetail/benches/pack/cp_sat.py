"""Packs a .vbp file with OR-Tools CP-SAT, as a rival for the benchmark.

The model is the usual one, a count for each item and server, with the help that a careful user
gives it: first-fit decreasing as a hint and a limit on the servers, the volume bound, and
broken symmetry. Building the model is not counted against its time. If CP-SAT finds nothing
better, the hint stands as its answer.
"""

import argparse
import json
import math
from dataclasses import dataclass
from pathlib import Path

from ortools.sat.python import cp_model


@dataclass
class Item:
    demand: list[int]
    count: int


def read(path: Path) -> tuple[list[int], list[Item]]:
    """The capacity, and the items from largest to smallest."""
    numbers = iter(map(int, path.read_text().split()))
    capacity = [next(numbers) for _ in range(next(numbers))]
    items = [Item([next(numbers) for _ in capacity], next(numbers)) for _ in range(next(numbers))]
    items.sort(key=lambda item: -sum(a / c for a, c in zip(item.demand, capacity, strict=True)))
    return capacity, items


def first_fit(capacity: list[int], items: list[Item]) -> list[list[int]]:
    """For each server, how many of each item it holds."""
    rooms: list[list[int]] = []
    servers: list[list[int]] = []
    for index, item in enumerate(items):
        for _ in range(item.count):
            fits = (all(map(int.__le__, item.demand, room)) for room in rooms)
            server = next((number for number, fit in enumerate(fits) if fit), len(rooms))
            if server == len(rooms):
                rooms.append(capacity)
                servers.append([0] * len(items))
            rooms[server] = list(map(int.__sub__, rooms[server], item.demand))
            servers[server][index] += 1
    return servers


def solve(capacity: list[int], items: list[Item], seconds: float, threads: int) -> tuple[int, int]:
    """The fewest servers found, and the bound."""
    hint = first_fit(capacity, items)
    volume_bound = max(
        math.ceil(sum(item.demand[resource] * item.count for item in items) / limit)
        for resource, limit in enumerate(capacity)
    )
    model = cp_model.CpModel()
    used = [model.new_bool_var("") for _ in hint]
    held: list[list[cp_model.IntVar]] = [[] for _ in hint]
    holding: list[list[Item]] = [[] for _ in hint]
    earlier = 0
    for index, item in enumerate(items):
        earlier += item.count
        # Servers can be numbered so that the first n replicas are on the first n servers.
        counts = [model.new_int_var(0, item.count, "") for _ in hint[:earlier]]
        model.add(sum(counts) == item.count)
        for server, count in enumerate(counts):
            model.add_hint(count, hint[server][index])
            held[server].append(count)
            holding[server].append(item)
    for server, is_used in enumerate(used):
        model.add_hint(is_used, True)
        if server > 0:
            model.add_implication(is_used, used[server - 1])
        for resource, limit in enumerate(capacity):
            demands = [item.demand[resource] for item in holding[server]]
            model.add(cp_model.LinearExpr.weighted_sum(held[server], demands) <= limit * is_used)
    model.add(sum(used) >= volume_bound)
    model.minimize(sum(used))

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = threads
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return len(hint), volume_bound
    bound = max(volume_bound, math.ceil(solver.best_objective_bound - 1e-6))
    return round(solver.objective_value), bound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("instance", type=Path)
    parser.add_argument("--time", type=float, required=True)
    parser.add_argument("--threads", type=int, required=True)
    args = parser.parse_args()
    cost, bound = solve(*read(args.instance), args.time, args.threads)
    status = "optimal" if bound >= cost else "feasible"
    print(json.dumps({"status": status, "cost": cost, "lower_bound": bound}))


if __name__ == "__main__":
    main()
