"""Reads and validates `autograder/settings.yml`. See docs/reference/settings.md."""

from dataclasses import fields
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    create_model,
    field_validator,
)
from pydantic_core import ErrorDetails

from featurebook.course.layout import Course, read_yaml
from featurebook.errors import UserError
from featurebook.limits import Limits

# `Limits` is a plain dataclass, so that the grader does not depend on pydantic.
_LIMIT_FIELDS: dict[str, Any] = {
    field.name: (field.type, Field(field.default, gt=0, strict=True)) for field in fields(Limits)
}
_LimitsModel = create_model("LimitsModel", __config__=ConfigDict(extra="forbid"), **_LIMIT_FIELDS)


class Settings(BaseModel):
    """A course's settings."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    seed: Annotated[str, BeforeValidator(str)]  # The private seed of the hidden test inputs.
    course_id: str = Field(min_length=1)  # The public id in handout stamps. Seeds the variants.
    require_student: StrictBool = False
    libraries: tuple[str, ...] = ()  # Requirements that students may import, beyond the defaults.
    limits: Limits = Limits()

    @field_validator("libraries", mode="before")
    @classmethod
    def _parse_libraries(cls, value: Any) -> Any:
        return () if value is None else value

    @field_validator("limits", mode="plain")
    @classmethod
    def _parse_limits(cls, value: Any) -> Limits:
        overrides = _LimitsModel.model_validate({} if value is None else value)
        return Limits(**overrides.model_dump(exclude_unset=True))


def read_settings(course: Course) -> Settings:
    """Return the course's settings. Raise `UserError` if any is unknown or invalid."""
    path = course.root / "autograder" / "settings.yml"
    try:
        return Settings.model_validate(read_yaml(path))
    except ValidationError as error:
        details = "\n".join(map(_describe_error, error.errors()))
        raise UserError(f"Invalid settings in {path}:\n{details}") from error


def _describe_error(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    match error["type"]:
        case "extra_forbidden" if error["loc"][0] == "limits":
            return f"There is no limit '{error['loc'][-1]}'. Use {', '.join(_LIMIT_FIELDS)}."
        case "extra_forbidden":
            return f"There is no setting '{key}'. Use {', '.join(Settings.model_fields)}."
        case "missing" if key == "course_id":
            return "course_id is missing. Run `featurebook upgrade` to migrate this course."
        case "missing":
            return f"{key} is missing."
        case "tuple_type":
            return f"{key} must be a list, as in [a, b], not {error['input']!r}."
        case "model_type":
            return f"{key or 'The file'} must hold `name: value` lines, not {error['input']!r}."
    return f"{key}: {error['msg']}, not {error['input']!r}."
