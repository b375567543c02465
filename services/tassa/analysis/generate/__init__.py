"""`tassa generate`: tests from a process or from a contract."""
