"""nbgrader's Formgrader, with graphmode's commands behind its buttons and its scores on its pages.

A course's configuration mounts this, so it holds however the Jupyter server was started.
"""
