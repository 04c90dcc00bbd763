package login

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pvefleet/model/workflow/watching"
	"pvefleet/proxmox/sim"
	"pvefleet/ui/event"
	"pvefleet/ui/kit"
	"pvefleet/ui/kit/kittest"
	"pvefleet/ui/session"
)

func TestAsksOnceForASecretThatCannotBeRead(t *testing.T) {
	for _, name := range []string{"API_TOKEN", "USERNAME", "PASSWORD", "AUTH_TICKET"} {
		t.Setenv("PROXMOX_VE_"+name, "")
	}
	dir := t.TempDir()
	writeRoot := func(endpoint string) {
		root := "provider \"proxmox\" {\n  endpoint = \"" + endpoint + "\"\n" +
			"  api_token = data.vault_generic_secret.pve.data[\"token\"]\n}\ndata \"vault_generic_secret\" \"pve\" {}\n"
		if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(root), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	writeRoot("https://127.0.0.1:1/")
	s := session.New(session.Options{Dir: dir})
	root, _ := s.LoadRoot()
	_, err := s.Cluster()
	fleet, offer := event.Fleet{Root: root, Live: watching.View{Err: err}}, &Offer{}
	d := kittest.Drive(t, kit.TextPager("Fleet", "")).Run(offer.For(s, fleet))
	d.Type(sim.TokenSecret).Press("enter").Golden("login").Press("esc")
	if offer.For(s, fleet) != nil {
		t.Error("it is offered twice")
	}

	d.Run(Key(s, fleet).Run()).Type(sim.Username).Press("enter").Expect("Password of " + sim.Username).Type(sim.Password)
	if screen := d.Screen(80, 24); strings.Contains(screen, sim.Password) {
		t.Errorf("the password shows:\n%s", screen)
	}
	d.Press("enter")
	if got := s.Connection(); got.Username != sim.Username || got.Password != sim.Password || s.Redactor.Text(sim.Password) == sim.Password {
		t.Error("the password is not used, or not masked")
	}

	writeRoot("https://127.0.0.1:2/")
	if _, err := s.LoadRoot(); err != nil || s.Connection().Password != "" {
		t.Errorf("the password follows the root to another endpoint: %v", err)
	}
}
