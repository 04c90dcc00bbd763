package impact

import (
	"strings"

	"pvefleet/model"
)

// fileTable describes proxmox_virtual_environment_file in bpg/proxmox 0.111.
var fileTable = &table{
	effects: byEffect(map[Effect]string{
		Replaces: `node_name datastore_id file_mode content_type source_raw source_file file_size file_tag file_modification_date`,
		Live:     `overwrite timeout_upload upload_mode`,
	}),
	defaults: map[string]string{"overwrite": "true", "timeout_upload": "1800"},
	computed: strings.Fields(`content_type file_size file_tag file_modification_date`),
	readings: strings.Fields(`id file_name`),
	labels: map[string]string{
		"node_name": "node", "datastore_id": "datastore", "source_raw.data": "text", "source_raw.file_name": "file name",
	},
	units: map[string]model.Size{"file_size": model.Byte},
}

// downloadTable describes proxmox_download_file in bpg/proxmox 0.111.
var downloadTable = &table{
	effects: byEffect(map[Effect]string{
		Replaces: `url file_name node_name datastore_id checksum checksum_algorithm decompression_algorithm content_type size`,
		Live:     `overwrite overwrite_unmanaged verify upload_timeout`,
	}),
	defaults: map[string]string{"overwrite": "true", "verify": "true", "upload_timeout": "600"},
	computed: strings.Fields(`file_name size`),
	readings: []string{"id"},
	labels:   map[string]string{"node_name": "node", "datastore_id": "datastore", "url": "URL", "file_name": "file name"},
	units:    map[string]model.Size{"size": model.Byte},
}
