"""The top of every page's sidebar: the one way to bring files in, and the list of those that are loaded."""

from collections.abc import Sequence

import streamlit as st

from costmodel._dashboard import display, links, sources, uploads, url, visitor
from costmodel._dashboard.sources import Source

_ARRIVALS, _REFUSALS, _SET = "arrivals", "refusals", "files in a set"
_ABOUT = (
    "A scenario, a run, an agent's log, or trials as CSV. Each upload stands alone, and stays on this machine. Logs "
    "that you choose together form one set, so choose a session with the files of its subagents."
)
_KINDS = {"scenario": "a scenario", "run": "a run", "trials": "trials"}


def _uploader() -> str:
    return f"upload {st.session_state.get(_ARRIVALS, 0)}"


def receive() -> None:
    """Before a page is chosen, since an upload opens its own. The box is then replaced with an empty one."""
    if arrived := st.session_state.get(_uploader()):
        with st.sidebar, st.spinner("Reading"):
            _admit(uploads.sorted_out([(file.name, file.getvalue()) for file in arrived]))
        st.session_state[_ARRIVALS] = st.session_state.get(_ARRIVALS, 0) + 1
        st.rerun()


def _admit(given: Sequence[Source]) -> None:
    files, refusals, changes = visitor.current().files, [], dict[str, str | Sequence[str] | None]()
    for new in given:
        if refusal := uploads.refusal(new):
            refusals.append(f"Not loaded. {refusal}")
            continue
        # A link that was waiting for this very file opens as it is.
        awaited = new.name not in files and any(each.endswith(new.name) for each in st.query_params.values())
        source = sources.keep(new, files)
        link = {} if awaited else links.to_file(source)
        if "baseline_run" in link and "baseline_run" in changes:
            link = {"candidate_run": source.name}
        changes |= link
        st.toast(display.literal(f"Loaded {source.label}, as {_described(source)}."))
    url.put(changes)
    st.session_state[_REFUSALS] = links.page(), refusals


def _described(source: Source) -> str:
    return f"a set of {len(source.paths):,} files" if source.paths[1:] else _KINDS[source.kind]


def panel() -> None:
    st.file_uploader("Upload a scenario, run, log or CSV", accept_multiple_files=True, key=_uploader(), help=_ABOUT)
    # Beside the box, where the eye is. The place is always there, so that what follows keeps its own.
    page, refusals = st.session_state.get(_REFUSALS, ("", []))
    place = st.empty()
    if refusals and page == links.page():
        place.error(display.literal("\n".join(refusals)))
    else:
        st.session_state.pop(_REFUSALS, None)
    files, place = list(visitor.current().files.values()), st.empty()
    if files and (listed := place.expander("Your files", key="your files", on_change="rerun")).open:
        with listed:
            for number, source in enumerate(files, 1):
                _entry(number, source)
            _combine([source for source in files if source.kind != "scenario"])


def _entry(number: int, source: Source) -> None:
    def rename(label: str) -> None:
        if not any(each.label == label.strip() for each in visitor.current().files.values()):
            source.label = label.strip() or source.label

    def remove() -> None:
        url.put(links.away_from(source))
        visitor.current().files.pop(source.name, None)

    state = url.bound(f"name {source.name}", source.label, rename)
    st.text_input(f"Name of file {number}, {_described(source)}", max_chars=100, **state)
    with st.container(horizontal=True):
        st.button("Open", key=f"open {source.name}", on_click=lambda: url.put(links.to_file(source)))
        st.button("Remove", key=f"remove {source.name}", on_click=remove)


def _combine(among: Sequence[Source]) -> None:
    if len(among) > 1:
        named = {source.label: source for source in among}
        about = "Their episodes or trials are then counted together. The files stay in the list too."
        parts = st.multiselect("Combine into a set", named, key=_SET, help=about)
        if st.button("Combine", disabled=len(parts) < 2):
            _admit([uploads.combined([named[label] for label in parts])])
            st.rerun()
