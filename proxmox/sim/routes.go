package sim

import (
	"net/http"
	"strings"

	"pvefleet/model"
)

const apiPrefix = "/api2/json"

// handler answers one call with the reply's "data". It runs under the cluster's lock.
type handler func(*request) (any, error)

// guestHandler answers a call about a guest that exists and that the caller may reach.
type guestHandler func(*request, *Guest) (any, error)

// routes maps each method and path, as written in Proxmox's API viewer, to its handler.
func (c *Cluster) routes() map[string]handler {
	const (
		ha      = "/cluster/ha/resources"
		node    = "/nodes/{node}"
		storage = node + "/storage/{storage}"
		vm      = node + "/qemu/{vmid}"
		ct      = node + "/lxc/{vmid}"
	)
	onVM := func(privilege string, h guestHandler) handler { return c.onGuest(model.KindVM, privilege, h) }
	onCT := func(privilege string, h guestHandler) handler { return c.onGuest(model.KindLXC, privilege, h) }
	routes := map[string]handler{
		"POST /access/ticket":     c.login,
		"GET /access/permissions": c.permissions,
		"GET /access/users":       listUsers,
		"GET /access/acl":         c.listACLs,

		"GET /version":           c.version,
		"GET /cluster/resources": c.resources,
		"GET /cluster/status":    c.clusterStatus,
		"GET /cluster/nextid":    c.nextID,
		"GET /cluster/tasks":     c.clusterTasks,

		"GET /cluster/backup":                    c.listBackupJobs,
		"GET /cluster/backup-info/not-backed-up": c.notBackedUp,
		"GET /cluster/replication":               c.listReplicationJobs,

		"GET /cluster/ha/status/current": c.haStatus,
		"GET /cluster/ha/rules":          c.listHARules,
		"GET " + ha:                      c.listHAResources,
		"POST " + ha:                     c.addHAResource,
		"GET " + ha + "/{sid}":           c.onHAResource("Sys.Audit", haResource),
		"PUT " + ha + "/{sid}":           c.onHAResource("Sys.Console", c.updateHAResource),
		"DELETE " + ha + "/{sid}":        c.onHAResource("Sys.Console", removeHAResource),
		"POST " + ha + "/{sid}/migrate":  c.onHAResource("Sys.Console", c.moveHAResource),
		"POST " + ha + "/{sid}/relocate": c.onHAResource("Sys.Console", c.moveHAResource),

		"GET /pools":             c.listPools,
		"POST /pools":            c.createPool,
		"PUT /pools":             c.updatePool,
		"DELETE /pools":          c.deletePool,
		"GET /pools/{poolid}":    c.pool,
		"PUT /pools/{poolid}":    c.updatePool,
		"DELETE /pools/{poolid}": c.deletePool,

		"GET /nodes":                           c.listNodes,
		"GET " + node + "/version":             c.version,
		"GET " + node + "/status":              c.nodeStatus,
		"GET " + node + "/network":             c.nodeNetwork,
		"GET " + node + "/rrddata":             c.nodeHistory,
		"GET " + node + "/tasks":               c.nodeTasks,
		"GET " + node + "/tasks/{upid}/status": c.taskStatus,
		"GET " + node + "/tasks/{upid}/log":    c.taskLog,

		"POST " + node + "/vzdump":                c.vzdump,
		"GET " + node + "/vzdump/extractconfig":   c.extractConfig,
		"PUT " + storage + "/content/{volume...}": c.updateBackup,
		"DELETE " + node + "/tasks/{upid}":        c.stopTask,

		"GET /storage":                               c.listStorageSettings,
		"GET /storage/{storage}":                     c.storageSettings,
		"GET " + node + "/storage":                   c.listStorage,
		"GET " + node + "/query-url-metadata":        c.urlMetadata,
		"GET " + storage + "/status":                 c.storageStatus,
		"GET " + storage + "/content":                c.storageContent,
		"GET " + storage + "/content/{volume...}":    c.volume,
		"DELETE " + storage + "/content/{volume...}": c.deleteVolume,
		"POST " + storage + "/download-url":          c.download,

		"POST " + node + "/qemu":                      c.createVM,
		"PUT " + vm + "/unlink":                       onVM("VM.Config.Disk", c.unlink),
		"POST " + vm + "/status/reset":                onVM("VM.PowerMgmt", c.power("reset")),
		"POST " + vm + "/config":                      onVM("", c.updateConfigAsTask),
		"PUT " + vm + "/cloudinit":                    onVM("VM.Config.Cloudinit", noData),
		"POST " + vm + "/move_disk":                   onVM("VM.Config.Disk", c.moveDisk),
		"POST " + vm + "/agent/ping":                  onVM("", c.agentPing),
		"GET " + vm + "/agent/file-read":              onVM("", c.agentFileRead),
		"GET " + vm + "/agent/get-fsinfo":             onVM("", c.agentFileSystems),
		"GET " + vm + "/agent/network-get-interfaces": onVM("", c.agentInterfaces),
		"POST " + node + "/lxc":                       c.createContainer,
		"POST " + ct + "/move_volume":                 onCT("VM.Config.Disk", c.moveDisk),
		"GET " + ct + "/interfaces":                   onCT("VM.Audit", c.containerInterfaces),
	}
	for _, kind := range []model.Kind{model.KindVM, model.KindLXC} {
		list := node + "/" + dialects[kind].apiType
		guest := list + "/{vmid}"
		routes["GET "+list] = c.listGuests(kind)
		routes["GET "+guest+"/config"] = c.onGuest(kind, "VM.Audit", c.guestConfig)
		routes["GET "+guest+"/pending"] = c.onGuest(kind, "VM.Audit", pendingConfig)
		routes["GET "+guest+"/rrddata"] = c.onGuest(kind, "VM.Audit", guestHistory)
		routes["GET "+guest+"/status/current"] = c.onGuest(kind, "VM.Audit", c.guestStatus)
		routes["PUT "+guest+"/config"] = c.onGuest(kind, "", c.updateConfig)
		routes["PUT "+guest+"/resize"] = c.onGuest(kind, "VM.Config.Disk", c.resize)
		routes["GET "+guest+"/snapshot"] = c.onGuest(kind, "VM.Audit", listSnapshots)
		routes["POST "+guest+"/snapshot"] = c.onGuest(kind, "VM.Snapshot", c.createSnapshot)
		routes["DELETE "+guest+"/snapshot/{snapname}"] = c.onGuest(kind, "VM.Snapshot", c.deleteSnapshot)
		routes["POST "+guest+"/snapshot/{snapname}/rollback"] = c.onGuest(kind, "", c.rollBack)
		routes["GET "+guest+"/snapshot/{snapname}/config"] = c.onGuest(kind, "VM.Audit", snapshotConfig)
		routes["GET "+guest+"/feature"] = c.onGuest(kind, "VM.Audit", c.guestFeature)
		routes["POST "+guest+"/clone"] = c.onGuest(kind, "VM.Clone", c.clone)
		routes["POST "+guest+"/migrate"] = c.onGuest(kind, "VM.Migrate", c.migrate)
		routes["POST "+guest+"/template"] = c.onGuest(kind, "VM.Allocate", c.makeTemplate)
		routes["POST "+guest+"/termproxy"] = c.onGuest(kind, "VM.Console", c.startConsole)
		routes["GET "+guest+"/vncwebsocket"] = c.onGuest(kind, "VM.Console", c.connectConsole)
		routes["DELETE "+guest] = c.onGuest(kind, "VM.Allocate", c.destroy)
		for _, action := range []string{"start", "stop", "shutdown", "reboot"} {
			routes["POST "+guest+"/status/"+action] = c.onGuest(kind, "VM.PowerMgmt", c.power(action))
		}
	}
	return routes
}

func (c *Cluster) router() http.Handler {
	mux := http.NewServeMux()
	for route, h := range c.routes() {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" "+apiPrefix+path, c.serveCall(h))
	}
	mux.Handle("/", c.serveCall(notImplemented))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Proxmox ignores a trailing slash, and the provider sends one on some requests.
		if r.URL.Path != "/" {
			r.URL.Path, r.URL.RawPath = strings.TrimSuffix(r.URL.Path, "/"), strings.TrimSuffix(r.URL.RawPath, "/")
		}
		mux.ServeHTTP(w, r)
	})
}

func noData(*request, *Guest) (any, error) { return nil, nil }

func notImplemented(r *request) (any, error) {
	return nil, &apiError{status: http.StatusNotImplemented, reason: "Method '" + r.line() + "' not implemented"}
}
