package jsondoc

import (
	"bytes"
	"encoding/json"
)

// ParseExactly reads another program's document for editing. Its numbers are json.Number, and so keep all their digits.
func ParseExactly(text []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
