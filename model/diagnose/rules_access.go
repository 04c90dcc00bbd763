package diagnose

const asRoot = "On a node, as root:\n"

// accessRules cover credentials and privileges.
var accessRules = []rule{
	{
		code:  "token-format",
		signs: []string{`(?i)token must be in the format`},
		cause: "The API token is malformed.",
		fix:   "Write it as user@realm!tokenid=secret. In a shell put it in single quotes, so that the ! is left alone.",
	},
	{
		code:        "no-credentials",
		commonWords: true,
		signs:       []string{`must provide either (?:username and password|user credentials)`},
		cause:       "The provider was given no credentials.",
		fix:         "Set api_token in the provider block, or: export PROXMOX_VE_API_TOKEN='user@realm!tokenid=secret'",
	},
	{
		code:  "telmate-credentials",
		signs: []string{`password and API token (?:do not exist|secret both exist)`, `API TokenID username (?:should contain a !|with your password)`},
		cause: "The provider needs exactly one login: a token's id with its secret, or a user with a password.",
		fix: `Set pm_api_token_id = "user@realm!name" with pm_api_token_secret, or pm_user with pm_password. ` +
			"PM_USER, PM_PASS and the other PM_ variables count too.",
	},
	{
		code:   "minimum-permissions",
		signs:  []string{`are not sufficient, please provide also the following permissions that are missing: \[(?P<privileges>[\w. ]+)\]`},
		unless: `missing: \[VM\.Monitor\]`,
		cause: "Before it does anything, Telmate's provider checks that the user, even of a token, holds a fixed list of privileges on /. " +
			"It lacks {privileges}.",
		fix: "Set pm_minimum_permission_check = false, which newer 3.0.2 releases have. Or add them to the role that the user has on /, " +
			"with pveum role modify ROLE --append 1 --privs LIST. Proxmox VE 9 has no VM.Monitor: for that one, upgrade to 3.0.2-rc04 or later.",
	},
	{
		code:        "credentials-rejected",
		commonWords: true,
		signs:       []string{`(?i)\bHTTP 401 response`, `\(401 [^()]*\): `, `(?i)\b401\b.{0,20}(?:authentication fail|invalid (?:PVE )?t|no ticket|permission denied - invalid)`},
		cause:       "Proxmox rejected the credentials: the token or password is wrong, expired or deleted. More privileges will not help.",
		fix:         "Check the id and the secret of {who}. A lost secret cannot be shown again, so issue a new token: pveum user token add USER@REALM NAME",
	},
	{
		code:  "root-only",
		signs: []string{`only allowed for root@pam`, `(?i)only (?:root|\(sensitive\)) can (?:set|modify)`, `user != root@pam`, `can only be set by the root account`},
		cause: "Only a password login as root@pam may set this. No role grants it, and root's own tokens do not count.",
		fix:   "Drop the setting, prepare it in the template, or give this resource a provider alias that logs in as root@pam with the password.",
	},
	{
		code:     "permission-denied",
		signs:    []string{`Permission check failed \((?P<path>/[\w./@!-]*), (?P<privilege>[A-Z][\w.]+)[\w.|, ]*\)`},
		yieldsTo: []string{"sdn-use", "agent-privilege"},
		cause:    "Proxmox accepted {who}, but it lacks {privilege} on {path}. A token has only the rights that are granted both to it and to its user.",
		fix:      asRoot + "{grant}",
		grants:   "{path} {privilege}",
	},
	{
		code:   "sdn-use",
		signs:  []string{`(?P<path>/sdn/zones/[\w./-]+), SDN\.Use`},
		cause:  "Since Proxmox VE 8, attaching a guest even to a plain bridge takes SDN.Use, which {who} lacks on {path}.",
		fix:    asRoot + "{grant}",
		grants: "{path} SDN.Use",
	},
	{
		code:   "agent-privilege",
		signs:  []string{`Permission check failed \((?P<path>/vms/\d+), (?P<privilege>VM\.GuestAgent\.Audit|VM\.Monitor)[\w.|, ]*\)`},
		cause:  "Reading a VM's addresses from its agent takes VM.Monitor on Proxmox VE 8 and VM.GuestAgent.Audit on 9, and {who} lacks it on {path}.",
		fix:    asRoot + "{grant}",
		grants: "{path} {privilege}",
	},
	{
		code:  "vm-monitor-removed",
		signs: []string{`invalid privilege 'VM\.Monitor'`, `permissions that are missing: \[VM\.Monitor\]`},
		cause: "Proxmox VE 9 no longer has the privilege VM.Monitor.",
		fix:   "Put VM.GuestAgent.Audit in its place in the role. If a provider insists on VM.Monitor, upgrade that provider. On version 8 it still exists, and can be granted.",
	},
	{
		code:  "guest-agent-privilege-unknown",
		signs: []string{`invalid privilege 'VM\.GuestAgent\.\w+'`},
		cause: "The VM.GuestAgent privileges exist only since Proxmox VE 9.",
		fix:   "On version 8, put VM.Monitor in their place in the role.",
	},
	{
		code:     "download-privilege",
		signs:    []string{`Permission check failed`},
		with:     `Could not get file metadata|query-url-metadata|URL metadata|download-url|download file by URL`,
		yieldsTo: []string{"permission-denied"},
		cause:    "Having a node fetch a URL takes Sys.AccessNetwork, which not even PVEAdmin includes, and Datastore.AllocateTemplate on the datastore.",
		fix:      asRoot + "{grant}",
		grants:   "/ Sys.AccessNetwork Datastore.AllocateTemplate",
	},
	{
		code:        "permission-unnamed",
		commonWords: true,
		signs:       []string{`Permission check failed`},
		yieldsTo:    []string{"permission-denied", "sdn-use", "agent-privilege", "download-privilege", "root-only"},
		cause:       "Proxmox accepted {who}, but it lacks a privilege that the error does not name.",
		fix:         "To compare its rights with what this root needs, run: pvefleet doctor",
	},
	{
		code:  "token-without-rights",
		signs: []string{`check privilege separation of api token`, `does not exist or has insufficient permissions on proxmox`, `cannot find provided user \S+ on proxmox`},
		cause: "The token logs in, but may not read the list of users, which Telmate's provider checks first. A new token starts with no rights.",
		fix:   "Grant a role with Sys.Audit on / to the token itself. pvefleet doctor prints the commands. If it has one, upgrade the provider.",
	},
	{
		code:   "guest-not-visible",
		signs:  []string{`Root object was present, but now absent`},
		with:   `proxmox_virtual_environment_vm\.`,
		cause:  "The provider could not find the VM in the cluster's list right after writing it. That list leaves out what a token may not see, so VM.Audit is the first thing to check.",
		fix:    "Apply no plan that creates guests which already exist. Run pvefleet doctor; if VM.Audit is missing, then on a node, as root:\n{grant}",
		grants: "/vms VM.Audit",
	},
	{
		code:        "ssh-login",
		commonWords: true,
		signs:       []string{`unable to authenticate user \\?"(?P<user>[^"\\]*)\\?" over SSH`, `attempted methods \[none[^]]*\]`},
		unless:      `provisioner|Failed to download module`,
		cause:       "The API cannot upload snippets, so the provider logs in to the node over SSH, and the node refused. The provider ignores ~/.ssh/config, and a token gives it no password.",
		fix:         "Give the provider block an ssh block with a username, and agent = true or a private_key. Check with ssh-add -L that the agent holds a key which the node accepts.",
	},
	{
		code:        "ssh-unreachable",
		commonWords: true,
		signs:       []string{`failed to dial \S+:\d+`, `failed to determine the IP address of node`},
		yieldsTo:    []string{"ssh-login", "ssh-host-key"},
		cause:       "The provider could not reach the node over SSH to upload a file. It picks an address from the node's interfaces, which may be on another network.",
		fix:         "In the provider's ssh block, add a node block for each node, with its name and an address that this machine can reach.",
	},
	{
		code:        "ssh-host-key",
		commonWords: true,
		signs:       []string{`REMOTE HOST IDENTIFICATION HAS CHANGED for host`, `knownhosts: key mismatch`},
		cause:       "The node's SSH host key is not the one in ~/.ssh/known_hosts, as after a reinstall.",
		fix:         "Make sure that the new key is the node's own, then drop the old one: ssh-keygen -R ADDRESS",
	},
	{
		code:     "ssh-sudo",
		signs:    []string{`ipcc_send_rec\[\d\] failed`, `\b(?:pvesm|qm): command not found`},
		with:     `creating custom disk|proxmox_virtual_environment_`,
		yieldsTo: []string{"ssh-rights"},
		cause:    "To import a disk by file_id, the provider runs pvesm and qm over SSH, and that user may not run them as root.",
		fix:      "Log in as root, or install sudo on the node and allow /usr/sbin/pvesm and /usr/sbin/qm without a password. import_from needs no SSH.",
	},
	{
		code:     "ssh-agent-missing",
		signs:    []string{`failed connecting to SSH (?:agent|auth) socket`},
		yieldsTo: []string{"ssh-login"},
		cause:    "The provider's ssh block asks for an SSH agent, and SSH_AUTH_SOCK leads to none.",
		fix:      "Start ssh-agent and add the key with ssh-add, or set agent = false and a private_key.",
	},
	{
		code:  "ssh-rights",
		signs: []string{`the SSH user '[^']*' does not have required permissions`, `error transferring file:.{0,200}(?:sudo: |[Pp]ermission denied)`, `failed to create (?:file|directory) \S*/snippets\S*: permission denied`},
		cause: "The provider logged in to the node over SSH, but that user may not write the datastore's snippets directory. Proxmox roles do not count here.",
		fix:   "Log in as root, or let the user write that directory: directly, or through sudo without a password for /usr/bin/tee on that path.",
	},
}

