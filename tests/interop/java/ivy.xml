<!-- What RestServer.java needs. Iceberg's REST adapter and servlet are in its jar of tests. -->
<ivy-module version="2.0" xmlns:m="http://ant.apache.org/ivy/maven">
  <info organisation="bergy" module="rest-server"/>
  <dependencies defaultconf="default->default">
    <dependency org="org.apache.iceberg" name="iceberg-core" rev="1.12.0">
      <artifact name="iceberg-core" type="jar"/>
      <artifact name="iceberg-core" type="jar" m:classifier="tests"/>
    </dependency>
    <dependency org="org.eclipse.jetty.ee10" name="jetty-ee10-servlet" rev="12.1.12"/>
  </dependencies>
</ivy-module>
