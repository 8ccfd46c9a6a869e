package catalog

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"io"
	"io/fs"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// metastore answers behind the code generated from Hive's own interface, which
// so checks every method's name and field id. It has one database, db.
type metastore struct {
	hms.ThriftHiveMetastore
	mu     sync.Mutex
	tables map[string]*hms.Table
	calls  []string
	// databases are those that were created beside db.
	databases map[string]*hms.Database
	// refusal, if set, is the answer to a change.
	refusal error
	// held are the locks that show_locks lists, and afterLock, if set, runs before one is granted.
	held      []*hms.ShowLocksResponseElement
	afterLock func(connection net.Conn)
	// connection is the one being served.
	connection net.Conn
}

func serveMetastore(t *testing.T, own ...settings) (*metastore, Catalog) {
	m := &metastore{tables: map[string]*hms.Table{}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	processor := hms.NewThriftHiveMetastoreProcessor(m)
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransportRW(connection), nil)
			m.mu.Lock()
			m.connection = connection
			for more := true; more; {
				more, _ = processor.Process(context.Background(), protocol, protocol)
			}
			m.mu.Unlock()
			_ = connection.Close()
		}
	}()
	own = append(own, settings{"uri": "thrift://" + listener.Addr().String(), "ugi": "ann:staff"})
	opened, err := Open(With(t.Context(), "c", merged(own...)), "c")
	check(t, err)
	return m, opened
}

// between runs a function while no client is connected.
func (m *metastore) between(run func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	run()
}

func (m *metastore) SetUgi(_ context.Context, user string, groups []string) ([]string, error) {
	if user != "ann" || !slices.Equal(groups, []string{"staff"}) {
		return nil, &hms.MetaException{Message: "another user"}
	}
	return groups, nil
}

func (m *metastore) GetDatabase(_ context.Context, name string) (*hms.Database, error) {
	if name != "db" && m.databases[name] == nil {
		return nil, new(hms.NoSuchObjectException)
	}
	return hms.NewDatabase(), nil
}

func (m *metastore) GetAllTables(context.Context, string) ([]string, error) {
	return slices.Sorted(maps.Keys(m.tables)), nil
}

func (m *metastore) GetTableObjectsByNameReq(_ context.Context, request *hms.GetTablesRequest) (*hms.GetTablesResult_, error) {
	if !request.IsSetCapabilities() || !slices.Contains(request.Capabilities.Values, hms.ClientCapability_INSERT_ONLY_TABLES) {
		return nil, &hms.MetaException{Message: "the client cannot be shown insert-only tables"}
	}
	result := new(hms.GetTablesResult_)
	for _, name := range request.TblNames {
		result.Tables = append(result.Tables, m.tables[name])
	}
	return result, nil
}

func (m *metastore) GetTableReq(_ context.Context, request *hms.GetTableRequest) (*hms.GetTableResult_, error) {
	if request.DbName != "db" || m.tables[request.TblName] == nil {
		return nil, new(hms.NoSuchObjectException)
	}
	return &hms.GetTableResult_{Table: m.tables[request.TblName]}, nil
}

func (m *metastore) CreateTable(_ context.Context, table *hms.Table) error {
	if m.tables[table.TableName] != nil {
		return new(hms.AlreadyExistsException)
	}
	m.tables[table.TableName] = table
	return m.refusal
}

func (m *metastore) AlterTableWithEnvironmentContext(
	_ context.Context, db, name string, table *hms.Table, e *hms.EnvironmentContext,
) error {
	m.calls = append(m.calls, "alter "+db+"."+name+" from "+e.Properties["expected_parameter_value"])
	if m.refusal == nil {
		m.tables[name] = table
	}
	return m.refusal
}

func (m *metastore) DropTable(_ context.Context, _, name string, deleteData bool) error {
	switch {
	case deleteData:
		return &hms.MetaException{Message: "the files would be deleted"}
	case m.tables[name] == nil:
		return new(hms.NoSuchObjectException)
	}
	delete(m.tables, name)
	return nil
}

const lockID = 1 << 40

func (m *metastore) Lock(_ context.Context, request *hms.LockRequest) (*hms.LockResponse, error) {
	c := request.Component[0]
	m.calls = append(m.calls, strings.Join([]string{request.User, c.Type.String(), c.Level.String(), c.Dbname, c.GetTablename()}, " "))
	m.held = append(m.held, &hms.ShowLocksResponseElement{Lockid: lockID, AgentInfo: &request.AgentInfo})
	if m.afterLock != nil {
		m.afterLock(m.connection)
	}
	return &hms.LockResponse{Lockid: lockID, State: hms.LockState_WAITING}, nil
}

func (m *metastore) ShowLocks(context.Context, *hms.ShowLocksRequest) (*hms.ShowLocksResponse, error) {
	return &hms.ShowLocksResponse{Locks: m.held}, nil
}

