package finding

import (
	"fmt"
	"strings"
)

// SomeOf joins names for a finding's message, and counts those past the most that it shows.
func SomeOf(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
