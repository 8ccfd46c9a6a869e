package catalog

import (
	"context"
	"strings"
)

// needsParents is false, since a namespace's name implies its parents.
func (c *sqlCatalog) needsParents() bool { return false }

func (c *sqlCatalog) namespaceObstacle(namespace Name) string {
	if strings.Count(namespace.database(), ".") >= len(namespace.Namespace) {
		return cannotCreate(namespace, "the catalog would take a dot within its name for the start of a nested one")
	}
	return namespaceTooLong(namespace, maxNameLength)
}

// createNamespace adds the row by which Java and PyIceberg mark a namespace that has no properties.
func (c *sqlCatalog) createNamespace(ctx context.Context, namespace Name) error {
	const statement = "INSERT INTO iceberg_namespace_properties (catalog_name, namespace, property_key, property_value) " +
		"VALUES ($1, $2, 'exists', 'true') ON CONFLICT DO NOTHING"
	return c.with(ctx, namespace, func() error {
		_, err := c.db.ExecContext(ctx, statement, c.name, namespace.database())
		return err
	})
}

func (c *sqlCatalog) namespacesBeside(ctx context.Context, namespace Name) (all []Name, err error) {
	const query = `SELECT table_namespace FROM iceberg_tables WHERE catalog_name = $1
		UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = $1`
	err = c.with(ctx, namespace.parent(), func() error {
		all = nil
		rows, err := c.db.QueryContext(ctx, query, c.name)
		if err != nil {
			return err
		}
		defer func() { _ = rows.Close() }()
		for rows.Next() {
			var name string
			if err := rows.Scan(&name); err != nil {
				return err
			}
			all = append(all, Name{Catalog: namespace.Catalog, Namespace: strings.Split(name, ".")})
		}
		return rows.Err()
	})
	return all, err
}
