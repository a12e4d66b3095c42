"""The peers' jobs for the search topic."""

import itertools
import math

import numpy as np
import pandas as pd


def plain_pass(path: str):
    """Try every graph on a table of binary variables, in one compiled loop, with the margins' scores at hand."""
    import numba
    from scipy.special import gammaln

    from polyface.runtime.compiled import popcount

    @numba.njit
    def every_graph(margins, pairs, size):
        graph, edges, count, top, total = np.zeros(size, np.int64), np.zeros(len(pairs)), 0, -np.inf, 0.0
        for step in range(1, 2 ** len(pairs) + 1):
            # A Gray code, so that each graph differs from the last in one edge.
            one, other = pairs[min(popcount((step & -step) - 1), len(pairs) - 1)]
            graph[one] ^= 1 << other
            graph[other] ^= 1 << one
            # A graph is chordal if its simplicial vertices can be removed until none is left.
            left, score, before = 2**size - 1, 0.0, 0
            while left and left != before:
                before = left
                for vertex in range(size):
                    if left >> vertex & 1:
                        clique = rest = graph[vertex] & left
                        while rest and not rest & (rest - 1) & ~graph[popcount((rest & -rest) - 1)]:
                            rest &= rest - 1
                        if not rest:
                            score += margins[clique | 1 << vertex] - margins[clique]
                            left ^= 1 << vertex
            count += not left
            if not left and score > top - 50:
                if score > top:
                    edges *= math.exp(top - score)
                    top, total = score, total * math.exp(top - score)
                weight = math.exp(score - top)
                total += weight
                for at in range(len(pairs)):
                    edges[at] += weight * (graph[pairs[at, 0]] >> pairs[at, 1] & 1)
        return count, top, edges / total

    cells = pd.read_csv(path)
    names, total = list(cells.columns[:-1]), cells["count"].sum()
    margins = np.zeros(2 ** len(names))
    for bits in range(1, len(margins)):
        counts = cells.groupby([name for at, name in enumerate(names) if bits >> at & 1])["count"].sum()
        share = 0.5 ** bits.bit_count()
        margins[bits] = (gammaln(counts + share) - gammaln(share)).sum() - gammaln(total + 1)
    every_graph(margins, np.array([[0, 1]]), 2)

    def work():
        count, top, edges = every_graph(margins, np.array([*itertools.combinations(range(len(names)), 2)]), len(names))
        return {"count": count, "best": top, "edges": edges.tolist()}

    return work


def hill_climbing(path: str):
    """pgmpy's search for a directed graph. Once the clock has stopped, it is made moral and then chordal."""
    import networkx as nx
    from pgmpy.causal_discovery import HillClimbSearch
    from pgmpy.structure_score import BDeu

    cells = pd.read_csv(path)
    cases = cells.loc[cells.index.repeat(cells.pop("count"))].reset_index(drop=True).astype(str).astype("category")

    def chordal_graphs(found):
        moral = nx.moral_graph(nx.DiGraph(found.edges))
        moral.add_nodes_from(cases.columns)
        trees = (
            way(moral)[1] for way in (nx.approximation.treewidth_min_fill_in, nx.approximation.treewidth_min_degree)
        )
        ways = [nx.find_cliques(nx.complete_to_chordal_graph(moral)[0]), *trees]
        return [[sorted(clique) for clique in cliques] for cliques in ways]

    def work():
        climber = HillClimbSearch(BDeu(cases, equivalent_sample_size=1), return_type="dag", show_progress=False)
        found = climber.fit(cases).causal_graph_
        return lambda: chordal_graphs(found)

    return work
