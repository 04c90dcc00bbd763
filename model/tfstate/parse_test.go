package tfstate

import (
	"testing"

	"pvefleet/model/redact"
)

func TestParse(t *testing.T) {
	redactor := redact.New()
	state, err := Parse([]byte(`{"version":4,"resources":[
{"mode":"data","type":"proxmox_virtual_environment_vm","name":"d","instances":[{"attributes":{}}]},
{"module":"module.m[0]","mode":"managed","type":"proxmox_virtual_environment_vm","name":"v","instances":[
 {"index_key":2,"deposed":"00","attributes":{}},
 {"index_key":2,"status":"tainted","attributes":{"vm_id":100000000,"name":"db","tags":["a"],"pool_id":null,
  "initialization":[{"user_account":[{"password":"in-state-1"}]}]},
  "sensitive_attributes":[[{"type":"get_attr","value":"tags"},{"type":"index","value":{"value":0,"type":"number"}}]]}]}]}`), redactor)
	if err != nil || len(state.Guests) != 1 || len(state.Others) != 0 {
		t.Fatalf("got %+v, %v", state, err)
	}
	guest := state.Guests[0]
	if guest.Address != "module.m[0].proxmox_virtual_environment_vm.v[2]" || guest.VMID != 100000000 || !guest.Tainted ||
		!guest.Attributes["tags.0"].Sensitive || guest.Attributes["name"].Sensitive ||
		guest.Attributes.Has("pool_id") || redactor.Text("in-state-1") != redact.Mask {
		t.Errorf("got %+v", guest)
	}
	if _, err := Parse([]byte(`{"version":5}`), nil); err == nil {
		t.Error("a newer format was read")
	}
}
