package sim

import (
	"encoding/json"
	"fmt"
	"time"
)

// fileReadPrivileges lists the privileges that each allow reading a file through a guest agent.
func (c *Cluster) fileReadPrivileges() []string {
	if c.faults.PVE8 {
		return []string{"VM.Monitor"}
	}
	return []string{"VM.GuestAgent.FileRead", "VM.GuestAgent.Unrestricted"}
}

// agentFileRead serves only cloud-init's status files.
func (c *Cluster) agentFileRead(r *request, guest *Guest) (any, error) {
	if err := c.require("/vms/"+guest.id(), c.fileReadPrivileges()...); err != nil {
		return nil, err
	}
	if _, err := c.agentPing(r, guest); err != nil {
		return nil, err
	}
	if c.agentOf(guest) == AgentRefusing {
		return nil, failed("Agent error: Command guest-file-open has been disabled")
	}
	errs := []string{}
	if message, fails := c.faults.CloudInitErrors[guest.VMID]; fails {
		errs = append(errs, message)
	}
	path, ended := r.params["file"], time.Since(guest.bootedAt) >= c.faults.CloudInitFor
	if guest.Spec().CloudInit && (path == "/run/cloud-init/status.json" || path == "/run/cloud-init/result.json" && ended) {
		report := object{"datasource": "DataSourceNoCloud [seed=/dev/sr0]"}
		switch {
		case path == "/run/cloud-init/result.json":
			report["errors"] = errs
		case ended:
			report["stage"], report["modules-final"] = nil, object{"errors": errs}
		default:
			report["stage"], report["modules-final"] = "modules-final", object{"errors": []string{}}
		}
		content, err := json.Marshal(object{"v1": report})
		return object{"content": string(content)}, err
	}
	return nil, failed(fmt.Sprintf("Agent error: failed to open file '%s' (mode: 'r'): No such file or directory", path))
}
