"""The names of fused features: REGION|GENE."""

SEPARATOR = "|"


def pair_name(region: str, gene: str) -> str:
    return SEPARATOR.join(part.replace(SEPARATOR, "/") for part in (region, gene))


def split_pair(name: str) -> tuple[str, str] | None:
    """The region and the gene, or None for any other feature."""
    region, _, gene = name.partition(SEPARATOR)
    return (region, gene) if region and gene and SEPARATOR not in gene else None
