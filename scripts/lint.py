"""Runs every linter over the named files, or over the whole repository. Use `./dev lint`."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Command = list[str]
CompileEntry = dict[str, str]

# The introductory program is laid out for the page that shows it.
UNFORMATTED = {"examples/hello.c"}
SCRIPTS_WITHOUT_SUFFIX = {"dev", ".ci/run", "bench/card/run"}


def repository_files(paths: list[str]) -> list[str]:
    """The files at or under `paths` that git tracks or would track; with no paths, all of them."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.check_output(command, text=True).split("\0")
    return sorted({name for name in names if Path(name).is_file()})


def is_formatted(name: str) -> bool:
    is_shader = name.startswith("shaders/") and not name.endswith((".md", ".txt"))
    return name not in UNFORMATTED and (is_shader or name.endswith((".c", ".h", ".cpp")))


def whole_file_commands(files: list[str]) -> list[Command]:
    python = [name for name in files if name.endswith(".py")]
    shell = [name for name in files if name.endswith(".sh") or name in SCRIPTS_WITHOUT_SUFFIX]
    tools = [
        (["clang-format", "--dry-run", "--Werror"], [name for name in files if is_formatted(name)]),
        (["ruff", "check", "--quiet"], python),
        (["ruff", "format", "--diff", "--quiet"], python),
        (["mypy"], [name for name in python if not name.startswith("tests/")]),
        (["shellcheck", "--external-sources"], shell),
    ]
    return [tool + names for tool, names in tools if names]


def sample(entries: list[CompileEntry]) -> list[CompileEntry]:
    """The first and the last of the ways in which one source is compiled.

    A CPU kernel is compiled for each instruction set and lane. The two ends differ in both.
    """
    return [entries[index] for index in sorted({0, len(entries) - 1})]


def tidy_commands(files: list[str], build: Path, scratch: Path) -> list[Command]:
    """Headers are checked through the sources that include them."""
    entries: dict[Path, list[CompileEntry]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        entries[Path(entry["file"]).resolve()].append(entry)
    sources = [name for name in files if Path(name).resolve() in entries]
    chosen = [entry for name in sources for entry in sample(entries[Path(name).resolve()])]
    (scratch / "compile_commands.json").write_text(json.dumps(chosen))
    return [["clang-tidy", "--quiet", "-p", str(scratch), name] for name in sources]


def passes(command: Command) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(f"{result.stdout}lint: {command[0]} failed\n", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a folder that has been built")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("paths", nargs="*")
    arguments = parser.parse_args()
    for path in arguments.paths:
        if not Path(path).exists():
            parser.error(f"{path} does not exist")

    files = repository_files(arguments.paths)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(arguments.jobs) as pool:
        commands = whole_file_commands(files) + tidy_commands(files, arguments.build, Path(scratch))
        failures = list(pool.map(passes, commands)).count(False)
    print(f"lint: {len(commands) - failures} of {len(commands)} checks passed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
