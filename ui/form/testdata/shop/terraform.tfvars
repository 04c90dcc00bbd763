vms = {
  web-01 = { vm_id = 101, address = "10.0.0.11/24", tags = ["web"], disks = [{ size = 20 }] }
  web-02 = { vm_id = 102, address = "10.0.0.12/24", tags = ["web"], disks = [{ size = 20 }], cores = 4, agent = false }

  # Holds the orders.
  db-01 = {
    vm_id    = 121
    cores    = 4
    memory   = 8192
    address  = "10.0.0.21/24"
    password = "correct-horse"
    disks = [
      { size = 50 },
      { size = 100 },
      { size = 200 },
    ]
  }
}
