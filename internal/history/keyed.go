package history

// Keyed holds something for each of some columns. Statistics usually come in the
// schema's order, so a search tries the next column before it hashes the key.
type Keyed[T any] struct {
	Keys   []string
	Values []T
	places map[string]int
}

// Add appends a column.
func (k *Keyed[T]) Add(key string, value T) {
	if k.places == nil {
		k.places = map[string]int{}
	}
	k.places[key] = len(k.Keys)
	k.Keys = append(k.Keys, key)
	k.Values = append(k.Values, value)
}

// Find returns a key's index, or -1, given the result of the search before.
func (k *Keyed[T]) Find(key string, before int) int {
	if next := before + 1; next < len(k.Keys) && k.Keys[next] == key {
		return next
	}
	if at, found := k.places[key]; found {
		return at
	}
	return -1
}
