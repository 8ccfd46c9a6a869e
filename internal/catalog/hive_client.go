package catalog

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/apache/thrift/lib/go/thrift"

	"github.com/xlate-tables/xlate/internal/storage"
)

// hiveClient makes the calls that xlate needs of hive_metastore.thrift. The
// numbers here and in hive_entry.go are its field ids, which never change.
type hiveClient struct{ thrift thrift.TClient }

// returned is the field of a result that holds the returned value. Any other is an exception.
const returned = 0

var errMetastoreRefused = errors.New("the metastore refused")

// call returns a method's result. Known gives the errors for some of its exceptions.
func (c hiveClient) call(ctx context.Context, method string, arguments record, known map[int16]error) (record, error) {
	result := record{}
	if _, err := c.thrift.Call(ctx, method, arguments, result); err != nil {
		return nil, thriftError(err)
	}
	for id := range result {
		if known[id] != nil {
			return nil, known[id]
		}
		if id != returned {
			const message = 1
			return nil, fmt.Errorf("%w %s: %.1000q", errMetastoreRefused, method, field[string](field[record](result, id), message))
		}
	}
	return result, nil
}

// errSilent is not worth a retry, which would wait as long again.
var errSilent = &reworded{"the metastore stopped answering; run the command again later", storage.ErrUnavailable}

func thriftError(err error) error {
	thrown, _ := errors.AsType[thrift.TException](err)
	switch {
	case errors.Is(err, errUnavailable), errors.Is(err, errNotThrift):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return errSilent
	case errors.As(err, new(thrift.TTransportException)), errors.As(err, new(*net.OpError)):
		return hungUp(err)
	case thrown != nil && thrown.TExceptionType() == thrift.TExceptionTypeProtocol:
		return errNotThrift
	default:
		return err
	}
}

// fetch calls a method that returns a struct or a list, and checks that it did.
func (c hiveClient) fetch(ctx context.Context, method string, arguments record, known map[int16]error) (record, error) {
	result, err := c.call(ctx, method, arguments, known)
	if err == nil && result[returned] == nil {
		return nil, errNotThrift
	}
	return result, err
}

func (c hiveClient) setUser(ctx context.Context, user, group string) error {
	_, err := c.call(ctx, "set_ugi", record{1: user, 2: listOf(group)}, nil)
	return err
}

// version is "3.0" in every release before 4.
func (c hiveClient) version(ctx context.Context) (string, error) {
	result, err := c.fetch(ctx, "getVersion", record{}, nil)
	return field[string](result, returned), err
}

// capabilities makes the metastore describe insert-only tables. Otherwise one of them fails a whole listing.
func capabilities() record {
	const insertOnlyTables int32 = 2
	return record{1: listOf(insertOnlyTables)}
}

func (c hiveClient) checkDatabase(ctx context.Context, namespace Name) error {
	_, err := c.fetch(ctx, "get_database", record{1: namespace.database()}, map[int16]error{1: noNamespace()})
	return err
}

func (c hiveClient) tableNames(ctx context.Context, namespace Name) ([]string, error) {
	result, err := c.fetch(ctx, "get_all_tables", record{1: namespace.database()}, nil)
	return itemsOf[string](result, returned), err
}

func (c hiveClient) tables(ctx context.Context, namespace Name, names []string) ([]record, error) {
	request := record{1: namespace.database(), 2: listOf(names...), 3: capabilities()}
	result, err := c.fetch(ctx, "get_table_objects_by_name_req", record{1: request}, nil)
	return itemsOf[record](field[record](result, returned), 1), err
}

// table uses the call that every metastore from 2.3 to 4 has.
func (c hiveClient) table(ctx context.Context, name Name) (record, error) {
	request := record{1: name.database(), 2: name.Table, 3: capabilities()}
	result, err := c.fetch(ctx, "get_table_req", record{1: request}, map[int16]error{2: ErrNoTable})
	entry := field[record](field[record](result, returned), 1)
	if err == nil && entry == nil {
		return nil, errNotThrift
	}
	return entry, err
}

func (c hiveClient) partitionNames(ctx context.Context, name Name) ([]string, error) {
	const all int16 = -1
	result, err := c.fetch(ctx, "get_partition_names", record{1: name.database(), 2: name.Table, 3: all}, nil)
	return itemsOf[string](result, returned), err
}

func (c hiveClient) partitions(ctx context.Context, name Name, names []string) ([]record, error) {
	result, err := c.fetch(ctx, "get_partitions_by_names", record{1: name.database(), 2: name.Table, 3: listOf(names...)}, nil)
	return itemsOf[record](result, returned), err
}

func (c hiveClient) createTable(ctx context.Context, entry record) error {
	_, err := c.call(ctx, "create_table", record{1: entry}, map[int16]error{1: errTaken, 4: ErrNoTable})
	return err
}

func (c hiveClient) alterTable(ctx context.Context, entry record, properties map[string]string) error {
	arguments := record{
		1: field[string](entry, tableDatabase),
		2: field[string](entry, tableName),
		3: entry,
		4: record{1: mapOf(properties)},
	}
	_, err := c.call(ctx, "alter_table_with_environment_context", arguments, nil)
	return err
}

// dropEntry removes a table and keeps its files.
func (c hiveClient) dropEntry(ctx context.Context, name Name) error {
	const deleteData = false
	_, err := c.call(ctx, "drop_table", record{1: name.database(), 2: name.Table, 3: deleteData}, map[int16]error{1: ErrNoTable})
	return err
}

// hiveLock is the metastore's answer about a lock.
type hiveLock struct {
	id    int64
	state int32
}

const (
	lockAcquired = 1
	lockWaiting  = 2
)

func lockIn(result record) hiveLock {
	response := field[record](result, returned)
	return hiveLock{id: field[int64](response, 1), state: field[int32](response, 2)}
}

func (c hiveClient) lock(ctx context.Context, lock *tableLock, user, host string) (hiveLock, error) {
	const exclusive, tableLevel int32 = 3, 2
	component := record{1: exclusive, 2: tableLevel, 3: lock.database, 4: lock.table}
	result, err := c.fetch(ctx, "lock", record{1: record{1: listOf(component), 3: user, 4: host, 5: lock.agent}}, nil)
	return lockIn(result), err
}

func (c hiveClient) checkLock(ctx context.Context, id int64) (hiveLock, error) {
	result, err := c.fetch(ctx, "check_lock", record{1: record{1: id}}, nil)
	return lockIn(result), err
}

// locksOf returns the ids of the locks that the metastore holds for an agent.
func (c hiveClient) locksOf(ctx context.Context, lock *tableLock) (ids []int64, _ error) {
	const id, agent = 1, 13
	result, err := c.fetch(ctx, "show_locks", record{1: record{1: lock.database, 2: lock.table}}, nil)
	for _, held := range itemsOf[record](field[record](result, returned), 1) {
		if field[string](held, agent) == lock.agent {
			ids = append(ids, field[int64](held, id))
		}
	}
	return ids, err
}

func (c hiveClient) unlock(ctx context.Context, id int64) error {
	_, err := c.call(ctx, "unlock", record{1: record{1: id}}, nil)
	return err
}
