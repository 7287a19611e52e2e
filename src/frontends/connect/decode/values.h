#pragma once

#include "frontends/connect/decode/protocol.h"
#include "spark/plan/expression.h"

// Types and constants, in both directions.
namespace bergy::connect {

spark::DataType TypeOf(const proto::DataType& type);
plan::Constant ConstantOf(const proto::Expression::Literal& literal);

void Encode(const spark::DataType& type, proto::DataType& out);
void Encode(const Literal& value, const spark::DataType& type, proto::Expression::Literal& out);

}  // namespace bergy::connect
