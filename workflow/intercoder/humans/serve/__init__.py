"""The coding page: the server behind `intercoder serve`."""
