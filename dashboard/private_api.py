"""Every use of Streamlit's and Starlette's undocumented Python API.

Any release may change these names, so `pyproject.toml` caps Streamlit at the tested minor version.
Run `tests/dashboard/test_private_api.py` before raising the cap.
"""

from collections.abc import Sequence
from typing import Any

from starlette.formparsers import MultiPartParser
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile
from streamlit.web import cli


def keep_uploads_in_memory() -> None:
    """Stop the server from spooling an upload of over 1 MB to a temporary file."""
    MultiPartParser.spool_max_size = 0


def take_upload(value: object) -> tuple[str, bytes] | None:
    """Return the name and content of an uploader's file, if any, and free the server's copy.

    Streamlit would keep that copy until the session ends, outside the cap on visitors' memory.
    """
    if not isinstance(value, UploadedFile):
        return None
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        context.uploaded_file_mgr.remove_file(context.session_id, value.file_id)
    return value.name, value.getvalue()


def read_state(key: str) -> Any:
    """Return an entry of the session state, even if another click is waiting.

    Reading `st.session_state` would then end the callback, and the user's edit would be lost.
    """
    context = get_script_run_ctx()
    assert context
    return context.session_state._state[key]  # noqa: SLF001


def run_streamlit(arguments: Sequence[str]) -> None:
    """Run the `streamlit` command in this process, so that pages see the table already read."""
    cli.main(list(arguments), prog_name="streamlit")