// connectionRules cover the way to the API, and from there to the other nodes.
var connectionRules = []rule{
	{
		code:        "certificate-untrusted",
		commonWords: true,
		signs:       []string{`x509: certificate signed by unknown authority`, `x509: .{1,80} certificate is not trusted`},
		unless:      fetchesFile,
		cause:       "The cluster's certificate is signed by a CA that this machine does not trust, usually the cluster's own.",
		fix:         "Copy /etc/pve/pve-root-ca.pem from a node. Pass it to pvefleet with --ca-file, and to the provider with SSL_CERT_FILE (Linux) or the system's trust store. insecure = true also works, but exposes the token to interception.",
	},
	{
		code:        "certificate-name",
		commonWords: true,
		signs:       []string{`x509: certificate is valid for (?P<names>.+?), not \S+`, `x509: cannot validate certificate for`},
		unless:      fetchesFile,
		cause:       "The cluster's certificate does not cover the name in the endpoint.",
		fix:         "Use a name or address that the certificate lists in the endpoint.",
	},
	{
		code:        "certificate-expired",
		commonWords: true,
		signs:       []string{`x509: certificate has expired or is not yet valid`},
		unless:      fetchesFile,
		cause:       "The cluster's certificate has expired, or this machine's clock is wrong.",
		fix:         "Check the clock. To renew the cluster's own certificates, run on a node: pvecm updatecerts --force",
	},
	{
		code:     "cluster-unreachable",
		signs:    []string{`dial tcp.{0,120}?(?:connection refused|no route to host|i/o timeout|network is unreachable|no such host|server misbehaving)`, `Client\.Timeout exceeded`, `TLS handshake timeout`},
		with:     `/api2/json|failed to perform HTTP|:8006\b`,
		yieldsTo: []string{"ssh-unreachable"},
		cause:    "Nothing answers at the cluster's endpoint.",
		fix:      "Check the endpoint's name and port (usually https://HOST:8006/), the VPN and the firewall. Editing works meanwhile with --offline.",
	},
	{
		code: "endpoint-path",
		signs: []string{`no such file '/(?:cluster|nodes|access|version|json|api2)\b`, `"http://[^"\s]+:8006/[^"]*": EOF`,
			`you must specify an endpoint for the Proxmox`},
		cause: "The provider's URL is missing, or has the wrong scheme or path.",
		fix:   `Write endpoint = "https://HOST:8006/" for bpg, or pm_api_url = "https://HOST:8006/api2/json" for Telmate.`,
	},
	{
		code:        "tls-version",
		commonWords: true,
		signs:       []string{`tls: protocol version not supported`},
		cause:       "The provider asks for TLS 1.3, and the endpoint, or a proxy before it, offers only an older version.",
		fix:         "Turn TLS 1.3 on there, or set min_tls = \"1.2\" in the provider block.",
	},
	{
		code: "node-name",
		signs: []string{`no such cluster node '(?P<name>[^']+)'`, `hostname lookup '(?P<name>[^']+)' failed`,
			`Method '\w+ /nodes/(?P<name>https?://[^/']+)[^']*' not implemented`},
		cause: "The cluster has no node named {name}.",
		fix:   nodeNameFix + " A clone that was made before the failure may be left on the template's node, outside the state.",
	},
	{
		code:  "node-name-relay",
		signs: []string{`\b596\b.{0,160}certificate verify failed`},
		cause: "This is most often a wrong node name and not a certificate: the API passed the call on to a name that is not exactly the node's own. insecure = true has no effect on it.",
		fix:   nodeNameFix + " Only if it is right, renew the certificates between the nodes: pvecm updatecerts",
	},
	{
		code:  "node-down",
		signs: []string{`(?:HTTP|status|code) 595\b`, `\b595 (?:No route to host|Connection|Errors during connection)`, `node "[^"]+" is not available - `},
		cause: "The node that was asked could not reach another node, which is probably down. The credentials are fine.",
		fix:   "Bring that node back (pvecm status shows which), or plan with --target for guests elsewhere. Never drop its guests from the state.",
	},
	{
		code:  "no-quorum",
		signs: []string{`cluster not ready - no quorum`, `no quorum!`},
		cause: "The cluster has lost its quorum, so even its healthy nodes refuse every change.",
		fix:   "Bring back enough nodes for a majority; pvecm status shows the votes.",
	},
	{
		code:  "relay-failed",
		signs: []string{`HTTP 599 response`, `\b599 Too many redirections`, `\b596 (?:response - Reason: )?(?:Connection timed out|Broken pipe)`},
		cause: "A call between two nodes broke off, which is usually passing. A guest that was being created may be complete, and yet be marked for replacement.",
		fix: "Look at the guest before the next apply. If it is complete, run: {cli} untaint {address}\n" +
			"The frequent 599 under parallel requests is fixed in libpve-http-server-perl 5.1.2: update the nodes.",
	},
	{
		code:        "reply-shape",
		commonWords: true,
		signs:       []string{`json: cannot unmarshal`, `interface conversion: interface \{\} is`, `unexpected end of JSON input`},
		yieldsTo:    []string{"provider-too-old", "provider-crashed-on-list"},
		unless:      `(?i)state file|load(?:ing)? (?:the )?state|tfstate|tfvars|jsondecode|plan file|modules? manifest`,
		cause:       "The cluster sent a reply in a shape that {provider} cannot read.",
		fix:         "Upgrade the provider, in a 64-bit build: raise its version constraint, then run: {cli} init -upgrade",
	},
}

const (
	nodeNameFix = "Spell node_name exactly as pvefleet status shows it, in the same case and with no domain."
	// fetchesFile marks the provider's own request for a file's source, which goes to another site.
	fetchesFile = `failed to (?:HEAD|GET) the URL`
)
