# moto cannot describe the members of a replication group, so that one resource is only validated.
resource "aws_elasticache_replication_group" "main" {
  count = 0
}

locals {
  redis_host = "redis.test"
}
