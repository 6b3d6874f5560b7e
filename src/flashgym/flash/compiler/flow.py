"""Turn a graph of blocks into WebAssembly's nested blocks and loops.

A block is known by a number. A branch to one that comes later is `br $to_N`, and a branch back to
the start of a loop is `br $loop_N`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from flashgym.flash.compiler.method import Uncompilable

Graph = Mapping[int, Sequence[int]]
_DEEPEST_LOOP = 50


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


def find_loops(graph: Graph, order: Sequence[int]) -> dict[int, set[int]]:
    """Return the blocks of each loop, by its first block."""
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
                    raise Uncompilable("a loop has several entries")
                if block not in body:
                    body.add(block)
                    pending += predecessors[block]
    return loops


def structure(graph: Graph, entry: int, code_of: Callable[[int, set[int]], str]) -> str:
    """Return the code of all blocks. `code_of` is given a block, and the loops that it is in."""
    order = reverse_postorder(graph, entry)
    loops = find_loops(graph, order)

    def region(blocks: list[int], open_loops: set[int]) -> Iterator[str]:
        if len(open_loops) > _DEEPEST_LOOP:
            raise Uncompilable("its loops are nested too deeply")
        parts, taken = [], set[int]()
        for block in blocks:
            if block not in taken:
                parts.append(block)
                taken |= set() if block in open_loops else loops.get(block, set())
        yield from (f"block $to_{block}" for block in parts[:0:-1])
        for place, block in enumerate(parts):
            yield "end" if place else ""
            if block in loops and block not in open_loops:
                yield f"loop $loop_{block}"
                body = [each for each in blocks if each in loops[block]]
                yield from region(body, open_loops | {block})
                yield "end"
            else:
                yield code_of(block, open_loops)

    return "\n".join(region(order, set()))
