package rows

import (
	ice "github.com/apache/iceberg-go"

	"github.com/xlate-tables/xlate/internal/history"
)

// Transform is a partition transform of one column, which iceberg-go computes.
type Transform struct {
	Name string
	// library is nil for a transform that readers do not prune by, which is no fault.
	library ice.Transform
}

// ParseTransform takes a name as history.PartitionField has it.
func ParseTransform(name string) Transform {
	parsed, err := ice.ParseTransform(name)
	switch parsed.(type) {
	case ice.VoidTransform, ice.UnknownTransform:
		return Transform{Name: name}
	}
	if err != nil {
		return Transform{Name: name}
	}
	return Transform{name, parsed}
}

// KeepsOrder reports whether all values between two that share a partition are in it too.
func (t Transform) KeepsOrder() bool { return t.library == nil || t.library.PreservesOrder() }

// Prunes reports whether readers skip files by the transform.
func (t Transform) Prunes() bool { return t.library != nil }

// ResultType is the type of the partition values of a column.
func (t Transform) ResultType(column history.Type) history.Type {
	switch t.library.(type) {
	case ice.IdentityTransform, ice.TruncateTransform:
		return column
	case ice.DayTransform:
		return history.Type{Kind: history.Date}
	default:
		return history.Type{Kind: history.Int}
	}
}

// Apply gives a value's partition. It is not known where the transform is not defined for the value.
func (t Transform) Apply(kind history.Kind, value history.Value) (partition history.Value, known bool) {
	if t.library == nil {
		return history.Value{}, false
	}
	if t.Name == history.Identity || value.IsNull() {
		return value, true
	}
	literal := literalOf(kind, value)
	result := t.library.Apply(ice.Optional[ice.Literal]{Val: literal, Valid: literal != nil})
	switch v := result.Val.(type) {
	case ice.Int32Literal:
		return history.IntValue(int64(v)), true
	case ice.Int64Literal:
		return history.IntValue(int64(v)), true
	case ice.DateLiteral:
		return history.IntValue(int64(v)), true
	case ice.StringLiteral:
		return history.BytesValue(string(v)), true
	case ice.BinaryLiteral:
		return history.BytesValue(string(v)), true
	case ice.DecimalLiteral:
		return history.DecimalValue(v.Val.BigInt()), true
	default:
		return history.Value{}, false
	}
}

// literalOf is nil for a type that only the identity transform takes.
func literalOf(kind history.Kind, value history.Value) ice.Literal {
	switch kind {
	case history.Byte, history.Short, history.Int:
		return ice.Int32Literal(value.Int())
	case history.Long:
		return ice.Int64Literal(value.Int())
	case history.Date:
		return ice.DateLiteral(value.Int())
	case history.Time:
		return ice.TimeLiteral(value.Int())
	case history.Timestamp, history.TimestampNTZ:
		return ice.TimestampLiteral(value.Int())
	case history.TimestampNanos, history.TimestampNTZNanos:
		return ice.TimestampNsLiteral(value.Int())
	case history.String:
		return ice.StringLiteral(value.Bytes())
	case history.Binary, history.Fixed, history.UUID:
		return ice.BinaryLiteral(value.Bytes())
	case history.Decimal:
		return decimalLiteral(value)
	default:
		return nil
	}
}

// decimalLimit is the first number that no decimal type holds. The library panics on some beyond it.
var decimalLimit = history.PowerOfTen(38)

func decimalLiteral(value history.Value) ice.Literal {
	var literal ice.DecimalLiteral
	if value.Unscaled().CmpAbs(decimalLimit) >= 0 || literal.UnmarshalBinary(value.AppendUnscaled(nil)) != nil {
		return nil
	}
	return literal
}
