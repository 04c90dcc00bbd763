package model

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Size is a number of bytes.
type Size int64

// The units of Size. Proxmox counts in powers of two, whichever suffix is written.
const (
	Byte Size = 1 << (10 * iota)
	KiB
	MiB
	GiB
	TiB
)

var (
	sizePattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*(?:([kmgt])(?:i?b|i)?)?$`)
	sizeUnits   = map[string]Size{"k": KiB, "m": MiB, "g": GiB, "t": TiB}
)

// ParseSize reads "8G", "8 GiB", "1.5gb", or a bare number in bareUnit.
func ParseSize(text string, bareUnit Size) (Size, error) {
	match := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, fmt.Errorf("%q is not a size: write a number with an optional unit, such as 8G or 512M", text)
	}
	unit, suffixed := sizeUnits[match[2]]
	if !suffixed {
		unit = bareUnit
	}
	number, err := strconv.ParseFloat(match[1], 64)
	if bytes := number * float64(unit); err == nil && bytes < math.MaxInt64 {
		return Size(math.Round(bytes)), nil
	}
	return 0, fmt.Errorf("%q is too large for a size", text)
}

// Gigabytes returns the size of a number of GiB, which is how providers give a disk's size.
func Gigabytes(number float64) Size { return Size(number * float64(GiB)) }

// In returns the size as a number of units.
func (s Size) In(unit Size) float64 {
	return float64(s) / float64(unit)
}

// String returns the size in its largest unit, with at most one decimal: 512M, 1.5G.
func (s Size) String() string {
	for i, unit := range []Size{TiB, GiB, MiB, KiB} {
		if s >= unit || s <= -unit {
			return strconv.FormatFloat(math.Round(s.In(unit)*10)/10, 'f', -1, 64) + "TGMK"[i:i+1]
		}
	}
	return strconv.FormatInt(int64(s), 10)
}
