package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"reflect"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage/cloud"
)

// glue speaks the few calls that xlate needs of AWS Glue's JSON protocol. The
// SDK's client for the whole service would slow every start and cold build.
type glue struct {
	pointsAtFiles
	*service
	settings settings
	endpoint string
	aws      aws.Config
}

type document = map[string]any

func openGlue(ctx context.Context, client *http.Client, s settings) (Catalog, error) {
	config, err := cloud.AWSConfig(ctx, client, "glue", s)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	if config.Region == "" {
		return nil, fmt.Errorf("%w: Glue needs glue.region or AWS_REGION", ErrConfig)
	}
	service, err := newService(client, s)
	if err != nil {
		return nil, err
	}
	service.authorise = sigV4(config, "glue", config.Region)
	service.interpret = glueError
	standard := "https://glue." + config.Region + ".amazonaws.com"
	if strings.HasPrefix(config.Region, "cn-") {
		standard += ".cn"
	}
	endpoint := cmp.Or(s["glue.endpoint"], os.Getenv("AWS_ENDPOINT_URL_GLUE"), aws.ToString(config.BaseEndpoint), standard)
	return &glue{service: service, settings: s, endpoint: strings.TrimRight(endpoint, "/") + "/", aws: config}, nil
}

func glueError(status int, body []byte) error {
	var answer struct {
		Type    string `json:"__type"`
		Message string
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page leaves the status to speak
	switch code := answer.Type[strings.LastIndexByte(answer.Type, '#')+1:]; code {
	case "EntityNotFoundException":
		return ErrNoTable
	case "AlreadyExistsException":
		return errTaken
	case "ConcurrentModificationException", "VersionMismatchException":
		return errMoved
	default:
		return refusal(status, code, answer.Message)
	}
}

func (g *glue) invoke(ctx context.Context, operation string, request document, response any) error {
	if id := g.settings["glue.id"]; id != "" {
		request["CatalogId"] = id
	}
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	header := http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {"AWSGlue." + operation}}
	answer, err := g.call(ctx, http.MethodPost, g.endpoint, header, body)
	if err == nil && response != nil && json.Unmarshal(answer, response) != nil {
		return errors.New("the answer is not that of AWS Glue; check glue.endpoint")
	}
	return err
}

// ofNamespace rewords Glue's one "not found" for calls that name no existing table.
func ofNamespace(err error) error {
	if errors.Is(err, ErrNoTable) {
		return noNamespace()
	}
	return err
}

type glueTable struct {
	Name              string
	Parameters        map[string]string
	PartitionKeys     []history.DefinedColumn
	StorageDescriptor struct {
		Columns               []history.DefinedColumn
		Location, InputFormat string
		SerdeInfo             struct{ Parameters map[string]string }
	}
}

func (t glueTable) entry() metastoreEntry {
	d := t.StorageDescriptor
	return metastoreEntry{t.Parameters, d.SerdeInfo.Parameters, d.Location, d.InputFormat}
}

func (g *glue) get(ctx context.Context, name Name, table any) error {
	return g.invoke(ctx, "GetTable", document{"DatabaseName": name.database(), "Name": name.Table}, &struct{ Table any }{table})
}

func (g *glue) Load(ctx context.Context, name Name) (*Table, error) {
	var entry glueTable
	if err := g.get(ctx, name, &entry); err != nil {
		return nil, g.settings.failed(name, err)
	}
	table := entry.entry().table(name)
	var err error
	if table.Format == history.Parquet {
		table.Definition, err = g.define(ctx, name, entry)
	}
	return &table, g.settings.failed(name, err)
}

func (g *glue) List(ctx context.Context, namespace Name) ([]Table, error) {
	var tables []Table
	err := eachPage(func(token string) (string, error) {
		var page struct {
			TableList []glueTable
			NextToken string
		}
		err := g.invoke(ctx, "GetTables", continuing(document{"DatabaseName": namespace.database()}, token), &page)
		for _, entry := range page.TableList {
			tables = append(tables, entry.entry().table(namespace.Named(entry.Name)))
		}
		return page.NextToken, err
	})
	if err != nil {
		return nil, g.settings.failed(namespace, ofNamespace(err))
	}
	return tables, nil
}

