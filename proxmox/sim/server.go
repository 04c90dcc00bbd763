package sim

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	statusNodeUnreachable = 595
	forever               = 24 * time.Hour
)

// object is a JSON object of the API, whose values are of mixed types.
type object = map[string]any

// request is one API call with its parameters from the query and the body.
type request struct {
	*http.Request
	actor
	params map[string]string
}

// actor is who starts a task, and on which node. A token is written as user@realm!name.
type actor struct{ node, user string }

func (r *request) line() string { return r.Method + " " + strings.TrimPrefix(r.URL.Path, apiPrefix) }

// apiError is an error response. Proxmox puts the reason in the status line.
type apiError struct {
	status int
	reason string
	fields map[string]string
	delay  time.Duration
}

func (e *apiError) Error() string { return e.reason }

// errDropped closes the connection with no reply.
var errDropped = errors.New("connection dropped")

// failed returns an error with Proxmox's own text.
func failed(reason string) *apiError {
	return &apiError{status: http.StatusInternalServerError, reason: reason}
}

func badParameter(name, problem string) error { return badParameters(map[string]string{name: problem}) }

func badParameters(problems map[string]string) error {
	return &apiError{status: http.StatusBadRequest, reason: "Parameter verification failed.", fields: problems}
}

func (c *Cluster) serveCall(h handler) http.HandlerFunc {
	return func(w http.ResponseWriter, httpRequest *http.Request) {
		r := &request{Request: httpRequest, params: parameters(httpRequest), actor: actor{node: httpRequest.PathValue("node")}}
		data, err := c.answer(r, h)
		if err != nil {
			refuse(w, err)
			return
		}
		if upgrade, isWebSocket := data.(http.Handler); isWebSocket {
			upgrade.ServeHTTP(w, httpRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json;charset=UTF-8")
		_ = json.NewEncoder(w).Encode(object{"data": data})
	}
}

func (c *Cluster) answer(r *request, h handler) (any, error) {
	if strings.HasSuffix(r.URL.Path, "interfaces") {
		defer c.beginAgentQuery(r.node)()
	}
	data, faults, err := c.dispatch(r, h)
	if faults.BeforeReply != nil {
		faults.BeforeReply(r.line())
	}
	delay := faults.Latency
	if faults.Stall {
		delay = forever
	}
	if refusal, ok := errors.AsType[*apiError](err); ok {
		delay += refusal.delay
	}
	if delay > 0 {
		select {
		case <-time.After(delay):
		case <-r.Context().Done():
		case <-c.closed:
		}
	}
	return data, err
}

// dispatch also returns the faults that were in force.
func (c *Cluster) dispatch(r *request, h handler) (data any, faults Faults, err error) {
	defer c.lock()()
	c.counters.requests[r.line()]++
	if r.Method != http.MethodGet {
		c.counters.writes = append(c.counters.writes, r.line())
	}
	if c.faults.Stall {
		return nil, c.faults, errDropped
	}
	if err = c.admit(r); err == nil {
		data, err = h(r)
	}
	if lost := c.faults.LoseReplies; lost != "" && r.Method != http.MethodGet && strings.Contains(r.line(), lost) {
		err = errDropped
	}
	return data, c.faults, err
}

// admit rejects a request that would not reach its handler.
func (c *Cluster) admit(r *request) error {
	local := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	askedDeadNode := slices.ContainsFunc(c.faults.OfflineNodes, func(node string) bool {
		return c.nodes[node].api.AddrPort().Port() == local.AddrPort().Port()
	})
	if c.faults.Outage || askedDeadNode {
		return errDropped
	}
	if r.line() == "POST /access/ticket" {
		return nil
	}
	if err := c.authenticate(r); err != nil {
		return err
	}
	switch {
	case r.node != "" && !slices.Contains(nodeNames, r.node):
		return fmt.Errorf("hostname lookup '%s' failed - failed to get address info for: %[1]s: Name or service not known", r.node)
	case !c.online(r.node):
		return &apiError{status: statusNodeUnreachable, reason: "No route to host"}
	case r.Method != http.MethodGet && !c.quorate():
		return errors.New("cluster not ready - no quorum?")
	}
	return nil
}

func parameters(r *http.Request) map[string]string {
	params := map[string]string{}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		var body object
		decoder := json.NewDecoder(r.Body)
		decoder.UseNumber()
		_ = decoder.Decode(&body)
		for name, value := range body {
			params[name] = fmt.Sprint(value)
		}
	}
	_ = r.ParseForm()
	for name, values := range r.Form {
		params[name] = strings.Join(values, ",")
	}
	return params
}

// refuse hijacks the connection, since net/http cannot write a custom status line.
func refuse(w http.ResponseWriter, err error) {
	conn, out, hijackErr := http.NewResponseController(w).Hijack()
	if hijackErr != nil {
		return
	}
	defer conn.Close()
	if errors.Is(err, errDropped) {
		return
	}
	refusal, ok := errors.AsType[*apiError](err)
	if !ok {
		refusal = failed(err.Error())
	}
	reply := object{"data": nil, "message": refusal.reason + "\n"}
	if refusal.fields != nil {
		reply["errors"] = refusal.fields
	}
	body, _ := json.Marshal(reply)
	firstLine, _, _ := strings.Cut(refusal.reason, "\n")
	fmt.Fprintf(out, "HTTP/1.1 %d %s\r\nContent-Type: application/json;charset=UTF-8\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s",
		refusal.status, firstLine, len(body), body)
	out.Flush()
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

// flag is a boolean as Proxmox writes it.
func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}
