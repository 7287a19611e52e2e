// Plans a scan of what write_orders wrote, with no query engine.

#include <bergy/table.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  bergy::ConnectOptions options;
  options.warehouse = argv[1];
  const auto table = bergy::IcebergTable::Load(options, {"local", "shop", "orders"});
  const bergy::ColumnFilter recent{{"day"}, bergy::ColumnFilter::Op::kGreater, {"\"2026-03-01\""}};
  for (const bergy::PlannedFile& file : table.Plan({recent}))
    std::cout << file.partition[0].value_or("no day") << ": " << file.rows << " rows\n";
}
