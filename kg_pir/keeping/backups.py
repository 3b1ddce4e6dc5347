"""A backup is a copy of a store that can be read and not written. Restoring is the same copy in the other direction."""

import contextlib
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from kg_pir.errors import StoreError, UsageError
from kg_pir.graph import checksums, named_pictures, picture_files
from kg_pir.graph.folder import Facts, Folder, files_of, graph_of
from kg_pir.report import Checkup, counted
from kg_pir.runtime.flushing import sync, write_whole
from kg_pir.runtime.scratch import sweep_scratch

SETTINGS = "settings.toml"


@contextlib.contextmanager
def _claimed(source: Folder, target: Folder, facts: Facts) -> Iterator[None]:
    """Takes the target if it is empty, or holds the same kind of copy of the same store."""
    if target.path.is_relative_to(source.path):
        raise UsageError(f"{target.path} is inside {source.path}: name a folder outside it")
    # The settings that someone has written for a restored store are kept, but a backup's are replaced.
    if not target.is_prepared() and not (facts.state == "backup" and (target.path / SETTINGS).exists()):
        is_new = not target.path.exists()
        target.prepare_as(facts)
        if is_new:
            target.path.chmod(source.path.stat().st_mode & 0o777 | 0o700)
    if not target.is_prepared() or target.facts() != facts:
        other = " and is no backup of this store" * (facts.state == "backup")
        raise StoreError(f"{target.path} is not empty{other}, so it is left as it is: name an empty or new folder")
    if not (lock := target.try_lock()):
        raise StoreError(f"another process is writing to {target.path}")
    with lock:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{target.path} could not be written ({error}): run the command again") from None
        finally:
            target.tidy()
            sweep_scratch(target.path)


def _copy_pictures(source: Folder, target: Folder, named: set[str]) -> set[str]:
    """Returns those that neither has intact."""
    missing, changed = set(), set()
    for digest in sorted(digest for digest in named if not target.image(digest).exists()):
        if content := picture_files.intact_image(source, digest):
            (file := target.image(digest)).parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, content)
            changed |= set(file.parents[:2])
        else:
            missing.add(digest)
    for folder in changed:
        sync(folder)
    return missing


def _copy_generation(generation: Path, target: Folder) -> None:
    """What the target's last generation has intact already is linked."""
    wanted, last = checksums.noted(generation), target.current() if target.exists() else None
    with target.publishing(int(generation.name)) as copy:
        for name in files_of(generation):
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            if last and name in wanted and checksums.matches(last / name, wanted[name]):
                (copy / name).hardlink_to(last / name)
            else:
                shutil.copyfile(generation / name, copy / name)
                sync(copy / name)
        damaged = checksums.damaged(copy)
        # Restoring makes a damaged index anew, but a good backup must not give way to a worse one.
        if fatal := damaged if target.facts().state == "backup" else checksums.of_graph(damaged):
            raise StoreError(_damage(generation, fatal[0]))


def _damage(generation: Path, cause: object) -> str:
    store = generation.parents[1]
    return f"{store} is damaged ({cause}), and was not copied: see what `kg-pir check --store {store}` says"


def _copy(source: Folder, target: Folder) -> set[str]:
    """Returns the pictures that the graph names and that could not be had."""
    missing: set[str] = set()
    while True:
        generation, lease = source.lease()
        with lease:
            try:
                named = named_pictures.in_graph(graph_of(generation))
            except (OSError, RuntimeError) as error:
                raise StoreError(_damage(generation, error)) from None
            earlier, missing = missing, _copy_pictures(source, target, named)
            # Otherwise a document may have been removed meanwhile, and the newer graph is the one to take.
            if missing <= earlier or generation == source.current():
                _copy_generation(generation, target)
                break
    for digest in set(picture_files.held(target)) - named:
        target.delete_image(digest)
    return missing


def _copy_settings(source: Folder, target: Folder) -> None:
    if (file := source.path / SETTINGS).is_file():
        write_whole(target.path / SETTINGS, file.read_bytes(), file.stat().st_mode & 0o777)


def back_up(path: Path, destination: Path) -> Checkup:
    source, target = Folder(path), Folder(destination)
    with _claimed(source, target, replace(source.facts(), state="backup")):
        missing = _copy(source, target)
        _copy_settings(source, target)
    lost = f"the backup lacks {counted(len(missing), 'picture')}, missing or damaged in the store: see `kg-pir check`"
    return Checkup(problems=[lost] * bool(missing))


def restore(backup: Path, path: Path) -> None:
    """The target is no store until all is there. It then gets an identity of its own."""
    source, target = Folder(backup), Folder(path)
    if not (source.is_prepared() and source.facts().state == "backup" and source.exists()):
        raise StoreError(f"{backup} is no finished backup: make one with `kg-pir backup`")
    facts, is_new = replace(source.facts(), state="restoring"), not path.exists()
    try:
        with _claimed(source, target, facts):
            _copy(source, target)
            if not (path / SETTINGS).exists():
                _copy_settings(source, target)
            target.set_facts(replace(facts, state="store", identity=secrets.token_hex(8)))
    except StoreError:
        if is_new and target.is_prepared() and target.facts() == facts and (lock := target.try_lock()):
            with lock:
                shutil.rmtree(path)
        raise
