"""An IPython shell with nobody at the keyboard: it waits for nothing and installs nothing."""

import ast
import builtins
import getpass
import io
import sys
from contextlib import redirect_stderr, redirect_stdout, suppress
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from graphmode.explanations.origin import short_message, students_line

# The magics that an answer can depend on. Any other is passed over, and the cell goes on.
_MAGICS = {"time", "capture", "run", "writefile", "file", "env", "cd", "pwd", "prun"}
_MOST_OUTPUTS = 50
_MOST_PROMPTS = 100
_DEFINITIONS = (
    ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Assign, ast.AnnAssign
)  # fmt: skip


class Outputs:
    """One cell's outputs as `[kind, text]`, cut off at a number of characters."""

    def __init__(self, room: int = 0) -> None:
        self.items: list[list[Any]] = []
        self.room = room
        self.cut = False

    def add(self, kind: str, text: str) -> None:
        continues = kind in ("stdout", "stderr") and self.items and self.items[-1][0] == kind
        if self.room <= 0 or (len(self.items) >= _MOST_OUTPUTS and not continues):
            self.cut = self.cut or bool(text)
            return
        self.cut = self.cut or len(text) > self.room
        text = text[: self.room]
        self.room -= len(text)
        if continues:
            self.items[-1][1] += text
        else:
            self.items.append([kind, text])


class _Stream(io.StringIO):
    def __init__(self, shell: "GradingShell", kind: str) -> None:
        super().__init__()
        self._shell, self._kind = shell, kind

    def write(self, text: str) -> int:
        self._shell.outputs.add(self._kind, text)
        return len(text)


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, *_: Any, **__: Any) -> None:
        self.shell.outputs.add("display", str(data.get("text/plain", "")))

    def clear_output(self, wait: bool = False) -> None:
        pass


class _ResultHook(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: Any, md_dict: Any = None) -> None:
        # Kept whatever else was printed: the last value of a test cell is its partial credit.
        self.shell.result = str(format_dict.get("text/plain", ""))[:10_000]

    def finish_displayhook(self) -> None:
        self._is_active = False


class GradingShell(InteractiveShell):
    outputs = Outputs()
    result = ""
    prompts = 0
    went_on = False
    definitions_only = False

    def execute(self, source: str, room: int, plots: bool = False) -> dict[str, Any]:
        """Run a cell. Drawing is slow, so its plots are kept only when asked for."""
        self.outputs, self.result, self.prompts, self.went_on = Outputs(room), "", 0, False
        with redirect_stdout(_Stream(self, "stdout")), redirect_stderr(_Stream(self, "stderr")):
            outcome = self.run_cell(source, store_history=False)
        error = outcome.error_before_exec or outcome.error_in_exec
        lines = (students_line(error), short_message(error)) if error else ()
        return {
            "outputs": self.outputs.items,
            "cut": self.outputs.cut,
            "result": self.result,
            "went_on": self.went_on,
            "plots": _take_plots(outcome.result, plots),
            "error": "\n".join(line for line in lines if line),
        }

    def define(self, source: str) -> None:
        """Run a cell's definitions and constants, and none of its calls or loops."""
        self.definitions_only = True
        self.execute(source, 0)
        self.definitions_only = False

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> bool:
        """Whether a statement failed.

        `from google.colab import drive` worked for the student. So where a statement fails for
        want of a package, a file or a person, the definitions after it still run.
        """
        run = super().run_ast_nodes
        if self.definitions_only:
            nodelist = [node for node in nodelist if _only_defines(node)]
        for place, node in enumerate(nodelist, 1):
            shown = interactivity if place == len(nodelist) else "none"
            if await run([node], cell_name, shown, compiler, result):
                break
        else:
            return False
        error = result.error_in_exec
        if self.prompts or isinstance(error, ImportError | OSError):
            for node in nodelist[place:]:
                if isinstance(node, _DEFINITIONS):
                    self.went_on = True
                    await run([node], cell_name, "none", compiler, result)
                    if isinstance(result.error_in_exec, MemoryError):
                        return True
            result.error_in_exec = error
        return True

    def answer_every_prompt(self) -> None:
        def answer(prompt: object = "", stream: object = None) -> str:
            self.prompts += 1
            if self.prompts > _MOST_PROMPTS:
                raise EOFError("nobody can type an answer during grading")
            return ""

        builtins.input = getpass.getpass = answer
        sys.breakpointhook = lambda *_, **__: None

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in _MAGICS:
            return super().run_line_magic(magic_name, line, _stack_depth + 1)
        return self.system(f"%{magic_name}")

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in ("time", "prun"):
            # Timing is of no use here, and running the body plainly keeps its names global.
            return exec(compile(self.transform_cell(cell), "<cell>", "exec"), self.user_ns)
        if magic_name in _MAGICS:
            return super().run_cell_magic(magic_name, line, cell)
        return self.system(f"%%{magic_name}")

    def system(self, cmd: str) -> None:
        print(f"(not run in grading: {cmd:.200})")

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> list[str]:
        self.system(cmd)
        return []

    def showtraceback(self, *_: Any, **__: Any) -> None:
        pass

    showsyntaxerror = showindentationerror = ask_exit = enable_gui = showtraceback


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign) and not isinstance(node.value, ast.Lambda):
        return not any(isinstance(part, ast.Call) for part in ast.walk(node))
    return isinstance(node, _DEFINITIONS)


def _take_plots(result: Any, wanted: bool) -> list[bytes]:
    """As PNG files. Like a notebook, this closes the figures that a cell leaves open."""
    figures = [result] if hasattr(type(result), "savefig") else []
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        figures += [pyplot.figure(number) for number in pyplot.get_fignums()]
        pyplot.close("all")
    plots = []
    for figure in dict.fromkeys(figures) if wanted else ():
        with io.BytesIO() as file, suppress(Exception):
            figure.savefig(file, format="png")
            plots.append(file.getvalue())
    return plots


def create_shell() -> GradingShell:
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.cache_size = 0
    shell = GradingShell.instance(
        config=config, displayhook_class=_ResultHook, display_pub_class=_Publisher
    )
    shell.display_formatter.active_types = ["text/plain"]
    # Objects that display themselves would draw even when nobody asks for the plots.
    shell.display_formatter.ipython_display_formatter.enabled = False
    return shell
