package warm

import "testing"

func TestACacheKeepsToItsBudget(t *testing.T) {
	c := New(10).Memory()
	c.Put("a", 1, 6)
	c.Put("b", 2, 5)
	c.Put("a", 3, 7)
	if c.Get("a") != 3 || c.Get("b") != nil {
		t.Errorf("it holds %v", c.cache.entries)
	}
	c.Put("a", 4, 11)
	c.Put("b", 5, 10)
	if c.Get("a") != nil || c.Get("b") != 5 || c.cache.Memory().Get("b") != nil {
		t.Errorf("it holds %v", c.cache.entries)
	}
}
