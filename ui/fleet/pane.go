package fleet

import (
	"fmt"
	"strings"

	"pvefleet/model"
	"pvefleet/model/image"
	"pvefleet/model/redact"
	"pvefleet/ui/kit"
)

// pane draws a summary of the selected guest beside the table.
func pane(r row, width int) string {
	const labelWidth = 9
	lines := []string{kit.Spread(kit.Title(r.Name()), kit.Dim.Of(string(r.Kind()))+" ", width)}
	add := func(label string, values ...string) {
		for _, value := range values {
			for _, line := range kit.Wrap(value, width-labelWidth-2, 0) {
				if line != "" {
					lines = append(lines, " "+kit.Fit(kit.Dim.Of(label), labelWidth)+line)
					label = ""
				}
			}
		}
	}
	styled := func(cell kit.Cell) string { return cell.Style.Of(redact.Printable(cell.Text)) }
	if r.placeholder != "" {
		return kit.Title(r.rootName()) + "\n\n" + strings.Join(kit.Paragraphs(r.placeholder)(width-1), "\n")
	}
	add("root", redact.Printable(r.rootName()))
	add("cluster", redact.Printable(strings.Join(r.clusterNames(), "")))
	add("status", styled(statusCell(r)))
	add("uptime", styled(uptimeCell(r)))
	add("address", styled(addressCell(r)))
	if cores := r.Cores(); cores > 0 {
		add("cores", fmt.Sprint(cores))
	}
	add("cpu", usage(r, r.metrics().CPU)+cpuCell(r).Text)
	if memory := r.Memory(); memory > 0 {
		add("memory", usage(r, r.metrics().MemoryUsed.In(memory))+memoryCell(r).Text)
	}
	lines = append(lines, "")
	add("disks", diskLines(r)...)
	add("backup", styled(backupCell(r)))
	if r.image.Age != image.Old {
		add("image", redact.Printable(r.imageText()))
	}
	add("tags", redact.PrintableLines(strings.Join(r.tagsRarestFirst(), "\n")))
	if r.Declared != nil {
		add("file", redact.Printable(r.Declared.Location.String()))
	}
	for _, firstNote := range r.notes() {
		lines = append(append(lines, ""), kit.Paragraphs(firstNote)(width-1)...)
	}
	return strings.Join(lines, "\n")
}

func usage(r row, fraction float64) string {
	if !r.running() || r.stale {
		return ""
	}
	return kit.Gauge(fraction, 16) + " "
}

func diskLines(r row) (lines []string) {
	var disks []model.Disk
	if r.Recorded != nil {
		disks = r.Recorded.Disks
	} else if r.Declared != nil {
		disks = r.Declared.Disks
	}
	for _, disk := range disks {
		if disk.SizeGB > 0 {
			lines = append(lines, redact.Printable(fmt.Sprintf("%s %gG %s", disk.Slot, disk.SizeGB, disk.Datastore)))
		}
	}
	if len(lines) == 0 && r.Disk() > 0 {
		return []string{r.Disk().String()}
	}
	return lines
}
