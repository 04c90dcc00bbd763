version: 2
project_name: pvefleet

before:
  hooks:
    - go run . manual bin/manual

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files:
      - README.md
      - docs/*
      - src: bin/manual
        dst: share

nfpms:
  - description: Terminal console for a Proxmox VE fleet that is declared in Terraform
    maintainer: The pvefleet developers
    section: admin
    formats: [deb, rpm]
    suggests: [openssh-client, ansible-core]
    contents:
      - { src: bin/manual/man1/*, dst: /usr/share/man/man1/ }
      - { src: bin/manual/pvefleet.bash, dst: /usr/share/bash-completion/completions/pvefleet }
      - { src: bin/manual/pvefleet.fish, dst: /usr/share/fish/vendor_completions.d/pvefleet.fish }
      - { src: bin/manual/pvefleet.zsh, dst: /usr/share/zsh/vendor-completions/_pvefleet, packager: deb }
      - { src: bin/manual/pvefleet.zsh, dst: /usr/share/zsh/site-functions/_pvefleet, packager: rpm }
      - { src: docs/*, dst: /usr/share/doc/pvefleet/ }

checksum:
  name_template: checksums.txt
