"""Mutation testing: plants one small defect at a time in a process, and sees whether a test notices."""
