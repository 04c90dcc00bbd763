package roots

import "time"

// StateDeadline stops one root's unresponsive backend from blocking a command that reads several roots.
const StateDeadline = 30 * time.Second
