"""Which rows belong to one patient: a flag, then the format, then a name, then the statistics."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from raysel.arrays import Ints
from raysel.data.combine.aligned import AlignedTable, Place
from raysel.data.combine.join import Joined
from raysel.data.combine.keys import extended, repeats
from raysel.data.findings import Code, Finding, found
from raysel.data.io.cells import Texts, as_levels, folded
from raysel.data.patients.grouping import Grouping
from raysel.data.patients.groups import linked, numbered
from raysel.data.patients.ids import IdKind, may_be_patient
from raysel.data.patients.namesakes import Namesakes, are_serial, namesakes
from raysel.data.patients.repeats import Repeats, RepeatSearch
from raysel.data.reading import Reading
from raysel.data.schema.named import Named
from raysel.data.words import ids
from raysel.data.words.vocabulary import name_words
from raysel.errors import InputError

MOST_EMPTY = 0.2  # of an id's rows; one written on a first row alone would let the others leak
MOSTLY_DISTINCT = 0.9  # one id that two rows share by mistake does not show that repeats are known
FIRST_LOOK = 20  # rows


@dataclass(frozen=True, eq=False)
class PatientKeys:
    keys: Mapping[str, Texts] = field(default_factory=dict)  # equal values tie rows together
    columns: frozenset[Place] = frozenset()  # ids, and so no features
    repeats: Repeats | None = None  # what the data showed beyond the keys
    general_findings: tuple[Finding, ...] = ()
    named_by_user: bool = False

    def of(self, rows: Ints) -> Ints:
        groupings = [np.arange(len(rows)), *(numbered(texts[rows]) for texts in self.keys.values())]
        if self.repeats:
            groupings.append(numbered(self.repeats.groups[rows].tolist()))
        return linked(groupings)

    def findings(self, rows: Ints) -> Iterator[Finding]:
        for name, texts in self.keys.items():
            if repeats(texts[rows]):
                yield found(Code.SAME_ID, name)
            if lacking := int((texts[rows] == "").sum()):
                yield found(Code.EMPTY_IDS, name, count=lacking)
            if lacking > MOST_EMPTY * len(rows) and not self.named_by_user:
                raise InputError(
                    f"{name!r} is empty in {lacking} of {len(rows)} rows, so their patients are "
                    "unknown. Fill it in, or name the id column with --id."
                )
        yield from self.general_findings
        if self.repeats:
            yield found(Code.REPEATS, sign=self.repeats.sign)
            if self.repeats.may_be_sites:
                count = int(self.repeats.groups.max()) + 1
                yield found(Code.MAY_BE_SITES, sign=self.repeats.sign, count=count)


def find_patients(
    joined: Joined, reading: Reading, named: Named, guess: bool = True
) -> PatientKeys:
    """Without `guess`, only a flag ties rows together."""
    group = named.variables.get(Code.GROUP)
    is_settled = group is not None or reading.group == "none" or not guess
    named_by_user = is_settled or bool(reading.id)
    search, hospitals = _search(joined, named)
    keys = {} if group is None else {group.name: group.texts}
    columns, findings = set(), []
    for aligned in joined.all_tables if guess or reading.id else ():
        for column in _id_columns(aligned, guess=not named_by_user):
            name, texts = aligned.table.names[column], aligned.text(column)
            if name in keys:
                columns.add((aligned, column))
                continue
            if not reading.id and _names_sites(aligned, column, search, is_settled):
                continue
            columns.add((aligned, column))
            # An anonymiser may have given everyone one id; the user's own choice then stands.
            if len(set(texts) - {""}) <= (2 if named_by_user else 0):
                continue
            if (sites := _sites_that_number_apart(texts, hospitals, search)) is not None:
                texts = extended(texts, sites)
                findings.append(found(Code.NUMBERED_APART, scope="site", key=name))
            keys[name] = texts
    keys = {name: np.array(list(map(folded, texts)), dtype=object) for name, texts in keys.items()}
    # Ids that a file's name was put into have stems that mean nothing.
    is_settled |= any(one.code is Code.NUMBERED_APART for one in (*joined.findings, *findings))
    found_repeats = None if is_settled else _from_the_data(search, reading, named, keys)
    columns |= set(found_repeats.columns if found_repeats else ())
    return PatientKeys(keys, frozenset(columns), found_repeats, tuple(findings), named_by_user)


def _search(joined: Joined, named: Named) -> tuple[RepeatSearch, list[Texts]]:
    """And the sites that could each number their patients, which scanners do not."""
    outcome, site = named.variables.get(Code.OUTCOME), named.variables.get(Code.SITE)
    outcomes = np.full(len(joined), "", dtype=object) if outcome is None else outcome.texts
    sites = {
        (aligned, column): as_levels(aligned.text(column))
        for aligned in joined.all_tables
        for column in aligned.table.profile.coded
        if ids.SITE.among(aligned.table.profile[column].wording.split())
        and ids.names_site(aligned.table.names[column])
        and not _may_number_patients(aligned, column)
    }
    with_a_role = [place for place, code in named.codes.items() if code is not Code.DROPPED]
    taken = {*with_a_role, *named.forced, *sites}
    by_name = {aligned.names[column]: texts for (aligned, column), texts in sites.items()}
    by_name = {site.name: site.texts} if site else by_name
    hospitals = [
        texts
        for name, texts in by_name.items()
        if not ids.EQUIPMENT.among(name_words(name).split())
    ]
    return RepeatSearch(joined, outcomes, taken, list(by_name.values())), hospitals


def _may_number_patients(aligned: AlignedTable, column: int) -> bool:
    """A `hospital number` may be the patient's. A `hospital` is not."""
    has_tag = ids.NUMBER_WORD.among(aligned.table.profile[column].wording.split())
    has_other_id = IdKind.PATIENT in aligned.kinds.values() and are_serial(aligned.text(column))
    return has_tag and not has_other_id and may_be_patient(aligned.table, column)


