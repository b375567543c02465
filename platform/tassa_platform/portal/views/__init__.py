"""The portal's pages, one module for each thing that a user works on."""
