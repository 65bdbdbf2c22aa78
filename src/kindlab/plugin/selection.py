"""Narrows what was collected to what was asked for: by name, keyword, control and shard."""

import json
from collections.abc import Generator
from pathlib import Path

import pytest

from kindlab.claims.claim import Claim
from kindlab.plugin.collection import Refused, claim_in
from kindlab.plugin.options import run_options
from kindlab.report import shards

UNSHARDED = pytest.StashKey[list[Claim]]()
_ASKED_FOR = pytest.StashKey[set[str] | None]()
# pytest only warns of `return seen == expected`, and passes the test.
_NO_RETURNED_VERDICT = pytest.mark.filterwarnings(
    "error:.*returned <class 'bool'>:pytest.PytestReturnNotNoneWarning"
)


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    """Spares each worker the import of labs and files of which nothing was asked for."""
    path, root = collection_path, config.rootpath
    if (asked := _asked_for(config)) is None or not path.is_relative_to(root):
        return None
    name = path.relative_to(root).as_posix()
    is_lab = path.parent == root and path.is_dir()
    # A file may have been refused for an id that another one has too.
    is_apart = path.match("test_*.py") and not any(it.endswith("::refused") for it in asked)
    is_asked_for = any(node_id.startswith((f"{name}/", f"{name}::")) for node_id in asked)
    return True if (is_lab or is_apart) and not is_asked_for else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    if (asked := _asked_for(config)) is not None:
        missing = asked - {item.nodeid for item in items}
        _deselect(config, items, [item for item in items if item.nodeid not in asked])
        if missing and not config.getoption("lf", False):
            raise pytest.UsageError(
                f"{min(missing)} was found at first, but not by the run itself."
            )
    claims = {item: claim for item in items if (claim := claim_in(item))}
    for item, claim in claims.items():
        item.extra_keyword_matches.add(claim.id)  # -k takes ids as well as function names
        item.add_marker(_NO_RETURNED_VERDICT)
    if run_options(config).controls:
        lacking = [item for item, claim in claims.items() if not claim.control]
        _deselect(config, items, [item for item in lacking if not isinstance(item, Refused)])


@pytest.hookimpl(specname="pytest_collection_modifyitems", wrapper=True, trylast=True)
def pytest_keep_the_shard(
    config: pytest.Config, items: list[pytest.Item]
) -> Generator[None, None, None]:
    asked = _asked_for(config)
    refused = [i for i in items if isinstance(i, Refused) and (asked is None or i.nodeid in asked)]
    yield  # to -k and -m, which cannot know what a refused file holds
    items += [item for item in refused if item not in items]
    claims = {item: claim for item in items if (claim := claim_in(item))}
    config.stash[UNSHARDED] = list(claims.values())
    if shard := run_options(config).shard:
        ours = shards.share(claims.values(), shard)
        _deselect(config, items, [item for item in claims if claims[item].id not in ours])


def _asked_for(config: pytest.Config) -> set[str] | None:
    """The node ids that `kindlab run` has chosen, if it is the caller."""
    if _ASKED_FOR not in config.stash:
        file = config.getoption("kindlab_select")
        config.stash[_ASKED_FOR] = set(json.loads(file.read_text())) if file else None
    return config.stash[_ASKED_FOR]


def _deselect(config: pytest.Config, items: list[pytest.Item], unwanted: list[pytest.Item]) -> None:
    if unwanted:
        config.hook.pytest_deselected(items=unwanted)
        left_out = set(unwanted)
        items[:] = [item for item in items if item not in left_out]
