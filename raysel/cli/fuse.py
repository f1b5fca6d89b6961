"""raysel fuse: regional series and genotypes -> the table of region-gene pairs."""

import argparse
from pathlib import Path

from raysel.cli.terminal import say
from raysel.data.imaging.fusion import fuse
from raysel.data.imaging.genotypes import open_genotypes
from raysel.data.imaging.output import check_table_path, write_table
from raysel.data.imaging.signals import PATTERNS
from raysel.data.imaging.subjects import find_subjects
from raysel.data.reading import comma_separated
from raysel.data.wording import counted, some

LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, metavar, text in [
        ("--signals", "DIR", "a folder with one file of regional time series for each subject"),
        ("--genotypes", "FILE", "a PLINK .bed, or a .raw beside its .bim"),
        ("--genes", "FILE", "a 'chr start end gene' list, a PLINK .set or a MAGMA annotation"),
        ("--out", "FILE", "the table to write: .parquet or .csv"),
    ]:
        parser.add_argument(flag, type=Path, required=True, metavar=metavar, help=text)
    parser.add_argument(
        "--length", type=int, default=130, help="time points and codes to use (default: 130)"
    )
    parser.add_argument(
        "--regions-in-rows", action="store_true", help="the files are region x time"
    )
    add_naming_arguments(parser)
    parser.add_argument("--verbose", action="store_true", help="list all that is left out")


def add_naming_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pattern", help="how files are named, such as 'scan_{id}_*'")
    parser.add_argument(
        "--names", type=Path, metavar="FILE", help="a label and a region's name on each line"
    )
    parser.add_argument(
        "--regions",
        action="append",
        default=[],
        help="the regions to keep: labels, names or patterns, such as 1-90 or 'Hippocampus_*'",
    )


def run(arguments: argparse.Namespace) -> None:
    patterns = [arguments.pattern] if arguments.pattern else PATTERNS
    files = find_subjects([arguments.signals], patterns)
    genotypes = open_genotypes(arguments.genotypes)
    inputs = [*files.values(), *genotypes.files, arguments.genes, arguments.names]
    check_table_path(arguments.out, inputs)
    fusion = fuse(
        files,
        genotypes,
        arguments.genes,
        arguments.length,
        arguments.regions_in_rows,
        arguments.names,
        comma_separated(arguments.regions),
    )
    write_table(fusion.table, arguments.out)

    table = fusion.table
    say(
        f"{counted(len(table.subjects), 'subject')} x {counted(len(table.columns), 'pair')} "
        f"({counted(len(fusion.regions), 'region')} x {counted(len(fusion.genes), 'gene')}, "
        f"over {arguments.length} points)",
        style="bold",
    )
    for reason, names in fusion.left_out.items():
        if names:
            shown = some(names, len(names) if arguments.verbose else LISTED)
            say(f"{len(names):>9,}  {reason}, left out: {shown}")
    for rule, count in fusion.counts.items():
        if count:
            say(f"{count:>9,}  {rule}")
    if not arguments.verbose and any(len(names) > LISTED for names in fusion.left_out.values()):
        say("--verbose lists every name.")
    say(f"Wrote {arguments.out}")
