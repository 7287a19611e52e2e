#pragma once

#include <string>

#include "iceberg/spec/ids.h"
#include "spark/plan/bound_relation.h"

namespace duckdb {
class ScalarFunction;
}

// Rows as lines of CSV or JSON. A function within the query makes them, so they are made on all
// threads, and keep the query's order.
namespace bergy {

// A query of as many rows, with one BINARY column whose values, one after another, are the lines.
// Unless they are `apart`, most are empty, since many lines in one value are faster to pass on.
// `format` is csv or json, and `options` have Spark's names. Throws for a value that an option
// cannot have.
bound::Query AsLines(const bound::Query& query, const std::string& format,
                     const Properties& options, bool apart = false);

// bergy_lines(format, options, names, value, ...), which that query calls.
duckdb::ScalarFunction LinesFunction();

}  // namespace bergy
