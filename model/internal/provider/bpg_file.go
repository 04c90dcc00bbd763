package provider

import "strings"

var bpgFile = &Type{
	Names: []string{"proxmox_virtual_environment_file"}, Provider: bpg, Kind: Upload,
	Paths: Paths{
		Node: "node_name", Datastore: "datastore_id", ContentType: "content_type", Source: "source_file.0.path", Content: "source_raw",
		FileName: "file_name source_raw.0.file_name source_file.0.file_name", Size: "file_size", Overwrite: "overwrite",
	},
	Rules: Rules{
		Effects: byEffect(map[Effect]string{
			Replaces: `node_name datastore_id file_mode content_type source_raw source_file file_size file_tag file_modification_date`,
			Live:     `overwrite timeout_upload upload_mode`,
		}),
		Defaults: map[string]string{"overwrite": "true", "timeout_upload": "1800"},
		Computed: strings.Fields(`content_type file_size file_tag file_modification_date`),
		Readings: strings.Fields(`id file_name`),
		Labels: map[string]string{
			"node_name": "node", "datastore_id": "datastore", "source_raw.data": "text", "source_raw.file_name": "file name",
		},
		Units: map[string]Unit{"file_size": Byte},
	},
}

var bpgDownload = &Type{
	Names: []string{"proxmox_download_file", "proxmox_virtual_environment_download_file"}, Provider: bpg, Kind: Download,
	Paths: Paths{
		Node: "node_name", Datastore: "datastore_id", ContentType: "content_type", Source: "url", FileName: "file_name", Size: "size",
		Overwrite: "overwrite", Decompress: "decompression_algorithm",
	},
	Rules: Rules{
		Effects: byEffect(map[Effect]string{
			Replaces: `url file_name node_name datastore_id checksum checksum_algorithm decompression_algorithm content_type size`,
			Live:     `overwrite overwrite_unmanaged verify upload_timeout`,
		}),
		Defaults: map[string]string{"overwrite": "true", "verify": "true", "upload_timeout": "600"},
		Computed: strings.Fields(`file_name size`),
		Readings: []string{"id"},
		Labels:   map[string]string{"node_name": "node", "datastore_id": "datastore", "url": "URL", "file_name": "file name"},
		Units:    map[string]Unit{"size": Byte},
	},
	Earlier: []Revision{{Span: Span{Before: "0.78.2"}, Effects: byEffect(map[Effect]string{Live: `decompression_algorithm`})}},
}
