package verify_test

import (
	"os"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
)

func TestMain(m *testing.M) { os.Exit(fixture.RunWithOwnCache(m)) }
