"""OpenCode has plugins in place of hooks. Ours starts with settings like those of the others."""

from pathlib import Path

from skillbook.agents.install.config_file import ConfigFile
from skillbook.errors import InvalidError

_OPENING = "// Written by `skillbook install`, which replaces any changes.\nconst settings = "
_CLOSING = "// End of the settings.\n"


class PluginFile(ConfigFile):
    @property
    def changed(self) -> bool:
        """Also if another version of skillbook wrote its code."""
        saved = self.original and self.original.decode("utf-8-sig").replace("\r\n", "\n")
        return super().changed or bool(saved and saved != self._whole_text())

    def _settings_in(self, whole_text: str) -> str:
        text = whole_text.replace("\r\n", "\n")
        if text.strip() and not text.startswith(_OPENING):
            raise InvalidError(
                f"{self.path} was not written by skillbook; rename it. Nothing was changed."
            )
        return text.removeprefix(_OPENING).partition(_CLOSING)[0]

    def _whole_text(self) -> str:
        code = Path(__file__).with_name("opencode_plugin.js").read_text(encoding="utf-8")
        return f"{_OPENING}{self.text.strip()}\n{_CLOSING}\n{code}"
