// Runs SQL with parameters, in the warehouse that the argument names.

#include <bergy/connection.h>

#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  try {
    bergy::ConnectOptions options;
    options.warehouse = argv[1];
    bergy::Connection db(options);
    db.Sql("CREATE TABLE shop.orders (id BIGINT, day DATE) PARTITIONED BY (day)");
    for (const char* day : {"2026-03-01", "2026-03-02"}) {
      const bergy::Result result = db.Sql("INSERT INTO shop.orders SELECT id, ? FROM range(?)",
                                          bergy::Positional{bergy::Parameter(day).As("DATE"), 100});
      std::cout << result.messages().back() << '\n';
    }
  } catch (const bergy::Exception& error) {
    std::cerr << error.what() << '\n';
    return error.code() == bergy::ErrorCode::kAlreadyExists ? 3 : 1;
  }
}
