"""Orders an extraction run's fields, the weakest first, for the JSON report's `by_field`."""

from collections import defaultdict
from collections.abc import Sequence

from parsefleet_scorer.board.ranking import Row
from parsefleet_suites.suite import FieldScore


def field_rows(by_field: Sequence[FieldScore], ranking: Sequence[Row]) -> list[Row]:
    """A row for each arm on each field. Fields go by the accuracy of all arms together, and arms by their rank."""
    places = {row["arm"]: place for place, row in enumerate(ranking)}
    fields = defaultdict(list)
    for score in sorted(by_field, key=lambda score: places[score.arm]):
        fields[score.schema, score.field].append(score)
    return [_row(score) for scores in sorted(fields.values(), key=_weakness) for score in scores]


def rows_by_field(rows: Sequence[Row]) -> dict[tuple[str | None, str], dict[str, Row]]:
    """Groups the rows by schema and field, and then by arm, in their order."""
    fields: dict[tuple[str | None, str], dict[str, Row]] = defaultdict(dict)
    for row in rows:
        fields[row["schema"], row["field"]][row["arm"]] = row
    return fields


def _weakness(scores: Sequence[FieldScore]) -> tuple[bool, float, int, str, str]:
    """What is outside the schema is nearly always at 0%, and would hide the fields that were asked for."""
    right, values = sum(score.right for score in scores), sum(map(_values, scores))
    first = scores[0]
    return not first.in_schema, right / values, -values, first.schema or "", first.field


def _values(score: FieldScore) -> int:
    return score.right + score.wrong + score.missing + score.invented


def _row(score: FieldScore) -> Row:
    return {
        "schema": score.schema,
        "field": score.field,
        "in_schema": score.in_schema,
        "arm": score.arm,
        "accuracy": score.right / _values(score),
        "values": _values(score),
        "right": score.right,
        "wrong": score.wrong,
        "missing": score.missing,
        "invented": score.invented,
        "points_lost": score.points_lost,
    }
