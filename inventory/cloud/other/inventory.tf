# An inventory for any cloud. Copy this beside your own module, and replace the variables with your resources' attributes.

variable "data_node" {
  type = object({ public_ip = string, private_ip = string, size = string, device = string })
}

variable "client_nodes" {
  type = list(object({ public_ip = string, private_ip = string, size = string }))
}

output "inventory" {
  value = {
    all = {
      vars = {
        ansible_user            = "debian"
        ansible_ssh_common_args = "-o StrictHostKeyChecking=accept-new"
      }
    }
    data = {
      hosts = {
        data1 = {
          ansible_host          = var.data_node.public_ip
          testbed_address       = var.data_node.private_ip
          testbed_labels        = { instance_type = var.data_node.size }
          testbed_volume_device = var.data_node.device
          testbed_volume_fstype = "xfs"
          testbed_workdir       = "/mnt/testbed"
        }
      }
    }
    client = {
      hosts = {
        for n, node in var.client_nodes : "client${n + 1}" => {
          ansible_host    = node.public_ip
          testbed_address = node.private_ip
          testbed_labels  = { instance_type = node.size }
        }
      }
    }
  }
}
