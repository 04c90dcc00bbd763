package supervising

import (
	"path"
	"regexp"
	"strconv"
	"strings"
)

var (
	percentLine = regexp.MustCompile(`^INFO: +(?:status: )?(\d{1,3})% \(`)
	archiveLine = regexp.MustCompile(`^INFO: creating (vzdump |Proxmox Backup Server )?archive '(.+)'`)
	failureLine = regexp.MustCompile(`^ERROR: (?:Backup of VM \d+ failed - )?(.+)`)
)

// backupLog is what has been parsed from a vzdump task's log so far.
type backupLog struct {
	lines   int
	percent int
	queued  bool
	// archive is the backup's name on its storage.
	archive string
	// failure is the first error, which causes the later ones.
	failure string
}

func (l *backupLog) take(line string) {
	l.lines++
	l.queued = strings.Contains(line, "trying to get global lock")
	if match := percentLine.FindStringSubmatch(line); match != nil {
		l.percent, _ = strconv.Atoi(match[1])
	}
	if match := archiveLine.FindStringSubmatch(line); match != nil {
		if l.archive = match[2]; path.IsAbs(l.archive) {
			l.archive = path.Base(l.archive)
		}
	}
	if match := failureLine.FindStringSubmatch(line); match != nil && l.failure == "" {
		l.failure = match[1]
	}
}

func (l *backupLog) volID(storage string) string { return storage + ":backup/" + l.archive }
