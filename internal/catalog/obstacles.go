package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// NewTable is what a plan knows of a table that it would register.
type NewTable struct {
	Name     Name
	Format   history.Format
	Location string
	// MetadataApart means that write.metadata.path puts the metadata elsewhere than Location/metadata.
	MetadataApart bool
	// HasNeighbours reports whether the source has other catalogs' tables. Only those can overlap this one.
	HasNeighbours func(ctx context.Context) (bool, error)
}

// maxNameLength is the width of the columns, or Glue's limit, for a name.
const maxNameLength = 255

func nameTooLong(name Name) string {
	if utf8.RuneCountInString(name.Table) <= maxNameLength {
		return ""
	}
	return fmt.Sprintf("The catalog takes names of up to %d characters. Give --target a shorter one than %s.", maxNameLength, name)
}

var notInWord = regexp.MustCompile(`\W`)

// plainName suggests a name that every catalog takes.
func plainName(name Name) Name {
	return name.Named(strings.ToLower(notInWord.ReplaceAllString(name.Table, "_")))
}

// Obstacle implements Catalog.
func (c *sqlCatalog) Obstacle(_ context.Context, table NewTable) (string, error) {
	if _, file := c.settings.database(); file != "" {
		return "", nil // SQLite ignores a column's width
	}
	return nameTooLong(table.Name), nil
}

// Obstacle implements Catalog. Glue itself takes nearly any name, and stores it in lower case.
func (g *glue) Obstacle(_ context.Context, table NewTable) (string, error) {
	name := table.Name
	if table.Format == history.Iceberg && !g.settings.isTrue("glue.skip-name-validation") &&
		notInWord.MatchString(name.database()+name.Table) {
		return fmt.Sprintf("Spark and Flink refuse to open %s, since Iceberg's Glue client takes only letters, digits and underscores "+
			"in the names of databases and tables. Give --target such a name, or set glue.skip-name-validation for them and for xlate.",
			name), nil
	}
	return nameTooLong(name), nil
}

var (
	hive2Name = regexp.MustCompile(`^[\w/]+$`)
	hive4Name = regexp.MustCompile(`^[ -\[\]-~]+$`) // printable ASCII without the backslash
)

// Obstacle implements Catalog.
func (h *hive) Obstacle(ctx context.Context, table NewTable) (string, error) {
	name := table.Name
	if hive2Name.MatchString(name.Table) {
		return nameTooLong(name), nil
	}
	var version string
	err := h.with(ctx, name, func(client hiveClient) (err error) {
		version, err = client.version(ctx)
		return err
	})
	if err != nil {
		return "", err
	}
	first, _, _ := strings.Cut(version, ".")
	major, err := strconv.Atoi(first)
	if (err != nil || major >= 4) && hive4Name.MatchString(name.Table) {
		return nameTooLong(name), nil
	}
	return fmt.Sprintf("The metastore refuses some characters of %s. Give --target a name such as %s.", name, plainName(name)), nil
}

// The properties by which a Polaris catalog gives up its rules. Each also has a name without the first two words.
const (
	polarisUnstructured = "polaris.config.allow.unstructured.table.location"
	polarisOverlap      = "polaris.config.allow.overlapping.table.location"
)

func (c *rest) polarisAllows(property string) bool {
	return c.settings.isTrue(property) || c.settings.isTrue(strings.TrimPrefix(property, "polaris.config."))
}

// Obstacle implements Catalog. Servers do not say what they are, so each is known by a property that it adds.
func (c *rest) Obstacle(ctx context.Context, table NewTable) (string, error) {
	if len(c.endpoints) > 0 && !slices.Contains(c.endpoints, registerEndpoint) || c.own["rest.signing-name"] == "s3tables" {
		return fmt.Sprintf("The catalog of %s cannot register existing metadata, which keeping past times takes. "+
			"Use a path or another catalog as the target; for Glue, one of the type glue.", table.Name), nil
	}
	properties, err := c.foreseenProperties(ctx, table.Name.Named(""))
	if err != nil {
		return "", err
	}
	var obstacle string
	switch polarisBase := c.defaults["default-base-location"]; {
	case polarisBase != "":
		obstacle = c.polarisObstacle(table, cmp.Or(properties["location"], polarisBase))
		if c.polarisAllows(polarisOverlap) {
			return obstacle, nil
		}
	case properties["namespace_id"] != "":
		obstacle = lakekeeperObstacle(table, properties["location"])
	default:
		return "", nil
	}
	if obstacle != "" {
		return obstacle, nil
	}
	return c.overlap(ctx, table)
}

