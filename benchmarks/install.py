"""Install the committed project outside its checkout in four ways, and run the main job in each.

It also resolves the dependencies for other platforms. Needs uv on PATH. Exits with 1 if an install
is over its limits, or a platform would need a compiler.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_PACKAGES, MOST_MEGABYTES = 75, 300
PYTHONS = ("3.11", "3.13", "3.14", "3.15")
PLATFORMS = (
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-unknown-linux-musl"),
    *("x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"),
)


def run(*command: str | Path, cwd: Path) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def install(installer: str, source: str, folder: Path) -> tuple[int, float]:
    """The packages that it brings and their megabytes, without pip's own."""
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=folder)
    programs = folder / "env" / ("Scripts" if sys.platform == "win32" else "bin")
    python = shutil.which("python", path=programs)
    if installer == "uv":
        run("uv", "pip", "install", "--python", python, source, cwd=folder)
    else:
        run(sys.executable, "-m", "pip", "--python", python, "install", source, cwd=folder)
    run(python, ROOT / "examples/demo.py", "demo", cwd=folder)
    skillbook = shutil.which("skillbook", path=programs)
    found = json.loads(
        run(skillbook, "search", "sign off my commit", "--json", cwd=folder / "demo/project")
    )
    assert "--signoff" in found["skills"][0]["description"]
    run(python, "-c", "import skillbook.server.app, skillbook.web.app", cwd=folder)
    packages = next(folder.glob("env/[Ll]ib/**/site-packages"))
    assert list(packages.glob("skillbook/web/**/*.html")), "the review page's templates are missing"
    size = sum(file.stat().st_size for file in packages.rglob("*") if file.is_file())
    return len(list(packages.glob("*.dist-info"))), size / 1e6


def resolve(platform: str, source: Path, folder: Path) -> None:
    """Print what each Python would get there, from wheels alone."""
    # Otherwise uv assumes macOS 13, but does not tell that to the markers.
    os.environ.update(SKILLBOOK_BUILD_FOR=platform, MACOSX_DEPLOYMENT_TARGET="14.0")
    run("uv", "build", "--wheel", "--out-dir", ".", source, cwd=folder)
    (folder / "wanted.in").write_text(next(folder.glob("*.whl")).as_uri())
    for python in PYTHONS:
        options = f"--python-platform {platform} --python-version {python} --only-binary :all:"
        if "musl" in platform:
            options += " --no-binary watchdog"  # On Linux it is pure Python.
        pins = run("uv", "pip", "compile", "wanted.in", *options.split(), cwd=folder)
        compares = "meaning" if "onnxruntime==" in pins else "words"
        print(f"{platform}, {python}: {pins.count('==')} packages, by {compares}", flush=True)


def main() -> int:
    over = False
    with tempfile.TemporaryDirectory() as scratch:
        run("git", "clone", ROOT, "source", cwd=Path(scratch))
        run("uv", "build", "--wheel", "--out-dir", ".", "source", cwd=Path(scratch))
        sources = {
            "wheel": str(next(Path(scratch).glob("*.whl"))),
            "git URL": f"git+{ROOT.as_uri()}",
        }
        for installer in ("pip", "uv"):
            for kind, source in sources.items():
                packages, megabytes = install(
                    installer, source, Path(tempfile.mkdtemp(dir=scratch))
                )
                print(f"{installer}, {kind}: {packages} packages, {megabytes:.0f} MB", flush=True)
                over |= packages > MOST_PACKAGES or megabytes > MOST_MEGABYTES
        for platform in PLATFORMS:
            resolve(platform, Path(scratch, "source"), Path(tempfile.mkdtemp(dir=scratch)))
    return int(over)


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
