from workspace.conftest import course, graphmode, private_home  # noqa: F401
