package proxmox

import (
	"io"
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model"
)

func TestTheCallLogHoldsShapesAndNoValues(t *testing.T) {
	const route = "GET /nodes/{node}/qemu/{vmid}/pending"
	for _, test := range []struct {
		status int
		body   string
		want   model.Call
	}{
		{200, `{"data": [{"key": "zebra", "value": 1}, {"value": "zebra", "zebra": {"okapi": true}}]}`,
			model.Call{Shape: "{data: [{*: {*: bool}, key: string, value: number|string}]}"}},
		{200, `{"data": {"zebra": [null]}}`, model.Call{Unreadable: true, Shape: "{data: {*: [null]}}"}},
		{200, `{"data": [{"key": "a"}, "zebra"]}`, model.Call{Unreadable: true, Shape: "{data: [string|{key: string}]}"}},
		{200, `<html>zebra</html>`, model.Call{Unreadable: true, Shape: "HTML"}},
		{403, `{"message": "Permission check failed (/vms/101, VM.Audit|Sys.Audit)"}`, model.Call{Failure: "403 needs VM.Audit|Sys.Audit"}},
		{500, `{"message": "storage 'zebra' is not online"}`, model.Call{Failure: "500 is not online"}},
		{595, `{"message": "zebra"}`, model.Call{Failure: "595"}},
	} {
		client := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(test.status)
			_, _ = io.WriteString(w, test.body)
		})
		calls := client.RecordCalls()
		for _, node := range []string{"zebra", "qemu"} {
			_, _ = client.Pending(t.Context(), running(101, node))
		}
		test.want.Route, test.want.Count = route, 2
		if diff := cmp.Diff([]model.Call{test.want}, calls()); diff != "" {
			t.Errorf("%s:\n%s", test.body, diff)
		}
	}
}
