"""/api/v1/projects/"""
