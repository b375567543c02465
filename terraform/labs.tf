# A lab runs a tenant's code. It answers the platform's hosts and opens no connection: its security group has no
# outbound rule, its subnet has no route out, and the subnet's ACL lets only replies leave.
locals {
  lab_port = 8443
  lab_tag  = "tassa:fleet"
}

resource "aws_subnet" "lab" {
  vpc_id            = aws_vpc.main.id
  availability_zone = var.zones[0]
  cidr_block        = local.lab_cidr
  tags              = { Name = "${var.name}-lab" }
}

resource "aws_route_table" "lab" {
  vpc_id = aws_vpc.main.id
  route  = []
}

resource "aws_route_table_association" "lab" {
  subnet_id      = aws_subnet.lab.id
  route_table_id = aws_route_table.lab.id
}

resource "aws_network_acl" "lab" {
  vpc_id     = aws_vpc.main.id
  subnet_ids = [aws_subnet.lab.id]

  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    cidr_block = local.platform_cidr
    from_port  = local.lab_port
    to_port    = local.lab_port
  }

  # Linux's ephemeral ports, on which nothing of the platform listens.
  egress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    cidr_block = local.platform_cidr
    from_port  = 32768
    to_port    = 60999
  }
}

# The platform supplies the user data at each launch.
resource "aws_launch_template" "lab" {
  name                                 = "${var.name}-lab"
  image_id                             = var.lab_ami
  instance_type                        = var.lab_instance_type
  instance_initiated_shutdown_behavior = "terminate"
  update_default_version               = true

  network_interfaces {
    subnet_id                   = aws_subnet.lab.id
    security_groups             = [aws_security_group.of["lab"].id]
    associate_public_ip_address = false
    delete_on_termination       = true
  }

  metadata_options {
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }
}
