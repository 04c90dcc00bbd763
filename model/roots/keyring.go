package roots

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"pvefleet/model"
	"pvefleet/model/config"
)

// blank replaces a secret inside a variable that a root needs. It looks like a token secret, so validations pass.
const blank = "00000000-0000-0000-0000-000000000000"

// A secret this long is not part of another value by chance.
const distinctive = 12

// Keyring decides which cluster the environment's credentials and the connection flags are meant for.
// All roots share one environment, and one cluster's credentials must never be sent to another.
type Keyring struct {
	environ   []string
	variables []config.SecretVariable
	// endpoint is --endpoint, and failover holds further addresses of that cluster.
	endpoint, failover string
	// all returns every root that can be read, with the whole environment. It is called only when the answer depends on it.
	all func() []*config.Root

	mutex sync.Mutex
	// users maps a variable that no root used at startup to the first endpoint that used it.
	users map[string]string
}

// NewKeyring returns the keyring of an environment.
func NewKeyring(environ []string, endpoint, failover string, all func() []*config.Root) *Keyring {
	return &Keyring{
		environ: environ, variables: config.SecretVariables(environ), endpoint: endpoint, failover: failover,
		all: sync.OnceValue(all), users: map[string]string{},
	}
}

// Grant is the part of the environment and the flags that one root may use.
type Grant struct {
	// Environ is the environment for its files and for its Terraform.
	Environ []string
	// Withheld lists the variables whose secrets the root would use but may not.
	Withheld []string
	// Endpoint is where pvefleet's own requests go.
	Endpoint string
	// Named is set if the flags or the environment name that cluster. Unnamed is set if they name none.
	Named, Unnamed bool
	// Failover is set when the failover addresses are those of its cluster.
	Failover bool
}

// Grant returns what a root may use. The root must have been evaluated with the full environment.
func (k *Keyring) Grant(root *config.Root) Grant {
	connection := root.Connection()
	grant := Grant{Environ: slices.Clone(k.environ), Endpoint: k.endpointOf(root)}
	named := cmp.Or(k.endpoint, config.ConnectionFrom(k.environ).Endpoint)
	grant.Named, grant.Unnamed = k.reaches(grant.Endpoint, named), named == ""
	grant.Failover = k.failover != "" && (grant.Named || grant.Unnamed && k.allAt(grant.Endpoint))
	for _, variable := range k.variables {
		secret := secretIn(variable, secretsOf(connection)...)
		if secret == "" && (!variable.Direct || variable.Endpoint == "") || k.allows(variable, root) {
			continue
		}
		grant.Environ = slices.DeleteFunc(grant.Environ, func(entry string) bool { return strings.HasPrefix(entry, variable.Name+"=") })
		if !variable.Direct {
			grant.Environ = append(grant.Environ, variable.Name+"="+strings.ReplaceAll(variable.Value, secret, blank))
		}
		if secret != "" {
			grant.Withheld = append(grant.Withheld, variable.Name)
		}
	}
	return grant
}

// SameGrant reports whether two versions of a root have the same settings that a grant depends on.
func SameGrant(a, b *config.Root) bool {
	writtenA, unreadableA := a.WrittenEndpoint()
	writtenB, unreadableB := b.WrittenEndpoint()
	return writtenA == writtenB && unreadableA == unreadableB && a.Connection().Endpoint == b.Connection().Endpoint &&
		slices.Equal(secretsOf(a.Connection()), secretsOf(b.Connection()))
}

// Restrict removes what was not granted from a connection. If no credentials remain, it records why.
func (g Grant) Restrict(connection model.Connection) model.Connection {
	connection.Endpoint = g.Endpoint
	for _, secret := range []*string{&connection.Token, &connection.Ticket, &connection.Password} {
		if len(g.Withheld) > 0 && strings.Contains(*secret, blank) {
			*secret = ""
		}
	}
	if len(g.Withheld) > 0 && connection.Token+connection.Ticket+connection.Password == "" {
		connection.Unreadable = fmt.Sprintf(
			"%s may be meant for another cluster, so this root does not get it unless pvefleet is started in it",
			strings.Join(g.Withheld, " and "))
	}
	if !g.Named && !g.Unnamed {
		connection.CAFile = ""
	}
	if !g.Failover {
		connection.Failover = ""
	}
	return connection
}

