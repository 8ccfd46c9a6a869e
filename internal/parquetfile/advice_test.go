package parquetfile

import (
	"errors"
	"strings"
	"testing"

	"github.com/xlate-tables/xlate/internal/limit"
)

func TestOnlyDamageAdvisesABackup(t *testing.T) {
	for cause, damaged := range map[error]bool{errors.New("cut short"): true, limit.ErrPast: false, limit.Unsupported("the codec LZO"): false} {
		if message := unreadable("a.parquet", cause).Error(); strings.Contains(message, "backup") != damaged {
			t.Errorf("%v: %s", cause, message)
		}
	}
}