// continuing adds a page's token to a request. The first page has none.
func continuing(request document, token string) document {
	if token != "" {
		request["NextToken"] = token
	}
	return request
}

func (g *glue) CheckNamespace(ctx context.Context, namespace Name) error {
	return g.settings.failed(namespace.Named(""), ofNamespace(g.invoke(ctx, "GetDatabase", document{"Name": namespace.database()}, nil)))
}

// glueColumns lists what Athena and Lake Formation show of a table.
func glueColumns(schema *history.Schema) []any {
	columns := []any{}
	for _, field := range schema.Fields {
		// Engines take the schema from the table, so a column that Glue would refuse need not be shown.
		const longestType = 128 << 10
		spelled := hiveType(field.Type)
		if len(field.Name) <= maxNameLength && len(spelled) <= longestType && !strings.ContainsAny(field.Name+spelled, "\r\n") {
			columns = append(columns, document{"Name": field.Name, "Type": spelled})
		}
	}
	return columns
}

func (g *glue) Register(ctx context.Context, table Table) error {
	entry := entryOf(table)
	classes := storageClasses[table.Format]
	input := document{
		"Name": table.Name.Table, "TableType": externalTable, "Parameters": entry.parameters,
		"StorageDescriptor": document{
			"Location": entry.location, "Columns": glueColumns(table.Schema), "InputFormat": classes[0], "OutputFormat": classes[1],
			"SerdeInfo": document{"SerializationLibrary": classes[2], "Parameters": entry.serdeParameters},
		},
	}
	err := g.invoke(ctx, "CreateTable", document{"DatabaseName": table.Name.database(), "TableInput": input}, nil)
	return g.settings.failed(table.Name, ofNamespace(err))
}

// Swap keeps what others have added to the entry. Its version makes the update conditional.
func (g *glue) Swap(ctx context.Context, base string, table Table) error {
	var current document
	if err := g.get(ctx, table.Name, &current); err != nil {
		return g.settings.failed(table.Name, err)
	}
	input := document{}
	parameters := copyOf(current["Parameters"])
	descriptor := copyOf(current["StorageDescriptor"])
	if pointer, _ := parameters[metadataParameter].(string); pointer != base {
		return g.settings.failed(table.Name, errMoved)
	}
	columns := glueColumns(table.Schema)
	if changed := keepNotes(columns, descriptor["Columns"]); !changed && table.Metadata == base {
		return nil
	}
	for _, key := range []string{"Name", "Description", "Owner", "Retention", "PartitionKeys", "TableType"} {
		if value := current[key]; value != nil {
			input[key] = value
		}
	}
	if table.Metadata != base {
		parameters[metadataParameter] = table.Metadata
		parameters[previousParameter] = base
	}
	descriptor["Columns"] = columns
	input["Parameters"] = parameters
	input["StorageDescriptor"] = descriptor
	request := document{
		"DatabaseName": table.Name.database(),
		"TableInput":   input,
		"SkipArchive":  !isFalse(g.settings["glue.skip-archive"]),
	}
	if version := current["VersionId"]; version != nil {
		request["VersionId"] = version
	}
	return g.settings.failed(table.Name, g.invoke(ctx, "UpdateTable", request, nil))
}

func copyOf(value any) document {
	copied := document{}
	original, _ := value.(document)
	maps.Copy(copied, original)
	return copied
}

// keepNotes carries people's comments over to new columns, and reports whether
// those differ from the old.
func keepNotes(columns []any, old any) (changed bool) {
	known, _ := old.([]any)
	for i, column := range columns {
		wanted := column.(document)
		for _, earlier := range known {
			if kept := copyOf(earlier); strings.EqualFold(fmt.Sprint(kept["Name"]), fmt.Sprint(wanted["Name"])) {
				kept["Type"] = wanted["Type"]
				columns[i] = kept
			}
		}
	}
	return !reflect.DeepEqual(columns, known)
}

func (g *glue) Unregister(ctx context.Context, name Name) error {
	err := g.invoke(ctx, "DeleteTable", document{"DatabaseName": name.database(), "Name": name.Table}, nil)
	if errors.Is(err, ErrNoTable) {
		return nil
	}
	return g.settings.failed(name, err)
}
