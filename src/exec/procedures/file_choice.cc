#include "exec/procedures/file_choice.h"

#include <algorithm>

#include "spark/parser/grammar.h"
#include "spark/plan/ranges/comparison.h"
#include "spark/plan/ranges/plain_ranges.h"
#include "upkeep/sql_name.h"

namespace bergy::exec {
namespace {

// A term that metadata says nothing of is missing from one of the two, or from both in different
// ways.
bool HaveSameTerms(const Predicate& may, const Predicate& must) {
  return may.op == must.op && may.column == must.column &&
         std::ranges::equal(may.operands, must.operands, HaveSameTerms);
}

// What gives the field's value for a row, or null if SQL has nothing that does.
Expr ValueOf(spark::Analyzer& analyzer, const bound::TableRows& rows, const Schema& schema,
             const PartitionField& field) {
  const Transform& transform = field.transform;
  if (transform.kind >= Transform::Kind::kVoid || FindPath(schema.fields, field.source_id).empty())
    return nullptr;
  Expr source = rows.Value(field.source_id);
  if (transform.kind == Transform::Kind::kIdentity) return source;
  const std::string name = "system." + ToString(transform);
  return transform.is_temporal()
             ? analyzer.Call(name + 's', {source})
             : analyzer.Call(name.substr(0, name.find('[')), {bound::Int(transform.width), source});
}

// For each spec, by its id, the values of its fields.
using PartitionValues = std::map<int32_t, std::vector<Expr>>;

// The term with a partition's values in their places. With no values, NULLs stand in.
Expr InPartition(const Expr& term, const std::vector<Expr>& fields,
                 const std::vector<Literal>& values) {
  return bound::Substitute(term, [&](const Expr& part) -> Expr {
    for (size_t i = 0; i < fields.size(); ++i) {
      if (fields[i] && bound::Same(part, fields[i]))
        return bound::ConstantOf(values.empty() ? Literal() : values[i], part->type);
    }
    return nullptr;
  });
}

// Ranges are made only with constants whose values are known, and some take the engine to compute.
Expr WithConstantsComputed(spark::Analyzer& analyzer, const Expr& test) {
  return bound::Substitute(test, [&](const Expr& part) -> Expr {
    if (part->If<bound::Lambda>() != nullptr) return part;
    if (!part->is_constant) return nullptr;
    try {
      return bound::ConstantOf(analyzer.Evaluate(part), part->type);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kInvalid) throw;
      return part;  // it may be in a branch that is never taken
    }
  });
}

// Only a short list gives exact ranges for a function of a column.
Expr WithShortLists(const Expr& test) {
  return bound::Substitute(test, [](const Expr& part) -> Expr {
    const std::vector<Expr>& operands = part->operands;
    if (!part->Is(bound::Operator::kIn) || operands.size() <= bound::kMostConstants + 1 ||
        operands[0]->If<bound::Reference>() != nullptr) {
      return nullptr;
    }
    std::vector<Expr> lists;
    for (size_t first = 1; first < operands.size(); first += bound::kMostConstants) {
      std::vector<Expr> some = {operands[0]};
      const size_t end = std::min(first + bound::kMostConstants, operands.size());
      for (size_t i = first; i < end; ++i) some.push_back(operands[i]);
      lists.push_back(bound::Make(part->operation, std::move(some), part->type));
    }
    return bound::Or(std::move(lists));
  });
}

}  // namespace

FileChoice ChooseFiles(ProcedureCall& call, const Table& table) {
  if (!call.Text("where")) return {};
  const TableMetadata& metadata = *table.metadata;
  spark::Analyzer& analyzer = call.statement.analyzer;
  const bound::TableRows rows =
      bound::ScanOf({table, std::nullopt, metadata.current_schema_id, std::vector<ScanTask>()});
  const auto analyze = [&](const Expr& test) {
    // Which files it picks must not depend on whether the optimiser is on.
    const Expr known = WithShortLists(WithConstantsComputed(analyzer, test));
    const Expr plain = bound::WithPlainRanges(known, {}, call.engine.zone());
    return call.engine.Analyze(rows.rows, plain, metadata.schema().fields);
  };
  Condition whole;
  const Expr test = call.Parsing("where", [&](TokenStream& in) {
    const spark::Scope scope(rows.columns, NameOf(table).parts);
    Expr parsed = analyzer.Condition(spark::ParseExpression(in), {"WHERE", &scope});
    whole = analyze(parsed);
    return parsed;
  });
  if (HaveSameTerms(whole.may, whole.must)) return {whole.may};

  PartitionValues specs;
  for (const PartitionSpec& spec : metadata.specs) {
    std::vector<Expr>& fields = specs[spec.id];
    for (const PartitionField& field : spec.fields)
      fields.push_back(ValueOf(analyzer, rows, metadata.schema(), field));
  }
  std::vector<Expr> terms;
  for (const Expr& term : bound::Conjuncts(test)) {
    if (const Condition own = analyze(term); HaveSameTerms(own.may, own.must)) continue;
    const auto decides = [&](const auto& spec) {
      return InPartition(term, spec.second, {})->is_constant;
    };
    if (std::ranges::none_of(specs, decides)) {
      throw Unsupported("where cannot pick files: metadata says nothing of a term of '{}'",
                        *call.Text("where"))
          .WithHint("compare columns, or the table's partition transforms, with constants");
    }
    terms.push_back(term);
  }
  // A partition of a spec that does not decide a term may have rows that match it.
  return {whole.may, [&analyzer, specs, terms](const Partition& partition) {
            return std::ranges::all_of(terms, [&](const Expr& term) {
              const Expr known = InPartition(term, specs.at(partition.spec_id), partition.values);
              return !known->is_constant || analyzer.Evaluate(known) == Literal(true);
            });
          }};
}

}  // namespace bergy::exec
