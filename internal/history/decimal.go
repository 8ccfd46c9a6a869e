package history

import "math/big"

// PowerOfTen returns a new number.
func PowerOfTen(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// DecimalBytes is the least fixed length that holds every decimal of a precision, with its sign.
func DecimalBytes(precision int) int { return PowerOfTen(precision).BitLen()/8 + 1 }
