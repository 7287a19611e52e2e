#include "duck/scan/metadata_feed.h"

#include <utility>

#include "duck/scan/row_feed.h"
#include "spark/plan/build_relations.h"

namespace bergy {

bound::Query Feed(MetadataRows rows) {
  const std::vector<bound::Column> columns = bound::RowsOf({rows.columns}).columns;
  const auto feed = std::make_shared<RowFeed>();
  feed->parts = rows.parts;
  feed->rows = rows.estimate;
  feed->read = [read = std::move(rows.read), count = columns.size()](size_t part, RowSink& sink) {
    std::vector<size_t> wanted;
    for (size_t column = 0; column < count; ++column) {
      if (sink.Wants(column)) wanted.push_back(column);
    }
    read(part, wanted, [&](const Literal::List& values) {
      for (size_t i = 0; i < wanted.size(); ++i) sink.Set(wanted[i], values[i]);
      sink.EndRow();
    });
  };
  return {bound::MakeRelation(bound::External{feed, columns}), columns};
}

}  // namespace bergy
