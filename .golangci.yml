version: "2"

run:
  build-tags: [s3, ansible, picture, sweep]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    gocognit:
      min-complexity: 25
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        model-stands-alone:
          files: ["**/model/**", "!$test"]
          deny:
            - { pkg: pvefleet/tfrunner, desc: model imports no other part }
            - { pkg: pvefleet/proxmox, desc: model imports no other part }
            - { pkg: pvefleet/ui, desc: model imports no other part }
            - { pkg: os/exec, desc: model starts no process }
            - { pkg: net/http, desc: model opens no socket }
        tfrunner-does-not-know-proxmox:
          files: ["**/tfrunner/**", "!**/tfrunner/standin/**", "!$test"]
          deny:
            - { pkg: pvefleet/proxmox, desc: tfrunner and proxmox meet only in a workflow }
            - { pkg: pvefleet/ui, desc: tfrunner knows only model }
        proxmox-does-not-know-tfrunner:
          files: ["**/proxmox/**", "!$test"]
          deny:
            - { pkg: pvefleet/tfrunner, desc: tfrunner and proxmox meet only in a workflow }
            - { pkg: pvefleet/ui, desc: proxmox knows only model }
        only-the-demo-is-simulated:
          files: ["$all", "!**/ui/demo/**", "!**/tfrunner/standin/**", "!**/proxmox/sim/**", "!$test"]
          deny:
            - { pkg: pvefleet/proxmox/sim, desc: only the demo and the tests know the simulator }
            - { pkg: pvefleet/tfrunner/standin, desc: only the demo and the tests know the stand-in }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [pvefleet]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
