package harmless

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

var infos = []struct{ info, kept, left string }{
	{``, ``, ``},
	{
		`{"timestamp":5,"operation":"DELETE","operationParameters":{"predicate":"email = 'a@example.com'"},"operationMetrics":{"numDeletedRows":"1"}}`,
		`{"timestamp":5,"operation":"DELETE","operationParameters":{},"operationMetrics":{"numDeletedRows":"1"}}`, "operationParameters.predicate",
	},
	{
		`{"operationParameters":{"mode":"Append","properties":"{}"},"tags":null,"userMetadata":"hunter2","userName":"etl"}`,
		`{"operationParameters":{"mode":"Append"},"userName":"etl"}`, "userMetadata",
	},
	{`{"added-records":"3","partitions.city=Oslo":"added-records=3","total-secret":"x"}`, `{"added-records":"3"}`, "partitions.city=Oslo"},
	{`{"operationParameters":{"predicate":"[]","batchId":"0"}}`, `{"operationParameters":{}}`, ""},
	{`{"userMetadata":"4111111111111111"}`, `{}`, "userMetadata"},
	{`{"operationMetrics":{"a\"b":1},"userName":{"password":"x"}}`, `{"operationMetrics":{}}`, `operationMetrics.a"b`},
	{`{"operation":`, ``, "text that is no JSON object"},
}

func TestOnlyListedFieldsAreKept(t *testing.T) {
	for _, c := range infos {
		if kept, left := Info(c.info); kept != c.kept || left != c.left {
			t.Errorf("%s: kept %s and left %q, want %s and %q", c.info, kept, left, c.kept, c.left)
		}
	}
}

func TestBlankKeepsTheLengthAndAllElse(t *testing.T) {
	file, _ := json.MarshalIndent(map[string]string{
		"xlate.source-info": infos[1].info, "xlate.source-version": "3", "comment": `"xlate.source-info":"{\"a\":\"b\"}"`,
		"xlate.source.delta.constraints.vip": "name <> 'Ada'", "xlate.source.delta.appendOnly": "true",
	}, "", " ")
	blanked := Blank(file)
	var got map[string]string
	if err := json.Unmarshal(blanked, &got); err != nil || len(blanked) != len(file) {
		t.Fatalf("%d bytes became %d: %v", len(file), len(blanked), err)
	}
	if got["xlate.source-info"] != infos[1].kept || got["xlate.source.delta.constraints.vip"] != "" || got["xlate.source.delta.appendOnly"] != "true" ||
		got["xlate.source-version"] != "3" || !strings.Contains(got["comment"], `\"b\"`) {
		t.Errorf("got %s", blanked)
	}
	if again := Blank(blanked); again != nil {
		t.Errorf("a second pass gave %s", again)
	}
}

func FuzzInfo(f *testing.F) {
	for _, c := range infos {
		f.Add(c.info)
	}
	f.Fuzz(func(t *testing.T, info string) {
		kept, _ := Info(info)
		if again, left := Info(kept); again != kept || left != "" {
			t.Fatalf("%q is kept, and of that %q, leaving %q", kept, again, left)
		}
		file, _ := json.Marshal(map[string]string{"xlate.source-info": info})
		if blanked := Blank(file); blanked != nil && (len(blanked) != len(file) || !json.Valid(blanked) || bytes.Equal(blanked, file)) {
			t.Fatalf("%s became %s", file, blanked)
		}
	})
}
