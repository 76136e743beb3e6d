"""A worker without TensorFlow, whose children run the code that they are sent."""

from graphmode_autograde.sandbox import server
from graphmode_autograde.sandbox.confinement import confine


class Toy:
    greeting = "ready"

    def __init__(self, confinement):
        confine(confinement)

    def run(self, source):
        exec(source, {})


if __name__ == "__main__":
    server.main({"toy": Toy}, lambda subject: None, lambda: None)
