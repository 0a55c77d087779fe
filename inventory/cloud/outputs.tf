locals {
  hosts = {
    for name, node in aws_instance.node : name => {
      ansible_host    = node.public_ip
      ansible_user    = local.os.user
      testbed_address = node.private_ip
      testbed_labels = {
        cloud         = "aws"
        instance_type = node.instance_type
        zone          = node.availability_zone
        image         = node.ami
        os            = var.os
      }
    }
  }

  volume = one([for disk in aws_instance.node["data1"].ebs_block_device : disk if disk.device_name == "/dev/sdf"])

  data_host = merge(local.hosts.data1, {
    # NVMe devices are numbered in no fixed order, but their serial number is the volume's id.
    testbed_volume_device = "/dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_${replace(local.volume.volume_id, "-", "")}"
    testbed_volume_fstype = var.fstype
    testbed_workdir       = "/mnt/testbed"
    testbed_labels = merge(local.hosts.data1.testbed_labels, {
      # AWS reports 0 for a figure that the volume's type does not have.
      for label, value in {
        volume_type  = local.volume.volume_type
        volume_gib   = local.volume.volume_size
        volume_iops  = local.volume.iops
        volume_mibps = local.volume.throughput
      } : label => tostring(value) if tostring(value) != "0"
    })
  })
}

output "inventory" {
  description = "The nodes, in the shape of an Ansible YAML inventory."
  value = {
    data   = { hosts = { data1 = local.data_host } }
    client = { hosts = { for name, host in local.hosts : name => host if local.group_of[name] == "client" } }
  }
}

output "account" {
  value = data.aws_caller_identity.current.account_id
}