func (m *metastore) GetVersion(context.Context) (string, error) { return "3.0", nil }

func (m *metastore) CheckLock(_ context.Context, request *hms.CheckLockRequest) (*hms.LockResponse, error) {
	if request.Lockid != lockID {
		return nil, new(hms.NoSuchLockException)
	}
	m.calls = append(m.calls, "acquire")
	return &hms.LockResponse{Lockid: lockID, State: hms.LockState_ACQUIRED}, nil
}

func (m *metastore) Unlock(_ context.Context, request *hms.UnlockRequest) error {
	if request.Lockid == lockID {
		m.calls = append(m.calls, "unlock")
	}
	m.held = slices.DeleteFunc(m.held, func(held *hms.ShowLocksResponseElement) bool { return held.Lockid == request.Lockid })
	return nil
}

func (m *metastore) GetPartitionNames(_ context.Context, _, name string, most int16) ([]string, error) {
	if m.tables[name] == nil || most != -1 {
		return nil, &hms.MetaException{Message: "another table, or not all of it"}
	}
	return []string{"parquet", "orc"}, nil
}

func (m *metastore) GetPartitionsByNames(_ context.Context, _, _ string, names []string) (partitions []*hms.Partition, _ error) {
	formats := map[string]string{"parquet": "MapredParquetInputFormat", "orc": "OrcInputFormat"}
	for _, name := range names {
		descriptor := &hms.StorageDescriptor{Location: "s3://b/" + name, InputFormat: formats[name], SerdeInfo: hms.NewSerDeInfo()}
		partitions = append(partitions, &hms.Partition{Values: []string{name}, Sd: descriptor})
	}
	return partitions, nil
}

func TestHiveDefinesAPlainTable(t *testing.T) {
	m, c := serveMetastore(t)
	m.between(func() {
		m.tables["t"] = &hms.Table{
			Parameters:    map[string]string{"EXTERNAL": "TRUE"},
			PartitionKeys: []*hms.FieldSchema{{Name: "k", Type: "string"}},
			Sd: &hms.StorageDescriptor{
				Cols:     []*hms.FieldSchema{{Name: "id", Type: "bigint", Comment: "the key"}},
				Location: "s3://b/t", InputFormat: "MapredParquetInputFormat", SerdeInfo: hms.NewSerDeInfo(),
			},
		}
	})
	table, err := c.Load(t.Context(), Name{Catalog: "c", Namespace: []string{"db"}, Table: "t"})
	check(t, err)
	want := &history.Definition{
		Columns:       []history.DefinedColumn{{Name: "id", Type: "bigint", Comment: "the key"}},
		PartitionKeys: []history.DefinedColumn{{Name: "k", Type: "string"}},
		Partitions: []history.DefinedPartition{
			{Values: []string{"parquet"}, Location: "s3://b/parquet", Format: history.Parquet},
			{Values: []string{"orc"}, Location: "s3://b/orc"},
		},
		Parameters: map[string]string{"EXTERNAL": "TRUE"},
	}
	if diff := cmp.Diff(want, table.Definition); diff != "" || table.Format != history.Parquet {
		t.Errorf("a %s table: %s", table.Format, diff)
	}
}

func TestHiveEntries(t *testing.T) {
	m, c := serveMetastore(t)
	db := Name{Catalog: "c", Namespace: []string{"db"}}
	tables := []Table{
		{Name: db.Named("a"), Format: history.Delta, Location: "s3://b/a"},
		{Name: db.Named("b"), Format: history.Iceberg, Location: "s3://b/b", Metadata: "s3://b/b/1.json"},
	}
	for _, table := range tables {
		check(t, c.Register(t.Context(), table))
		if err := c.Register(t.Context(), table); !errors.Is(err, fs.ErrExist) {
			t.Errorf("registering twice: %v", err)
		}
	}
	listed, err := c.List(t.Context(), db)
	check(t, err)
	if diff := cmp.Diff(tables, listed); diff != "" {
		t.Error(diff)
	}

	want := hms.NewTable()
	want.DbName = "db"
	want.TableName = "a"
	want.Owner = "ann"
	want.TableType = "EXTERNAL_TABLE"
	want.PartitionKeys = []*hms.FieldSchema{}
	want.Parameters = merged(entryOf(tables[0]).parameters, settings{"DO_NOT_UPDATE_STATS": "true"})
	want.Sd = &hms.StorageDescriptor{
		Cols:         []*hms.FieldSchema{{Name: "col", Type: "array<string>"}},
		Location:     "s3://b/a",
		InputFormat:  "org.apache.hadoop.mapred.SequenceFileInputFormat",
		OutputFormat: "org.apache.hadoop.hive.ql.io.HiveSequenceFileOutputFormat",
		NumBuckets:   -1,
		SerdeInfo:    &hms.SerDeInfo{SerializationLib: lazySerde, Parameters: settings{"path": "s3://b/a", "serialization.format": "1"}},
		BucketCols:   []string{},
		SortCols:     []*hms.Order{},
		Parameters:   settings{},
	}
	m.between(func() {
		if diff := cmp.Diff(*want, *m.tables["a"], cmpopts.IgnoreFields(hms.Table{}, "CreateTime")); diff != "" {
			t.Error(diff)
		}
	})

	for range 2 {
		check(t, c.Unregister(t.Context(), db.Named("a")))
	}
	if _, err := c.Load(t.Context(), db.Named("a")); !errors.Is(err, ErrNoTable) {
		t.Errorf("a dropped table: %v", err)
	}
	if err := c.CheckNamespace(t.Context(), orders); !errors.Is(err, ErrNoNamespace) {
		t.Errorf("another database: %v", err)
	}
}

