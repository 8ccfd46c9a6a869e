package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/cenkalti/backoff/v5"

	"github.com/xlate-tables/xlate/internal/history"
)

const (
	dialTimeout = 20 * time.Second
	lockTimeout = 3 * time.Minute
)

// hive is a Hive Metastore. A Thrift connection serves one call at a time, so
// each operation has its own.
type hive struct {
	pointsAtFiles
	settings  settings
	addresses []string
	slots     chan struct{}
}

type hiveClient = hms.ThriftHiveMetastoreClient

func openHive(s settings) (Catalog, error) {
	if s.isTrue("hive.kerberos-authentication") {
		return nil, fmt.Errorf("%w: xlate cannot log in to a Hive Metastore with Kerberos", ErrConfig)
	}
	h := &hive{settings: s, slots: make(chan struct{}, maxRequests)}
	for uri := range strings.SplitSeq(s["uri"], ",") {
		parsed, err := url.Parse(strings.TrimSpace(uri))
		if err != nil || parsed.Scheme != "thrift" || parsed.Hostname() == "" {
			return nil, fmt.Errorf("%w: the uri does not have the form thrift://HOST:PORT", ErrConfig)
		}
		h.addresses = append(h.addresses, net.JoinHostPort(parsed.Hostname(), cmp.Or(parsed.Port(), "9083")))
	}
	return h, nil
}

func (h *hive) user() string {
	user, _, _ := strings.Cut(h.settings["ugi"], ":")
	return cmp.Or(user, os.Getenv("HADOOP_USER_NAME"), os.Getenv("USER"), "xlate")
}

func (h *hive) dial(ctx context.Context) (connection net.Conn, err error) {
	for _, address := range h.addresses {
		if connection, err = (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address); err == nil {
			return connection, nil
		}
	}
	return nil, unreachable(err)
}

// with runs an operation on a connection of its own.
func (h *hive) with(ctx context.Context, name Name, operation func(client *hiveClient) error) error {
	h.slots <- struct{}{}
	defer func() { <-h.slots }()
	connection, err := h.dial(ctx)
	if err != nil {
		return h.settings.failed(name, err)
	}
	defer func() { _ = connection.Close() }()
	// An interrupted operation gets a moment to release its lock.
	defer context.AfterFunc(ctx, func() { time.AfterFunc(2*time.Second, func() { _ = connection.Close() }) })()
	config := &thrift.TConfiguration{SocketTimeout: requestTimeout}
	protocol := thrift.NewTBinaryProtocolConf(thrift.NewTBufferedTransport(thrift.NewTSocketFromConnConf(connection, config), 8192), config)
	client := hms.NewThriftHiveMetastoreClient(thrift.NewTStandardClient(protocol, protocol))
	if user, group, ok := strings.Cut(h.settings["ugi"], ":"); ok {
		_, err = client.SetUgi(ctx, user, []string{group})
	}
	if err == nil {
		err = operation(client)
	}
	return h.settings.failed(name, hiveError(err))
}

func hiveError(err error) error {
	var broken thrift.TTransportException
	switch {
	case errors.As(err, new(*hms.NoSuchObjectException)):
		return ErrNoTable
	case errors.As(err, new(*hms.AlreadyExistsException)):
		return errTaken
	case errors.As(err, &broken):
		return unreachable(err)
	default:
		return err
	}
}

func hiveTable(name Name, entry *hms.Table) Table {
	described := metastoreEntry{parameters: entry.Parameters}
	if d := entry.Sd; d != nil {
		if described.location, described.inputFormat = d.Location, d.InputFormat; d.SerdeInfo != nil {
			described.serdeParameters = d.SerdeInfo.Parameters
		}
	}
	return described.table(name)
}

// getTable uses the call that every metastore from 2.3 to 4 has.
func getTable(ctx context.Context, client *hiveClient, name Name) (*hms.Table, error) {
	request := hms.NewGetTableRequest()
	request.DbName, request.TblName = name.database(), name.Table
	result, err := client.GetTableReq(ctx, request)
	if err != nil {
		return nil, err
	}
	return result.Table, nil
}

func (h *hive) Load(ctx context.Context, name Name) (table *Table, err error) {
	err = h.with(ctx, name, func(client *hiveClient) error {
		entry, err := getTable(ctx, client, name)
		if err == nil {
			table = new(hiveTable(name, entry))
		}
		return err
	})
	return table, err
}

func checkDatabase(ctx context.Context, client *hiveClient, namespace Name) error {
	_, err := client.GetDatabase(ctx, namespace.database())
	return ofNamespace(hiveError(err))
}

func (h *hive) CheckNamespace(ctx context.Context, namespace Name) error {
	return h.with(ctx, namespace.Named(""), func(client *hiveClient) error { return checkDatabase(ctx, client, namespace) })
}

