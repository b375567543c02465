"""XML Schema: the shapes that it declares, and validation against it."""
