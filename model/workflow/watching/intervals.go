package watching

import "time"

// How often things are read. Proxmox gathers its statistics every 10 s behind
// two short caches, so a faster refresh would show nothing new.
const (
	refreshEvery         = 5 * time.Second
	refreshWhileResting  = 10 * time.Second
	refreshWhileApplying = 2 * time.Second
	longestBackOff       = 30 * time.Second
	// Permissions and the version seldom change.
	settingsEvery = 5 * time.Minute
	// The backups are read this often, and sooner after a task that changes them.
	coverEvery, coverAtMostEvery = 5 * time.Minute, 30 * time.Second

	// A followed guest is queried this often, for at most followFor.
	followEvery = time.Second
	followFor   = 10 * time.Minute
	// A guest that has been up for less than this is still booting, and its agent may be silent.
	bootTime = 2 * time.Minute

	// Each refresh re-reads at most this many guests, once their data is this old.
	renewalsPerRefresh = 5
	renewVisibleAfter  = time.Minute
	renewTrackedAfter  = 2 * time.Minute
	renewOthersAfter   = 10 * time.Minute

	// The first round waits for the screen to report its visible rows.
	firstRoundDelay = 500 * time.Millisecond
	backlogTurn     = time.Second

	// Responses are batched into one view for this long.
	publishVisibleAfter = 40 * time.Millisecond
	publishOthersAfter  = time.Second

	// Four visits keep a node's two agent slots busy while the others read configurations.
	urgentVisitsPerNode = 4
)

// backOff doubles the pause with each failure in a row.
func backOff(failures int) time.Duration {
	return min(2*time.Second<<min(failures-1, 8), longestBackOff)
}
