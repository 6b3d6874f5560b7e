"""Turn a graph of blocks into WebAssembly's nested blocks and loops.

A block is known by a number, and its code branches to `$block_N`. That becomes `$to_N` for a block
that comes later, and `$loop_N` for the start of a loop that it is in.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from flashgym.flash.compiler.method import Uncompilable
from flashgym.flash.compiler.values import i32

Graph = Mapping[int, Sequence[int]]
_DEEPEST_LOOP = 50
_BRANCH = re.compile(r"\$block_(\d+)")


def reverse_postorder(graph: Graph, entry: int) -> list[int]:
    """Return the reachable blocks in an order in which only the edges of loops go backwards."""
    order, seen, path = [], {entry}, [(entry, iter(graph[entry]))]
    while path:
        block, successors = path[-1]
        following = next((each for each in successors if each not in seen), None)
        if following is None:
            order.append(block)
            path.pop()
        else:
            seen.add(following)
            path.append((following, iter(graph[following])))
    return order[::-1]


def find_loops(graph: Graph, order: Sequence[int]) -> dict[int, set[int]] | None:
    """Return the blocks of each loop, by its first block; or None if one has several entries."""
    rank = {block: place for place, block in enumerate(order)}
    predecessors: dict[int, list[int]] = {block: [] for block in order}
    for block in order:
        for successor in graph[block]:
            predecessors[successor].append(block)
    loops = {}
    for header in order:
        if pending := [each for each in predecessors[header] if rank[each] >= rank[header]]:
            body = loops[header] = {header}
            while pending:
                if rank[block := pending.pop()] < rank[header]:
                    return None
                if block not in body:
                    body.add(block)
                    pending += predecessors[block]
    return loops


def _graph_of(blocks: Mapping[int, str]) -> Graph:
    return {block: list(map(int, _BRANCH.findall(code))) for block, code in blocks.items()}


def _with_dispatcher(blocks: Mapping[int, str], order: Sequence[int]) -> dict[int, str]:
    """Return blocks that have one loop: each branch back sets `$next`, and goes to a switch on it.

    Code that was compiled from C needs this, since it jumps into the middle of its loops.
    """
    rank, dispatcher = {block: place for place, block in enumerate(order)}, max(blocks) + 1
    cases = {order[0]: 0}  # `$next` starts at 0

    def redirect(source: int, branch: re.Match[str]) -> str:
        if rank[target := int(branch[1])] > rank[source]:
            return branch[0]
        return f"$block_{dispatcher + 1 + cases.setdefault(target, len(cases))}"

    result = {each: _BRANCH.sub(partial(redirect, each), blocks[each]) for each in order}
    switch = f"(br_table {' '.join(f'$block_{each}' for each in cases)} (local.get $next))"
    for case in cases.values():
        result[dispatcher + 1 + case] = f"(local.set $next {i32(case)}) (br $block_{dispatcher})"
    return {dispatcher: switch} | result


def structure(blocks: Mapping[int, str], entry: int, loop_start: str) -> str:
    """Return the code of all reachable blocks. `loop_start` runs at each turn of a loop."""
    graph = _graph_of(blocks)
    order = reverse_postorder(graph, entry)
    if (loops := find_loops(graph, order)) is None:
        blocks = _with_dispatcher(blocks, order)
        return structure(blocks, next(iter(blocks)), loop_start)

    def label(open_loops: set[int], branch: re.Match[str]) -> str:
        return f"$loop_{branch[1]}" if int(branch[1]) in open_loops else f"$to_{branch[1]}"

    def region(members: list[int], open_loops: set[int]) -> Iterator[str]:
        if len(open_loops) > _DEEPEST_LOOP:
            raise Uncompilable("its loops are nested too deeply")
        parts, taken = [], set[int]()
        for block in members:
            if block not in taken:
                parts.append(block)
                taken |= set() if block in open_loops else loops.get(block, set())
        yield from (f"block $to_{block}" for block in parts[:0:-1])
        for place, block in enumerate(parts):
            yield "end" if place else ""
            if block in loops and block not in open_loops:
                yield f"loop $loop_{block} {loop_start}"
                body = [each for each in members if each in loops[block]]
                yield from region(body, open_loops | {block})
                yield "end"
            else:
                yield _BRANCH.sub(partial(label, open_loops), blocks[block])

    return "\n".join(region(order, set()))