func (c *rest) polarisObstacle(table NewTable, namespaceLocation string) string {
	if c.polarisAllows(polarisUnstructured) || within(namespaceLocation, table.Location) {
		return ""
	}
	return fmt.Sprintf("Polaris keeps the tables of %s below %s, and this one lies at %s. Set %s to true on the catalog, "+
		"and add the source's root to its allowedLocations. If the server allows that for all catalogs, set the property for xlate.",
		table.Name.Named(""), storage.Redact(namespaceLocation), table.Location, polarisUnstructured)
}

func lakekeeperObstacle(table NewTable, namespaceLocation string) string {
	switch {
	case table.MetadataApart:
		return "Lakekeeper refuses the property write.metadata.path, which keeps the metadata out of the source's way. " +
			"Plan without --catalog-location source, and give readers credentials of their own for the data files."
	case strings.Contains(table.Name.Table, "+"):
		return fmt.Sprintf("Lakekeeper refuses a name with a plus sign. Give --target one such as %s.", plainName(table.Name))
	case namespaceLocation != "" && bucketOf(namespaceLocation) != bucketOf(table.Location):
		return fmt.Sprintf("Lakekeeper keeps a warehouse's tables in its own storage, which holds %s, and this one lies at %s. "+
			"Use a warehouse whose storage profile covers the source.", storage.Redact(namespaceLocation), table.Location)
	default:
		return ""
	}
}

func bucketOf(location string) string {
	scheme, rest := storage.SplitScheme(storage.Canonical(location))
	bucket, _, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "/")
	return scheme + "://" + bucket
}

// within reports whether a location is a folder, or lies below it.
func within(folder, location string) bool {
	_, inside := storage.Relative(storage.Canonical(folder), storage.Join(storage.Canonical(location), "file"))
	return inside
}

// overlap looks in the namespace for a table whose location holds the new one's, or lies in it.
func (c *rest) overlap(ctx context.Context, table NewTable) (string, error) {
	if crowded, err := table.HasNeighbours(ctx); !crowded {
		return "", err
	}
	others, err := c.List(ctx, table.Name.Named(""))
	if errors.Is(err, storage.ErrDenied) || errors.Is(err, ErrNoNamespace) {
		return "", nil // the server still checks
	}
	for _, other := range others {
		loaded, err := c.load(ctx, other.Name)
		if errors.Is(err, ErrNoTable) || errors.Is(err, storage.ErrDenied) {
			continue
		} else if err != nil {
			return "", err
		}
		theirs := loaded.Metadata.Location
		if other.Name.Table != table.Name.Table && (within(theirs, table.Location) || within(table.Location, theirs)) {
			return fmt.Sprintf("The catalog refuses tables whose locations overlap, as %s and that of %s would. "+
				"Revert that table, or use another catalog.", table.Location, other.Name), nil
		}
	}
	return "", err
}

// metadataLimit is what the catalog's service publishes as the largest metadata file.
func (s settings) metadataLimit(kind string) history.MetadataLimit {
	switch {
	case kind == "glue", s["rest.signing-name"] == "glue":
		return history.MetadataLimit{Service: "Glue's REST endpoint", Bytes: 20e6}
	case strings.HasPrefix(s["uri"], "https://biglake.googleapis.com/"):
		return history.MetadataLimit{Service: "BigLake, unless Google has raised the limit,", Bytes: 1e6}
	default:
		return history.MetadataLimit{}
	}
}
