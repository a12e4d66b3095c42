"""Every chordal graph on a few vertices, and the best of them.

A chordal graph grows one vertex at a time, each joined to a complete set C. That adds f(C + v) - f(C) to its score,
where f is the score of a saturated margin. A graph's *code* has a bit for each edge; `codes` has that of each set.
"""

import math

import numpy as np

from polyface.inference.search.margin_kernels import lowest
from polyface.inference.search.space import States
from polyface.inference.search.walk_kernels import offer
from polyface.junction.tree import Floats
from polyface.runtime.compiled import kernel

_NEGLIGIBLE = 50.0
"""So far below the best score, even 2^28 graphs together weigh less than rounding."""


@kernel
def best_graph(margins: Floats, codes: States, tied: States) -> tuple[float, int]:
    """The highest score and its graph's code, by dynamic programming in about 4^n steps.

    `tied` has, for each set, the vertices that a required edge joins to it. ``whole[R, C]`` is the best way to hang the
    vertices R on the complete set C, and ``branch[R, C]`` is the best in which one of them comes first for all.
    """
    sets = len(margins)
    whole, branch = np.full((sets, sets), -np.inf), np.full((sets, sets), -np.inf)
    whole_code, branch_code = np.zeros((sets, sets), dtype=np.int64), np.zeros((sets, sets), dtype=np.int64)
    for clique in range(sets):
        whole[0, clique] = 0.0
    for rest in range(1, sets):
        for clique in range(sets):
            if clique & rest or tied[rest] & ~(clique | rest) or margins[clique] == -np.inf:
                continue
            top, code, left = -np.inf, 0, clique | rest
            while left:
                vertex = left & -left
                left ^= vertex
                other = clique ^ vertex
                if vertex & clique:
                    score, edges = branch[rest, other], branch_code[rest, other]
                else:
                    score = margins[other] - margins[clique] + whole[rest ^ vertex, other]
                    edges = codes[other] | whole_code[rest ^ vertex, other]
                if score > top:
                    top, code = score, edges
            branch[rest, clique], branch_code[rest, clique] = top, code
            part = rest
            while part:
                score = branch[part, clique] + whole[rest ^ part, clique]
                if score > top:
                    top, code = score, branch_code[part, clique] | whole_code[rest ^ part, clique]
                part = (part - 1) & rest
            whole[rest, clique], whole_code[rest, clique] = top, code
    return whole[sets - 1, 0], whole_code[sets - 1, 0]


@kernel
def visit_graphs(
    margins: Floats,
    codes: States,
    tied: States,
    first: int,
    top: float,
    joined: Floats,
    best: States,
    best_scores: Floats,
    spacing: float,
    drawn: States,
    drawn_weights: Floats,
) -> tuple[int, float, int]:
    """Visit each chordal graph whose growth starts at the vertex `first`, once.

    The vertex that was added last must be the greatest simplicial one, which gives a graph one way to grow. A graph
    weighs exp(score - top), and ``joined[v, C]`` gets the weight of all those in which v was joined to C. Graphs are
    `drawn` at each `spacing` of weight, and those that weigh more are all drawn. This returns the number of graphs,
    their weight, and the number drawn.
    """
    size, everything = len(joined), len(margins) - 1
    cliques, graph, code = np.zeros(len(margins), dtype=np.int64), np.zeros(size, dtype=np.int64), np.zeros(1, np.int64)
    # For each depth: the vertices, the simplicial ones, the code, the number of complete sets, and the next to try.
    stack, scores, weights = np.zeros((size + 1, 6), dtype=np.int64), np.zeros(size + 1), np.zeros(size + 1)
    cliques[1], depth, count, taken, pending = 1 << first, 1, 0, 0, spacing / 2
    stack[1, 0], stack[1, 1], stack[1, 3], scores[1] = 1 << first, 1 << first, 2, margins[1 << first]
    while True:
        vertices, simplicial, edges, complete = stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3]
        vertex, at = stack[depth, 4], stack[depth, 5]
        if vertex == size:
            if depth == 1:
                return count, weights[1], taken
            depth -= 1
            vertex, clique = stack[depth, 4], cliques[stack[depth, 5] - 1]
            joined[vertex, clique] += weights[depth + 1]
            weights[depth] += weights[depth + 1]
            for other in range(size):
                graph[other] &= ~(1 << vertex)
            continue
        new, is_last = 1 << vertex, depth == size - 1
        greater = simplicial & -new
        needed = greater | tied[new] & vertices
        # A greater simplicial vertex must be joined to the new one, and keep a neighbour that is not.
        allowed = vertices if not greater else graph[lowest(greater)] | greater & -greater
        descends = False
        for place in range(at, 0 if vertices & new or needed & ~allowed else complete):
            clique = cliques[place]
            if needed & ~clique or (greater and clique == allowed) or margins[clique | new] == -np.inf:
                continue
            kept, left = simplicial & ~clique | new, simplicial & clique
            while left:
                if not graph[lowest(left)] & ~clique:
                    kept |= left & -left
                left &= left - 1
            if kept >= 2 * new:
                continue
            score = scores[depth] + margins[clique | new] - margins[clique]
            if not is_last:
                stack[depth, 5], depth, graph[vertex], descends = place + 1, depth + 1, clique, True
                for other in range(size):
                    graph[other] |= (clique >> other & 1) << vertex
                part = clique
                while True:
                    cliques[complete] = part | new
                    complete += 1
                    if not part:
                        break
                    part = (part - 1) & clique
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = vertices | new, kept, edges | codes[clique | new]
                stack[depth, 3], stack[depth, 4], stack[depth, 5] = complete, lowest(everything ^ vertices ^ new), 0
                scores[depth], weights[depth] = score, 0.0
                break
            count += 1
            if score > best_scores[-1]:
                code[0] = edges | codes[clique | new]
                offer(best, best_scores, code, score)
            if score > top - _NEGLIGIBLE:
                weight = math.exp(score - top)
                joined[vertex, clique] += weight
                weights[depth] += weight
                pending += weight if weight < spacing else 0.0
                if taken < len(drawn) and max(weight, pending) >= spacing:
                    drawn[taken], drawn_weights[taken] = edges | codes[clique | new], max(weight, spacing)
                    taken, pending = taken + 1, pending - (spacing if weight < spacing else 0.0)
        if not descends:
            left = (everything ^ vertices) & -(2 * new)
            stack[depth, 4], stack[depth, 5] = lowest(left) if left else size, 0
