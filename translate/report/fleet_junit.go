package report

import (
	"encoding/xml"
	"io"
	"strings"

	"github.com/xlate-tables/xlate/translate/batch"
)

// junit writes a test for each table. Only an identical table passes.
func (f fleet) junit(w io.Writer) error {
	suite := junitSuite{Name: Plain(strings.TrimSpace(f.Folder + " " + f.Shard))}
	for _, fact := range f.Facts() {
		suite.Properties = append(suite.Properties, junitProperty{strings.ToLower(fact.Label), Plain(fact.Text)})
	}
	for _, table := range f.Tables {
		c := junitCase{Name: Plain(table.Source + " (" + table.Name + ")")}
		switch remark := Plain(f.Remark(table)); table.Status {
		case batch.Identical:
			c.Output = remark
		case batch.Different:
			c.Failure = junitFailure(table.Differences)
		default:
			c.Error = &junitMessage{Message: string(table.Status) + ": " + remark}
		}
		suite.add(c)
	}
	data, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}
