package io.unitycatalog.spark;

import java.util.Set;
import org.apache.spark.sql.connector.catalog.DelegatingCatalogExtension;
import org.apache.spark.sql.connector.catalog.TableCatalogCapability;
import org.apache.spark.sql.delta.catalog.DeltaCatalog;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * Switches on the Unity Catalog client that Delta ships, which makes every request itself.
 * Delta does so only for a catalog of this class name, with a delegate in this package.
 */
public class UCSingleCatalog extends DeltaCatalog {
  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {
    setDelegateCatalog(new Names(name));
    super.initialize(name, options);
  }

  /** Knows the catalog's name, and takes every schema to exist. */
  static class Names extends DelegatingCatalogExtension {
    private final String name;

    Names(String name) {
      this.name = name;
    }

    @Override
    public String name() {
      return name;
    }

    @Override
    public String[] defaultNamespace() {
      return new String[] {"default"};
    }

    @Override
    public boolean namespaceExists(String[] namespace) {
      return true;
    }

    @Override
    public Set<TableCatalogCapability> capabilities() {
      return Set.of();
    }
  }
}
