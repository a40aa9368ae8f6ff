"""The Skills extension: each skill that the agent may read, as `skill://` resources.

The SDK's own catalog fails whole for one invalid skill, so each skill gets one of its own.
"""

import base64
import logging
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import unquote

import anyio.to_thread
from mcp import types
from mcp.extensions.skills import types as wire
from mcp.extensions.skills.catalog import SkillCatalog
from mcp.extensions.skills.server import Skills
from mcp.shared.exceptions import MCPError

from skillbook.book import Book
from skillbook.domain.naming import is_valid_name
from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError, NotFoundError, SkillbookError
from skillbook.recall.bundle import read_folder
from skillbook.tools.tool import readable_errors

_SCHEME = "skill://"
# Hosts read these pages, not models, and the SDK's client gives up after 100 of them.
_PAGE = 250

_Answer = TypeVar("_Answer")


class SkillsExtension(Skills):
    def __init__(self, book: Callable[[], Book]) -> None:
        super().__init__(
            list_skills=lambda _, params: _in_thread(self._list, params.cursor),
            get_skill=lambda _, params: _in_thread(self._get, params.uri),
            read_directory=lambda _, params: _in_thread(self._directory, params.uri),
        )
        self._book = book

    async def resource_page(self, cursor: str | None) -> types.ListResourcesResult:
        return await _in_thread(self._resource_page, cursor)

    async def read_resource(
        self, ctx: Any, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult | None:
        return await _in_thread(self._read, params.uri) if params.uri.startswith(_SCHEME) else None

    def _list(self, cursor: str | None) -> wire.ListSkillsResult:
        page, next_cursor = self._page(cursor)
        entries = []
        for folder, skill in page:
            try:
                entries.append(self._catalog(folder, skill).skills[_main_uri(folder)])
            except (SkillbookError, OSError) as error:
                logging.getLogger("skillbook").warning("%s", error)
        return wire.ListSkillsResult(skills=entries, next_cursor=next_cursor, cache_scope="private")

    def _resource_page(self, cursor: str | None) -> types.ListResourcesResult:
        page, next_cursor = self._page(cursor)
        resources = [
            types.Resource(
                uri=_main_uri(folder),
                name=skill.name,
                description=skill.description,
                mime_type="text/markdown",
            )
            for folder, skill in page
        ]
        return types.ListResourcesResult(
            resources=resources, next_cursor=next_cursor, cache_scope="private"
        )

    def _get(self, uri: str) -> wire.GetSkillResult:
        if entry := self._catalog_for(uri).skills.get(uri):
            return wire.GetSkillResult(skill=entry, cache_scope="private")
        raise _unknown(uri)

    def _directory(self, uri: str) -> wire.ReadResourceDirectoryResult:
        if children := self._catalog_for(uri).directories.get(uri):
            return wire.ReadResourceDirectoryResult(resources=list(children), cache_scope="private")
        raise _unknown(uri)

    def _read(self, uri: str) -> types.ReadResourceResult:
        catalog = self._catalog_for(uri)
        if uri not in catalog.resources:
            raise _unknown(uri)
        content = catalog.files[unquote(uri.removeprefix(_SCHEME))]
        kind = catalog.resources[uri].mime_type
        part = (
            types.TextResourceContents(uri=uri, mime_type=kind, text=content)
            if isinstance(content, str)
            else types.BlobResourceContents(
                uri=uri, mime_type=kind, blob=base64.b64encode(content).decode()
            )
        )
        return types.ReadResourceResult(contents=[part], cache_scope="private")

    def _folders(self) -> dict[str, Skill]:
        """By name, or by ID and name for skills that share one."""
        skills = self._book().list()
        names = Counter(skill.name for skill in skills)
        return {s.name if names[s.name] == 1 else f"{s.id}/{s.name}": s for s in skills}

    def _page(self, cursor: str | None) -> tuple[list[tuple[str, Skill]], str | None]:
        try:
            folders = self._folders()
        except (SkillbookError, OSError) as error:
            # Hosts list as they connect, and would show the whole server as failed.
            logging.getLogger("skillbook").warning("%s", error)
            return [], None
        rest = sorted(folder for folder in folders if folder > (cursor or ""))
        page = []
        for folder in rest[:_PAGE]:
            if is_valid_name(folders[folder].name):
                page.append((folder, folders[folder]))
            else:
                logging.getLogger("skillbook").warning(
                    "%s", _not_servable(folders[folder], "bad name")
                )
        return page, rest[_PAGE - 1] if len(rest) > _PAGE else None

    def _catalog_for(self, uri: str) -> SkillCatalog:
        folders, parts = self._folders(), uri.removeprefix(_SCHEME).split("/")
        for folder in ("/".join(parts[:2]), parts[0]):
            if folder in folders:
                return self._catalog(folder, folders[folder])
        raise _unknown(uri)

    def _catalog(self, folder: str, skill: Skill) -> SkillCatalog:
        try:
            book = self._book()
            layout = book._reader.catalog().layer_of(skill).layout
            files = book._reader.without_rejected(skill, read_folder(layout, skill))
            return SkillCatalog({f"{folder}/{name}": data for name, data in files.items()})
        except (ValueError, InvalidError) as error:
            raise _not_servable(skill, str(error).removeprefix(f"{folder}/SKILL.md: ")) from None


async def _in_thread(work: Callable[[Any], _Answer], argument: str | None) -> _Answer:
    try:
        with readable_errors():
            return await anyio.to_thread.run_sync(work, argument)
    except SkillbookError as error:
        asked_wrongly = isinstance(error, InvalidError | NotFoundError)
        code = types.INVALID_PARAMS if asked_wrongly else types.INTERNAL_ERROR
        raise MCPError(code=code, message=str(error)) from None


def _main_uri(folder: str) -> str:
    return f"{_SCHEME}{folder}/SKILL.md"


def _unknown(uri: str) -> NotFoundError:
    return NotFoundError(f"the book has nothing at {uri}; list the skills to find it")


def _not_servable(skill: Skill, cause: str) -> InvalidError:
    return InvalidError(
        f"{skill.path} is left out of the Skills extension ({cause}); get_skill still reads it, "
        "and `skillbook lint` says how to fix it"
    )
