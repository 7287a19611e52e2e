"""PySpark's names for failures."""

from bergy.errors import Error, _StatementError

PySparkException = Error
# Scripts take these to mean that a table is not there yet, so a failed read must not be one.
AnalysisException = ParseException = _StatementError

__all__ = ["AnalysisException", "ParseException", "PySparkException"]
