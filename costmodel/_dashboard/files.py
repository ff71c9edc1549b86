"""Bringing files in, telling what they are, and listing those that are loaded. A refused file changes nothing."""

from collections.abc import Callable, Sequence
from pathlib import PurePath

import streamlit as st

from costmodel._dashboard import display, limits, links, results, sources, url
from costmodel._dashboard.question import asked
from costmodel._dashboard.sources import OWN, File, Source, SourceKind
from costmodel._inputs.errors import CostmodelError, InputError
from costmodel._scenario.loading import load_scenario
from costmodel._show.words import joined
from costmodel._trace.run_file import is_run_file
from costmodel.api._sources import is_read_in_a_folder

_SIDEBAR, _SET = "sidebar", "files in a set"
_ABOUT = (
    "A run, an agent's logs, a scenario, or trials as CSV. It stays on this machine. Logs that you choose together "
    "form one set, so choose a session with the files of its subagents."
)
_KINDS = {"scenario": "a scenario", "run": "a run", "trials": "trials"}
_BY_ENDING: dict[str, SourceKind] = {".yaml": "scenario", ".yml": "scenario", ".csv": "trials", ".tsv": "trials"}
_MOST_SCENARIO_MB = 2


def _scenario(source: Source) -> object:
    """Loaded by its path too, so that a message names the file."""
    if source.path.is_dir() or source.path.stat().st_size > _MOST_SCENARIO_MB * 1e6:
        raise InputError(f"{source.label}: the page takes a scenario as one file of up to {_MOST_SCENARIO_MB} MB")
    loaded = load_scenario(source.path)
    limits.check_scenario(loaded)
    loaded.warnings()
    return asked(source, (), ()).report()


_READERS: dict[SourceKind, Callable[[Source], object]] = {
    "run": results.profile,
    "scenario": _scenario,
    "trials": results.score,
}


def _likely_kind(name: str) -> SourceKind:
    return _BY_ENDING.get(PurePath(name).suffix.lower(), "run")


def read_as(source: Source, kinds: Sequence[SourceKind]) -> Source:
    """Gives the source the first kind that it can be read as. Failing that, raises why it is not the first."""
    reasons = []
    for kind in kinds:
        try:
            with limits.time_limit():
                _READERS[kind](source)
        except CostmodelError as error:
            reasons.append(str(error))
        except Exception as error:  # whatever a file holds, the page must carry on
            reasons.append(f"{source.label}: could not be read ({type(error).__name__}: {error})")
        else:
            source.kind = kind
            return source
    raise InputError(reasons[0])


def _recognised(files: Sequence[File]) -> Source:
    source = sources.new_source(files, f"{PurePath(files[0][0]).stem}+{len(files) - 1}")
    likely = _likely_kind(files[0][0])
    kinds: list[SourceKind] = ["run"] if is_run_file(source.files[0]) else [*_READERS]
    read_as(source, sorted(kinds, key=lambda each: each != likely))
    if source.kind == "run" and files[1:]:
        # Only now is it known which file is a session's own, and which a subagent's.
        first = PurePath(results.profile(source).episodes[0]["source"] or source.files[0]).stem
        if not source.word.startswith(f"{first}+"):
            return sources.new_source(files, f"{first}+{len(files) - 1}")
    return source


def _is_a_log(file: File) -> bool:
    source = sources.new_source([file])
    return _likely_kind(file[0]) == "run" and not is_run_file(source.path)


def _in_sets(files: Sequence[File]) -> list[list[File]]:
    """Logs that come together are one set, since a session can span files. Any other file stands alone."""
    logs = sorted(filter(_is_a_log, files)) if files[1:] else []
    return [[file] for file in files if file not in logs] + ([logs] if logs else [])


