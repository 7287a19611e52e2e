"""PySpark's names for failures. Each catches every error of Bergy's."""

from bergy.errors import Error

AnalysisException = ParseException = PySparkException = Error

__all__ = ["AnalysisException", "ParseException", "PySparkException"]