func TestHiveSwapLocksAndKeepsTheRestOfTheEntry(t *testing.T) {
	m, c := serveMetastore(t)
	entry := hms.NewTable()
	entry.DbName = "db"
	entry.TableName = "t"
	entry.Parameters = settings{typeParameter: "ICEBERG", metadataParameter: "old", "comment": "kept"}
	entry.Sd = &hms.StorageDescriptor{Location: "s3://b/t", SerdeInfo: hms.NewSerDeInfo()}
	entry.WriteId = 7
	entry.AccessType = new(int8(8))
	entry.Privileges = &hms.PrincipalPrivilegeSet{UserPrivileges: map[string][]*hms.PrivilegeGrantInfo{"ann": {{Privilege: "ALL"}}}}
	m.between(func() { m.tables["t"] = entry })
	table := Table{Name: Name{"c", []string{"db"}, "t"}, Format: history.Iceberg, Metadata: "new"}

	check(t, c.Swap(t.Context(), "old", table))
	if err := c.Swap(t.Context(), "old", table); !errors.Is(err, fs.ErrExist) {
		t.Errorf("from a stale base: %v", err)
	}
	m.between(func() {
		const lock = "ann EXCLUSIVE TABLE db t"
		if diff := cmp.Diff([]string{lock, "acquire", "alter db.t from ", "unlock", lock, "acquire", "unlock"}, m.calls); diff != "" {
			t.Error(diff)
		}
		entry.Parameters[metadataParameter] = "new"
		entry.Parameters[previousParameter] = "old"
		if !entry.Equals(m.tables["t"]) {
			t.Errorf("the entry is %v, want %v", m.tables["t"], entry)
		}
	})

	for message, lostRace := range map[string]bool{"The table has been modified. The value is x": true, "no space": false} {
		m.between(func() { m.refusal = &hms.MetaException{Message: message} })
		err := c.Swap(t.Context(), "new", table)
		if err == nil || errors.Is(err, fs.ErrExist) != lostRace || !lostRace && !strings.Contains(err.Error(), message) {
			t.Errorf("%s: %v", message, err)
		}
	}
}

// swapOnce moves a table with some parameters from old to new.
func (m *metastore) swapOnce(t *testing.T, c Catalog, parameters settings) error {
	entry := &hms.Table{DbName: "db", TableName: "t", Parameters: merged(parameters, settings{metadataParameter: "old"})}
	entry.Sd = &hms.StorageDescriptor{SerdeInfo: hms.NewSerDeInfo()}
	m.between(func() { m.tables["t"] = entry })
	return c.Swap(t.Context(), "old", Table{Name: Name{"c", []string{"db"}, "t"}, Format: history.Iceberg, Metadata: "new"})
}

func TestHiveComparesWhereSomeWriterTakesNoLock(t *testing.T) {
	for _, c := range []struct {
		own, parameters settings
		calls           int
	}{
		{own: settings{"iceberg.engine.hive.lock-enabled": "false"}, calls: 1},
		{parameters: settings{lockEnabled: "false"}, calls: 4},
	} {
		m, opened := serveMetastore(t, c.own)
		check(t, m.swapOnce(t, opened, c.parameters))
		m.between(func() {
			if len(m.calls) != c.calls || !slices.Contains(m.calls, "alter db.t from old") {
				t.Errorf("%+v: %q", c, m.calls)
			}
		})
	}
}

func TestHiveLocksATableThatTurnsLocksOn(t *testing.T) {
	m, opened := serveMetastore(t, settings{lockEnabled: "false"})
	check(t, m.swapOnce(t, opened, settings{lockEnabled: "true"}))
	m.between(func() {
		if diff := cmp.Diff([]string{"ann EXCLUSIVE TABLE db t", "acquire", "alter db.t from ", "unlock"}, m.calls); diff != "" {
			t.Error(diff)
		}
	})
}