def unread(source: Source) -> list[str]:
    """A warning of the files of a set that the library passes over without a word, as it does in any folder."""
    names = [path.name for path in source.files if source.path.is_dir() and not is_read_in_a_folder(path.name)]
    return [f"{source.label}: only JSON and JSON Lines files are read in a set, which leaves out {joined(names)}"] * (
        bool(names) and source.kind == "run"
    )


def keep(source: Source) -> tuple[Source, bool]:
    """Also gives whether the link was waiting for this very content, and so opens as it is."""
    visitor, digest = sources.visitor(), source.name.rpartition("@")[2]
    named = (OWN + values[-1].partition(OWN)[2] for values in url.state().values())
    awaited = next((name for name in named if name.endswith(f"@{digest}") and name not in visitor.files), None)
    source.name = awaited or source.name
    return visitor.keep(source), bool(awaited)


def drop_box(label: str, name: str, admit: Callable[[Sequence[File]], Sequence[str]], about: str | None = None) -> None:
    """`admit` takes what was dropped, and gives its refusals. The box is then replaced with an empty one."""
    drops, page, refusals = st.session_state.get(f"drops in {name}", (0, "", ()))
    if arrived := st.file_uploader(label, accept_multiple_files=True, key=f"upload {name} {drops}", help=about):
        with st.spinner("Reading"):
            refusals = admit([(file.name, file.getvalue()) for file in arrived])
        st.session_state[f"drops in {name}"] = drops + 1, url.page(), refusals
        st.rerun()
    # Beside the box, where the eye is. The place is always there, so that what follows keeps its own.
    place = st.empty()
    if refusals and page == url.page():
        place.error(display.literal("\n".join(f"Not loaded. {each}" for each in refusals)))
    elif refusals:
        st.session_state[f"drops in {name}"] = drops, page, ()


def _admit(sets: Sequence[Sequence[File]]) -> list[str]:
    refusals, changes = [], dict[str, str | Sequence[str] | None]()
    for files in sets:
        try:
            source, awaited = keep(_recognised(files))
        except InputError as refusal:
            refusals.append(str(refusal))
            continue
        changes |= {} if awaited else links.to_file(source)
        st.toast(display.literal(f"Loaded {source.label}, as {_KINDS[source.kind]}."))
    url.put(changes)
    return refusals


def panel() -> None:
    """The top of the sidebar. Compare has a box for each side instead, so that no file's side is guessed."""
    with st.container():
        if url.page() != "compare":
            drop_box("Upload a run, logs, a scenario or a CSV", _SIDEBAR, lambda files: _admit(_in_sets(files)), _ABOUT)
    files, place = list(sources.visitor().files.values()), st.empty()
    if files and (listed := place.expander("Your files", key="your files", on_change="rerun")).open:
        with listed:
            for number, source in enumerate(files, 1):
                _entry(number, source)
            _combine([source for source in files if source.kind != "scenario"])


def _entry(number: int, source: Source) -> None:
    files = sources.visitor().files

    def rename(label: str) -> url.Changes:
        if label and not any(each.label == label for each in files.values()):
            source.label = label
        return {}

    def remove() -> url.Changes:
        files.pop(source.name, None)
        return links.away_from(source)

    url.box(f"Name of file {number}, {_KINDS[source.kind]}", f"name {source.name}", source.label, rename, max_chars=100)
    with st.container(horizontal=True):
        url.button("Open", lambda: links.to_file(source), key=f"open {source.name}")
        url.button("Remove", remove, key=f"remove {source.name}")


def _combine(among: Sequence[Source]) -> None:
    if len(among) > 1:
        named = {source.label: source for source in among}
        about = "Their episodes or trials are then counted together. The files stay in the list too."
        parts = st.multiselect("Combine into a set", named, key=_SET, help=about)
        if st.button("Combine", disabled=len(parts) < 2):
            files = [(path.name, path.read_bytes()) for label in parts for path in named[label].files]
            if not (refusals := _admit([files])):
                st.rerun()
            st.error(display.literal(f"Not combined. {refusals[0]}"))
