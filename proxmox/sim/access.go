package sim

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

var (
	commonPrivileges = strings.Fields(`
		Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit
		Mapping.Audit Mapping.Use Pool.Allocate Pool.Audit SDN.Allocate SDN.Audit SDN.Use
		Sys.AccessNetwork Sys.Audit Sys.Console Sys.Modify
		VM.Allocate VM.Audit VM.Backup VM.Clone VM.Console VM.Migrate VM.PowerMgmt VM.Snapshot VM.Snapshot.Rollback
		VM.Config.CDROM VM.Config.CPU VM.Config.Cloudinit VM.Config.Disk VM.Config.HWType
		VM.Config.Memory VM.Config.Network VM.Config.Options`)
	permissionRoots = []string{"/", "/access", "/access/groups", "/nodes", "/pool", "/sdn", "/storage", "/vms"}
)

// ExpireTickets expires every password login, as two hours without renewal would.
func (c *Cluster) ExpireTickets() {
	defer c.lock()()
	clear(c.tickets)
}

func (c *Cluster) unauthorized(reason string) error {
	return &apiError{status: http.StatusUnauthorized, reason: reason, delay: c.faults.UnauthorizedDelay}
}

func (c *Cluster) authenticate(r *request) error {
	if token, given := strings.CutPrefix(r.Header.Get("Authorization"), "PVEAPIToken="); given {
		if token != Token || c.faults.Unauthorized {
			return c.unauthorized("Authentication failed!")
		}
		r.user = TokenID
		return nil
	}
	cookie, err := r.Cookie("PVEAuthCookie")
	if err != nil {
		return c.unauthorized("No ticket")
	}
	ticket, _ := url.PathUnescape(cookie.Value)
	if !c.tickets[ticket] || c.faults.Unauthorized {
		return c.unauthorized("Authentication failed!")
	}
	if r.Method != http.MethodGet && r.Header.Get("CSRFPreventionToken") != csrfToken(ticket) {
		return c.unauthorized("Permission denied - invalid csrf token")
	}
	r.user = Username
	return nil
}

// login issues a ticket for the password, or for a valid ticket.
func (c *Cluster) login(r *request) (any, error) {
	user, password := r.params["username"], r.params["password"]
	if realm := r.params["realm"]; realm != "" && !strings.Contains(user, "@") {
		user += "@" + realm
	}
	if c.faults.Unauthorized || user != Username || (password != Password && !c.tickets[password]) {
		return nil, c.unauthorized("authentication failure")
	}
	ticket := fmt.Sprintf("PVE:%s:%08X::%s", user, time.Now().Unix(), rand.Text())
	c.tickets[ticket] = true
	return object{"username": user, "ticket": ticket, "CSRFPreventionToken": csrfToken(ticket), "clustername": clusterName, "cap": object{}},
		nil
}

func csrfToken(ticket string) string { return "csrf:" + ticket[len(ticket)-12:] }

// agentPrivileges lists the privileges that each allow querying a guest agent.
func (c *Cluster) agentPrivileges() []string {
	if c.faults.PVE8 {
		return []string{"VM.Monitor"}
	}
	return []string{"VM.GuestAgent.Audit", "VM.GuestAgent.Unrestricted"}
}

func (c *Cluster) hasPrivilege(privilege string) bool {
	return !c.faults.NoPrivileges && !slices.Contains(c.faults.MissingPrivileges, privilege)
}

func (c *Cluster) sees(guest *Guest) bool {
	return c.hasPrivilege("VM.Audit") && !slices.Contains(c.faults.HiddenGuests, guest.VMID)
}

// require rejects a caller that has none of the privileges on the path.
func (c *Cluster) require(path string, anyOf ...string) error {
	vmid, isGuest := strings.CutPrefix(path, "/vms/")
	hidden := isGuest && slices.Contains(c.faults.HiddenGuests, number(vmid))
	if !hidden && slices.ContainsFunc(anyOf, c.hasPrivilege) {
		return nil
	}
	return &apiError{status: http.StatusForbidden, reason: fmt.Sprintf("Permission check failed (%s, %s)", path, strings.Join(anyOf, "|"))}
}

// ACL gives a role on a guest to a "user", "group" or "token". It is listed, and not enforced.
type ACL struct{ Type, ID, Role string }

func (c *Cluster) listACLs(*request) (any, error) {
	list := []object{}
	for _, guest := range c.sortedGuests() {
		for _, acl := range guest.ACLs {
			if c.hasPrivilege("Sys.Audit") || c.require("/vms/"+guest.id(), "VM.Allocate") == nil {
				list = append(list, object{"path": "/vms/" + guest.id(), "type": acl.Type, "ugid": acl.ID, "roleid": acl.Role, "propagate": 1})
			}
		}
	}
	return list, nil
}

func listUsers(*request) (any, error) {
	tokenUser, _, _ := strings.Cut(TokenID, "!")
	return []object{{"userid": Username, "enable": 1, "expire": 0}, {"userid": tokenUser, "enable": 1, "expire": 0}}, nil
}

func (c *Cluster) permissions(r *request) (any, error) {
	paths := permissionRoots
	if path := r.params["path"]; path != "" {
		paths = []string{path}
	}
	byPath := map[string]map[string]int{}
	for _, path := range paths {
		held := map[string]int{}
		for _, privilege := range slices.Concat(commonPrivileges, c.agentPrivileges()) {
			if c.require(path, privilege) == nil {
				held[privilege] = 1
			}
		}
		if len(held) > 0 || r.params["path"] != "" {
			byPath[path] = held
		}
	}
	return byPath, nil
}
