"""What the portal needs from a tenant's files. Each runs in the capped child, so none of this imports Django."""
