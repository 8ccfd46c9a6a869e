package hudi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	metaFolder     = ".hoodie"
	propertiesFile = "hoodie.properties"
	// maxPropertiesSize leaves room for the widest schema, which the file holds.
	maxPropertiesSize = limit.Properties
)

// config is a table's hoodie.properties.
type config struct {
	values  map[string]string
	version int
	// writerZone is the abbreviation in the file's date comment, if it has one.
	writerZone string
}

var errNoProperties = errors.New("is missing and has no .backup beside it")

// readConfig falls back on the backup, which Hudi keeps while it rewrites the file.
func readConfig(ctx context.Context, store storage.Store, root string) (*config, error) {
	location := storage.Join(root, metaFolder, propertiesFile)
	cfg, err := readConfigFile(ctx, store, location)
	// Only the earliest tables name no version. Beside a backup, the file is cut short.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errDamaged) || err == nil && cfg.get("table.version") == "" {
		if backup, backupErr := readConfigFile(ctx, store, location+".backup"); !errors.Is(backupErr, fs.ErrNotExist) {
			return backup, backupErr
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s %w; check the table's path, or restore the file", location, errNoProperties)
	}
	return cfg, err
}

func readConfigFile(ctx context.Context, store storage.Store, location string) (*config, error) {
	data, err := readLimited(ctx, store, location, maxPropertiesSize)
	if err != nil {
		return nil, err
	}
	cfg, err := parseConfig(data)
	if err != nil {
		return nil, unreadable(location, err)
	}
	return cfg, nil
}

var dateComment = regexp.MustCompile(`(?m)^#\w{3} \w{3} \d\d \d\d:\d\d:\d\d ([\w+:-]{1,12}) \d{4}\r?$`)

func parseConfig(data []byte) (*config, error) {
	// Hudi reads the file as ISO 8859-1. A byte order mark means that an editor saved it otherwise.
	data, _, err := transform.Bytes(unicode.BOMOverride(charmap.ISO8859_1.NewDecoder()), data)
	if err != nil {
		return nil, err
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes(data)
	if err != nil {
		return nil, err
	}
	cfg := &config{values: parsed.Map()}
	if match := dateComment.FindSubmatch(data); match != nil {
		cfg.writerZone = string(match[1])
	}
	if cfg.get("table.name") == "" {
		return nil, errors.New("it has no hoodie.table.name, so it is empty or cut short")
	}
	cfg.version, err = strconv.Atoi(cmp.Or(cfg.get("table.version"), "0"))
	if err != nil {
		return nil, fmt.Errorf("hoodie.table.version is %q, not a number", cfg.get("table.version"))
	}
	for _, key := range []string{"timeline.path", "timeline.history.path", "archivelog.folder"} {
		if _, ok := insidePath(cfg.get(key)); !ok {
			return nil, fmt.Errorf("hoodie.%s is %q, which leads outside the table", key, cfg.get(key))
		}
	}
	return cfg, nil
}

// get returns the value of a key that is given without its "hoodie." prefix.
func (c *config) get(key string) string { return strings.TrimSpace(c.values["hoodie."+key]) }

func (c *config) is(key, value string) bool { return strings.EqualFold(c.get(key), value) }

// timelineFolder is where the active timeline lies.
func (c *config) timelineFolder(root string) string {
	if c.version < 8 {
		return storage.Join(root, metaFolder)
	}
	return c.folder(storage.Join(root, metaFolder), "timeline.path", "timeline")
}

func (c *config) folder(parent, key, fallback string) string {
	name, _ := insidePath(c.get(key))
	return storage.Join(parent, cmp.Or(name, fallback))
}

// unsupported names what keeps the timeline from being read at all.
func (c *config) unsupported() []history.Issue {
	var issues []history.Issue
	block := func(subject, detail string) {
		issues = append(issues, history.Issue{Code: finding.FeatureUnsupported, Subject: subject, Detail: detail})
	}
	if c.version != 5 && c.version != 6 && c.version != 8 && c.version != 9 {
		block(
			fmt.Sprintf("table version %d", c.version),
			fmt.Sprintf("The table has Hudi table version %d; xlate reads 5, 6, 8 and 9.", c.version),
		)
	}
	if format := c.get("table.format"); format != "" && !c.is("table.format", "native") {
		block("hoodie.table.format", fmt.Sprintf("The table keeps its metadata in the format %q, not in Hudi's own.", format))
	}
	if kind := c.get("table.type"); kind != "" && !c.is("table.type", "COPY_ON_WRITE") && !c.is("table.type", "MERGE_ON_READ") {
		block("hoodie.table.type", fmt.Sprintf("The table has the unknown type %q.", kind))
	}
	return issues
}
