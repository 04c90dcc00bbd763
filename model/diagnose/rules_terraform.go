package diagnose

// inputRules cover the user's own files, and the programs that read them.
var inputRules = []rule{
	{
		code: "syntax-error",
		signs: []string{`Argument or block definition required`, `Unclosed configuration block`, `Attribute redefined`,
			`Missing (?:newline after (?:argument|block definition)|item separator|attribute separator|key/value separator|expression)\b`,
			`Invalid (?:multi-line string|block definition|single-argument block definition)`, `Unterminated (?:template string|(?:object|tuple) constructor expression)`,
			`Invalid expression.{0,200}Expected the start of an expression`, `Invalid character.{0,200}(?:not used within the language|quotes are not valid)`},
		cause: "A file has a syntax error, so Terraform reads none of it.",
		fix:   "Correct it at {place}. An unclosed bracket or quote may be on an earlier line.",
	},
	{
		code:  "missing-variable",
		signs: []string{`input variable \\?"(?P<name>[\w-]+)\\?" is not set`, `No value for required variable`},
		cause: "A required variable has no value.",
		fix:   "Set {name} in terraform.tfvars, pass the file that sets it with --var-file, or export TF_VAR_{name}.",
	},
	{
		code:  "variable-type",
		signs: []string{`not suitable for (?P<name>(?:module\.\S+\.)?var\.[\w-]+)`},
		cause: "A value in {name} does not fit the variable's type.",
		fix:   "Correct it as the end of the message says. pvefleet check names the entry and the field.",
	},
	{
		code:  "function-in-tfvars",
		signs: []string{`Functions may not be called here`},
		cause: "A function such as file() is called where only plain values are allowed: in a .tfvars file, or a variable's default.",
		fix:   "At {place}, write the value itself, or put the path there and call the function in a .tf file.",
	},
	{
		code:  "own-guard",
		signs: []string{`(?:Resource|Module output value) (?:pre|post)condition failed`, `This was checked by the validation rule`},
		cause: "A check that is written in this root refused the values. Its own message says which.",
		fix:   "Change the values as that message asks. pvefleet check names the guest for the usual ones: a repeated or foreign VMID, a balloon floor above memory, cloud-init with no address.",
	},
	{
		code:  "prevent-destroy",
		signs: []string{`has (?:lifecycle\.)?prevent_destroy set`},
		cause: "The plan would destroy or recreate a resource that has prevent_destroy, so nothing was planned.",
		fix:   "Undo the change that causes it (pvefleet undo). If the loss is meant, take prevent_destroy out of its lifecycle block first.",
	},
	{
		code:  "removed-instance",
		signs: []string{`Resource instance keys not allowed`},
		cause: "A removed block cannot name one instance of a for_each or count.",
		fix:   "Delete that block and run pvefleet release NAME, which moves the instance to an address of its own and removes that.",
	},
	{
		code:  "leftover-moved",
		signs: []string{`Moved object still exists`},
		cause: "A moved block leads away from an address that is declared again.",
		fix:   "If that move has been applied, delete the block at {place}. Otherwise apply it before you reuse the name.",
	},
	{
		code:  "leftover-import",
		signs: []string{`Configuration for import target does not exist`, `Import block target does not exist`},
		cause: "An import block names a resource that is no longer declared.",
		fix:   "Delete the import block at {place}.",
	},
	{
		code:  "no-terraform",
		signs: []string{`"(?:terraform|tofu)": executable file not found`, `\b(?:terraform|tofu): (?:command )?not found`, `command not found: (?:terraform|tofu)`},
		cause: "Terraform or OpenTofu is not installed, or is not on PATH.",
		fix:   "Install one of them, or name it with --terraform PATH. Editing and the live views work without it.",
	},
	{
		code: "needs-init",
		signs: []string{`Inconsistent dependency lock file`, `Required plugins are not installed`, `Module not installed`, `Backend initialization required`,
			`must use (?:terraform|tofu) init -upgrade`},
		cause: "The providers, modules or backend that are set up here are not the ones that the files ask for.",
		fix:   "Run {cli} init. After a change of version constraint, add -upgrade.",
	},
	{
		code:  "provider-source",
		signs: []string{`hashicorp/proxmox`},
		with:  `does not have a provider named|Could not retrieve the list of available versions`,
		cause: "A module does not say where the proxmox provider comes from, so Terraform looks for hashicorp/proxmox.",
		fix:   "Add proxmox = { source = \"bpg/proxmox\" } to required_providers in each module that uses it.",
	},
	{
		code:     "registry-unreachable",
		signs:    []string{`could not connect to registry\.\S+`, `could not query provider registry`},
		yieldsTo: []string{"provider-source"},
		cause:    "The provider could not be installed, because its registry cannot be reached from this machine.",
		fix:      "Check the network and HTTPS_PROXY, or name a provider mirror in the CLI's configuration file.",
	},
	{
		code:  "cli-version",
		signs: []string{`Unsupported (?:Terraform|OpenTofu) Core version`},
		cause: "The root's required_version does not allow this version of the CLI.",
		fix:   "Install a version that it allows, and name it with --terraform PATH.",
	},
	{
		code: "guard-needs-newer-cli",
		signs: []string{`Invalid index`, `Attempt to (?:get attribute from|index) null value`,
			`Operation failed.{0,600}argument must not be null`, `Invalid function argument.{0,600}argument must not be null`},
		unless:  `ipv[46]_addresses is `,
		fixedIn: map[string]string{"terraform": "1.12", "tofu": "1.10"}, withIfUnsure: `&&|\|\|`,
		cause: "Before Terraform 1.12 and OpenTofu 1.10, both sides of && and || are evaluated. " +
			"A guard such as length(x) > 0 && x[0] fails there.",
		fix: "If there is such a guard at {place}, use Terraform 1.12 or OpenTofu 1.10 or later, and name it with --terraform PATH. " +
			"In a file of your own, you can also write it with try() or a conditional.",
	},
	{
		code:  "needs-tofu",
		signs: []string{`Blocks of type \\?"encryption\\?" are not expected here`},
		cause: "The root encrypts its state, which only OpenTofu can do, and Terraform was run.",
		fix:   "Install OpenTofu, and leave out --terraform and PVEFLEET_TERRAFORM or point them at tofu.",
	},
	{
		code:  "early-variable",
		signs: []string{`Failed to request input from user for variable var\.(?P<name>[\w-]+)`},
		cause: "OpenTofu needs {name} for the backend, the encryption or a module's source, and it has no value.",
		fix: "Pass the file that sets it with --var-file, or export TF_VAR_{name}. " +
			"Before version 1.11, OpenTofu takes no variable file when it applies a saved plan, so export it.",
	},
	{
		code:  "variable-changed",
		signs: []string{`Can't change variable when applying a saved plan`, `Mismatch between input and plan variable value`},
		cause: "A variable has another value than it had in the plan, so nothing was applied.",
		fix:   "Plan again. If TF_CLI_ARGS_plan or TF_CLI_ARGS_apply passes variables, use --var-file instead.",
	},
}

