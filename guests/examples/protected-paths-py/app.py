"""Keeps agents from changing certain files, by edit tool, shell or git."""

import json
import re
from pathlib import PurePosixPath

import wit_world as policy
from wit_world.imports import context

DEFAULT_PATHS = [".env", ".env.local", ".env.*.local", "*.pem", "*.key"]
MISTAKE = re.compile(r"\[[^\]]*$|[^/!]\*\*|\*\*[^/]")


class WitWorld(policy.WitWorld):
    def declare(self) -> policy.Declaration:
        settings = [("paths", policy.SettingKind.TEXTS)]
        return policy.Declaration(policy.Topics.BEFORE_CHANGE, settings, extra=[])

    def check(self, request: policy.Request) -> policy.Verdict:
        setting = context.get_setting("paths")
        patterns = setting.value if isinstance(setting, context.Setting_Texts) else DEFAULT_PATHS
        for pattern in patterns:
            if MISTAKE.search(pattern.strip()):
                mistake = f"{quoted(pattern)} has an unclosed [ or a misplaced **."
                return policy.Verdict_Ask(f"Fix the protected paths in svs.toml: {mistake}")
        for path in (change.place.path for change in context.changes()):
            matches = [line for line in map(str.strip, patterns) if covers(line, path)]
            if matches and not matches[-1].startswith("!"):
                advice = "Leave it out, or ask the user to change it."
                return policy.Verdict_Deny(f"{quoted(path)} is protected in this project. {advice}")
        return policy.Verdict_Pass()


def covers(line: str, path: str) -> bool:
    """Whether a line of a `.gitignore` matches the file or a folder above it."""
    name = line.removeprefix("!").rstrip("/")
    pattern = name.lstrip("/") if "/" in name else f"**/{name}"
    file = PurePosixPath(path)
    candidates = [*file.parents[:-1], *([] if line.endswith("/") else [file])]
    return bool(path and name.strip(".")) and any(it.full_match(pattern) for it in candidates)


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
