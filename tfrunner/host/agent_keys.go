package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/crypto/ssh/agent"
)

const agentTimeout = 3 * time.Second

// AgentKeys counts the keys in the ssh-agent that the provider would use.
func AgentKeys(ctx context.Context) (int, error) {
	socket := cmp.Or(os.Getenv("SSH_AUTH_SOCK"), os.Getenv("PROXMOX_VE_SSH_AUTH_SOCK"), os.Getenv("PM_VE_SSH_AUTH_SOCK"))
	if socket == "" {
		return 0, errors.New("SSH_AUTH_SOCK is not set")
	}
	conn, err := (&net.Dialer{Timeout: agentTimeout}).DialContext(ctx, "unix", socket)
	if err != nil {
		return 0, fmt.Errorf("it does not answer: %w", err)
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(agentTimeout)); err != nil {
		return 0, err
	}
	keys, err := agent.NewClient(conn).List()
	return len(keys), err
}