def _id_columns(aligned: AlignedTable, guess: bool) -> list[int]:
    columns = [column for column, kind in aligned.kinds.items() if kind == IdKind.PATIENT]
    if guess and not columns:  # such as dog_id beside lesion_id
        columns = [
            column
            for column in aligned.kinds
            if may_be_patient(aligned.table, column)
            and not ids.ROW_NAME.fullmatch(aligned.table.profile[column].wording)
        ]
    return list(dict.fromkeys(columns if aligned.key is None else [aligned.key, *columns]))


def _names_sites(
    aligned: AlignedTable, column: int, search: RepeatSearch, is_settled: bool
) -> bool:
    """Whether a column such as hospital_id groups strangers, who have nothing in common."""
    name, texts = aligned.table.names[column], aligned.text(column)
    if not (ids.names_site(name) and repeats(texts)):
        return False
    grouping = Grouping(numbered(texts), search.outcomes)
    if not _may_number_patients(aligned, column) or search.are_strangers(grouping):
        return True
    if not grouping.mixes(search.outcomes):
        return False
    if not search.are_alike(grouping):
        return True
    # A scanner makes rows alike too, and a hospital does not number its records 1, 2, 3.
    if are_serial(texts) and not is_settled:
        raise InputError(
            f"{name!r} has {len(grouping.sizes)} values, which may be hospitals or patients. Add "
            f"--site {name!r} or --id {name!r}."
        )
    return are_serial(texts)


def _sites_that_number_apart(
    keys: Texts, hospitals: list[Texts], search: RepeatSearch
) -> Texts | None:
    """The rows' sites, if each has a patient 1 and those are plainly strangers."""
    if not (hospitals and repeats(keys) and are_serial(keys)):
        return None
    for sites in hospitals:
        if namesakes(keys, sites, search.outcomes, search.joined.tables) is Namesakes.STRANGERS:
            return sites
    return None


def _from_the_data(
    search: RepeatSearch, reading: Reading, named: Named, keys: Mapping[str, Texts]
) -> Repeats | None:
    tables = search.joined.all_tables
    plain = [
        (aligned, column)
        for aligned in tables
        for column, kind in aligned.kinds.items()
        if kind == IdKind.PATIENT or (reading.id and column == aligned.key)
    ]
    if any(repeats(aligned.text(column)) for aligned, column in plain):
        return None
    if plain or reading.id:
        return search.by_stem([(aligned, at) for aligned, at in plain if at in aligned.table.words])
    labels = [place for aligned in tables for place in _may_hold_stems(aligned)]
    if by_stem := search.by_stem([place for place in labels if place not in named.forced]):
        return by_stem
    if any(len(set(texts)) < MOSTLY_DISTINCT * len(texts) for texts in keys.values()):
        return None
    return search.by_column() or search.by_closeness()


def _may_hold_stems(aligned: AlignedTable) -> Iterator[Place]:
    """Ids, 309.1 among them, and paths or names of files."""
    table = aligned.table
    with_fractions = [column for column in aligned.kinds if not table.profile.whole[column]]
    for column in sorted({*table.words, *with_fractions}):
        texts = aligned.text(column)
        is_id = column in aligned.kinds or column in aligned.matched_on
        are_names = all(t and " " not in t and t[0] not in "([{" for t in texts[:FIRST_LOOK])
        is_varied = len(set(texts)) > len(texts) / 2
        if is_id or (are_names and is_varied and table.profile[column].is_label):
            yield aligned, column
