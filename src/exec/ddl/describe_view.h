#pragma once

#include <string>

#include "exec/session/statement.h"

// What DESCRIBE and SHOW tell of a stored view, as Spark does.
namespace bergy::exec {

std::vector<Literal::List> DescribeView(const StoredView& view, bool extended);
std::string CreateViewText(const StoredView& view);
Properties ShownProperties(const StoredView& view);

}  // namespace bergy::exec