// endpointOf lets --endpoint replace a root's own address only when all roots have that same address.
func (k *Keyring) endpointOf(root *config.Root) string {
	connection := root.Connection()
	written, unreadable := root.WrittenEndpoint()
	fromEnvironment := func(v config.SecretVariable) bool { return v.Direct && secretIn(v, loginSecret(connection)) != "" }
	switch {
	case k.endpoint != "" && (written == "" || k.allAt(written)):
		return k.endpoint
	case unreadable && loginSecret(connection) != "" && !slices.ContainsFunc(k.variables, fromEnvironment):
		// The environment's endpoint is only a guess, so the root's own secret must not be sent there.
		return ""
	}
	return connection.Endpoint
}

func (k *Keyring) allAt(endpoint string) bool {
	return !slices.ContainsFunc(k.all(), func(root *config.Root) bool {
		written, _ := root.WrittenEndpoint()
		return !k.reaches(written, endpoint) && !k.reaches(endpoint, written)
	})
}

// reaches reports whether all of an endpoint's addresses are those of the named cluster.
func (k *Keyring) reaches(endpoint, named string) bool {
	own := ClusterAt(model.Connection{Endpoint: endpoint}, nil).Endpoints
	known := ClusterAt(model.Connection{Endpoint: named, Failover: k.failover}, nil).Endpoints
	return named != "" && len(own) > 0 && !slices.ContainsFunc(own, func(address string) bool { return !slices.Contains(known, address) })
}

func (k *Keyring) allows(variable config.SecretVariable, root *config.Root) bool {
	endpoint := k.endpointOf(root)
	if k.reaches(endpoint, k.endpoint) && variable.Endpoint == "" || k.reaches(root.Connection().Endpoint, variable.Endpoint) {
		return true
	}
	if variable.Endpoint != "" {
		// The flag overrides the environment's endpoint only for a root that sets none.
		return endpoint == k.endpoint && k.endpoint != "" && leavesEndpointOpen(root)
	}
	users := k.usersOf(variable)
	if len(users) == 0 {
		k.mutex.Lock()
		k.users[variable.Name] = cmp.Or(k.users[variable.Name], k.clusterKey(root))
		users = []string{k.users[variable.Name]}
		k.mutex.Unlock()
	}
	if len(users) > 1 && k.endpoint == "" {
		// Prefer the cluster whose endpoint also comes from the environment.
		users = slices.DeleteFunc(users, func(user string) bool { return !k.isInEnvironment(user) })
	}
	return len(users) == 1 && users[0] == k.clusterKey(root)
}

// usersOf returns the clusters whose roots would log in with a variable or, if there are none, would receive it.
func (k *Keyring) usersOf(variable config.SecretVariable) []string {
	var logIn, get []string
	for _, root := range k.all() {
		switch {
		case leavesEndpointOpen(root) && k.endpointOf(root) == "":
		case secretIn(variable, loginSecret(root.Connection())) != "":
			logIn = append(logIn, k.clusterKey(root))
		case secretIn(variable, secretsOf(root.Connection())...) != "":
			get = append(get, k.clusterKey(root))
		}
	}
	if len(logIn) == 0 {
		logIn = get
	}
	slices.Sort(logIn)
	return slices.Compact(logIn)
}

// clusterKey treats a root with an unknown endpoint as being on its own cluster.
func (k *Keyring) clusterKey(root *config.Root) string {
	endpoints := ClusterAt(model.Connection{Endpoint: k.endpointOf(root)}, nil).Endpoints
	return cmp.Or(strings.Join(endpoints, ","), root.Dir())
}

func (k *Keyring) isInEnvironment(endpoint string) bool {
	return k.reaches(endpoint, config.ConnectionFrom(k.environ).Endpoint) ||
		slices.ContainsFunc(k.variables, func(v config.SecretVariable) bool { return !v.Direct && k.reaches(endpoint, v.Value) })
}

// secretsOf lists a connection's secrets, the one that it logs in with first.
func secretsOf(connection model.Connection) []string {
	_, token, _ := model.ParseToken(connection.Token)
	return []string{cmp.Or(token, connection.Token), connection.Ticket, connection.Password, connection.CSRFToken}
}

func loginSecret(connection model.Connection) string { return cmp.Or(secretsOf(connection)...) }

// secretIn returns the first of the secrets that a variable contains, or "".
func secretIn(variable config.SecretVariable, secrets ...string) string {
	value := strings.TrimSpace(variable.Value)
	for _, secret := range secrets {
		whole := value == strings.TrimSpace(secret) || strings.HasSuffix(value, "="+secret)
		inside := strings.Contains(value, secret) && (len(secret) >= distinctive || strings.HasPrefix(variable.Name, "TF_CLI_ARGS"))
		if secret != "" && (whole || inside || strings.Contains(value, `"`+secret+`"`)) {
			return secret
		}
	}
	return ""
}
