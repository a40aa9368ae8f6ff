"""Require a binary package only where it has a wheel, so that pip can always install skillbook.

Markers in pyproject.toml cannot tell Alpine's C library from the usual one, so the build looks.
"""

import os
import sysconfig

from hatchling.metadata.plugin.interface import MetadataHookInterface

_PLATFORMS_WITH_WHEELS = (
    "(sys_platform == 'darwin'"
    " or sys_platform == 'linux'"
    " and (platform_machine == 'x86_64' or platform_machine == 'aarch64')"
    " or sys_platform == 'win32' and platform_machine != 'x86')"
)
_PYTHONS_WITH_ONNXRUNTIME = (
    "python_version < '3.15'"
    " and (python_version < '3.14' or sys_platform != 'darwin' or platform_machine == 'arm64')"
    # Darwin 21 is macOS 12, and 22 is macOS 13.
    " and 'Darwin Kernel Version 21.' not in platform_version"
    " and (python_version < '3.14' or 'Darwin Kernel Version 22.' not in platform_version)"
)


class Dependencies(MetadataHookInterface):
    def update(self, metadata: dict[str, object]) -> None:
        required, extras = list(self.config["dependencies"]), self.config["optional-dependencies"]
        # The variable builds or resolves for Alpine from another system.
        system = os.environ.get("SKILLBOOK_BUILD_FOR") or sysconfig.get_config_var("HOST_GNU_TYPE")
        if "musl" not in (system or ""):
            required += [f"{name}; {_PLATFORMS_WITH_WHEELS}" for name in extras["key-formats"]]
            required += [
                f"{name}; {_PLATFORMS_WITH_WHEELS} and {_PYTHONS_WITH_ONNXRUNTIME}"
                for name in extras["embeddings"]
            ]
        metadata["dependencies"], metadata["optional-dependencies"] = required, extras
