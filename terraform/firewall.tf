# Every connection that may be opened inside the VPC is one of the `paths`.
locals {
  web_port = 8000

  backends = { database = 5432, redis = 6379, lab = local.lab_port }

  paths = merge(
    { balancer-web = { from = "balancer", to = "web", port = local.web_port } },
    {
      for pair in setproduct(keys(local.hosts), keys(local.backends)) :
      join("-", pair) => { from = pair[0], to = pair[1], port = local.backends[pair[1]] }
    },
  )
}

resource "aws_security_group" "of" {
  for_each    = toset(concat(["balancer"], keys(local.hosts), keys(local.backends)))
  name        = "${var.name}-${each.key}"
  description = "TASSA ${each.key}"
  vpc_id      = aws_vpc.main.id
}

resource "aws_vpc_security_group_ingress_rule" "path" {
  for_each                     = local.paths
  security_group_id            = aws_security_group.of[each.value.to].id
  referenced_security_group_id = aws_security_group.of[each.value.from].id
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
}

resource "aws_vpc_security_group_ingress_rule" "public" {
  for_each          = toset(["80", "443"])
  security_group_id = aws_security_group.of["balancer"].id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = each.key
  to_port           = each.key
}

resource "aws_vpc_security_group_egress_rule" "balancer" {
  security_group_id            = aws_security_group.of["balancer"].id
  referenced_security_group_id = aws_security_group.of["web"].id
  ip_protocol                  = "tcp"
  from_port                    = local.web_port
  to_port                      = local.web_port
}

# Tenants' services listen on any port. The platform's egress guard decides which addresses are called.
resource "aws_vpc_security_group_egress_rule" "host" {
  for_each          = local.hosts
  security_group_id = aws_security_group.of[each.key].id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = 1
  to_port           = 65535
}
