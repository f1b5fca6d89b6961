"""A job's studies in a few sentences."""

from collections.abc import Iterator, Mapping, Sequence

from raysel.study.result.digest import FALSE_DISCOVERY_RATE, Digest


def job_answer(digests: Sequence[Digest], failed: Mapping[str, str]) -> Iterator[str]:
    found = sum(digest.has_signature for digest in digests)
    yield (
        f"{found:,} of {len(digests):,} studies found a signature, at a false discovery rate of "
        f"{FALSE_DISCOVERY_RATE:.0%}."
    )
    if lost := sum(digest.is_lost for digest in digests):
        yield (
            f"Another {lost:,} would have one if run alone, but among so many studies that may be "
            "chance."
        )
    if failed:
        yield f"{len(failed):,} more could not be run. studies.json says why."
