package session

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"pvefleet/model"
	"pvefleet/model/config"
	"pvefleet/model/roots"
	"pvefleet/proxmox"
)

// restrict returns an empty connection for a root that never loaded, because its cluster is unknown.
func (r *Roots) restrict(connection model.Connection, root *config.Root, grant roots.Grant) model.Connection {
	if root == nil {
		return model.Connection{Unreadable: connection.Unreadable, ReadOnly: connection.ReadOnly}
	}
	return grant.Restrict(connection)
}

// shareLogin passes a typed secret on to the roots that have the same endpoint and no credentials.
func (r *Roots) shareLogin(typed model.Connection) {
	for _, s := range r.Sessions() {
		s.link.mutex.Lock()
		own, wasTyped := s.link.connection, s.link.typed.Endpoint != ""
		s.link.mutex.Unlock()
		lacks := wasTyped || own.Token+own.Ticket+own.Password == ""
		if lacks && loginOf(own).endpoints == loginOf(model.Connection{Endpoint: typed.Endpoint, Failover: own.Failover}).endpoints {
			shared := typed
			shared.Endpoint = own.Endpoint
			s.logInAs(shared)
		}
	}
}

// login is what two roots must have in common to share a client.
type login struct {
	endpoints, caFile                       string
	insecure                                bool
	token, ticket, csrf, username, password string
}

func loginOf(c model.Connection) login {
	endpoints := cmp.Or(strings.Join(roots.ClusterAt(c, nil).Endpoints, ","), c.Endpoint)
	return login{endpoints, c.CAFile, c.Insecure, c.Token, c.Ticket, c.CSRFToken, c.Username, c.Password}
}

type pooledClient struct {
	*proxmox.Client
	floating []netip.Addr
}

func (r *Roots) client(connection model.Connection) (*proxmox.Client, error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	pooled := r.clients[loginOf(connection)]
	if pooled == nil {
		client, err := proxmox.New(connection)
		if err != nil {
			return nil, err
		}
		pooled = &pooledClient{Client: client}
		r.clients[loginOf(connection)] = pooled
	}
	pooled.floating = slices.Concat(pooled.floating, connection.Floating)
	pooled.SetFloating(pooled.floating)
	return pooled.Client, nil
}
