package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

const (
	xlateName  = "xlate"
	xtableName = "XTable"
	actionName = "Iceberg's action"
	xlateRoot  = "_iceberg"
)

// tool brings a table's translation up to date.
type tool struct {
	name string
	// icebergRoot is where it puts an Iceberg table, below the source.
	icebergRoot string
	// wholeHistory means that it writes every version, not only the head.
	wholeHistory bool
	sync         func(context.Context, *table) (cost, error)
}

func (b *bench) xlateTool() tool { return tool{xlateName, xlateRoot, true, b.runXlate} }

// peerOf returns the tool to compare with, if it is installed and does this direction.
func (b *bench) peerOf(d direction, w workload) (tool, bool) {
	if w.peer == actionName {
		return tool{actionName, "", true, b.runAction}, b.icebergJars != "" && d == deltaToIceberg
	}
	return tool{xtableName, "", false, b.runXTable}, b.xtable != "" && w.peer == xtableName
}

func (t *table) planFile() string { return t.dir + ".plan.json" }

func (b *bench) runXlate(ctx context.Context, t *table) (cost, error) {
	args := []string{b.xlate, "plan", string(t.from) + ":" + t.dir, "--to", string(t.to), "--out", t.planFile()}
	if t.spec.Churn {
		args = append(args, "--accept", "protocol-upgrade")
	}
	planning, _, err := b.measure(ctx, args...)
	if err != nil {
		return cost{}, err
	}
	applying, _, err := b.measure(ctx, b.xlate, "apply", t.planFile())
	return planning.then(applying), err
}

// timeStartUp measures a command that does nothing.
func (b *bench) timeStartUp(ctx context.Context) (cost, error) {
	all := make(runs, 5)
	for i := range all {
		var err error
		all[i], _, err = b.measure(ctx, b.xlate, "--version")
		if err != nil {
			return cost{}, err
		}
	}
	return all.median(), nil
}

// footersRead counts the footers that a table's last plan and its apply read.
func (t *table) footersRead() (int64, error) {
	plan, err := plans.Load(t.planFile())
	if err != nil {
		return 0, err
	}
	if t.from == history.Hudi { // whose metadata has no statistics
		return plan.Footers.Read + plan.Footers.Files, nil
	}
	return plan.Footers.Read, nil
}

func (b *bench) runVerify(ctx context.Context, t *table) (cost, error) {
	c, output, err := b.measure(ctx, b.xlate, "verify", "--plan", t.planFile(), "--output", "json")
	if err != nil {
		return c, err
	}
	var result struct {
		Verdict  string `json:"verdict"`
		Compared int    `json:"versions_compared"`
	}
	if err := json.Unmarshal(output, &result); err != nil {
		return c, fmt.Errorf("verify printed no JSON result: %w", err)
	}
	if result.Verdict != "identical" || result.Compared != t.summary.Versions {
		return c, fmt.Errorf("verify found %d of %d versions %s", result.Compared, t.summary.Versions, result.Verdict)
	}
	return c, nil
}

const kernelConverters = `tableFormatConverters:
  DELTA:
    conversionSourceProviderClass: org.apache.xtable.kernel.DeltaKernelConversionSourceProvider
`

func (b *bench) runXTable(ctx context.Context, t *table) (cost, error) {
	dataset, converters := filepath.Join(b.dir, "dataset.yaml"), filepath.Join(b.dir, "converters.yaml")
	text := fmt.Sprintf(
		"sourceFormat: %s\ntargetFormats: [%s]\ndatasets:\n- {tableBasePath: %q, tableName: synth, partitionSpec: \"region:VALUE\"}\n",
		strings.ToUpper(string(t.from)), strings.ToUpper(string(t.to)), "file://"+t.dir)
	for path, content := range map[string]string{dataset: text, converters: kernelConverters} {
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			return cost{}, err
		}
	}
	c, output, err := b.measure(ctx, "sh", "-c", b.xtable+` "$@"`, "xtable", "--datasetConfig", dataset, "--convertersConfig", converters)
	// RunSync exits with 0 whatever happens.
	if err == nil && !bytes.Contains(output, []byte("Sync is successful")) {
		err = fmt.Errorf("it did not report success:\n%s", excerpt(output))
	}
	return c, err
}

//go:embed SnapshotAction.java
var actionSource []byte

func (b *bench) actionClassPath() string {
	return filepath.Join(b.icebergJars, "*") + string(filepath.ListSeparator) + b.dir
}

func (b *bench) compileAction(ctx context.Context) error {
	source := filepath.Join(b.dir, "SnapshotAction.java")
	if err := os.WriteFile(source, actionSource, 0o666); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "javac", "-cp", b.actionClassPath(), source).CombinedOutput(); err != nil {
		return fmt.Errorf("javac: %w; docs/performance.md lists the jars for --iceberg-jars\n%s", err, excerpt(output))
	}
	return nil
}

func (b *bench) runAction(ctx context.Context, t *table) (cost, error) {
	c, _, err := b.measure(ctx, "java", "-cp", b.actionClassPath(), "SnapshotAction", t.dir)
	return c, err
}