func TestHiveLeavesNoLockBehindALostConnection(t *testing.T) {
	for _, losses := range []int{1, maxAttempts} {
		m, c := serveMetastore(t)
		left := losses
		m.between(func() {
			m.held = []*hms.ShowLocksResponseElement{{Lockid: 7, AgentInfo: new("another writer")}}
			m.afterLock = func(connection net.Conn) {
				left--
				if left >= 0 {
					_ = connection.Close()
				}
			}
		})
		err := m.swapOnce(t, c, nil)
		m.between(func() {
			if errors.Is(err, storage.ErrUnavailable) != (losses == maxAttempts) || len(m.held) != 1 || m.held[0].Lockid != 7 {
				t.Errorf("after %d losses: %v, with the locks %v", losses, err, m.held)
			}
		})
	}
}

func TestHiveCreateThatLosesInTheDatabaseIsARace(t *testing.T) {
	m, c := serveMetastore(t)
	m.between(func() { m.refusal = &hms.MetaException{Message: "duplicate key value in UNIQUETABLE"} })
	table := Table{Name: Name{"c", []string{"db"}, "t"}, Format: history.Iceberg}
	if err := c.Register(t.Context(), table); !errors.Is(err, fs.ErrExist) {
		t.Error(err)
	}
}

func TestHiveBefore4TakesOnlyPlainNames(t *testing.T) {
	_, c := serveMetastore(t)
	for table, refused := range map[string]bool{"Web_Events": false, "Web-Events": true} {
		obstacle, err := c.Obstacle(t.Context(), NewTable{Name: orders.Named(table)})
		if err != nil || strings.Contains(obstacle, "web_events") != refused {
			t.Errorf("%s: %q, %v", table, obstacle, err)
		}
	}
}

func TestHiveOverHTTPS(t *testing.T) {
	processor := hms.NewThriftHiveMetastoreProcessor(new(metastore))
	protocols := thrift.NewTBinaryProtocolFactoryConf(nil)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/metastore" || r.Header.Get("Authorization") != "Bearer signed" {
			http.Error(w, "not "+r.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		thrift.NewThriftHandlerFunc(processor, protocols, protocols)(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	check(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	ask := func(token, bundle string) error {
		t.Setenv("HMS_JWT", token)
		c, err := Open(With(t.Context(), "c", settings{
			"uri": "thrift://" + server.Listener.Addr().String(), "ssl.cabundle": bundle, "hive.metastore.use.SSL": "true",
			"metastore.client.thrift.transport.mode": "http", "metastore.client.auth.mode": "JWT",
		}), "c")
		check(t, err)
		return c.CheckNamespace(t.Context(), Name{Catalog: "c", Namespace: []string{"db"}})
	}
	check(t, ask("signed", bundle))
	if err := ask("hush", bundle); !errors.Is(err, storage.ErrCredentials) || strings.Contains(err.Error(), "hush") {
		t.Errorf("a wrong token: %v", err)
	}
	if err := ask("signed", ""); err == nil || !strings.Contains(err.Error(), "ssl.cabundle") {
		t.Errorf("an unknown authority: %v", err)
	}
}

func TestHiveThatHangsUpIsUnavailable(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { _ = listener.Close() }()
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			_ = connection.Close()
		}
	}()
	c, err := Open(With(t.Context(), "c", settings{"uri": "thrift://" + listener.Addr().String()}), "c")
	check(t, err)
	if _, err := c.Load(t.Context(), orders); !errors.Is(err, storage.ErrUnavailable) {
		t.Error(err)
	}
}

// FuzzThrift holds that whatever is read can be written, and reads back the same.
func FuzzThrift(f *testing.F) {
	encode := func(t testing.TB, r record) []byte {
		data, err := thrift.NewTSerializer().Write(context.Background(), r)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	f.Add(encode(f, newHiveEntry(Table{Name: orders, Format: history.Delta}, "ann")))
	f.Add(encode(f, record{1: 1.5, 2: int8(1), 3: int16(2), 4: int64(3), 5: container{kind: thrift.SET, element: thrift.BOOL}}))
	f.Add(bytes.Repeat([]byte{thrift.STRUCT, 0, 1}, 100))
	f.Fuzz(func(t *testing.T, data []byte) {
		first := record{}
		second := record{}
		if thrift.NewTDeserializer().Read(t.Context(), first, data) != nil {
			return
		}
		hiveTable(orders, first)
		written := encode(t, first)
		check(t, thrift.NewTDeserializer().Read(t.Context(), second, written))
		if !bytes.Equal(written, encode(t, second)) {
			t.Errorf("%v reads back as %v", first, second)
		}
	})
}
