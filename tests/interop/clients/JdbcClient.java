import java.sql.*;
import java.util.*;

/** Uses the server at the URL in $JDBC_URL, and prints what it finds. */
public class JdbcClient {
  static void print(String title, ResultSet rows, String... columns) throws SQLException {
    while (rows.next()) {
      List<String> cells = new ArrayList<>();
      for (String column : columns) cells.add(rows.getString(column));
      System.out.println(title + " " + cells);
    }
    rows.close();
  }

  static void printValues(ResultSet rows) throws SQLException {
    ResultSetMetaData columns = rows.getMetaData();
    while (rows.next()) {
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        Object value = rows.getObject(i);
        System.out.printf(
            "value %s %s %d %s%n",
            columns.getColumnLabel(i),
            columns.getColumnTypeName(i),
            columns.isNullable(i),
            value instanceof byte[] bytes ? Arrays.toString(bytes) : value);
      }
    }
    rows.close();
  }

  public static void main(String[] arguments) throws SQLException {
    try (Connection connection = DriverManager.getConnection(System.getenv("JDBC_URL"));
        Statement statement = connection.createStatement()) {
      statement.execute("CREATE NAMESPACE depot");
      connection.setSchema("depot");
      statement.execute(
          "CREATE TABLE parts (id BIGINT NOT NULL COMMENT 'the key', name STRING, price"
              + " DECIMAL(7, 2), made DATE, sold TIMESTAMP, seen TIMESTAMP_NTZ, mass DOUBLE, code"
              + " BINARY, ok BOOLEAN) USING iceberg");
      statement.executeUpdate(
          "INSERT INTO parts VALUES (1, 'écrou', 1.25, DATE '2026-01-31', TIMESTAMP '2026-02-01"
              + " 10:11:12.345678', TIMESTAMP_NTZ '2026-02-02 00:00:01', 0.5, X'01FF', true),"
              + " (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)");
      statement.executeUpdate("UPDATE parts SET price = price * 2");
      printValues(statement.executeQuery("SELECT * FROM parts ORDER BY id"));
      printValues(statement.executeQuery("SELECT 1Y AS a, 2S AS b, 3 AS c, 1.5F AS d, NULL AS e"));
      printValues(statement.executeQuery("SELECT id FROM parts WHERE id > 2"));
      long sum = 0;
      try (ResultSet rows = statement.executeQuery("SELECT id FROM range(300000)")) {
        while (rows.next()) sum += rows.getLong(1);
      }
      System.out.println("sum " + sum);
      try {
        statement.executeQuery("SELECT * FROM absent").next();
      } catch (Exception error) {
        System.out.println("error " + error.getMessage().split(" ")[0]);
      }

      DatabaseMetaData about = connection.getMetaData();
      String catalog = connection.getCatalog();
      System.out.printf(
          "in %s of version %d.%d%n",
          connection.getSchema(), about.getDatabaseMajorVersion(), about.getDatabaseMinorVersion());
      print("kind", about.getTableTypes(), "TABLE_TYPE");
      print("schema", about.getSchemas(catalog, "dep%"), "TABLE_SCHEM");
      print("table", about.getTables(catalog, "depot", "%", null), "TABLE_NAME", "TABLE_TYPE");
      print(
          "column",
          about.getColumns(catalog, "depot", "parts", "%"),
          "COLUMN_NAME", "TYPE_NAME", "DATA_TYPE", "IS_NULLABLE", "REMARKS");
      System.out.println("keywords " + about.getSQLKeywords().contains("OVERWRITE"));
      print("catalog", about.getCatalogs(), "TABLE_CAT");
    }
  }
}
