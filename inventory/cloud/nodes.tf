locals {
  # The owners are the accounts that Debian and Canonical publish from.
  os = {
    "debian-12"    = { owner = "136693071363", user = "admin", name = "debian-12-a??64-*" }
    "ubuntu-24.04" = { owner = "099720109477", user = "ubuntu", name = "ubuntu/images/hvm-ssd-gp3/ubuntu-noble-24.04-*-server-*" }
  }[var.os]

  instance_types = { data = var.data_type, client = var.client_type }
  group_of       = merge({ data1 = "data" }, { for n in range(var.clients) : "client${n + 1}" => "client" })
}

data "aws_ec2_instance_type_offerings" "zone" {
  location_type = "availability-zone"

  filter {
    name   = "location"
    values = [var.zone]
  }

  filter {
    name   = "instance-type"
    values = values(local.instance_types)
  }
}

data "aws_ec2_instance_type" "group" {
  for_each      = local.instance_types
  instance_type = each.value

  lifecycle {
    precondition {
      condition     = contains(data.aws_ec2_instance_type_offerings.zone.instance_types, each.value)
      error_message = "${var.zone} does not offer ${each.value}. Choose another --zone or --${each.key}-type."
    }

    postcondition {
      condition     = each.key != "data" || self.hypervisor != "xen"
      error_message = "${each.value} runs on Xen, where a volume cannot be found by its id. Choose a Nitro type."
    }
  }
}

data "aws_ami" "group" {
  for_each    = data.aws_ec2_instance_type.group
  owners      = [local.os.owner]
  most_recent = true

  filter {
    name   = "name"
    values = [local.os.name]
  }

  filter {
    name   = "architecture"
    values = each.value.supported_architectures
  }
}

resource "aws_key_pair" "login" {
  key_name_prefix = "ycsb-testbed-"
  public_key      = var.public_key
}

resource "aws_instance" "node" {
  for_each               = local.group_of
  ami                    = data.aws_ami.group[each.value].id
  instance_type          = local.instance_types[each.value]
  key_name               = aws_key_pair.login.key_name
  subnet_id              = aws_subnet.testbed.id
  vpc_security_group_ids = [aws_security_group.nodes.id]
  tags                   = { Name = "ycsb-testbed-${each.key}" }

  # First boot needs the route, and a gateway cannot be removed while public addresses use it.
  depends_on = [aws_route.internet]

  root_block_device {
    volume_type = "gp3"
    volume_size = 30
    encrypted   = true
  }

  # Part of the instance, so that whatever terminates the node leaves no volume behind to be paid for.
  dynamic "ebs_block_device" {
    for_each = each.value == "data" ? ["/dev/sdf"] : []

    content {
      device_name           = ebs_block_device.value
      volume_type           = var.volume_type
      volume_size           = var.volume_gib
      iops                  = var.volume_iops
      throughput            = var.volume_mibps
      encrypted             = true
      delete_on_termination = true
    }
  }

  metadata_options {
    http_tokens = "required"
  }

  lifecycle {
    # Neither a newer image nor a volume changed by hand may replace a node that holds results.
    ignore_changes = [ami, ebs_block_device]
  }
}
