package kit

import (
	"fmt"
	"math"
	"strings"

	"pvefleet/model"
)

var sparkLevels = []rune("▁▂▃▄▅▆▇█")

// History draws the CPU and the memory of samples as two sparklines, each with its peak.
func History(samples []model.Sample, width int) []string {
	line := func(label string, value func(model.Sample) float64) string {
		cells, peak := sparkline(samples, value, width-Width("memory  peak 100%"))
		return Dim.Of(label) + graph.Of(cells) + Dim.Of(fmt.Sprintf(" peak %.0f%%", peak*100))
	}
	return []string{
		line("cpu    ", func(s model.Sample) float64 { return s.CPU }),
		line("memory ", func(s model.Sample) float64 { return s.Memory }),
	}
}

// sparkline gives each cell the highest of its samples, and leaves gaps blank.
// The scale ends at the next 25% above the peak, so that a light load is still visible.
func sparkline(samples []model.Sample, value func(model.Sample) float64, width int) (line string, peak float64) {
	cells := make([]float64, max(min(width, len(samples)), 1))
	for i := range cells {
		cells[i] = -1
	}
	for i, sample := range samples {
		if at := i * len(cells) / len(samples); sample.Measured {
			cells[at] = max(cells[at], value(sample))
			peak = max(peak, cells[at])
		}
	}
	top := max(math.Ceil(peak*4), 1) / 4
	var drawn strings.Builder
	for _, cell := range cells {
		if cell < 0 {
			drawn.WriteByte(' ')
		} else {
			drawn.WriteRune(sparkLevels[int(math.Round(cell/top*float64(len(sparkLevels)-1)))])
		}
	}
	return drawn.String(), peak
}
