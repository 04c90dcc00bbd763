package tfstate

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pvefleet/model/redact"
)

const twoGuests = `{"version":4,"serial":7,"lineage":"abc","outputs":{"n":{"value":9007199254740993}},"from_the_future":[1],"resources":[
{"mode":"data","type":"t_vm","name":"v","provider":"p","instances":[{"index_key":"db","attributes":{"id":"data"}}]},
{"mode":"managed","type":"t_vm","name":"v","provider":"p","instances":[
 {"index_key":"db","deposed":"00","attributes":{"id":"deposed"}},
 {"index_key":"db","status":"tainted","private":"cHJpdg==","dependencies":["t_file.f"],"attributes":{"id":"101","n":101,"none":null}},
 {"index_key":"web","attributes":{"id":"102"}}]}]}`

func open(t *testing.T, content string) *File {
	t.Helper()
	file, err := Open([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func putAndWrite(t *testing.T, file *File, entry Entry) string {
	t.Helper()
	if err := file.Put(entry); err != nil {
		t.Fatal(err)
	}
	content, err := file.Successor()
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestPutChangesOneEntryAndTheSerialAlone(t *testing.T) {
	file := open(t, twoGuests)
	entry := file.Entries()[`t_vm.v["db"]`]
	if !slices.Equal(entry.Dependencies(), []string{"t_file.f"}) || len(file.Entries()) != 2 || file.Lineage() != "abc" {
		t.Fatalf("entries: %v", file.Entries())
	}
	got := putAndWrite(t, file, entry.With(map[string]string{"id": "105", "n": "105", "none": "x", "absent": "x"}))
	want := strings.NewReplacer(`"serial":7`, `"serial":8`, `"status":"tainted",`, "", "101", "105").Replace(twoGuests)
	decode := func(text string) (document any) {
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(&document); err != nil {
			t.Fatal(err)
		}
		return document
	}
	if diff := cmp.Diff(decode(want), decode(got)); diff != "" {
		t.Error(diff)
	}
}

func TestPutTakesAnyAddress(t *testing.T) {
	entry := open(t, twoGuests).Entries()[`t_vm.v["db"]`]
	addresses := []string{`t_vm.w`, `t_vm.v["a.b\"]"]`, `t_vm.v["0"]`, `module.m["x.y"].module.n[1].t_vm.v[0]`, `module.m[3].t_vm.v`}
	for _, address := range addresses {
		for _, state := range []string{twoGuests, ""} {
			entry.Address = address
			after := open(t, putAndWrite(t, open(t, state), entry))
			got := after.Entries()[address]
			if got.Resource(redact.New()).Attributes.Text("id") != "101" || got.Provider != "p" || after.Lineage() == "" {
				t.Errorf("%s: the state has %v", address, slices.Collect(maps.Keys(after.Entries())))
			}
		}
	}
}

func TestWhatIsNoStateOrEntryIsRefused(t *testing.T) {
	for _, content := range []string{`{"version":5}`, `{"version":4,`, `{"encrypted_data":"AA=="}`, `{"version":4,"resources":[{}]}`} {
		if _, err := Open([]byte(content)); err == nil {
			t.Errorf("%s was read", content)
		}
	}
	for _, entry := range []Entry{{Address: "t_vm.v", Instance: []byte("{}")}, {Instance: []byte(`{"attributes":{}}`)}} {
		if open(t, twoGuests).Put(entry) == nil {
			t.Errorf("%+v was put", entry)
		}
	}
}
