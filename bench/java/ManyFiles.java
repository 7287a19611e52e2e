import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.Schema;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;

/**
 * Makes a table whose metadata lists many files. The arguments are FOLDER and FILES.
 *
 * <p>File n has c1 from 1000n to 1000n + 999, and they are listed in a random order. Only those that
 * a query is to find need exist.
 */
public class ManyFiles {
  static final int COLUMNS = 10;
  static final int FILES_IN_COMMIT = 10_000;
  static final long ROWS = 1000;

  static Metrics metrics(int file, Random random) {
    Map<Integer, Long> sizes = new HashMap<>(), values = new HashMap<>(), nulls = new HashMap<>();
    Map<Integer, ByteBuffer> lower = new HashMap<>(), upper = new HashMap<>();
    for (int id = 1; id <= COLUMNS; id++) {
      long least = id == 1 ? file * ROWS : -random.nextInt(1_000_000);
      long greatest = id == 1 ? least + ROWS - 1 : 1 + random.nextInt(1_000_000);
      sizes.put(id, 2000L + random.nextInt(4000));
      values.put(id, ROWS);
      nulls.put(id, 0L);
      lower.put(id, Conversions.toByteBuffer(Types.LongType.get(), least));
      upper.put(id, Conversions.toByteBuffer(Types.LongType.get(), greatest));
    }
    return new Metrics(ROWS, sizes, values, nulls, Map.of(), lower, upper);
  }

  public static void main(String[] arguments) {
    var columns = new ArrayList<Types.NestedField>();
    for (int id = 1; id <= COLUMNS; id++) {
      columns.add(Types.NestedField.optional(id, "c" + id, Types.LongType.get()));
    }
    var table = new HadoopTables(new Configuration()).create(new Schema(columns), arguments[0]);
    var files = new ArrayList<>(IntStream.range(0, Integer.parseInt(arguments[1])).boxed().toList());
    var random = new Random(1);
    Collections.shuffle(files, random);
    table.updateProperties().set("commit.manifest-merge.enabled", "false").commit();
    for (int first = 0; first < files.size(); first += FILES_IN_COMMIT) {
      var append = table.newFastAppend();
      for (int file : files.subList(first, Math.min(first + FILES_IN_COMMIT, files.size()))) {
        var path = new File(arguments[0], "data/" + file + ".parquet");
        append.appendFile(
            DataFiles.builder(table.spec())
                .withPath(path.getPath())
                .withFormat(FileFormat.PARQUET)
                .withFileSizeInBytes(path.exists() ? path.length() : 40_000)
                .withMetrics(metrics(file, random))
                .build());
      }
      append.commit();
    }
  }
}