// stateRules cover the state and its backend.
var stateRules = []rule{
	{
		code: "remote-execution",
		signs: []string{`Saving a generated plan is currently not supported`, `Run variables are currently not supported`,
			`The plan was made remotely`},
		cause: "The workspace uses remote execution, and a backend with remote execution cannot save a plan. " +
			"pvefleet applies only a saved plan.",
		fix: "Set the workspace's execution mode to Local. " +
			"Or keep planning and applying there: edits, checks, the live views and pvefleet review still work.",
	},
	{
		code:  "wrong-passphrase",
		signs: []string{`decryption failed for all provided methods`},
		cause: "The state or plan is encrypted with another passphrase or key than the one that was given.",
		fix:   "Check --var-file, TF_VAR_ variables and TF_ENCRYPTION. After a change of key, keep the old one in a fallback block.",
	},
	{
		code:  "s3-checksum",
		signs: []string{`XAmzContentSHA256Mismatch`},
		cause: "The S3 server rejects the checksum that Terraform has sent with uploads since 1.11.2. Reads work, so guests may have changed while the state was not saved.",
		fix: "Keep skip_s3_checksum = true, and before any other apply run:\n" +
			"export AWS_REQUEST_CHECKSUM_CALCULATION=when_required AWS_RESPONSE_CHECKSUM_VALIDATION=when_required\n{cli} state push errored.tfstate",
	},
	{
		code:     "state-not-saved",
		signs:    []string{`Failed to persist state to backend`},
		yieldsTo: []string{"s3-checksum"},
		cause:    "Guests were changed, but the backend did not take the new state. Its only copy is errored.tfstate in the root.",
		fix:      "Keep that file and do not apply. Once the backend works, run: {cli} state push errored.tfstate",
	},
	{
		code:  "s3-account-lookup",
		signs: []string{`Retrieving AWS account details`},
		cause: "The S3 backend asked AWS who the credentials belong to, which fails for the keys of any other S3 server.",
		fix:   "For a server that is not AWS, set skip_requesting_account_id = true and skip_credentials_validation = true in the backend block.",
	},
	{
		code:  "state-locked",
		signs: []string{`Error acquiring the state lock.*?Who: (?P<holder>\S+).*?Created: (?P<since>\S+ [\d:]+)\S* (?P<zone>[+-]\d{4})`},
		cause: "{holder} has held the state's lock since {since} {zone}. That run is still going, or was killed.",
		fix:   unlockFix,
	},
	{
		code:     "state-lock-failed",
		signs:    []string{`Error acquiring the state lock`},
		unless:   `(?i)AccessDenied|permission denied|dial tcp|NoSuchBucket|ResourceNotFound`,
		yieldsTo: []string{"state-locked", "s3-checksum", "wrong-passphrase"},
		cause:    "The state's lock could not be taken. Usually another run is going, or was killed.",
		fix:      unlockFix,
	},
	{
		code:  "stale-plan",
		signs: []string{`Saved plan is stale`},
		cause: "The state changed after this plan was made, so nothing was applied.",
		fix:   "Plan again, and review the new plan.",
	},
}

const unlockFix = "Wait for it. Only once that run is known to be dead, run {cli} force-unlock {lock} and then look for guests that never reached the state."
