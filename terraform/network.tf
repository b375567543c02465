# Four tiers. Only `public` is reachable from the internet, and `data` and `lab` have no route out of the VPC.
locals {
  zones = { for index, zone in var.zones : zone => index }

  platform_cidr = cidrsubnet(var.cidr, 2, 1)
  lab_cidr      = cidrsubnet(var.cidr, 2, 2)
}

resource "aws_vpc" "main" {
  cidr_block           = var.cidr
  enable_dns_hostnames = true
  tags                 = { Name = var.name }
}

resource "aws_internet_gateway" "main" {
  vpc_id = aws_vpc.main.id
}

resource "aws_subnet" "public" {
  for_each          = local.zones
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = cidrsubnet(var.cidr, 8, each.value)
  tags              = { Name = "${var.name}-public-${each.key}" }
}

resource "aws_subnet" "data" {
  for_each          = local.zones
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = cidrsubnet(var.cidr, 8, 16 + each.value)
  tags              = { Name = "${var.name}-data-${each.key}" }
}

resource "aws_subnet" "platform" {
  for_each          = local.zones
  vpc_id            = aws_vpc.main.id
  availability_zone = each.key
  cidr_block        = cidrsubnet(local.platform_cidr, 2, each.value)
  tags              = { Name = "${var.name}-platform-${each.key}" }
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.main.id

  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.main.id
  }
}

resource "aws_route_table_association" "public" {
  for_each       = local.zones
  subnet_id      = aws_subnet.public[each.key].id
  route_table_id = aws_route_table.public.id
}

resource "aws_eip" "outbound" {
  for_each = local.zones
  domain   = "vpc"
}

resource "aws_nat_gateway" "outbound" {
  for_each      = local.zones
  allocation_id = aws_eip.outbound[each.key].id
  subnet_id     = aws_subnet.public[each.key].id
  depends_on    = [aws_internet_gateway.main]
}

resource "aws_route_table" "platform" {
  for_each = local.zones
  vpc_id   = aws_vpc.main.id

  route {
    cidr_block     = "0.0.0.0/0"
    nat_gateway_id = aws_nat_gateway.outbound[each.key].id
  }
}

resource "aws_route_table_association" "platform" {
  for_each       = local.zones
  subnet_id      = aws_subnet.platform[each.key].id
  route_table_id = aws_route_table.platform[each.key].id
}
