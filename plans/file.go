package plans

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/xlate-tables/xlate/internal/jsondoc"
	"github.com/xlate-tables/xlate/internal/limit"
	"github.com/xlate-tables/xlate/internal/outfile"
)

// Marshal returns the plan's file form, with a line for each version.
func (p *Plan) Marshal() ([]byte, error) { return jsondoc.Marshal(p) }

// Save writes the plan to a local file, atomically. It follows a symbolic link,
// and a file that exists keeps its permissions.
func (p *Plan) Save(path string) error {
	path, err := localPath(path)
	if err != nil {
		return err
	}
	data, err := p.Marshal()
	if err != nil {
		return err
	}
	return outfile.Replace(path, data)
}

func localPath(name string) (string, error) {
	path, isLocal := outfile.LocalPath(name)
	if !isLocal {
		return "", fmt.Errorf("%w: a single plan is a local file; only a batch's folder of plans may be in a bucket", ErrUsage)
	}
	return path, nil
}

// Load reads and validates a plan file.
func Load(path string) (*Plan, error) {
	path, err := localPath(path)
	if err != nil {
		return nil, err
	}
	data, err := limit.ReadFile(path, limit.Plan)
	if err != nil {
		return nil, fmt.Errorf("%w; give a plan that xlate saved", err)
	}
	plan, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return plan, nil
}

// Parse reads and validates a plan. Line ends, indentation, key order and a
// byte-order mark do not matter.
func Parse(data []byte) (*Plan, error) {
	const advice = "restore the file, or make the plan again with xlate plan"
	if len(data) > limit.Plan {
		return nil, fmt.Errorf("the plan is %w; %s", limit.PastBytes(limit.Plan), advice)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("the file is not text (%w); %s", err, advice)
	}
	var plan Plan
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&plan)
	var syntax *json.SyntaxError
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, fmt.Errorf("the plan is truncated after %d bytes; %s", len(data), advice)
	case errors.As(err, &syntax):
		line := 1 + bytes.Count(data[:syntax.Offset-1], []byte("\n"))
		return nil, fmt.Errorf("line %d is not valid JSON (%w); %s", line, err, advice)
	case plan.FormatVersion != "" && plan.FormatVersion != FormatVersion:
		return nil, fmt.Errorf("the plan has format version %q, and this xlate reads version %s; upgrade xlate",
			plan.FormatVersion, FormatVersion)
	case plan.FormatVersion == "" || plan.Checksum == "" && plan.Source.Table == "":
		return nil, errors.New("the file is not an xlate plan; give a plan that xlate saved")
	case err != nil:
		return nil, fmt.Errorf("%w, or a newer xlate made it (%w); %s", ErrEdited, err, advice)
	case len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0:
		return nil, fmt.Errorf("%w: text follows its end; %s", ErrEdited, advice)
	}
	if err := plan.Validate(); err != nil {
		return nil, err
	}
	return &plan, nil
}
