"""The keys that only some dicts of a list have. A key that is left out is not a None."""

from bergy._frames import arrow_table


def with_gaps_marked(data: object) -> tuple[object, dict[str, str]]:
    """The data, with a column for each such key that says which rows have it; and its names."""
    if not isinstance(data, list):
        return data, {}
    table = arrow_table(data)
    marks: dict[str, str] = {}
    for name in table.column_names:
        if table[name].null_count and not all(has := [name in row for row in data]):
            marks[name] = f"bergy has {len(marks)}"
            table = table.append_column(marks[name], [has])
    return table, marks
