#pragma once

#include <optional>

#include "spark/analyzer/analyzer.h"

namespace bergy::spark {

// If the select list or its GROUP BY calls window() or session_window(), this adds a column of that
// name to `input`, and gives a select list that has the column in the place of the calls.
std::optional<plan::Select> WithTimeWindow(Analyzer& analyzer, const plan::Select& select,
                                           Resolved& input);

}  // namespace bergy::spark
