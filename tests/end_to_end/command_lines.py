"""How each agent's command line is pointed at the mock model, started, and asked to use a tool.

Where a person would trust the folder or allow the shell, a setting or a flag does it.
"""

import json

from tests.end_to_end.mock_model import Call

KEY = "made-up-key-for-the-mock-model"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class ClaudeCode:
    command = ("claude", "--permission-mode", "manual", "--allowedTools", "Bash,Write,Agent", "-p")
    preset = "claude"

    def configure(self, home, url, folders):
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def shell(self, command):
        return Call("Bash", {"command": command})

    def create(self, path, text):
        return Call("Write", {"file_path": str(path), "content": text})

    def search(self, query):
        return Call("mcp__skillbook__search_skills", {"query": query})

    def delegate(self, brief):
        task = {"description": "Help", "prompt": brief, "subagent_type": "general-purpose"}
        return Call("Agent", {**task, "run_in_background": False})


class Codex:
    command = ("codex", "exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust")
    preset = "codex"

    def configure(self, home, url, folders):
        lines = [
            'model_provider = "mock"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "features = {daemon_auto_start = false, daemon_updates = false}",
            f'model_providers.mock = {{name = "m", base_url = "{url}/v1", env_key = "MOCK_KEY"}}',
            *(f'projects."{folder}".trust_level = "trusted"' for folder in folders),
        ]
        write(home / ".codex/config.toml", "\n".join(lines) + "\n")
        return {"MOCK_KEY": KEY}

    def shell(self, command):
        return self._in_code_mode("exec_command", {"cmd": command})

    def create(self, path, text):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"
        return self._in_code_mode("apply_patch", patch)

    def search(self, query):
        return self._in_code_mode("mcp__skillbook__search_skills", {"query": query})

    def _in_code_mode(self, tool, arguments):
        return Call("exec", f"text(await tools.{tool}({json.dumps(arguments)}));")


class Gemini:
    command = ("gemini", "--approval-mode", "yolo", "--model", "gemini-3.8-flash", "-p")
    preset = "gemini"

    def configure(self, home, url, folders):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "model": {"name": "gemini-3.8-flash"},
        }
        write(home / ".gemini/settings.json", settings)
        trusted = dict.fromkeys(map(str, folders), "TRUST_FOLDER")
        write(home / ".gemini/trustedFolders.json", trusted)
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}

    def shell(self, command):
        return Call("run_shell_command", {"command": command})

    def create(self, path, text):
        return Call("write_file", {"file_path": str(path), "content": text})

    def search(self, query):
        return Call("mcp_skillbook_search_skills", {"query": query})


class Copilot:
    command = ("copilot", "--allow-all-tools", "-p")
    preset = None

    def configure(self, home, url, folders):
        write(home / ".copilot/config.json", {"trustedFolders": list(map(str, folders))})
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})

    def create(self, path, text):
        return Call("create", {"path": str(path), "file_text": text})

    def search(self, query):
        return Call("skillbook-search_skills", {"query": query})

    def delegate(self, brief):
        task = {"name": "help", "description": "Help", "prompt": brief}
        return Call("task", {**task, "agent_type": "task", "mode": "sync"})


class OpenCode:
    command = ("opencode", "run")
    preset = None

    def configure(self, home, url, folders):
        options = {"baseURL": f"{url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"one": {}}}
        settings = {"provider": {"mock": provider}, "model": "mock/one", "share": "disabled"}
        write(home / ".config/opencode/opencode.json", settings)
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{name}": "1" for name in off}}

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Run a command"})

    def create(self, path, text):
        return Call("write", {"filePath": str(path), "content": text})

    def search(self, query):
        return Call("skillbook_search_skills", {"query": query})

    def delegate(self, brief):
        return Call("task", {"description": "Help", "prompt": brief, "subagent_type": "general"})


COMMAND_LINES = {
    "claude-code": ClaudeCode(),
    "codex": Codex(),
    "gemini": Gemini(),
    "copilot": Copilot(),
    "opencode": OpenCode(),
}
