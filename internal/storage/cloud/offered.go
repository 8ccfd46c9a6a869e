package cloud

import (
	"cmp"
	"fmt"

	"github.com/xlate-tables/xlate/internal/storage"
)

// refuseOffered fails if the only endpoint known is one that the user did not name.
func refuseOffered(settings map[string]string, key, named string) error {
	if settings[storage.Offered+key] == "" || named != "" {
		return nil
	}
	return unnamedEndpoint(settings, key)
}

func unnamedEndpoint(settings map[string]string, key string) error {
	return fmt.Errorf("%w: the catalog sets %s to %s, but gives no credentials for it; "+
		"to send yours there, set %[2]s in your own configuration of the catalog",
		storage.ErrNotNamed, key, storage.Redact(cmp.Or(settings[storage.Offered+key], settings[storage.Vended+key])))
}
