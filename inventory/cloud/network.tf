# A network of its own: an account may have no default one, and nothing else should share it.
resource "aws_vpc" "testbed" {
  cidr_block = "10.82.0.0/24"
  tags       = { Name = "ycsb-testbed" }
}

resource "aws_subnet" "testbed" {
  vpc_id                  = aws_vpc.testbed.id
  cidr_block              = aws_vpc.testbed.cidr_block
  availability_zone       = var.zone
  map_public_ip_on_launch = true
}

resource "aws_internet_gateway" "testbed" {
  vpc_id = aws_vpc.testbed.id
}

resource "aws_route" "internet" {
  route_table_id         = aws_vpc.testbed.main_route_table_id
  destination_cidr_block = "0.0.0.0/0"
  gateway_id             = aws_internet_gateway.testbed.id
}

resource "aws_security_group" "nodes" {
  name        = "ycsb-testbed"
  description = "SSH from the owner, the benchmark between the nodes"
  vpc_id      = aws_vpc.testbed.id

  ingress {
    description = "SSH"
    protocol    = "tcp"
    from_port   = 22
    to_port     = 22
    cidr_blocks = var.ssh_from
  }

  # Every port, because HyperDex dials back to ports of its own choosing.
  ingress {
    description = "Benchmark"
    protocol    = "tcp"
    from_port   = 0
    to_port     = 65535
    self        = true
  }

  egress {
    description = "Packages"
    protocol    = "-1"
    from_port   = 0
    to_port     = 0
    cidr_blocks = ["0.0.0.0/0"]
  }
}