func (h *hive) List(ctx context.Context, namespace Name) (tables []Table, err error) {
	err = h.with(ctx, namespace, func(client *hiveClient) error {
		if err := checkDatabase(ctx, client, namespace); err != nil {
			return err
		}
		names, err := client.GetAllTables(ctx, namespace.database())
		if err != nil {
			return err
		}
		for chunk := range slices.Chunk(names, 100) {
			request := hms.NewGetTablesRequest()
			request.DbName, request.TblNames = namespace.database(), chunk
			result, err := client.GetTableObjectsByNameReq(ctx, request)
			if err != nil {
				return err
			}
			for _, entry := range result.Tables {
				tables = append(tables, hiveTable(namespace.Named(entry.TableName), entry))
			}
		}
		return nil
	})
	return tables, err
}

// Register lists no real column. Engines take the schema from the table, and a
// metastore refuses a later writer's columns if they differ from the old in type.
func (h *hive) Register(ctx context.Context, table Table) error {
	described, classes := entryOf(table), storageClasses[table.Format]
	entry := hms.NewTable()
	entry.DbName, entry.TableName, entry.Owner, entry.TableType = table.Name.database(), table.Name.Table, h.user(), externalTable
	entry.CreateTime, entry.Parameters = int32(time.Now().Unix()), described.parameters
	entry.Parameters["DO_NOT_UPDATE_STATS"] = "true" // or the metastore lists every file
	entry.Sd = &hms.StorageDescriptor{
		Cols: []*hms.FieldSchema{}, Location: described.location, NumBuckets: -1,
		InputFormat: classes[0], OutputFormat: classes[1],
		SerdeInfo: &hms.SerDeInfo{SerializationLib: classes[2], Parameters: described.serdeParameters},
	}
	if table.Format == history.Delta {
		entry.Sd.Cols = []*hms.FieldSchema{{Name: "col", Type: "array<string>"}} // Spark's own placeholder
	}
	return h.with(ctx, table.Name, func(client *hiveClient) error { return client.CreateTable(ctx, entry) })
}

// Swap holds the table's lock, as Iceberg's own clients do.
func (h *hive) Swap(ctx context.Context, base string, table Table) error {
	if table.Format != history.Iceberg {
		return nil // nothing in the entry changes
	}
	return h.with(ctx, table.Name, func(client *hiveClient) error {
		release, err := h.lock(ctx, client, table.Name)
		defer release()
		if err != nil {
			return err
		}
		entry, err := getTable(ctx, client, table.Name)
		if err != nil {
			return err
		}
		if entry.Parameters[metadataParameter] != base {
			return errMoved
		}
		entry.Parameters[metadataParameter], entry.Parameters[previousParameter] = table.Metadata, base
		// Newer metastores check the expected value too, which guards against writers that take no lock.
		environment := &hms.EnvironmentContext{Properties: map[string]string{
			"DO_NOT_UPDATE_STATS": "true", "expected_parameter_key": metadataParameter, "expected_parameter_value": base,
		}}
		err = client.AlterTableWithEnvironmentContext(ctx, entry.DbName, entry.TableName, entry, environment)
		if err != nil && strings.Contains(err.Error(), "The table has been modified") {
			return errMoved
		}
		return err
	})
}

func (h *hive) lock(ctx context.Context, client *hiveClient, name Name) (release func(), err error) {
	if strings.EqualFold(h.settings["engine.hive.lock-enabled"], "false") {
		return func() {}, nil
	}
	component, request := hms.NewLockComponent(), hms.NewLockRequest()
	component.Type, component.Level = hms.LockType_EXCLUSIVE, hms.LockLevel_TABLE
	component.Dbname, component.Tablename = strings.ToLower(name.database()), new(strings.ToLower(name.Table))
	request.Component, request.User, request.AgentInfo = []*hms.LockComponent{component}, h.user(), "xlate"
	request.Hostname, _ = os.Hostname() // only shown to administrators
	held, err := client.Lock(ctx, request)
	if err != nil {
		return func() {}, err
	}
	id := held.Lockid
	// A lock that cannot be released expires.
	release = func() { _ = client.Unlock(context.WithoutCancel(ctx), &hms.UnlockRequest{Lockid: id}) }
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.5, Multiplier: 1.5, MaxInterval: 25 * firstPause}
	_, err = backoff.Retry(ctx, func() (_ struct{}, err error) {
		if held.State == hms.LockState_WAITING {
			if held, err = client.CheckLock(ctx, &hms.CheckLockRequest{Lockid: id}); err != nil {
				return struct{}{}, backoff.Permanent(err)
			}
		}
		if held.State != hms.LockState_ACQUIRED {
			err = errors.New("another writer holds the table's lock; run the command again later")
		}
		return struct{}{}, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(lockTimeout))
	return release, err
}

// Unregister asks the metastore to keep the files.
func (h *hive) Unregister(ctx context.Context, name Name) error {
	err := h.with(ctx, name, func(client *hiveClient) error { return client.DropTable(ctx, name.database(), name.Table, false) })
	if errors.Is(err, ErrNoTable) {
		return nil
	}
	return err
}
