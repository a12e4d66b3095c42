"""The peers' job for the census topic."""

from collections.abc import Callable

from benchmarks import facet_peers


def facet_counts(peer: str, polytopes: list[facet_peers.Rows]) -> Callable[[], object]:
    jobs = [getattr(facet_peers, peer)(rows) for rows in polytopes]

    def work() -> object:
        summaries = [job() for job in jobs]
        return lambda: [summary()[0] for summary in summaries]

    return work
