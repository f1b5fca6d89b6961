"""The settings that say what to read. Each is a flag, a job file's key and a Python keyword."""

from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from raysel.outcome_kinds import KINDS, OutcomeForm


def listed(value: Any) -> Any:
    """One value stands for a list of one."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list | tuple | range) else [value]


def comma_separated(value: Any) -> list[Any]:
    return [
        part.strip() if isinstance(part, str) else part
        for item in listed(value)
        for part in (item.split(",") if isinstance(item, str) else [item])
    ]


def known_kind(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"it should be one of {', '.join(KINDS)}")
    return name


Text = Annotated[str, BeforeValidator(str)]  # a path or a label, whatever its type in Python
Values = Annotated[str, BeforeValidator(lambda value: ",".join(map(str, listed(value))))]
Files = Annotated[tuple[Text, ...], BeforeValidator(listed)]
Names = Annotated[tuple[Text, ...], BeforeValidator(comma_separated)]

FILE_SETTINGS = ("tables", "labels", "retest")


class Sheet(NamedTuple):
    name: str | None = None
    binding: bool = True  # if not, it only decides between sheets that have the wanted column


class Reading(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    tables: Files = Field((), description="feature tables; several are joined or stacked")
    target: Values | None = Field(
        None, description="the outcome column, or several: a,b or 'drug_*'; for survival, the time"
    )
    event: Text | None = Field(None, description="for survival, the column that marks events")
    follow_up: Names = Field(
        (), description="for survival, columns with the times that --target lacks"
    )
    outcome: Annotated[str, AfterValidator(known_kind)] | None = Field(
        None, description="the kind of outcome, if it is not plain; multiclass fits one model"
    )
    labels: Text | None = Field(None, description="a file that holds the outcome")
    positive: Values | None = Field(
        None, description="the positive class, or the event's values, such as 1 or 1,3"
    )
    classes: Names = Field((), description="the classes to compare, such as AD,HC")
    id: Text | None = Field(None, description="the patient id column, if it is not found")
    group: Text | None = Field(None, description="rows with one value here are never split up")
    site: Text | None = Field(
        None, description="the site column; patients are compared within sites"
    )
    clinical: Names = Field((), description="columns that are in every model, such as age,sex")
    adjust: Names = Field((), description="columns to regress out of the features")
    feature: Names = Field((), description="columns to use though they would be set aside")
    drop: Names = Field((), description="columns to leave out: names, or patterns such as 'age*'")
    missing: Names = Field((), description="codes for a missing value: 999, or iq=999, or none")
    encoding: Text | None = Field(None, description="the text files' encoding, such as gbk")
    transpose: bool | None = Field(None, description="whether features are in rows")
    long: Names = Field((), description="a long table's columns of names and values, or none")
    stack: bool | None = Field(None, description="whether the tables hold different rows")
    sheet: Text | None = Field(
        None, description="the sheet of a workbook, or the struct of a MATLAB file"
    )
    retest: Files = Field((), description="repeat readings; features with a low ICC are dropped")
    min_icc: float = Field(0.75, ge=0, le=1, description="the ICC that a feature must reach")

    @property
    def read_as(self) -> OutcomeForm | None:
        return KINDS[self.outcome].read_as if self.outcome else None


def sources(reading: Reading) -> list[str]:
    """Every file or URL that it names."""
    return [source for key in FILE_SETTINGS for source in listed(getattr(reading, key) or ())]
