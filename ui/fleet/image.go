package fleet

import (
	"fmt"
	"slices"
	"strings"

	"pvefleet/model/image"
)

// imageNote counts the guests whose image age is unknown, if the query has is:old-image.
func (q query) imageNote(rows []row) string {
	asks := slices.ContainsFunc(q, func(t term) bool { return t.field == "is" && slices.Contains(t.values, "old-image") })
	unknown := 0
	for i := 0; asks && i < len(rows); i++ {
		if rows[i].image.Age == image.Unknown {
			unknown++
		}
	}
	if unknown == 0 {
		return ""
	}
	return fmt.Sprintf("not known for %d (is:unknown-image)", unknown)
}

func (r row) imageText() string {
	return strings.TrimPrefix(string(r.image.Age)+": "+r.image.Reason, ": ")
}
