import java.io.File;
import java.net.InetSocketAddress;
import java.util.Map;
import org.apache.iceberg.Files;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.http.UriCompliance;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.Server;

/** Iceberg's REST servlet and adapter over its JdbcCatalog. The arguments are FOLDER and PORT. */
public class RestServer {
  /** Iceberg reaches local files only through Hadoop, which is far larger than this. */
  static class LocalFiles implements FileIO {
    private static File at(String location) {
      return new File(location.replaceFirst("^file:", ""));
    }

    public InputFile newInputFile(String location) {
      return Files.localInput(at(location));
    }

    public OutputFile newOutputFile(String location) {
      // Iceberg fails if another thread makes the folder just before it does.
      at(location).getParentFile().mkdirs();
      return Files.localOutput(at(location));
    }

    public void deleteFile(String location) {
      at(location).delete();
    }
  }

  public static void main(String[] arguments) throws Exception {
    var catalog = new JdbcCatalog(properties -> new LocalFiles(), null, true);
    catalog.initialize(
        "java",
        Map.of(
            "uri", "jdbc:sqlite:" + arguments[0] + "/catalog.db?synchronous=off",
            "warehouse", "file://" + arguments[0] + "/tables",
            "jdbc.schema-version", "V1",
            "clients", "1"));

    var context = new ServletContextHandler();
    context.addServlet(new RESTCatalogServlet(new RESTCatalogAdapter(catalog)), "/*");
    context.setDefaultRequestCharacterEncoding("UTF-8");
    context.setDefaultResponseCharacterEncoding("UTF-8");
    var server = new Server(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[1])));
    // A table's name may hold an escaped slash.
    context.getServletHandler().setDecodeAmbiguousURIs(true);
    server.getConnectors()[0]
        .getConnectionFactory(HttpConnectionFactory.class)
        .getHttpConfiguration()
        .setUriCompliance(UriCompliance.LEGACY);
    server.setHandler(context);
    server.start();
  }
}
