package history

import (
	"math"
	"reflect"
	"testing"
)

func TestPackedFilesComeBackAsTheyWere(t *testing.T) {
	day := []PartitionValue{{PartitionField{"1", Identity}, BytesValue("a\x00b")}, {PartitionField{"2", "day"}, Value{}}}
	id := ColumnStats{Key: "id", Lower: IntValue(math.MinInt64), Upper: IntValue(math.MaxInt64), NaNs: Unknown}
	price := ColumnStats{Key: "", Lower: FloatValue(math.Copysign(0, -1)), Upper: SmallDecimalValue(-7), Nulls: 300, NaNs: 2}
	files := []*File{
		{Path: "/t/a", Size: 1 << 40, Rows: Unknown, Partition: day, Stats: StatsList{id, price}},
		{Path: "/t/b", Overwritten: true},
		{Path: "/t/c", Partition: day, Stats: StatsList{id, price}},
		{Path: "/t/d", Stats: StatsList{}},
		{Path: "/t/e", Stats: StatsList{price, id}},
		{Path: "/t/f", Stats: StatsList{price, {Key: "other"}}},
	}
	var unpacker FileUnpacker
	got := unpacker.AppendFiles(nil, string(PackFiles(nil, files, true)))
	for _, file := range got {
		if file.Stats != nil {
			file.Stats = StatsList(file.Stats.AppendTo([]ColumnStats{}))
		}
	}
	if !reflect.DeepEqual(got, files) {
		t.Errorf("got %+v", got)
	}
	again := unpacker.AppendFiles(nil, string(PackFiles(nil, files[:1], false)))
	if again[0].Stats != nil || &again[0].Partition[0] != &got[2].Partition[0] {
		t.Errorf("%+v has statistics, or a partition of its own", again[0])
	}
}

func TestPackFilesKnowsEveryField(t *testing.T) {
	if count := reflect.TypeFor[File]().NumField(); count != 8 {
		t.Errorf("a File has %d fields; pack the new ones, or have verify's transcript hold them", count)
	}
}
