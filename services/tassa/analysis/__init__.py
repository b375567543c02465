"""Generate, explore, mutate, coverage and change impact."""
