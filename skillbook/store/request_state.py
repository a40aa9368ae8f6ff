"""What this clone has put in requests, which git cannot tell after a squash or a rebase."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from skillbook.errors import InvalidError
from skillbook.files import write_atomically
from skillbook.git.runner import Git, TreeEntry
from skillbook.store.merge.sides import Tree
from skillbook.store.store import Store


class SentFile(NamedTuple):
    published: str | None
    """What the trunk had there when this clone last took it in."""
    mode: str | None
    sha: str | None
    ended_at: str | None = None
    """The trunk's commit when the request was found merged or closed."""

    @property
    def entry(self) -> TreeEntry | None:
        return TreeEntry(self.mode, self.sha) if self.mode and self.sha else None

    def descends_from(self, entry: TreeEntry | None) -> bool:
        return self.published == (entry.sha if entry else None)


@dataclass(slots=True)
class RequestState:
    target: str = ""
    """The remote branch that the open request asks to change."""
    branch: str | None = None
    """Of the open request. Each request has a new one, so that nothing is ever forced."""
    tip: str | None = None
    """The last commit that this clone pushed to it."""
    start: str | None = None
    """The trunk's commit that it began from."""
    lessons: list[str] = field(default_factory=list)
    """The IDs of the skills that it adds."""
    records: dict[str, str] = field(default_factory=dict)
    """By the ID of each record that was sent and has not come back, its request's branch."""
    record_files: list[str] = field(default_factory=list)
    """Their names are random, so a trunk that ever had one has merged the request."""
    files: dict[str, SentFile] = field(default_factory=dict)
    declined: dict[str, str] = field(default_factory=dict)
    """The lessons that are still to be rejected here, each with the reason."""

    @classmethod
    def load(cls, store: Store) -> "RequestState | None":
        """None if this clone has never made a request."""
        path = store.queue_folder / "request.json"
        try:
            state = cls(**json.loads(path.read_bytes()))
            state.files = {name: SentFile(*file) for name, file in state.files.items()}
        except FileNotFoundError:
            return None
        except (ValueError, TypeError, AttributeError):
            raise InvalidError(
                f"{path} is damaged; delete it, and the next request will hold again all that the "
                "trunk lacks"
            ) from None
        return state

    def save(self, store: Store) -> None:
        write_atomically(store.queue_folder / "request.json", json.dumps(asdict(self)).encode())

    def sent_since(self, git: Git, fork: Tree, local: Tree) -> dict[str, SentFile]:
        """The sent files from which the local ones descend, where `fork` is the merge base."""
        sent = {
            path: file
            for path, file in self.files.items()
            if file.descends_from(fork.get(path))
            if local.get(path) != fork.get(path)  # Else another branch is checked out.
        }
        kept = git.blobs(file.sha for file in sent.values() if file.sha)
        return {path: file for path, file in sent.items() if not file.sha or file.sha in kept}
