"""Names of columns that identify a patient, a row or a site. Each pattern is for `name_words`."""

import re

from raysel.data.words.vocabulary import Words, name_words

PERSON, ANIMAL, TAG = (Words("ids", name).pattern for name in ("person", "animal", "tag"))
PATIENT_ID = re.compile(
    rf"(\w+ )*(({PERSON}|{ANIMAL}|pat|pt|sub)s? ?({TAG})|mrn)( \d)?|{PERSON}|{ANIMAL}"
    rf"|({PERSON}) ?(id .+|idx|index)|id ?({PERSON})"
    rf"|(id|n[uú]m[eé]ro|c[oó]digo|номер) (d\w+ )?({PERSON})"
    rf"|{Words('ids', 'patient').pattern}"
)
PATIENT_NAME = re.compile(rf"(info )?({PERSON})s? ?name|(full |last |sur)?name")
OTHER_ID = re.compile(
    r"(?!.*glcm)(.+ (id|uid)|id .+)|fid|accession( number| no)?|image|mask|file ?(name)?"
    rf"|(sample|record|study|scan|image|exam|series|serial|hospital|nhs|chart) ?({TAG})|sample"
)
REGION = r"lesion|roi|segment|node|nodule|slice"
REGION_KEY = re.compile(rf"({REGION})( ({TAG}|name))?")
ROW = rf"{REGION}|series|visit|session|scan|time ?point|reader"
ROW_NAME = re.compile(rf"({ROW})( \w+)?")
ROW_KEY = re.compile(rf"({ROW})( ({TAG}|name))?")
SITE, BESIDE_SITE = Words("sites", "site"), Words("sites", "beside")
EQUIPMENT = Words("sites", "equipment")
SEX, NUMBER_WORD = Words("ids", "sex"), Words("ids", "tag")
SHARED = re.compile(r"\b(site|cent(er|re)|scanner|batch|cohort|group|class|label)\b")
ROW_COUNTER = re.compile(
    rf"level 0|row( ?(no|num|number|names?))?|{Words('ids', 'counter').pattern}|"
)
LONGEST_COUNTER = 11  # letters; to spare most names the pattern

# These are for a name as it is written.
UNNAMED = re.compile(r"Unnamed: \d.*|__index_level_\d+__|\.\.\.\d+")
FREESURFER_CORNER = re.compile(r"Measure:\w+|[lr]h\.(aparc|BA)[\w.]+")


def names_site(name: str) -> bool:
    """Whether a name plainly is a centre's or a scanner's: SITE_ID is, and tumor_site is not."""
    words = name_words(name).split()
    return SITE.among(words) and all(word in SITE or word in BESIDE_SITE for word in words)


def is_index_name(name: str) -> bool:
    if UNNAMED.fullmatch(name):
        return True
    return len(name) <= LONGEST_COUNTER and bool(ROW_COUNTER.fullmatch(name_words(name)))
