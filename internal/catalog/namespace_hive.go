package catalog

import "context"

// The fields of a Database.
const (
	databaseName       = 1
	databaseParameters = 4
	databaseOwner      = 6
	databaseOwnerType  = 7
)

func (h *hive) needsParents() bool { return false }

func (h *hive) namespaceObstacle(namespace Name) string {
	const columnWidth = 128
	return databaseObstacle(namespace, columnWidth)
}

// createNamespace gives no location, so the metastore makes a folder in its own warehouse.
func (h *hive) createNamespace(ctx context.Context, namespace Name) error {
	const user int32 = 1
	database := record{
		databaseName:       namespace.database(),
		databaseParameters: mapOf(nil),
		databaseOwner:      h.settings.hiveUser(),
		databaseOwnerType:  user,
	}
	return h.with(ctx, namespace, func(client hiveClient) error {
		_, err := client.call(ctx, "create_database", record{1: database}, nil)
		return err
	})
}

func (h *hive) namespacesBeside(ctx context.Context, namespace Name) (all []Name, err error) {
	err = h.with(ctx, namespace.parent(), func(client hiveClient) error {
		result, err := client.fetch(ctx, "get_all_databases", record{}, nil)
		all = topLevel(namespace.Catalog, itemsOf[string](result, returned))
		return err
	})
	return all, err
}
