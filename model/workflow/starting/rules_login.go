package starting

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

var accountName = regexp.MustCompile(`^[a-z_][a-z0-9_.-]{0,31}$`)

var loginRules = []rule{
	{
		Topic:   Topic{"user", "Account in the guests", "the `NAME` of the account that cloud-init creates in each VM", SettingsStep},
		when:    forLinux,
		suggest: always("ops"),
		accept: func(d *draft, answer string) error {
			d.Blueprint.User = answer
			return checkAccount(answer)
		},
	},
	{
		Topic:   Topic{"ssh-key", "Its public key", "a public key, a `FILE` of them, or none; by default the first in ~/.ssh", SettingsStep},
		when:    forLinux,
		choices: func(d *draft) []Choice { return append(d.keyFiles(".pub"), Choice{"none", "nobody can log in"}) },
		open:    true,
		accept:  acceptPublicKeys,
	},
	{
		Topic: Topic{
			"node-ssh", "SSH to the nodes",
			"how Terraform logs in to the nodes, to store the snippet that installs the guest agent: agent, a private key `FILE`, or no",
			SettingsStep,
		},
		when: forLinux,
		choices: func(d *draft) []Choice {
			choices := append([]Choice{{"no", "VMs get no guest agent"}, {"agent", "with ssh-agent; VMs get the guest agent"}}, d.keyFiles("")...)
			return preferring(choices, func(c Choice) bool { return c.Value == "agent" && d.Blueprint.Starter == Kubernetes })
		},
		open:   true,
		accept: acceptNodeLogin,
	},
	{
		Topic:   Topic{"node-ssh-user", "Account on the nodes", "the `NAME` of the account for --node-ssh, if it is not root", FlagOnly},
		when:    withNodeLogin,
		suggest: always("root"),
		accept: func(d *draft, answer string) error {
			d.Blueprint.SSH.Username = answer
			return checkAccount(answer)
		},
	},
	{
		Topic: Topic{
			"node-addresses", "Node addresses",
			"a `LIST` such as pve1=10.0.0.2,pve2=10.0.0.3:2222, for --node-ssh; by default read from the cluster", FlagOnly,
		},
		when:   withNodeLogin,
		accept: acceptNodeAddresses,
	},
}

func checkAccount(name string) error {
	if !accountName.MatchString(name) {
		return fmt.Errorf("%q is not a valid user name: use up to 32 lower-case letters, digits, - _ and ., starting with a letter", name)
	}
	return nil
}

// keyFiles offers one half of each key pair in ~/.ssh.
func (d *draft) keyFiles(suffix string) (choices []Choice) {
	entries, _ := os.ReadDir(filepath.Join(d.Home, ".ssh"))
	for _, entry := range entries {
		if name, public := strings.CutSuffix(entry.Name(), ".pub"); public && !strings.HasSuffix(name, "-cert") {
			choices = append(choices, Choice{Value: "~/.ssh/" + name + suffix})
		}
	}
	return preferring(choices, func(c Choice) bool { return strings.HasPrefix(c.Value, "~/.ssh/id_") })
}

func (d *draft) readFile(name string) ([]byte, error) {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		name = filepath.Join(d.Home, rest)
	}
	return os.ReadFile(name)
}

// acceptPublicKeys never quotes its input, which could be a private key.
func acceptPublicKeys(d *draft, answer string) error {
	if strings.EqualFold(answer, "none") {
		return nil
	}
	text := answer
	if !strings.Contains(answer, " AAAA") && !strings.HasPrefix(answer, "----") {
		content, err := d.readFile(answer)
		if err != nil {
			return fmt.Errorf("%w: give a .pub file, the key itself, or none", err)
		}
		text = strings.TrimPrefix(string(content), "\ufeff")
	}
	if strings.Contains(text, "PRIVATE KEY") {
		return errors.New("that is a private key: give its .pub file")
	}
	for number, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if _, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line)); err != nil {
			return fmt.Errorf("line %d is not a public key: "+
				"use the authorized_keys format, one key per line in UTF-8 (ssh-keygen -i converts other formats)", number+1)
		}
		if !slices.Contains(d.Blueprint.PublicKeys, line) {
			d.Blueprint.PublicKeys = append(d.Blueprint.PublicKeys, line)
		}
	}
	if len(d.Blueprint.PublicKeys) == 0 {
		return errors.New("the file contains no key: give a .pub file, the key itself, or none")
	}
	return nil
}

func acceptNodeLogin(d *draft, answer string) error {
	switch strings.ToLower(answer) {
	case "no", "none":
		return nil
	case "agent", "yes":
		d.Blueprint.SSH = &SSH{}
		return nil
	}
	d.Blueprint.SSH = &SSH{KeyFile: answer}
	if strings.HasPrefix(answer, "----") {
		return errors.New("give the path of the key file, not the key itself")
	}
	key, err := d.readFile(answer)
	if err != nil {
		return fmt.Errorf("%w: give a private key file, agent, or no", err)
	}
	_, err = ssh.ParsePrivateKey(key)
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		return errors.New("the provider cannot use a key that has a passphrase: ssh-add it, and choose agent")
	}
	if err != nil {
		return fmt.Errorf("%s is not a private key: give the file without .pub, agent, or no", answer)
	}
	if !strings.HasPrefix(answer, "~/") {
		// Terraform would look for a relative path in the new root.
		d.Blueprint.SSH.KeyFile, err = filepath.Abs(answer)
	}
	return err
}

func acceptNodeAddresses(d *draft, answer string) error {
	d.Blueprint.SSH.Nodes = map[string]HostPort{}
	for _, item := range splitList(answer) {
		node, address, _ := strings.Cut(item, "=")
		host, portText, err := net.SplitHostPort(address)
		if err != nil {
			host = strings.Trim(address, "[]")
		}
		port, err := strconv.ParseUint(cmp.Or(portText, "22"), 10, 16)
		if node == "" || host == "" || err != nil || port == 0 {
			return fmt.Errorf("%q is not NODE=HOST or NODE=HOST:PORT", item)
		}
		if _, known := d.cluster.Node(node); !known && d.Survey != nil {
			return fmt.Errorf("the cluster has no node %s", node)
		}
		d.Blueprint.SSH.Nodes[node] = HostPort{host, int(port)}
	}
	return nil
}
