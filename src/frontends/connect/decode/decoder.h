#pragma once

#include "exec/session/statement.h"
#include "frontends/connect/decode/holdings.h"
#include "frontends/connect/decode/texts.h"
#include "frontends/connect/decode/values.h"
#include "spark/parser/token_stream.h"
#include "spark/plan/statement.h"

namespace bergy::connect {

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// Turns one request's messages into a plan. What they mean is the analyzer's business.
class Decoder {
 public:
  Decoder(exec::Statement& running, Holdings& held, Texts& texts)
      : statement(running), holdings(held), texts_(texts) {}

  // relations.cc
  plan::Relation Relation(const proto::Relation& relation);

  // expressions.cc
  plan::Expression Expression(const proto::Expression& expression);
  std::vector<plan::Expression> Expressions(const Repeated<proto::Expression>& expressions);
  plan::Expression Constant(const proto::Expression::Literal& literal);
  plan::Expression Column(const std::string& name);
  std::vector<plan::Expression> Columns(const Repeated<std::string>& names);
  std::vector<plan::SortKey> Order(const Repeated<proto::Expression::SortOrder>& keys);
  plan::Expression Alias(const proto::Expression::Alias& alias);

  // sql.cc. The relation is SQL, maybe with the DataFrames that it names.
  plan::Statement Sql(const proto::Relation& relation);
  plan::Name TableName(const std::string& name);

  // writes.cc
  plan::Command Write(const proto::WriteOperation& write);
  plan::Command Write(const proto::WriteOperationV2& write);
  plan::Command Write(const proto::MergeIntoTableCommand& merge);

  // What `parse` makes of all of the text.
  template <typename Parse>
  auto Parsed(size_t start, const Parse& parse, const spark::Arguments* arguments = nullptr) {
    spark::TokenStream in(texts_.all(), start, arguments);
    statement.ComputeNames(in);
    auto result = parse(in);
    in.ExpectEnd();
    RequireNoMore(in.end());
    return result;
  }

  exec::Statement& statement;
  Holdings& holdings;

 private:
  // Counts the node, and gives it an offset.
  size_t Place();
  void RequireNoMore(size_t offset) const;

  plan::Relation Uncached(const proto::Relation& relation);
  plan::Expression Unplaced(const proto::Expression& expression);
  plan::Expression Subquery(const proto::SubqueryExpression& subquery);

  Texts& texts_;
  std::map<int64_t, const proto::Relation*> references_;  // that subqueries may name
  int64_t nodes_ = 0;
  int subqueries_ = 0;  // around this place
};

// catalog.cc. Does what the request asks, unless the statement only describes.
plan::Relation DecodeCatalog(Decoder& decoder, const proto::Relation& request);

// sources.cc
plan::Relation DecodeRead(Decoder& decoder, const proto::Read& read);
plan::LocalRows DecodeRows(const proto::LocalRelation& rows);
plan::LocalRows DecodeRows(Holdings& holdings, const proto::ChunkedCachedLocalRelation& rows);

// A table that is given as a path or a name, in the format `iceberg`.
plan::Name IcebergTable(Decoder& decoder, const std::string& path);

// Takes an option out, whatever its letter case.
std::optional<std::string> TakeOption(Properties& options, std::string_view name);

// python.cc
plan::Expression DecodePython(Decoder& decoder, const proto::CommonInlineUserDefinedFunction& call);
std::optional<plan::Relation> DecodePython(Decoder& decoder, const proto::Relation& relation);
void RegisterPython(Decoder& decoder, const proto::Command& command);

// steps.cc. Nothing if the relation is none of those in spark/plan/frames.h.
std::optional<plan::Relation> DecodeStep(Decoder& decoder, const proto::Relation& relation);

}  // namespace bergy::connect
