package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"

	"github.com/xlate-tables/xlate/internal/storage"
)

var (
	errNotUnity    = errors.New("the answer is not that of Unity Catalog; check the uri")
	errOtherFormat = errors.New("the Delta API does not serve the table")
)

// notServed says that the server has no such call.
type notServed struct{ error }

// badRequest is a 400 that nothing else explains.
type badRequest struct{ error }

// unityError reads the errors of both APIs, as the open-source server and Databricks name them.
func (c *unity) unityError(status int, body []byte) error {
	var answer struct {
		Error   struct{ Message, Type string }
		Code    string `json:"error_code"`
		Message string
	}
	_ = json.Unmarshal(body, &answer) // a proxy's page leaves the status to speak
	code := cmp.Or(answer.Error.Type, answer.Code)
	message := cmp.Or(answer.Error.Message, answer.Message)
	switch code {
	case "NoSuchTableException", "TABLE_NOT_FOUND", "TABLE_DOES_NOT_EXIST":
		return ErrNoTable
	case "NoSuchSchemaException", "SCHEMA_NOT_FOUND", "SCHEMA_DOES_NOT_EXIST":
		return noNamespace()
	case "NoSuchCatalogException", "CATALOG_NOT_FOUND", "CATALOG_DOES_NOT_EXIST":
		return fmt.Errorf("%w: the server has no catalog %q; name one as warehouse", ErrConfig, c.catalog)
	case "UnsupportedTableFormatException":
		return errOtherFormat
	}
	refused := refusal(status, code, message)
	switch {
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed, status == http.StatusNotImplemented:
		return notServed{fmt.Errorf("%w; check the name, and that the uri is that of a Unity Catalog server", refused)}
	case errors.Is(refused, storage.ErrDenied):
		return fmt.Errorf("%w (HTTP %d: %.300q); ask for USE CATALOG, USE SCHEMA and SELECT, and on Databricks EXTERNAL USE SCHEMA",
			storage.ErrDenied, status, message)
	case status == http.StatusBadRequest && !refusesLogin(refused):
		return badRequest{refused}
	default:
		return refused
	}
}
