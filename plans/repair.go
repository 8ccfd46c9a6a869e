package plans

// Repair describes what a plan does about copies of data files.
type Repair struct {
	// Files counts the copies that the plan writes, and Bytes measures what they are made from.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// Reencoded counts those in which values are written again. The others only get a new footer.
	Reencoded int `json:"reencoded"`
	// Features names those for which a file is copied, beside holding a column in the wrong place or type.
	Features []string `json:"features,omitempty"`
	// Inherited means that the files which the target already lists are copied too, if they need it.
	Inherited bool `json:"inherited,omitempty"`
	// Erase lists the earlier plans whose copies are deleted, as far as no version can use them.
	Erase []string `json:"erase,omitempty"`
}

// RepairOffer is what planning again with Options.Repair would cure, and at what cost.
type RepairOffer struct {
	// Cures lists the codes of the findings that it cures, and Partly those of them that the repaired plan still has.
	Cures  []string `json:"cures"`
	Partly []string `json:"partly,omitempty"`
	// Files and Bytes are as in Repair.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`
	// Uses and UsesPast are those of the repaired Target. They are empty if
	// that plan would still be blocked, or leave the source's head out.
	Uses     []string `json:"uses,omitempty"`
	UsesPast []string `json:"uses_past,omitempty"`
}
